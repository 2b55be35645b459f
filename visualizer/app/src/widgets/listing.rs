//! Lines of code that can be selected. Of a long listing, only the part in sight is in the document.

use std::rc::Rc;

use howdah_explorer_model::listing::{Line, LineKind};
use howdah_explorer_model::selection::{Focus, Highlight};
use web_sys::Element;
use yew::prelude::*;

use super::SometimesEmit;
use crate::scene::{Shared, lit};

/// In pixels, as in `views.css`.
const LINE_HEIGHT: usize = 19;
/// A listing this short is there whole, so that the browser can search it.
const WHOLE: usize = 600;
/// How many lines are there before the first in sight, and from it on.
const BEFORE: usize = 40;
const AFTER: usize = 160;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub id: AttrValue,
    pub lines: Shared<Vec<Line>>,
    pub highlight: Rc<Highlight>,
    pub on_focus: Callback<Focus>,
}

/// Scrolls to the first line that is highlighted or else changed, unless one is in sight.
fn reveal(scroller: &Element, lines: &[Line], highlight: &Highlight) {
    let is_lit = |line: &Line| lit(highlight, line.focus).is_some();
    let is_changed = |line: &Line| matches!(line.kind, LineKind::Added | LineKind::Removed);
    let is_wanted: &dyn Fn(&Line) -> bool = if lines.iter().any(is_lit) { &is_lit } else { &is_changed };
    let (top, height) = (scroller.scroll_top() as usize / LINE_HEIGHT, scroller.client_height() as usize / LINE_HEIGHT);
    if let Some(first) = lines.iter().position(is_wanted)
        && !lines.iter().skip(top).take(height).any(is_wanted)
    {
        scroller.set_scroll_top((first.saturating_sub(height / 4) * LINE_HEIGHT) as i32);
    }
}

#[component]
pub fn Listing(props: &Props) -> Html {
    let (scroller, top) = (use_node_ref(), use_state_eq(|| 0));
    let element = scroller.clone();
    use_effect_with((props.lines.clone(), props.highlight.clone()), move |(lines, highlight)| {
        element.cast::<Element>().iter().for_each(|scroller| reveal(scroller, lines, highlight));
    });
    let count = props.lines.len();
    let shown = if count <= WHOLE { 0..count } else { top.min(count).saturating_sub(BEFORE)..count.min(*top + AFTER) };
    let onscroll = move |event: Event| {
        let line = event.target_unchecked_into::<Element>().scroll_top() as usize / LINE_HEIGHT;
        top.set(line - line % (BEFORE / 2));
    };

    let (lines, highlight) = (props.lines.clone(), props.highlight.clone());
    let onkeydown = props.on_focus.when(move |event: KeyboardEvent| {
        let is_lit = |line: &Line| lit(&highlight, line.focus).is_some();
        let next = match &*event.key() {
            "ArrowDown" => {
                lines[lines.iter().rposition(is_lit).map_or(0, |last| last + 1)..].iter().find_map(|it| it.focus)
            }
            "ArrowUp" => lines[..lines.iter().position(is_lit)?].iter().rev().find_map(|line| line.focus),
            _ => None,
        };
        next.inspect(|_| event.prevent_default())
    });
    let line = |line: &Line| {
        let kind = match line.kind {
            LineKind::Plain => None,
            LineKind::Label => Some("label"),
            LineKind::Added => Some("added"),
            LineKind::Removed => Some("removed"),
            LineKind::Comment => Some("comment"),
        };
        let (class, focus) = (classes!("line", kind, lit(&props.highlight, line.focus)), line.focus);
        html! {
            <div {class} title={line.tip.clone()} onclick={props.on_focus.when(move |_| focus)}>
                <span class="mark">{ &line.mark }</span>
                <span class="text">{ &line.text }</span>
                <span class="aside">{ &line.aside }</span>
            </div>
        }
    };
    let style = format!("padding: {}px 0 {}px", shown.start * LINE_HEIGHT, (count - shown.end) * LINE_HEIGHT);
    html! {
        <div id={&props.id} class="listing" tabindex="0" ref={scroller} {onscroll} {onkeydown}>
            <div {style}>{ for props.lines[shown].iter().map(line) }</div>
        </div>
    }
}
