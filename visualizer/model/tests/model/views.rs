//! What the views are made from.

use howdah_explorer_model::listing::{self, LineKind};
use howdah_explorer_model::selection::{Focus, Highlight, Selection};
use howdah_explorer_model::syntax::{Token, tokens};
use howdah_explorer_model::{compare, diagram};
use howdah_trace::{Trace, findings};
use serde_json::Value;

use crate::{TRACE_V1, sample};

#[test]
fn a_diff_leads_from_each_stage_to_the_next() {
    let trace = sample();
    let (translation, mut before) = (&trace.translations[0], Vec::new());
    for stage in 0..translation.ir.stages.len() {
        let lines = listing::diff(&trace, translation, stage);
        let without =
            |kind| lines.iter().filter(|line| line.kind != kind).map(|line| line.text.clone()).collect::<Vec<_>>();
        assert!(stage == 0 || without(LineKind::Added) == before, "{stage}");
        before = without(LineKind::Removed);
        assert_eq!(before.len(), translation.ir.after(stage).len());
    }
}

#[test]
fn a_line_of_an_inlined_callee_keeps_the_translation_that_holds_it() {
    let trace = sample();
    let selection = Selection::default().within(&trace);
    assert_eq!(trace.function_name(selection.function.unwrap()), "total");
    let inlined = selection.focused(&trace, Focus::Line { source: 1, line: 3 });
    assert_eq!(inlined.translation, selection.translation);
    let shown = Highlight::new(&trace, inlined.focus).function_to_show(inlined.function);
    assert_eq!(trace.function_name(shown.unwrap()), "price");
    let elsewhere = selection.focused(&trace, Focus::Line { source: 1, line: 17 });
    assert_eq!(trace.function_name(elsewhere.function.unwrap()), "{main}");
}

#[test]
fn a_selection_finds_its_function_by_name_when_the_ids_have_changed() {
    let (trace, line) = (sample(), Some(Focus::Line { source: 1, line: 9 }));
    let stale = Selection { function: Some(1), translation: Some(7), stage: Some(3), focus: line };
    assert_ne!(trace.function_name(1), "total");
    assert_eq!(
        stale.carried_to(&trace, "total"),
        Selection { stage: Some(3), focus: line, ..Selection::default().within(&trace) }
    );
}

#[test]
fn colouring_knows_each_token_and_loses_no_text() {
    let text = "<?php # a 'é\nIF ($é > 1.5e3) echo 'it\\'s', <<<X\n  Xs\n  X; /* \"";
    let coloured: Vec<_> =
        tokens(text).into_iter().filter(|(token, _)| *token != Token::Plain).map(|it| it.1).collect();
    assert_eq!(coloured, ["<?php", "# a 'é\n", "IF", "$é", "1.5e3", "echo", "'it\\'s'", "<<<X\n  Xs\n  X", "/* \""]);
    for (start, _) in text.char_indices() {
        for part in [&text[..start], &text[start..]] {
            assert_eq!(tokens(part).into_iter().map(|(_, piece)| piece).collect::<String>(), part);
        }
    }
}

fn spoil(value: &mut Value, random: &mut fastrand::Rng, odds: u32) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| matches!(&**key, "format" | "version" | "removed") || random.u32(..odds * 4) > 0);
            fields.iter_mut().filter(|(key, _)| *key != "version").for_each(|(_, it)| spoil(it, random, odds));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| spoil(item, random, odds)),
        Value::Number(_) if random.u32(..odds) == 0 => *value = [0, 1, 2, 7, u32::MAX][random.usize(..5)].into(),
        _ => {}
    }
}

#[test]
fn no_trace_causes_a_panic() {
    let (original, mut random, mut drawn): (Value, _, _) =
        (serde_json::from_str(TRACE_V1).unwrap(), fastrand::Rng::with_seed(2), 0);
    for round in 0..300 {
        let mut json = original.clone();
        spoil(&mut json, &mut random, 3 + round % 40);
        let trace = Trace::from_json(json.to_string().as_bytes()).unwrap();
        findings::of(&trace).iter().for_each(|finding| drop((finding.location(&trace), finding.source_line(&trace))));
        compare::runs([&trace, &sample()]).iter().for_each(|measure| drop(measure.change()));
        for function in &trace.functions {
            diagram::profile(&trace, function, trace.translations.first());
            trace.excerpt(function.id);
        }
        for translation in &trace.translations {
            let region = diagram::region(&trace, translation, trace.translations.first());
            for focus in region.nodes.iter().filter_map(|node| node.focus) {
                Selection::default().within(&trace).focused(&trace, focus);
            }
            drop((diagram::stops(translation), diagram::stage(&trace, translation, 3)));
            drop((listing::diff(&trace, translation, 3), listing::wasm(&trace, translation)));
            drawn += region.nodes.len();
        }
    }
    assert!(drawn > 1000, "the traces were spoilt too much to test anything");
}
