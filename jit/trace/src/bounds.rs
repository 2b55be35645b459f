//! Making a trace smaller: to fit a size, or to hold one function.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::words::counted;
use crate::{Function, Id, Source, Trace, Translation};

pub const MAX_WRITTEN_BYTES: usize = 32 << 20;
/// Room for the file's header and for the sentences on what was left out.
const NOTES: usize = 1000;

fn size(part: &impl Serialize) -> usize {
    serde_json::to_vec(part).map_or(0, |json| json.len())
}

/// Cuts parts from the last one back, while there is an excess. Returns how many `cut` made smaller.
fn cut_from_end<T: Serialize>(parts: &mut [T], excess: &mut usize, cut: impl Fn(&mut T)) -> u64 {
    let mut count = 0;
    for part in parts.iter_mut().rev() {
        if *excess == 0 {
            break;
        }
        let before = size(part);
        cut(part);
        let saved = before - size(part);
        *excess = excess.saturating_sub(saved);
        count += u64::from(saved > 0);
    }
    count
}

/// Removes parts from the end, while there is an excess. Returns how many.
fn remove_from_end<T: Serialize>(parts: &mut Vec<T>, excess: &mut usize) -> u64 {
    let mut count = 0;
    while let Some(part) = parts.pop_if(|_| *excess > 0) {
        *excess = excess.saturating_sub(size(&part));
        count += 1;
    }
    count
}

impl Trace {
    /// Leaves out what matters least until its JSON fits in `limit` bytes, and says what that was.
    pub fn shrink_to(&mut self, limit: usize) {
        let excess = &mut (size(self) + NOTES).saturating_sub(limit);
        if *excess == 0 {
            return;
        }
        self.translations.sort_by_cached_key(|translation| std::cmp::Reverse(translation.heat()));
        let ranks: Vec<Id> = self.by_heat().iter().map(|(function, _)| function.id).collect();
        self.functions.sort_by_cached_key(|function| ranks.iter().position(|&id| id == function.id));

        // A source that is huge would otherwise cost all of the code.
        let mut huge: Vec<&mut Source> = self.sources.iter_mut().filter(|it| size(it) > limit / 4).collect();
        let huge = cut_from_end(&mut huge, excess, |source| source.text.clear());
        let code = cut_from_end(&mut self.translations, excess, |it| (it.ir, it.wasm) = Default::default());
        let events = remove_from_end(&mut self.timeline, excess);
        let translations = remove_from_end(&mut self.translations, excess);
        let functions = remove_from_end(&mut self.functions, excess);
        let sources = remove_from_end(&mut self.sources, excess);
        if *excess > 0 {
            self.outcome.error = None;
        }
        self.translations.sort_by_key(|translation| translation.id);
        self.functions.sort_by_key(|function| function.id);

        let cuts = [
            (huge, "the text of", "very large source"),
            (code, "the IR and WebAssembly of the coldest", "translation"),
            (events, "the timeline's last", "event"),
            (translations, "the coldest", "translation"),
            (functions, "the coldest", "function"),
            (sources, "the last", "source"),
        ];
        let cuts = cuts.iter().filter(|(count, ..)| *count > 0);
        let cuts: Vec<String> = cuts.map(|(count, which, noun)| format!("{which} {}", counted(*count, noun))).collect();
        self.left_out.push(format!("To keep within its size, this trace leaves out {}.", cuts.join(", and ")));
    }

    /// The part that explains one function: its translations, what they inline, and just those lines of source.
    pub fn excerpt(&self, function: Id) -> Self {
        let translations: Vec<Translation> = self.translations_of(function).cloned().collect();
        let inlined = translations.iter().flat_map(|it| &it.regions).map(|region| region.function);
        let ids: BTreeSet<Id> = inlined.chain([function]).collect();
        let mut functions: Vec<Function> = self.functions.iter().filter(|it| ids.contains(&it.id)).cloned().collect();
        functions.sort_by_key(|it| it.id != function);

        let mut sources = Vec::new();
        for (function, id) in functions.iter_mut().zip(1..) {
            sources.extend(self.source(function.source).map(|whole| {
                let lines = whole.lines().filter(|(line, _)| (function.first_line..=function.last_line).contains(line));
                Source {
                    id,
                    path: whole.file_name().to_owned(),
                    is_built_in: whole.is_built_in,
                    skipped_lines: function.first_line.saturating_sub(1).max(whole.skipped_lines),
                    text: lines.flat_map(|(_, text)| [text, "\n"]).collect(),
                }
            }));
            function.source = id;
        }
        let mut excerpt = Self {
            engine: self.engine.clone(),
            settings: self.settings.clone(),
            outcome: crate::Outcome { error: None, ..self.outcome.clone() },
            timeline: self.timeline.iter().filter(|event| ids.contains(&event.function)).cloned().collect(),
            opcodes: self.opcodes.clone(),
            ir_ops: self.ir_ops.clone(),
            left_out: vec![format!(
                "This is the part of a trace that covers {} and what it inlines.",
                self.function_name(function)
            )],
            sources,
            functions,
            translations,
        };
        let code = || excerpt.functions.iter().flat_map(|function| &function.bytecode);
        excerpt.opcodes.retain(|name, _| code().any(|bytecode| bytecode.opcode() == name));
        let lines = || excerpt.translations.iter().flat_map(|translation| &translation.ir.lines);
        excerpt.ir_ops.retain(|name, _| lines().any(|line| line.op() == name));
        excerpt
    }
}
