//! Where the time went: by kind, as a flame graph, and line by line in the selected function.

use howdah_explorer_model::flame::{self, Flame};
use howdah_explorer_model::selection::{Focus, Selection};
use howdah_trace::Kind;
use howdah_trace::breakdown::Spent;
use howdah_trace::words::{duration, percent};
use yew::prelude::*;

use super::empty;
use crate::app::Message;
use crate::scene::{Scene, lit};
use crate::widgets::name;

/// In pixels, as in `time.css`.
const ROW_HEIGHT: usize = 20;
/// A narrower box is left out, as is one past this many.
const LEAST_WIDTH: f64 = 0.002;
const MAX_BOXES: usize = 4000;
/// Narrower boxes have no room for a name, or for a figure after it.
const LEAST_NAMED_WIDTH: f64 = 0.02;
const LEAST_FIGURED_WIDTH: f64 = 0.25;
const MAX_LINES: usize = 30;
const MAX_PARTS: usize = 4;

fn class_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Compiled => "in-compiled",
        Kind::Interpreted => "in-interpreter",
        Kind::BuiltIn => "in-built-in",
        Kind::Regex => "in-regex",
        Kind::Database => "in-database",
        Kind::Waiting => "in-waiting",
        Kind::Collecting => "in-collecting",
        Kind::Loading => "in-loading",
        Kind::Compiling => "in-compiling",
        Kind::Other => "in-other",
    }
}

/// The split by kind, as a bar and its key.
pub fn kinds(scene: &Scene) -> Html {
    let breakdown = &scene.run.breakdown;
    let kinds = breakdown.ranked_kinds();
    if kinds.is_empty() {
        return Html::default();
    }
    let piece = |&(kind, ms): &(Kind, f64)| {
        html! { <i class={class_of(kind)} style={format!("width: {:.2}%", 100.0 * breakdown.share(ms))} /> }
    };
    let key = |&(kind, ms): &(Kind, f64)| {
        let text = format!("{} {}", kind.name(), percent(breakdown.share(ms)));
        html! { <span title={duration(ms)}><i class={class_of(kind)} />{ text }</span> }
    };
    html! {
        <div id="kinds">
            <div class="split">{ for kinds.iter().map(piece) }</div>
            <p class="key">{ for kinds.iter().map(key) }</p>
        </div>
    }
}

fn flame(scene: &Scene, flame: &Flame, left: f64, width: f64, on_zoom: Callback<MouseEvent>) -> Html {
    let share = percent(scene.run.breakdown.share(flame.ms));
    let tip = format!(
        "{}\n{}, or {share}\n{} without what is under it",
        flame.name,
        duration(flame.ms),
        duration(flame.own_ms)
    );
    let is_lit = match flame.function {
        Some(function) => scene.shown_function().is_some_and(|shown| shown.id == function),
        None => flame.line.is_some_and(|(function, line)| {
            lit(&scene.highlight, Focus::of_line(scene.trace(), function, line)).is_some()
        }),
    };
    let run = scene.run.clone();
    let line = flame.line;
    let onclick = scene.send.filter_reform(move |_| {
        line.map(|(function, line)| Message::Select(Selection::of_line(&run.trace, function, line, None)))
    });
    let style =
        format!("left: {:.3}%; width: {:.3}%; top: {}px", 100.0 * left, 100.0 * width, flame.depth * ROW_HEIGHT);
    html! {
        <button
            class={classes!("flame", class_of(flame.kind), is_lit.then_some("lit"))}
            {style}
            aria-label={flame.name.clone()}
            title={tip}
            onclick={move |event| _ = onclick.emit(event)}
            ondblclick={on_zoom}
        >
            if width >= LEAST_NAMED_WIDTH {
                { name(&flame.name) }
                if width >= LEAST_FIGURED_WIDTH { <small>{ share }</small> }
            }
        </button>
    }
}

