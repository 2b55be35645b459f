//! A translation's code: the IR after each pass, and the WebAssembly.

use howdah_explorer_model::link::View;
use howdah_explorer_model::selection::Selection;
use howdah_explorer_model::{diagram, listing};
use howdah_trace::Stage;
use howdah_trace::words::{counted, duration};
use yew::prelude::*;

use super::{empty, heading};
use crate::app::Message;
use crate::scene::{Scene, Shared};
use crate::widgets::{Graph, Listing};

const WITHOUT_CODE: &str = "This translation's code isn't in the trace. It was left out for size, or wasn't ready.";

#[derive(PartialEq, Properties)]
pub struct PassesProps {
    pub scene: Scene,
    pub is_graph: bool,
}

#[component]
pub fn Passes(PassesProps { scene, is_graph }: &PassesProps) -> Html {
    let stages = scene.translation().map_or(&[][..], |translation| &translation.ir.stages);
    // It opens on the pass that did most.
    let busiest = || stages.iter().zip(0..).max_by_key(|(stage, _)| stage.changes).map_or(0, |(_, index)| index);
    let current =
        scene.selection.stage.map_or_else(busiest, |stage| stage as usize).min(stages.len().saturating_sub(1));
    let key = (scene.run.clone(), scene.selection.translation, current, *is_graph);
    let lines = use_memo(key.clone(), |_| {
        scene
            .translation()
            .filter(|_| !is_graph)
            .map(|it| listing::diff(scene.trace(), it, current))
            .unwrap_or_default()
    });
    let diagram = use_memo(key, |_| {
        scene
            .translation()
            .filter(|_| *is_graph)
            .map(|it| diagram::stage(scene.trace(), it, current))
            .unwrap_or_default()
    });
    let (Some(stage), Some(translation)) =
        (stages.get(current), scene.translation().filter(|it| !it.ir.lines.is_empty()))
    else {
        return empty(WITHOUT_CODE);
    };

    let size = |stage: usize| counted(translation.ir.after(stage).len() as u64, "line");
    let about = match (current, stage.changes) {
        (0, _) => format!("The IR as it was generated: {}.", size(0)),
        (_, 0) => format!("{} changed nothing.", stage.pass),
        (_, changes) => format!(
            "{} made {}{}, from {} to {}.",
            stage.pass,
            counted(changes.into(), "change"),
            if stage.ms > 0.0 { format!(" in {}", duration(stage.ms)) } else { String::new() },
            size(current - 1),
            size(current)
        ),
    };
    let button = |(stage, index): (&Stage, u32)| {
        let (class, is_current) =
            (classes!((index > 0 && stage.changes == 0).then_some("idle")), index as usize == current);
        let onclick = scene.selects(Selection { stage: Some(index), ..scene.selection });
        html! {
            <button {class} aria-current={is_current.to_string()} {onclick}>
                { &stage.pass }
                if stage.changes > 0 { <span>{ stage.changes }</span> }
            </button>
        }
    };
    let mode = |id: &'static str, name: &'static str, view: View| {
        let (is_current, onclick) =
            ((view == View::PassGraph) == *is_graph, scene.send.reform(move |_| Message::Show(view)));
        html! { <button {id} aria-pressed={is_current.to_string()} {onclick}>{ name }</button> }
    };
    let (highlight, on_focus) = (scene.highlight.clone(), scene.on_focus());
    html! {
        <>
            { heading(scene, about) }
            <div class="passes">
                <div class="stages">
                    <div class="switch">
                        { mode("as-diff", "Diff", View::Passes) }
                        { mode("as-graph", "Graph", View::PassGraph) }
                    </div>
                    <div id="stages">{ for stages.iter().zip(0..100).map(button) }</div>
                </div>
                if *is_graph {
                    <Graph key={translation.id} diagram={Shared::from(diagram)} {highlight} {on_focus} />
                } else {
                    <Listing key={translation.id} id="ir" lines={Shared::from(lines)} {highlight} {on_focus} />
                }
            </div>
        </>
    }
}

#[component]
pub fn Wasm(scene: &Scene) -> Html {
    let lines = use_memo((scene.run.clone(), scene.selection.translation), |_| {
        scene.translation().map(|translation| listing::wasm(scene.trace(), translation)).unwrap_or_default()
    });
    let Some(translation) = scene.translation().filter(|_| !lines.is_empty()) else { return empty(WITHOUT_CODE) };
    let about =
        format!("{}. Each IR instruction is a comment above its code.", counted(translation.wasm_bytes, "byte"));
    html! {
        <>
            { heading(scene, about) }
            <Listing
                key={translation.id}
                id="wasm"
                lines={Shared::from(lines)}
                highlight={scene.highlight.clone()}
                on_focus={scene.on_focus()}
            />
        </>
    }
}
