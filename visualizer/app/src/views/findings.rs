//! What held the program back, dearest first.

use howdah_explorer_model::selection::{Focus, Selection};
use howdah_trace::findings::{Finding, summary};
use howdah_trace::words::duration;
use yew::prelude::*;

use super::empty;
use crate::scene::{Scene, lit};
use crate::widgets::meter;

const MAX_SHOWN: usize = 200;

fn finding(scene: &Scene, finding: &Finding, dearest: f64) -> Html {
    let trace = scene.trace();
    let focus =
        trace.function(finding.function).map(|function| Focus::Line { source: function.source, line: finding.line });
    let translation = finding.translation.and_then(|id| trace.translation(id));
    let place = translation.map_or_else(|| Selection::of_function(trace, finding.function), Selection::of_translation);
    html! {
        <li>
            <button
                class={classes!("finding", lit(&scene.highlight, focus))}
                onclick={scene.selects(Selection { focus, ..place })}
            >
                <span class="what"><b>{ finding.location(trace) }{ ": " }</b>{ &finding.text }</span>
                <span class="cost" title="An estimate, from its count">
                    { format!("≈ {}", duration(finding.estimated_ms)) }{ meter(finding.estimated_ms / dearest) }
                </span>
                <code>{ finding.source_line(trace) }</code>
                <span class="advice">{ finding.advice }</span>
            </button>
        </li>
    }
}

#[component]
pub fn Findings(scene: &Scene) -> Html {
    let (findings, trace) = (&scene.run.findings, scene.trace());
    let settings = trace.settings.iter().map(|(name, value)| format!("jit.{name}={value}"));
    html! {
        <>
            <div class="heading">
                <h2>{ "What held this program back" }</h2>
                <p>{ summary(trace) }</p>
                { for trace.left_out.iter().map(|sentence| html! { <p class="left-out">{ sentence }</p> }) }
            </div>
            <div class="scroll">
                if let Some(dearest) = findings.first() {
                    <ol id="findings">
                        { for findings.iter().take(MAX_SHOWN).map(|it| finding(scene, it, dearest.estimated_ms)) }
                    </ol>
                } else if !trace.translations.is_empty() {
                    { empty("Nothing held the compiled code back.") }
                }
                if scene.run.is_recorded() {
                    <details class="recorded">
                        <summary>{ format!("Recorded by Howdah {}, with these settings", trace.engine) }</summary>
                        <pre>{ settings.collect::<Vec<_>>().join("\n") }</pre>
                    </details>
                }
            </div>
        </>
    }
}