fn line(scene: &Scene, function: u32, number: u32, spent: &Spent) -> Html {
    let trace = scene.trace();
    let focus = Focus::of_line(trace, function, number);
    let share = |ms: f64| percent(scene.run.breakdown.share(ms));
    let source = trace.function(function).and_then(|function| trace.source(function.source));
    let text = source.and_then(|source| source.lines().find(|(line, _)| *line == number)).map(|(_, text)| text.trim());
    let part = |(part, ms): (howdah_trace::breakdown::Part, f64)| {
        html! { <span><i class={class_of(part.kind)} />{ format!("{} {}", part.name(&trace.time), share(ms)) }</span> }
    };
    html! {
        <tr class={classes!(lit(&scene.highlight, focus))} onclick={scene.focuses(focus)}>
            <td class="number">{ number }</td>
            <td class="number" title={duration(spent.own_ms)}>{ share(spent.own_ms) }</td>
            <td class="number" title={duration(spent.total_ms)}>{ share(spent.total_ms) }</td>
            <td>
                <code>{ text }</code>
                <p class="key">{ for spent.ranked_parts().into_iter().take(MAX_PARTS).map(part) }</p>
            </td>
        </tr>
    }
}

fn lines(scene: &Scene) -> Html {
    let Some(function) = scene.shown_function() else { return Html::default() };
    let mut lines: Vec<_> = scene.run.breakdown.lines_of(function.id).collect();
    lines.sort_by(|a, b| b.1.total_ms.total_cmp(&a.1.total_ms));
    html! {
        <div class="scroll lines">
            <h3>{ "The lines of " }<code>{ &function.name }</code></h3>
            if lines.is_empty() {
                { empty("No sample fell in it.") }
            } else {
                <table id="lines">
                    <thead>
                        <tr>
                            <th class="number">{ "Line" }</th>
                            <th class="number">{ scene.terms("Own") }</th>
                            <th class="number">{ scene.terms("Total") }</th>
                            <th />
                        </tr>
                    </thead>
                    <tbody>
                        { for lines.into_iter().take(MAX_LINES).map(|(at, spent)| line(scene, function.id, at, spent)) }
                    </tbody>
                </table>
            }
        </div>
    }
}

#[component]
pub fn Time(scene: &Scene) -> Html {
    let flames = use_memo(scene.run.clone(), |run| flame::flames(&run.trace.time));
    // The box that fills the width, with the run that it is one of.
    let zoom = use_state(|| (scene.run.clone(), 0));
    let widest = if zoom.0 == scene.run { zoom.1 } else { 0 };
    let zooms_to = |index: usize| {
        let (zoom, run) = (zoom.clone(), scene.run.clone());
        Callback::from(move |_: MouseEvent| zoom.set((run.clone(), index)))
    };
    if scene.run.breakdown.ms == 0.0 {
        return empty("No time was sampled. The run was over too soon, or its trace has no samples.");
    }
    let mut shown = flame::in_sight(&flames, widest, LEAST_WIDTH);
    shown.truncate(MAX_BOXES);
    let rows = shown.iter().map(|&(index, ..)| flames[index].depth + 1).max().unwrap_or(0);
    let selected = scene.shown_function().map(|function| function.id);
    let own = (0..flames.len()).filter(|&index| selected.is_some() && flames[index].function == selected);
    let dearest = own.max_by(|&a, &b| flames[a].ms.total_cmp(&flames[b].ms));
    let url = scene.trace().outcome.served.as_ref().map(|served| served.url.as_deref().unwrap_or("all requests"));
    html! {
        <>
            <div class="heading">
                <h2>
                    { "Where the time went" }
                    <span>{ url.map(|url| format!("{url}: ")) }{ duration(scene.run.breakdown.ms) }{ " sampled" }</span>
                </h2>
                { kinds(scene) }
            </div>
            <div class="bar">
                <button id="zoom-in" disabled={dearest.is_none()} onclick={zooms_to(dearest.unwrap_or(0))}>
                    { "Zoom to selection" }
                </button>
                <button id="zoom-out" disabled={widest == 0} onclick={zooms_to(0)}>{ "Show all" }</button>
                <span />
                <button id="speedscope" title="A file for speedscope" onclick={scene.send.reform(|_| Message::SaveProfile)}>
                    { "Export" }
                </button>
            </div>
            <div id="flames">
                <div style={format!("height: {}px", rows * ROW_HEIGHT)}>
                    { for shown.iter().map(|&(index, left, width)| flame(scene, &flames[index], left, width, zooms_to(index))) }
                </div>
            </div>
            { lines(scene) }
        </>
    }
}
