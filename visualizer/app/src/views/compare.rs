//! One program under two settings, side by side.

use std::rc::Rc;

use howdah_explorer_model::compare::{self, Measure};
use howdah_explorer_model::diagram;
use howdah_explorer_model::link::Settings;
use howdah_explorer_model::selection::{Focus, Highlight, Selection};
use howdah_trace::words::{duration, number};
use howdah_trace::{Trace, Translation};
use yew::prelude::*;

use super::graphs::graph;
use super::{empty, entry_name};
use crate::app::Message;
use crate::scene::{Run, Scene, Shared};
use crate::widgets::{Field, SometimesEmit, choice, file_button};

const SUGGESTIONS: [&str; 8] = [
    "jit.pgo_selector=hottrace",
    "jit.pgo_selector=hotblock",
    "jit.pgo_selector=wholecfg",
    "jit.pgo_selector=hotcfg",
    "jit.pgo_selector=off",
    "jit.selector=method",
    "jit.inline=0",
    "jit=off",
];

#[derive(PartialEq, Properties)]
pub struct Props {
    pub scene: Scene,
    pub rival: Option<Result<Shared<Run>, String>>,
    pub changes: Settings,
}

/// Reads `name=value` pairs. As every setting worth comparing is the JIT's, `jit.` may be left off.
fn parse(text: &str) -> Settings {
    let pairs = text.split_whitespace().map(|pair| pair.split_once('=').unwrap_or((pair, "1")));
    let full =
        |name: &str| if name == "jit" || name.starts_with("jit.") { name.to_owned() } else { format!("jit.{name}") };
    pairs.map(|(name, value)| (full(name), value.to_owned())).collect()
}

fn controls(Props { scene, changes, .. }: &Props) -> Html {
    let text = changes.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ");
    let configure = scene.send.reform(|text: String| Message::ConfigureRival(parse(&text)));
    let open = scene.send.when(|mut files: Vec<_>| files.pop().map(|(_, file)| Message::OpenRival(file)));
    let suggest = configure.reform(|nth: usize| SUGGESTIONS[nth].to_owned());
    html! {
        <div class="bar">
            if scene.run.is_recorded() {
                <span>{ "A is the recorded trace. For B, record the script again with other settings." }</span>
            } else {
                <label for="rival">{ "B runs with" }</label>
                <Field id="rival" value={text} on_change={configure} />
                { choice("suggestions", "Try…", SUGGESTIONS.iter().map(|it| it.to_string()), None, suggest) }
            }
            { file_button("open-rival", "Open B…", false, open) }
        </div>
    }
}

fn table(id: &'static str, title: &str, measures: &[Measure]) -> Html {
    let row = |measure: &Measure| {
        let shown = |value: f64| if measure.is_time { duration(value) } else { number(value as u64) };
        let class = classes!("number", if measure.values[0] == measure.values[1] { "same" } else { "differs" });
        html! {
            <tr>
                <td>{ measure.name }</td>
                { for measure.values.map(|value| html! { <td class="number">{ shown(value) }</td> }) }
                <td {class}>{ measure.change() }</td>
            </tr>
        }
    };
    html! {
        <table {id}>
            <thead>
                <tr><th>{ title }</th><th class="number">{ "A" }</th><th class="number">{ "B" }</th><th /></tr>
            </thead>
            <tbody>{ for measures.iter().map(row) }</tbody>
        </table>
    }
}

/// A focus in one trace as one in another, whose ids are its own.
fn carry(focus: Focus, from: &Trace, to: &Trace) -> Option<Focus> {
    let counterpart = |function| Some(compare::counterpart(from.function(function)?, to)?.id);
    match focus {
        Focus::Line { source, line } => {
            let name = from.source(source)?.file_name();
            Some(Focus::Line { source: to.sources.iter().find(|it| it.file_name() == name)?.id, line })
        }
        Focus::Instruction { function, pc, .. }
        | Focus::Block { function, start: pc, .. }
        | Focus::Value { origin: Some((function, _, pc)), .. } => {
            Some(Focus::of_instruction(counterpart(function)?, pc))
        }
        Focus::Value { origin: None, .. } => None,
    }
}

