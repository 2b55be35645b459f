//! What held the program back, dearest first.

use howdah_explorer_model::selection::{Focus, Selection};
use howdah_trace::findings::{Finding, absence, summary};
use howdah_trace::words::{duration, percent};
use yew::prelude::*;

use super::empty;
use super::time::kinds;
use crate::app::Message;
use crate::scene::{Scene, lit};
use crate::widgets::meter;

const MAX_SHOWN: usize = 200;

fn finding(scene: &Scene, finding: &Finding, dearest: f64) -> Html {
    let trace = scene.trace();
    let focus = Focus::of_line(trace, finding.function, finding.line);
    let run = scene.run.clone();
    let Finding { function, line, translation, .. } = *finding;
    let onclick =
        scene.send.reform(move |_| Message::Select(Selection::of_line(&run.trace, function, line, translation)));
    let breakdown = &scene.run.breakdown;
    let (cost, share, tip) = match breakdown.ms > 0.0 {
        true => {
            let share = breakdown.share(finding.ms);
            let tip = if translation.is_some() { "The measured time of this line's own code" } else { "Measured" };
            (format!("{}, {}", percent(share), duration(finding.ms)), share, tip)
        }
        false => (format!("≈ {}", duration(finding.ms)), finding.ms / dearest, "An estimate, from its count"),
    };
    html! {
        <li>
            <button class={classes!("finding", lit(&scene.highlight, focus))} {onclick}>
                <span class="what"><b>{ finding.location(trace) }{ ": " }</b>{ &finding.text }</span>
                <span class="cost" title={tip}>{ cost }{ meter(share) }</span>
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
                <p>{ scene.terms(&summary(trace)) }</p>
                { kinds(scene) }
                { for trace.left_out.iter().map(|sentence| html! { <p class="left-out">{ sentence }</p> }) }
            </div>
            <div class="scroll">
                if let Some(dearest) = findings.first() {
                    <ol id="findings">
                        { for findings.iter().take(MAX_SHOWN).map(|it| finding(scene, it, dearest.ms)) }
                    </ol>
                } else {
                    { empty(absence(trace)) }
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
