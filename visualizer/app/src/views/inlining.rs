//! The inlining tree: each call that the decider saw, under the callee that makes it.

use howdah_explorer_model::selection::Focus;
use howdah_trace::words::counted;
use howdah_trace::{Call, Translation};
use yew::prelude::*;

use super::{empty, heading};
use crate::scene::{Scene, lit};
use crate::widgets::name;

const MAX_CALLS: usize = 1000;
/// Far more than `jit.inline_depth` allows by default.
const MAX_INDENT: usize = 24;

/// The decider meets calls in the order of the tree, so only their depths are left to find.
fn call(scene: &Scene, translation: &Translation, call: &Call) -> Html {
    let (focus, depth) =
        (Focus::of_place(translation, call.at), translation.nest(call.at).take(MAX_INDENT).count() - 1);
    let line =
        translation.region(call.at.region).and_then(|it| scene.trace().function(it.function)?.line_of(call.at.pc));
    let runs =
        if call.region.is_some() { translation.block(call.at).and_then(|block| block.runs) } else { Some(call.runs) };
    html! {
        <tr class={classes!("call", lit(&scene.highlight, focus))} onclick={scene.focuses(focus)}>
            <td style={format!("padding-left: {}px", 14 + 22 * depth)}>
                <button>
                    if depth > 0 { <span class="twig" /> }
                    <code>{ name(call.callee.as_deref().unwrap_or("(varies)")) }</code>
                </button>
            </td>
            <td>{ line }</td>
            <td>
                if let Some(refusal) = &call.refusal {
                    <span class="fate refused">{ "called" }</span>{ " " }{ refusal }
                    if let Some(rule) = &call.rule { <small class="rule">{ ": " }{ rule }</small> }
                } else {
                    <span class="fate inlined">{ "inlined" }</span>
                }
            </td>
            <td class="number">{ call.cost }</td>
            <td class="number">{ runs.map(howdah_trace::words::number) }</td>
        </tr>
    }
}

#[component]
pub fn Inlining(scene: &Scene) -> Html {
    let Some(translation) = scene.translation() else { return Html::default() };
    let inlined = translation.calls.iter().filter(|call| call.region.is_some()).count();
    let about = format!("Of {} in it, {inlined} became inlined code.", counted(translation.calls.len() as u64, "call"));
    html! {
        <>
            { heading(scene, about) }
            if translation.tier == "live" {
                { empty("A live translation inlines nothing.") }
            } else if translation.calls.is_empty() {
                { empty("No call in it came up for inlining.") }
            } else {
                <div class="scroll">
                    <table id="calls">
                        <thead>
                            <tr>
                                <th>{ "Callee" }</th><th>{ "Line" }</th><th>{ "Decision" }</th>
                                <th class="number" title="About the number of instructions in the callee's region">
                                    { scene.terms("Cost") }
                                </th>
                                <th>{ "Calls" }</th>
                            </tr>
                        </thead>
                        <tbody>
                            { for translation.calls.iter().take(MAX_CALLS).map(|it| call(scene, translation, it)) }
                        </tbody>
                    </table>
                </div>
            }
        </>
    }
}
