//! The part of a trace that explains one function, which is what a link holds. It gives away nothing else.

use std::collections::{BTreeMap, BTreeSet};

use crate::program::inlined_in;
use crate::{Callee, Frame, Function, Id, Outcome, Sample, Served, Source, Time, Trace, Translation};

/// How the bytecode ends a string that it has cut short.
const CUT_STRING: &str = "\"…";

impl Trace {
    /// A function's translations, what they inline, and just those lines of source. Each function gets a source of
    /// its own, so sources have new ids.
    pub fn excerpt(&self, function: Id) -> Self {
        let translations: Vec<Translation> = self.translations_of(function).cloned().collect();
        let inlined = translations.iter().flat_map(|it| &it.regions).map(|region| region.function);
        let ids: BTreeSet<Id> = inlined.chain([function]).collect();
        let mut functions: Vec<Function> = self.functions.iter().filter(|it| ids.contains(&it.id)).cloned().collect();
        functions.sort_by_key(|it| it.id != function);

        let mut sources = Vec::new();
        for (function, id) in functions.iter_mut().zip(1..) {
            sources.extend(self.source(function.source).map(|whole| Source { id, ..lines_of(function, whole) }));
            function.source = id;
            if let Some(inliner) = self.inliner_of(function.id) {
                function.uncompiled = inlined_in(inliner.id, self.function_name(inliner.function));
            }
        }
        let served = self.outcome.served.clone();
        let served = served.map(|served| Served { url: served.url.as_ref().map(|_| "one URL".to_owned()), ..served });
        let mut excerpt = Self {
            engine: self.engine.clone(),
            settings: self.settings.clone(),
            outcome: Outcome { error: None, served, ..self.outcome.clone() },
            timeline: self.timeline.iter().filter(|event| ids.contains(&event.function)).cloned().collect(),
            time: time_of(&self.time, &ids),
            opcodes: self.opcodes.clone(),
            ir_ops: self.ir_ops.clone(),
            left_out: vec![format!(
                "This is the part of a trace that covers {} and what it inlines.",
                self.function_name(function)
            )],
            is_excerpt: true,
            sources,
            functions,
            translations,
        };
        let code = || excerpt.functions.iter().flat_map(|function| &function.bytecode);
        excerpt.opcodes.retain(|name, _| code().any(|bytecode| bytecode.opcode() == name));
        let lines = || excerpt.translations.iter().flat_map(|translation| &translation.ir.lines);
        excerpt.ir_ops.retain(|name, _| lines().any(|line| line.op() == name));
        excerpt.hide_folders(&self.folders());
        excerpt
    }

    /// The folders that its sources are in, as the bytecode spells them, the longest first.
    fn folders(&self) -> Vec<String> {
        let folders = self.sources.iter().filter_map(|source| source.path.rsplit_once('/'));
        let folders = folders.map(|(folder, _)| folder).filter(|folder| folder.starts_with('/'));
        let spellings = folders.flat_map(|folder| [folder.to_owned(), folder.as_bytes().escape_ascii().to_string()]);
        let mut folders: Vec<String> = spellings.collect::<BTreeSet<_>>().into_iter().collect();
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
        folders
    }

    /// `__DIR__`, `__FILE__` and the names of closures have put paths into the code.
    fn hide_folders(&mut self, folders: &[String]) {
        let bytecode = self.functions.iter_mut().flat_map(|function| &mut function.bytecode).map(|it| &mut it.text);
        let ir = self.translations.iter_mut().flat_map(|it| &mut it.ir.lines).map(|line| &mut line.text);
        let details = self.timeline.iter_mut().map(|event| &mut event.detail);
        for text in bytecode.chain(ir).chain(details).filter(|text| text.contains('/')) {
            for folder in folders {
                if text.contains(folder) {
                    *text = text.replace(folder, "…");
                }
            }
            let pieces = text.split_inclusive(CUT_STRING).map(|piece| hide_cut_folder(piece, folders));
            *text = pieces.collect();
        }
    }
}

/// Hides the start of a folder's path, where a string is cut short in the middle of one.
fn hide_cut_folder(piece: &str, folders: &[String]) -> String {
    let Some(kept) = piece.strip_suffix(CUT_STRING) else { return piece.to_owned() };
    let starts_folder = |&start: &usize| folders.iter().any(|folder| folder.starts_with(&kept[start..]));
    let start = kept.match_indices('/').map(|(start, _)| start).find(starts_folder).unwrap_or(kept.len());
    format!("{}{CUT_STRING}", &kept[..start])
}

/// A function's lines. Top-level code has the rest of its file among its lines, so it keeps only those with code.
fn lines_of(function: &Function, whole: &Source) -> Source {
    let with_code: BTreeSet<u32> = function.bytecode.iter().map(|bytecode| bytecode.line).collect();
    let is_shown = |line: u32| !function.is_top_level() || with_code.contains(&line);
    let lines = whole.lines().filter(|(line, _)| (function.first_line..=function.last_line).contains(line));
    Source {
        id: whole.id,
        path: whole.file_name().to_owned(),
        is_built_in: whole.is_built_in,
        skipped_lines: function.first_line.saturating_sub(1).max(whole.skipped_lines),
        text: lines.flat_map(|(line, text)| [if is_shown(line) { text } else { "" }, "\n"]).collect(),
    }
}

/// All of the time, with one nameless callee for whatever is neither one of the functions nor a built-in they call.
fn time_of(whole: &Time, functions: &BTreeSet<Id>) -> Time {
    const OTHERS: u32 = 1;
    if whole.samples.is_empty() {
        return Time::default();
    }
    let others = Callee { name: "{other functions}".to_owned(), ..Callee::default() };
    let mut time = Time { callees: vec![others], ..Time::default() };
    let mut callees: BTreeMap<u32, u32> = BTreeMap::new();
    let mut frames: BTreeMap<(u32, u32, u32), u32> = BTreeMap::new();
    // By each old frame's number, its new one.
    let mut numbers = vec![0];
    for (_, frame) in whole.numbered_frames() {
        let caller = numbers[frame.caller as usize];
        let is_under_others = time.frame(caller).is_some_and(|caller| caller.callee == OTHERS);
        let is_kept = |it: &&Callee| functions.contains(&it.function) || it.is_built_in && !is_under_others;
        let (callee, line) = match whole.callee(frame.callee).filter(is_kept) {
            Some(kept) => {
                let callee = *callees.entry(frame.callee).or_insert_with(|| {
                    time.callees.push(kept.clone());
                    time.callees.len() as u32
                });
                (callee, frame.line)
            }
            None if is_under_others => {
                numbers.push(caller);
                continue;
            }
            None => (OTHERS, 0),
        };
        numbers.push(*frames.entry((caller, callee, line)).or_insert_with(|| {
            time.frames.push(Frame { caller, callee, line });
            time.frames.len() as u32
        }));
    }
    let mut samples = BTreeMap::new();
    for sample in whole.sound_samples() {
        let frame = numbers[sample.frame as usize];
        let sum =
            samples.entry((frame, sample.kind)).or_insert(Sample { frame, kind: sample.kind, ..Sample::default() });
        sum.ms += sample.ms();
        sum.calls = sum.calls.saturating_add(sample.calls);
        sum.copied_bytes = sum.copied_bytes.saturating_add(sample.copied_bytes);
        sum.freed_bytes = sum.freed_bytes.saturating_add(sample.freed_bytes);
    }
    time.samples = samples.into_values().collect();
    time
}
