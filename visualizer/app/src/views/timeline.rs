//! When each function was profiled, compiled, and compiled again.

use howdah_explorer_model::selection::Selection;
use howdah_trace::words::duration;
use howdah_trace::{Event, Function, Trace};
use yew::prelude::*;

use super::{empty, entry_name};
use crate::scene::Scene;
use crate::widgets::name;

const MAX_FUNCTIONS: usize = 100;
const MAX_EVENTS: usize = 300;
const TICKS: u32 = 4;
/// Each kind of span: its class, its name, and the events that start and end it.
const SPANS: [(&str, &str, &str, &str); 3] = [
    ("compiled", "has compiled code", Event::INSTALLED, ""),
    ("profiling", "being profiled", Event::PROFILING, Event::PROFILED),
    ("compiling", "being compiled", Event::SELECTED, Event::INSTALLED),
];

fn describe(trace: &Trace, event: &Event) -> String {
    let translation = event.translation.and_then(|id| trace.translation(id));
    let name = translation.map_or("A translation".to_owned(), |it| format!("T{}", it.id));
    match &*event.kind {
        Event::PROFILING => "Profiling starts.".to_owned(),
        Event::PROFILED => "Profiling ends.".to_owned(),
        Event::SELECTED => {
            let how = translation.map(|it| format!(" by {}, {}", it.selector, entry_name(trace, it)));
            format!("{name} is selected{}.", how.unwrap_or_default())
        }
        Event::INSTALLED => format!("{name} is installed."),
        Event::RECOMPILING => "It has left its code too often, so it is compiled again.".to_owned(),
        Event::FAILED => format!("{name} failed to compile. {}", event.detail),
        other => format!("{other} {}", event.detail),
    }
}

fn row(scene: &Scene, function: &Function) -> Option<Html> {
    let trace = scene.trace();
    let events: Vec<&Event> =
        trace.timeline.iter().filter(|event| event.function == function.id).take(MAX_EVENTS).collect();
    events.first()?;
    let percent = |ms: f64| (100.0 * ms / trace.outcome.ms).clamp(0.0, 100.0);
    let mut spans = Vec::new();
    for (class, _, opening, closing) in SPANS {
        let mut rest = events.iter();
        while let Some(start) = rest.find(|event| event.kind == opening) {
            let end = rest.find(|event| event.kind == closing).map_or(100.0, |event| percent(event.ms));
            let style = format!("left: {:.2}%; width: {:.2}%", percent(start.ms), end - percent(start.ms));
            spans.push(html! { <span {class} {style} /> });
        }
    }
    let again = events.iter().filter(|event| event.kind == Event::RECOMPILING);
    spans
        .extend(again.map(|event| html! { <span class="again" style={format!("left: {:.2}%", percent(event.ms))} /> }));
    let is_current = (scene.selection.function == Some(function.id)).to_string();
    Some(html! {
        <button
            class="lane"
            aria-current={is_current}
            onclick={scene.selects(Selection::of_function(trace, function.id))}
        >
            <code>{ name(&function.name) }</code>
            <span class="track">{ for spans }</span>
        </button>
    })
}

fn event(scene: &Scene, event: &Event) -> Html {
    let translation = event.translation.and_then(|id| scene.trace().translation(id));
    let class = classes!(translation.is_some_and(|it| scene.selection.translation == Some(it.id)).then_some("lit"));
    html! {
        <tr {class} onclick={translation.map(|it| scene.selects(Selection::of_translation(it)))}>
            <td class="number">{ duration(event.ms) }</td>
            <td>{ describe(scene.trace(), event) }</td>
        </tr>
    }
}

#[component]
pub fn Timeline(scene: &Scene) -> Html {
    let trace = scene.trace();
    if trace.timeline.is_empty() {
        return empty(if trace.settings.is_empty() {
            "The JIT was off."
        } else {
            "The JIT acted on no function here."
        });
    }
    let rows = scene.run.ranking.iter().filter_map(|&(id, _)| row(scene, trace.function(id)?)).take(MAX_FUNCTIONS);
    let tick = |tick: u32| html! { <span>{ duration(trace.outcome.ms * f64::from(tick) / f64::from(TICKS)) }</span> };
    // A failure of the compiler as a whole belongs to no function.
    let events = trace.timeline.iter().filter(|it| it.function == 0 || Some(it.function) == scene.selection.function);
    html! {
        <>
            <div class="heading">
                <h2>{ "Tiering over time" }</h2>
                <p class="key">
                    <span><i />{ "interpreted" }</span>
                    { for [1, 2, 0].map(|nth| html! { <span><i class={SPANS[nth].0} />{ SPANS[nth].1 }</span> }) }
                    <span><i class="again" />{ "compiled again" }</span>
                </p>
            </div>
            <div id="timeline">
                <div class="axis">{ for (1..=TICKS).map(tick) }</div>
                { for rows }
            </div>
            <div class="scroll">
                <h3>{ "What happened to " }<code>{ scene.function().map(|function| function.name.clone()) }</code></h3>
                <table id="events"><tbody>{ for events.take(MAX_EVENTS).map(|it| event(scene, it)) }</tbody></table>
            </div>
        </>
    }
}
