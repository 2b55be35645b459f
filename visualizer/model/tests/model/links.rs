//! Links: the stored ones, and broken ones.

use howdah_explorer_model::link::{self, LinkError, MAX_INFLATED, Page, View};
use howdah_explorer_model::selection::{Focus, Selection};
use howdah_explorer_model::sharing;

use crate::sample;

const LINK_V1: &str = include_str!("../../../../tests/samples/link-v1.txt").trim_ascii();
const EXCERPT_V1: &str = include_str!("../../../../tests/samples/link-v1-excerpt.txt").trim_ascii();

#[test]
fn a_link_of_version_1_keeps_its_meaning() {
    let (page, trace) = link::decode(LINK_V1, MAX_INFLATED).unwrap();
    let expected = Page {
        source: include_str!("../../../../tests/samples/sample.php").to_owned(),
        settings: [("jit.pgo_selector".to_owned(), "hottrace".to_owned())].into(),
        rival: [("jit.inline".to_owned(), "0".to_owned())].into(),
        time_limit: 30,
        view: View::Passes,
        selection: Selection {
            function: Some(2),
            translation: Some(1),
            stage: Some(3),
            focus: Some(Focus::Line { source: 1, line: 9 }),
        },
        function: Some("total".to_owned()),
        ..Page::default()
    };
    assert_eq!((&page, trace), (&expected, None));
    assert_eq!(link::decode(&link::encode(&page, None).unwrap(), MAX_INFLATED).unwrap().0, expected);
}

#[test]
fn a_link_of_version_1_with_an_excerpt_keeps_its_meaning() {
    let (page, trace) = link::decode(EXCERPT_V1, MAX_INFLATED).unwrap();
    let (trace, function) = (trace.unwrap(), page.selection.function.unwrap());
    assert_eq!((page.view, trace.function_name(function)), (View::Guards, "total"));
    assert_eq!(trace.translations, sample().excerpt(function).translations);
    assert_eq!(trace.sources[0].lines().next(), Some((6, "function total($items) {")));
}

#[test]
fn a_link_that_is_cut_anywhere_is_refused() {
    for length in 3..LINK_V1.len() {
        assert_eq!(link::decode(&LINK_V1[..length], MAX_INFLATED), Err(LinkError::Damaged), "{length}");
    }
    assert!(link::decode(&format!("{LINK_V1})."), MAX_INFLATED).is_ok());
}

#[test]
fn no_link_is_made_that_would_not_open() {
    let page = Page { source: " ".repeat(MAX_INFLATED), ..Page::default() };
    assert_eq!(link::encode(&page, None), None);
}

#[test]
fn an_excerpt_gives_up_what_matters_least_to_fit() {
    let mut trace = sample();
    let selected = trace.translations[0].clone();
    let mut other = howdah_trace::Translation { id: 99, ..selected.clone() };
    let mut random = fastrand::Rng::with_seed(3);
    other.wasm[0].text = (0..2 * link::MAX_LENGTH).map(|_| random.alphanumeric()).collect();
    trace.translations.push(other);
    let page = Page { selection: Selection::of_translation(&selected), ..Page::default() };
    let sharing::Excerpt { fragment, includes, .. } = sharing::excerpt(&page, &trace).unwrap();
    assert!(includes.ends_with("leaves out the IR and WebAssembly of all but the selected translation"));
    let excerpt = link::decode(&fragment, MAX_INFLATED).unwrap().1.unwrap();
    assert_eq!(excerpt.translation(selected.id), Some(&selected));
    assert!(excerpt.translation(99).unwrap().wasm.is_empty());

    let page = Page { selection: Selection { translation: Some(99), ..page.selection }, ..page };
    let excerpt = link::decode(&sharing::excerpt(&page, &trace).unwrap().fragment, MAX_INFLATED).unwrap().1.unwrap();
    assert_eq!((excerpt.translations.len(), &excerpt.translations[0].regions), (1, &selected.regions));
    assert_eq!(excerpt.sources[0].lines().next(), Some((6, "function total($items) {")));
}

#[test]
fn a_link_opens_after_mail_or_chat_has_marked_or_wrapped_it() {
    let whole = link::decode(LINK_V1, MAX_INFLATED).unwrap();
    for mark in ["!", "?", ";", ":", "'", "%22", "%3E", ">", "]", "*", "_", "-", "/", "%E2%80%9D", "…", ".Thanks", "%"]
    {
        assert_eq!(link::decode(&format!("{LINK_V1}{mark}"), MAX_INFLATED).as_ref(), Ok(&whole), "{mark}");
    }
    let lines: Vec<&str> = LINK_V1.as_bytes().chunks(72).map(|line| str::from_utf8(line).unwrap()).collect();
    for joint in ["\n", "\r\n", " ", "%20", "%0D%0A", "\n> ", "%20%3E%20", "=\n", "%E2%80%8B"] {
        assert_eq!(link::decode(&lines.join(joint), MAX_INFLATED).as_ref(), Ok(&whole), "{joint}");
    }
}

#[test]
fn a_selected_line_is_the_same_line_for_the_receiver() {
    let mut trace = sample();
    trace.sources[0].id = 7;
    trace.functions.iter_mut().for_each(|function| function.source = 7);
    for (line, text) in [(9, "$total += price($item);"), (3, "return $item['cents'];")] {
        let selection = Selection::default().within(&trace).focused(&trace, Focus::Line { source: 7, line });
        let sent = sharing::excerpt(&Page { selection, ..Page::default() }, &trace).unwrap();
        let (page, excerpt) = link::decode(&sent.fragment, MAX_INFLATED).unwrap();
        let excerpt = excerpt.unwrap();
        // A link from before its selection was renumbered names the sender's source.
        for selection in [page.selection, selection.within(&excerpt)] {
            let Some(Focus::Line { source, line }) = selection.focus else { panic!("{selection:?}") };
            let shown = excerpt.source(source).unwrap().lines().find(|(number, _)| *number == line);
            assert_eq!(shown.unwrap().1.trim(), text);
        }
    }
}
