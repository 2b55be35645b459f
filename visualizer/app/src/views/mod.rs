//! The views of a run, of which one is shown at a time.

mod code;
mod compare;
mod findings;
mod graphs;
mod guards;
mod inlining;
mod requests;
mod time;
mod timeline;

pub use compare::Compare;
use howdah_explorer_model::link::View;
use howdah_explorer_model::selection::Selection;
use howdah_trace::{Trace, Translation};
pub use requests::Requests;
use yew::prelude::*;

use crate::scene::{Run, Scene};

const TABS: [(View, &str); 11] = [
    (View::Requests, "Requests"),
    (View::Findings, "Findings"),
    (View::Time, "Time"),
    (View::Region, "Region"),
    (View::Guards, "Guards"),
    (View::Profile, "Profile"),
    (View::Inlining, "Inlining"),
    (View::Passes, "Passes"),
    (View::Wasm, "Wasm"),
    (View::Timeline, "Timeline"),
    (View::Compare, "Compare"),
];

pub fn tabs(current: View, on_show: &Callback<View>, run: Option<&Run>, has_server: bool) -> Html {
    let current = if current == View::PassGraph { View::Passes } else { current };
    let tab = |&(view, name): &(View, &str)| {
        let count = run.map(|run| run.findings.len()).filter(|&count| count > 0 && view == View::Findings);
        let (id, is_current) = (format!("tab-{}", name.to_lowercase()), (view == current).to_string());
        html! {
            <button {id} role="tab" aria-selected={is_current} onclick={on_show.reform(move |_| view)}>
                { name }{ for count.map(|count| html! { <span class="count">{ count }</span> }) }
            </button>
        }
    };
    let tabs = TABS.iter().filter(|(view, _)| has_server || *view != View::Requests);
    html! { <nav role="tablist">{ for tabs.map(tab) }</nav> }
}

/// Any but the comparison and the requests, which need more than a scene.
pub fn view(view: View, scene: Scene) -> Html {
    match view {
        View::Findings => html! { <findings::Findings ..scene /> },
        View::Time | View::Requests => html! { <time::Time ..scene /> },
        View::Timeline => html! { <timeline::Timeline ..scene /> },
        View::Profile => html! { <graphs::Profile ..scene /> },
        _ if scene.translation().is_none() => uncompiled(&scene),
        View::Guards => html! { <guards::Guards ..scene /> },
        View::Inlining => html! { <inlining::Inlining ..scene /> },
        View::Passes | View::PassGraph => html! { <code::Passes {scene} is_graph={view == View::PassGraph} /> },
        View::Wasm => html! { <code::Wasm ..scene /> },
        View::Region | View::Compare => html! { <graphs::Region ..scene /> },
    }
}

pub fn empty(text: &str) -> Html {
    html! { <p class="empty">{ text }</p> }
}

/// Says why the selected function has no translation.
fn uncompiled(scene: &Scene) -> Html {
    let Some(function) = scene.function() else { return empty("The script compiled to no bytecode.") };
    let inliner = scene.trace().inliner_of(function.id);
    html! {
        <p class="empty">
            { scene.terms(&scene.trace().why_uncompiled(function)) }
            if let Some(inliner) = inliner {
                <button id="show-inliner" class="button" onclick={scene.selects(Selection::of_translation(inliner))}>
                    { format!("Show T{}", inliner.id) }
                </button>
            }
        </p>
    }
}

/// Where a translation starts.
pub fn entry_name(trace: &Trace, translation: &Translation) -> String {
    let line = translation.key.parse().ok().and_then(|pc| trace.function(translation.function)?.line_of(pc));
    line.map_or("from its entry".to_owned(), |line| format!("from line {line}"))
}

/// What opens a view of the selected translation.
fn heading(scene: &Scene, about: String) -> Html {
    let Some(translation) = scene.translation() else { return Html::default() };
    let trace = scene.trace();
    html! {
        <div class="heading">
            <h2>
                { format!("T{} ", translation.id) }<code>{ trace.function_name(translation.function) }</code>
                <span>{ format!("{}, by {}", entry_name(trace, translation), translation.selector) }</span>
            </h2>
            <p>
                { scene.terms(&about) }
                if !translation.is_installed { { " It wasn't installed when the trace was made." } }
            </p>
        </div>
    }
}