#[derive(PartialEq, Properties)]
struct HalfProps {
    name: AttrValue,
    scene: Scene,
    other: Scene,
    on_choose: Callback<Selection>,
}

/// One side's region graph, with a choice among the function's translations.
#[component]
fn Half(HalfProps { name, scene, other, on_choose }: &HalfProps) -> Html {
    let key = [scene, other].map(|scene| (scene.run.clone(), scene.selection.translation));
    let diagram = use_memo(key, |_| {
        scene.translation().map(|it| diagram::region(scene.trace(), it, other.translation())).unwrap_or_default()
    });
    let all: Vec<&Translation> = scene.function().iter().flat_map(|it| scene.trace().translations_of(it.id)).collect();
    let names = all.iter().map(|it| format!("T{} {}", it.id, entry_name(scene.trace(), it)));
    let current = all.iter().position(|it| Some(it.id) == scene.selection.translation);
    let selections: Vec<Selection> = all.iter().map(|it| Selection::of_translation(it)).collect();
    let on_choose = on_choose.reform(move |nth: usize| selections[nth]);
    html! {
        <div class="half">
            <h3>
                <span>{ name }</span>
                if !all.is_empty() {
                    { choice(&format!("side-{}", &name[..1]), "Translation", names, current, on_choose) }
                }
            </h3>
            if all.is_empty() { { empty("It wasn't compiled.") } } else { { graph(scene, diagram) } }
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct SidesProps {
    scene: Scene,
    rival: Shared<Run>,
}

#[component]
fn Sides(SidesProps { scene, rival }: &SidesProps) -> Html {
    let (chosen, traces) = (use_state(Selection::default), [scene.trace(), &rival.trace]);
    let functions = scene
        .function()
        .and_then(|ours| Some([(traces[0], ours), (traces[1], compare::counterpart(ours, traces[1])?)]));
    let function = functions.map(|[_, (_, theirs)]| theirs.id);
    let alike = function.and_then(|function| compare::like(scene.translation()?, traces[1], function));
    let translation = chosen.translation.filter(|_| chosen.function == function).or(alike.map(|it| it.id));
    let (ours, theirs) = (scene.run.clone(), rival.clone());
    let other = Scene {
        run: rival.clone(),
        selection: function
            .map(|_| Selection { function, translation, ..*chosen }.within(traces[1]))
            .unwrap_or_default(),
        highlight: Rc::new(Highlight::new(
            traces[1],
            scene.selection.focus.and_then(|it| carry(it, traces[0], traces[1])),
        )),
        send: scene.send.when(move |message| match message {
            Message::Focus(focus) => carry(focus, &theirs.trace, &ours.trace).map(Message::Focus),
            _ => None,
        }),
    };
    let differences = compare::settings(traces);
    let name = |letter: &str, side: usize| {
        let settings =
            differences.iter().map(|(name, values)| format!(" {}={}", name.trim_start_matches("jit."), values[side]));
        format!("{letter}{}", settings.collect::<String>())
    };
    html! {
        <>
            <div class="measures">
                { table("run-measures", "The whole run", &compare::runs(traces)) }
                <div>
                    { for functions.map(|it| table("function-measures", &it[0].1.name, &compare::functions(it))) }
                    <p>{ "A block that the other graph lacks has a coloured header." }</p>
                </div>
            </div>
            <div class="halves">
                <Half
                    name={name("A", 0)}
                    scene={scene.clone()}
                    other={other.clone()}
                    on_choose={scene.send.reform(Message::Select)}
                />
                <Half
                    name={name("B", 1)}
                    scene={other}
                    other={scene.clone()}
                    on_choose={move |selection| chosen.set(selection)}
                />
            </div>
        </>
    }
}

#[component]
pub fn Compare(props: &Props) -> Html {
    let body = match &props.rival {
        Some(Ok(rival)) => html! { <Sides scene={props.scene.clone()} rival={rival.clone()} /> },
        Some(Err(status)) => empty(&format!("There is no B to compare with: {status}")),
        None if props.scene.run.is_recorded() => empty("Open a second trace to compare this one with."),
        None => empty("Running B…"),
    };
    html! { <>{ controls(props) }{ body }</> }
}
