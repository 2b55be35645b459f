//! The editor: a textarea whose text is invisible, over a coloured copy of it.

use howdah_explorer_model::selection::Focus;
use howdah_explorer_model::syntax::{Token, tokens};
use howdah_trace::{Id, Source};
use web_sys::{Element, HtmlTextAreaElement};
use yew::prelude::*;

use crate::scene::Scene;
use crate::widgets::SometimesEmit;

/// In pixels, as in `panes.css`.
const LINE_HEIGHT: i32 = 19;
/// A longer text isn't coloured, which would hold up the page.
const MAX_COLOURED_BYTES: usize = 150_000;

/// What a trace says about the lines of a source.
#[derive(Clone, Default, PartialEq)]
pub struct Marks {
    source: Option<Id>,
    lit: Vec<u32>,
    findings: Vec<(u32, String)>,
    error: Option<(u32, String)>,
    /// The line to bring into sight.
    wanted: Option<u32>,
}

impl Marks {
    pub fn new(scene: &Scene, source: &Source) -> Self {
        let trace = scene.trace();
        let is_here = |function: Id| trace.function(function).is_some_and(|function| function.source == source.id);
        let findings = scene.run.findings.iter().filter(|finding| is_here(finding.function));
        // Without the output beside it, a warning in a recorded trace may be one that the script silenced.
        let (error, has_failed) = (trace.outcome.error.as_ref(), trace.outcome.status != 0);
        let error = error.filter(|error| error.file == source.path && (has_failed || !scene.run.is_recorded()));
        let error = error.map(|error| (error.line, error.message.lines().next().unwrap_or_default().to_owned()));
        let lit: Vec<u32> = scene.highlight.lines_in(source.id).collect();
        let start =
            scene.function().filter(|function| function.source == source.id).map(|function| function.first_line);
        Self {
            source: Some(source.id),
            wanted: lit.first().copied().or(error.as_ref().filter(|_| has_failed).map(|(line, _)| *line)).or(start),
            lit,
            findings: findings.map(|finding| (finding.line, finding.text.clone())).collect(),
            error,
        }
    }
}

#[derive(PartialEq, Properties)]
struct TextProps {
    text: AttrValue,
    skipped_lines: u32,
}

/// These two are components so that moving the selection doesn't draw them again.
#[component]
fn Numbers(props: &TextProps) -> Html {
    let numbers =
        (1..=props.text.split('\n').count() as u64).map(|nth| format!("{}\n", nth + u64::from(props.skipped_lines)));
    html! { <pre aria-hidden="true">{ numbers.collect::<String>() }</pre> }
}

#[component]
fn Coloured(props: &TextProps) -> Html {
    let piece = |(token, text): (Token, &str)| {
        let class = match token {
            Token::Plain => return html! { text },
            Token::Comment => "comment",
            Token::Text => "string",
            Token::Variable => "variable",
            Token::Number => "number",
            Token::Keyword => "keyword",
        };
        html! { <span {class}>{ text }</span> }
    };
    let pieces =
        if props.text.len() > MAX_COLOURED_BYTES { vec![(Token::Plain, &*props.text)] } else { tokens(&props.text) };
    html! { <pre aria-hidden="true">{ for pieces.into_iter().map(piece) }{ "\n" }</pre> }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub text: AttrValue,
    pub skipped_lines: u32,
    pub is_read_only: bool,
    pub marks: Marks,
    pub on_edit: Callback<String>,
    pub on_focus: Callback<Focus>,
}

/// The number of the line that the caret is on, counting from 1.
fn caret_line(event: &Event) -> Option<u32> {
    let textarea: HtmlTextAreaElement = event.target_unchecked_into();
    let caret = textarea.selection_start().ok()?? as usize;
    Some(textarea.value().encode_utf16().take(caret).filter(|&unit| unit == u16::from(b'\n')).count() as u32 + 1)
}

#[component]
pub fn Editor(props: &Props) -> Html {
    let (Props { marks, skipped_lines, .. }, scroller) = (props, use_node_ref());
    let skipped_lines = *skipped_lines;
    let top = move |line: u32| (line.saturating_sub(skipped_lines).clamp(1, 1 << 24) as i32 - 1) * LINE_HEIGHT;
    let element = scroller.clone();
    use_effect_with((marks.source, marks.wanted), move |&(_, wanted)| {
        if let Some((scroller, top)) = element.cast::<Element>().zip(wanted.map(top))
            && !(0..scroller.client_height() - LINE_HEIGHT).contains(&(top - scroller.scroll_top()))
        {
            scroller.set_scroll_top(top - scroller.client_height() / 4);
        }
    });

    let source = marks.source;
    let at_caret = move |event: &Event| {
        Some(Focus::Line { source: source?, line: caret_line(event)?.saturating_add(skipped_lines) })
    };
    let onclick = props.on_focus.when(move |event: MouseEvent| at_caret(&event));
    let onkeyup = props.on_focus.when(move |event: KeyboardEvent| {
        at_caret(&event).filter(|_| matches!(&*event.key(), "ArrowUp" | "ArrowDown"))
    });
    let oninput =
        props.on_edit.reform(|event: InputEvent| event.target_unchecked_into::<HtmlTextAreaElement>().value());
    let at = |line: u32| format!("top: {}px", top(line));
    let band = |&line: &u32| html! { <div class="lit" data-line={line.to_string()} style={at(line)} /> };
    let finding = |(line, text): &(u32, String)| {
        let focus = source.map(|source| Focus::Line { source, line: *line });
        html! {
            <i class="flag" style={at(*line)} title={text.clone()} onclick={props.on_focus.when(move |_| focus)} />
        }
    };
    html! {
        <div class="editor" ref={scroller}>
            <div class="gutter">
                <Numbers text={&props.text} {skipped_lines} />
                { for marks.findings.iter().map(finding) }
            </div>
            <div class="sheet">
                <div class="bands">
                    { for marks.lit.iter().map(band) }
                    if let Some((line, message)) = &marks.error {
                        <div id="error" data-line={line.to_string()} style={at(*line)}><span>{ message }</span></div>
                    }
                </div>
                <Coloured text={&props.text} skipped_lines=0 />
                <textarea
                    id="source" aria-label="PHP source" wrap="off"
                    spellcheck="false" autocapitalize="off" autocomplete="off"
                    readonly={props.is_read_only} value={&props.text} {oninput} {onclick} {onkeyup}
                />
            </div>
        </div>
    }
}
