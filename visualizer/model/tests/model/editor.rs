//! The editor's keys and files, and the glossary.

use howdah_explorer_model::editing::{Replacement, byte_offset, indent, new_line, outdent};
use howdah_explorer_model::glossary;
use howdah_explorer_model::program::{Program, text_of, tidy_path};

/// Applies an edit to a text whose selection is between two bars.
fn after(edit: fn(&str, std::ops::Range<usize>) -> Replacement, marked: &str) -> String {
    let mut text = marked.replace('|', "");
    let Replacement { range, text: new, .. } = edit(&text, marked.find('|').unwrap()..marked.rfind('|').unwrap() - 1);
    text.replace_range(range, &new);
    text
}

#[test]
fn enter_and_tab_keep_and_change_the_indentation() {
    assert_eq!(after(new_line, "a\n  \tb||c"), "a\n  \tb\n  \tc");
    assert_eq!(after(new_line, "  ||  b"), "  \n    b");
    assert_eq!(after(indent, "é||b"), "é    b");
    assert_eq!(after(indent, "a|a\n\nb\n|c"), "    aa\n\n    b\nc");
    assert_eq!(after(indent, "a\n\tb\n||"), "a\n\tb\n\t");
    assert_eq!(after(outdent, "      a|\n  b\n\tc|"), "  a\nb\nc");
    assert_eq!(after(outdent, "a\n ||    b"), "a\n b");
    assert_eq!([0, 1, 3, 9].map(|units| byte_offset("é🐘a", units)), [0, 2, 6, 7]);
}

#[test]
fn files_become_a_program_however_they_were_saved() {
    assert_eq!(text_of("\u{feff}<?php\r\necho 'é';\r\n".as_bytes()).unwrap(), "<?php\necho 'é';\n");
    assert_eq!([text_of(b"<?php '\xe9';"), text_of(b"<\0?\0")], [None, None]);
    assert_eq!(tidy_path(" /lib\\./a.php").unwrap(), "lib/a.php");
    assert_eq!([tidy_path("../a.php"), tidy_path("/")], [None, None]);

    let files = ["a.txt", "cart.php", "index.php", "lib/main.php"].map(|path| (path.to_owned(), path.to_owned()));
    let mut program = Program::of_files(files.into()).unwrap();
    assert_eq!((program.name(), &*program.source), ("index.php", "index.php"));
    program.start_from("cart.php");
    assert_eq!(program.paths().collect::<Vec<_>>(), ["cart.php", "a.txt", "index.php", "lib/main.php"]);
    assert!(program.paths().all(|path| program.text(path) == Some(path)));
}

#[test]
fn a_sentence_links_the_first_mention_of_each_term() {
    let sentence = "Its blocks have 3 guards, and one guard is é.";
    let pieces = glossary::pieces(sentence);
    assert_eq!(pieces.iter().map(|(text, _)| *text).collect::<String>(), sentence);
    let terms: Vec<_> = pieces.into_iter().filter_map(|(text, term)| Some((text, term?))).collect();
    assert_eq!(terms, [("blocks", "Block"), ("guards", "Guard")]);
}
