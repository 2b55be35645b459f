//! The region graph and the profile graph.

use howdah_explorer_model::diagram;
use howdah_trace::words::counted;
use yew::prelude::*;

use super::{empty, heading};
use crate::scene::{Scene, Shared};
use crate::widgets::Graph;

/// A graph that starts afresh for each new diagram.
pub fn graph(scene: &Scene, diagram: std::rc::Rc<diagram::Diagram>) -> Html {
    let key = std::rc::Rc::as_ptr(&diagram).addr();
    let graph = html! {
        <Graph {key} diagram={Shared::from(diagram)} highlight={scene.highlight.clone()} on_focus={scene.on_focus()} />
    };
    html! { <>{ graph }</> }
}

#[component]
pub fn Region(scene: &Scene) -> Html {
    let diagram = use_memo((scene.run.clone(), scene.selection.translation), |_| {
        scene.translation().map(|translation| diagram::region(scene.trace(), translation, None)).unwrap_or_default()
    });
    let about = scene.translation().map(|translation| {
        format!(
            "{}, entered {} and left by {}. Why it stops: {}.",
            counted(translation.blocks().count() as u64, "block"),
            counted(translation.entries, "time"),
            counted(translation.exit_count(), "exit"),
            diagram::stops(translation)
        )
    });
    html! { <>{ heading(scene, about.unwrap_or_default()) }{ graph(scene, diagram) }</> }
}

#[component]
pub fn Profile(scene: &Scene) -> Html {
    let diagram = use_memo((scene.run.clone(), scene.selection.function, scene.selection.translation), |_| {
        scene
            .function()
            .map(|function| diagram::profile(scene.trace(), function, scene.translation()))
            .unwrap_or_default()
    });
    let Some(function) = scene.function().filter(|function| !function.profile.blocks.is_empty()) else {
        return empty(
            "This trace has no profile of this function. One is taken when it is warm, unless pgo_selector is off.",
        );
    };
    let chosen = scene.translation().map(|it| format!(" Those of T{} are solid, and the rest are faded.", it.id));
    html! {
        <>
            <div class="heading">
                <h2>{ "The profile of " }<code>{ &function.name }</code></h2>
                <p>
                    { scene.terms("The interpreter counted these blocks and arcs, and regions were chosen from them.") }
                    { chosen }
                </p>
            </div>
            { graph(scene, diagram) }
        </>
    }
}
