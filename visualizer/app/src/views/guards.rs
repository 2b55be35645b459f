//! The guard map of each block, and the exits that were taken.

use howdah_explorer_model::selection::Focus;
use howdah_trace::words::{counted, number, short_name};
use howdah_trace::{Block, Exit, Fate, Function, Guard, Place, Translation, total};
use web_sys::Element;
use yew::prelude::*;

use super::{empty, heading};
use crate::scene::{Scene, lit};
use crate::widgets::reveal;

const MAX_BLOCKS: usize = 500;
const GUARD_COLUMNS: [(&str, &str); 7] = [
    ("Location", "A variable, or a cell of the evaluation stack"),
    ("Live type", "What it held when the block was selected"),
    ("Constraint", "How much of its type the block relies on"),
    ("Demanded by", "The instruction that raised the constraint that far"),
    ("Relaxed type", "What the guard tests for"),
    ("Guard", "Whether the test is in the final code"),
    ("Failed", "How often the test failed"),
];
const EXIT_COLUMNS: [&str; 6] = ["From", "Kind", "Test", "Wanted", "Found", "Taken"];

fn count(count: u64) -> Html {
    html! { <td class={classes!("number", (count > 0).then_some("bad"))}>{ number(count) }</td> }
}

/// A union of types may break after any of its bars.
fn union(ty: &str) -> Html {
    html! { <td><code>{ for ty.split_inclusive('|').map(|part| html! { <>{ part }<wbr /></> }) }</code></td> }
}

fn guard(scene: &Scene, function: &Function, start: Place, guard: &Guard) -> Html {
    let within = Some((Some(start.region), start.block));
    let focus = Some(Focus::Instruction { function: function.id, pc: guard.demanded_by, within });
    let (class, fate, tip) = match &guard.fate {
        _ if guard.is_within => ("kept", "check".to_owned(), "No precondition: the instruction itself tests this."),
        Some(Fate::Kept) if guard.is_hoisted => (
            "kept",
            "hoisted".to_owned(),
            "The final code tests it earlier: before the loop, or where the value is made.",
        ),
        Some(Fate::Kept) => ("kept", "kept".to_owned(), "The final code tests it."),
        Some(Fate::Decided) => ("", "not needed".to_owned(), "The types that were known there already decided it."),
        Some(Fate::Removed(pass)) => {
            ("removed", format!("removed by {pass}"), "A pass removed the test, or merged it into another.")
        }
        None => ("", "unknown".to_owned(), "The translation was never installed."),
    };
    html! {
        <tr class={classes!("guard", lit(&scene.highlight, focus))} onclick={scene.focuses(focus)}>
            <td><code>{ &guard.location }</code></td>
            { union(&guard.live) }
            <td>{ &guard.constraint }</td>
            <td>
                <code>
                    { format!("{} {}", guard.demanded_by, function.at(guard.demanded_by).map_or("", |it| it.opcode())) }
                </code>
            </td>
            { union(&guard.relaxed) }
            <td><span class={classes!("fate", class)} title={tip}>{ fate }</span></td>
            { count(guard.failures) }
        </tr>
    }
}

fn block(scene: &Scene, translation: &Translation, (start, block): (Place, &Block)) -> Option<Html> {
    let function = scene.trace().function(translation.region(start.region)?.function)?;
    let focus = Some(Focus::of_block(function.id, Some(start.region), block));
    let inlined = (start.region > 0).then(|| format!(" of {}, inlined", short_name(&function.name)));
    let mut guards: Vec<&Guard> = block.guards.iter().collect();
    guards.sort_by_key(|guard| std::cmp::Reverse(guard.failures));
    Some(html! {
        <tbody>
            <tr class="group">
                <th colspan="7">
                    <button onclick={scene.focuses(focus)}>
                        <b>{ format!("B{}", block.id) }</b>
                        { format!(" line {}", function.line_of(block.start)?) }{ inlined }
                        { block.runs.map(|runs| format!(" · ran {}", counted(runs, "time"))) }
                    </button>
                </th>
            </tr>
            { for guards.into_iter().map(|it| guard(scene, function, start, it)) }
        </tbody>
    })
}

fn exit(scene: &Scene, translation: &Translation, exit: &Exit) -> Option<Html> {
    let function = scene.trace().function(translation.region(exit.at.region)?.function)?;
    let focus = Focus::of_place(translation, exit.at);
    Some(html! {
        <tr class={classes!(lit(&scene.highlight, focus))} onclick={scene.focuses(focus)}>
            <td>{ format!("B{}, line {}", exit.at.block, function.line_of(exit.at.pc)?) }</td>
            <td>{ &exit.kind }</td>
            <td title={scene.trace().ir_ops.get(&exit.op).cloned()}>
                <code>{ &exit.op }{ " " }{ exit.location.clone() }</code>
            </td>
            { union(exit.wanted.as_deref().unwrap_or_default()) }
            { union(&exit.found.join("|")) }
            if exit.is_interrupt() { <td class="number">{ number(exit.count) }</td> } else { { count(exit.count) } }
        </tr>
    })
}

#[component]
pub fn Guards(scene: &Scene) -> Html {
    let pane = use_node_ref();
    let element = pane.clone();
    use_effect_with(scene.highlight.clone(), move |_| {
        element.cast::<Element>().iter().for_each(|pane| reveal(pane, ".lit"));
    });
    let Some(translation) = scene.translation() else { return Html::default() };
    let mut blocks: Vec<_> = translation.blocks().filter(|(_, block)| !block.guards.is_empty()).collect();
    blocks.sort_by_cached_key(|(_, block)| std::cmp::Reverse(total(block.guards.iter().map(|guard| guard.failures))));
    let guarded = || blocks.iter().copied();
    let guards = || guarded().flat_map(|(_, block)| &block.guards).filter(|guard| !guard.is_within);
    let kept = guards().filter(|guard| guard.fate == Some(Fate::Kept)).count();
    let mut about = format!(
        "Its blocks have {}, and the final code tests {kept} of them.",
        counted(guards().count() as u64, "guard")
    );
    if guarded().flat_map(|(_, block)| &block.guards).any(|guard| guard.failures > 0) {
        about += " Those that failed come first.";
    }
    if guarded().count() > MAX_BLOCKS {
        about += &format!(" The first {MAX_BLOCKS} blocks are shown.");
    }
    let mut exits: Vec<&Exit> = translation.exits.iter().collect();
    exits.sort_by_key(|exit| (exit.is_interrupt(), std::cmp::Reverse(exit.count)));
    let exits = exits.into_iter().take(MAX_BLOCKS).filter_map(|it| exit(scene, translation, it));
    html! {
        <>
            { heading(scene, about) }
            <div class="scroll guards" ref={pane}>
                if guarded().next().is_none() {
                    { empty("No block here has a precondition.") }
                } else {
                    <table id="guards">
                        <thead>
                            <tr>{ for GUARD_COLUMNS.map(|(name, tip)| html! { <th title={tip}>{ scene.terms(name) }</th> }) }</tr>
                        </thead>
                        { for guarded().take(MAX_BLOCKS).filter_map(|it| block(scene, translation, it)) }
                    </table>
                }
                if !translation.exits.is_empty() {
                    <h3>{ "Exits that were taken" }</h3>
                    <table id="exits">
                        <thead>
                            <tr>
                                { for EXIT_COLUMNS.map(|it| html! { <th>{ it }</th> }) }
                            </tr>
                        </thead>
                        <tbody>
                            { for exits }
                        </tbody>
                    </table>
                }
            </div>
        </>
    }
}
