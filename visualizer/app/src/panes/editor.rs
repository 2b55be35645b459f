//! The editor: a textarea whose text is invisible, over a coloured copy of it.

use howdah_explorer_model::selection::Focus;
use howdah_explorer_model::syntax::{Token, tokens};
use howdah_trace::words::percent;
use web_sys::{Element, HtmlTextAreaElement};
use yew::prelude::*;

use super::marks::{LineTime, Marks};
use super::typing;
use crate::widgets::SometimesEmit;

/// In pixels, as in `panes.css`.
const LINE_HEIGHT: i32 = 19;
/// A longer text isn't coloured, which would hold up the page.
const MAX_COLOURED_BYTES: usize = 150_000;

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
    let was_escape = use_mut_ref(|| false);
    let onkeydown = move |event: KeyboardEvent| {
        // Shift comes between Escape and a Tab that goes back.
        if event.key() != "Shift" {
            typing::press(&event, was_escape.replace(event.key() == "Escape"));
        }
    };
    let at = |line: u32| format!("top: {}px", top(line));
    let band = |&line: &u32| html! { <div class="lit" data-line={line.to_string()} style={at(line)} /> };
    let finding = |(line, text): &(u32, String)| {
        let focus = source.map(|source| Focus::Line { source, line: *line });
        html! {
            <i class="flag" style={at(*line)} title={text.clone()} onclick={props.on_focus.when(move |_| focus)} />
        }
    };
    let time = |&LineTime { line, own, total, ref tip }: &LineTime| {
        let focus = source.map(|source| Focus::Line { source, line });
        let style = format!("{}; --own: {:.1}%; --total: {:.1}%", at(line), 100.0 * own, 100.0 * total);
        html! {
            <span class="time" data-line={line.to_string()} {style} title={tip.clone()} onclick={props.on_focus.when(move |_| focus)}>
                { percent(total) }
            </span>
        }
    };
    html! {
        <div class="editor" ref={scroller}>
            <div class="gutter">
                { for marks.times.iter().map(time) }
                <Numbers text={&props.text} {skipped_lines} />
                { for marks.findings.iter().map(finding) }
            </div>
            <div class="sheet">
                <div class="bands">
                    { for marks.lit.iter().map(band) }
                    if let Some(problem) = &marks.problem {
                        <div
                            id="error"
                            class={classes!((!problem.is_fatal).then_some("warning"))}
                            data-line={problem.line.to_string()}
                            style={at(problem.line)}
                        >
                            <span>{ &problem.message }</span>
                        </div>
                    }
                </div>
                <Coloured text={&props.text} skipped_lines=0 />
                <textarea
                    id="source" aria-label="PHP source" wrap="off"
                    spellcheck="false" autocapitalize="off" autocomplete="off"
                    readonly={props.is_read_only} value={&props.text} {oninput} {onclick} {onkeydown} {onkeyup}
                />
            </div>
        </div>
    }
}
