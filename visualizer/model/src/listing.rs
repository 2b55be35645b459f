//! Code as lines of text: bytecode, a pass's changes to the IR, and WebAssembly.

use std::collections::BTreeMap;

use howdah_trace::words::short_name;
use howdah_trace::{Function, IrLine, Trace, Translation};
use similar::{Algorithm, ChangeTag, capture_diff_slices};

use crate::selection::Focus;

/// Deeper code is indented no further, so that it stays in sight.
const MAX_INDENT: usize = 12;

#[derive(Debug, PartialEq)]
pub struct Line {
    pub kind: LineKind,
    /// What goes in the margin.
    pub mark: String,
    pub text: String,
    /// What goes at the far side.
    pub aside: String,
    pub tip: String,
    pub focus: Option<Focus>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineKind {
    Plain,
    Label,
    Added,
    Removed,
    Comment,
}

impl Line {
    fn new(kind: LineKind, text: String, focus: Option<Focus>) -> Self {
        Self { kind, mark: String::new(), text, aside: String::new(), tip: String::new(), focus }
    }
}

pub fn bytecode(trace: &Trace, function: &Function) -> Vec<Line> {
    let mut last_line = None;
    let lines = function.bytecode.iter().zip(0..).map(|(code, pc)| Line {
        mark: pc.to_string(),
        aside: if last_line.replace(code.line) == Some(code.line) { String::new() } else { format!(":{}", code.line) },
        tip: format!("{}\n{}", code.text, trace.opcodes.get(code.opcode()).map_or("", |tip| tip)),
        ..Line::new(LineKind::Plain, code.text.clone(), Some(Focus::of_instruction(function.id, pc)))
    });
    lines.collect()
}

/// The line of PHP that an IR instruction came from.
fn origin(trace: &Trace, translation: &Translation, line: &IrLine) -> Option<String> {
    let (at, function) = (line.at?, trace.function(translation.region(line.at?.region)?.function)?);
    let inlined = if at.region > 0 { short_name(&function.name) } else { "" };
    Some(format!("{inlined}:{}", function.line_of(at.pc)?))
}

/// The IR at a stage, with the lines that its pass removed and added.
pub fn diff(trace: &Trace, translation: &Translation, stage: usize) -> Vec<Line> {
    let (before, after) = (translation.ir.after(stage.saturating_sub(1)), translation.ir.after(stage));
    // No line is in a stage twice, which is the case that this algorithm is quickest for.
    let operations = capture_diff_slices(Algorithm::Patience, &before, &after);
    let changes = operations.iter().flat_map(|operation| operation.iter_changes(&before, &after));
    let lines = changes.filter_map(|change| {
        let line = translation.ir.line(change.value())?;
        let (kind, mark) = match change.tag() {
            ChangeTag::Insert => (LineKind::Added, "+"),
            ChangeTag::Delete => (LineKind::Removed, "−"),
            ChangeTag::Equal => (if line.value.is_some() { LineKind::Plain } else { LineKind::Label }, ""),
        };
        let indent = if line.value.is_some() { "  " } else { "" };
        Some(Line {
            mark: mark.to_owned(),
            aside: origin(trace, translation, line).unwrap_or_default(),
            tip: format!("{}\n{}", line.text, trace.ir_ops.get(line.op()).map_or("", |tip| tip)),
            ..Line::new(kind, format!("{indent}{}", line.text), Focus::of_ir(translation, line))
        })
    });
    lines.collect()
}

/// The WebAssembly, with each IR instruction as a comment above its code.
pub fn wasm(trace: &Trace, translation: &Translation) -> Vec<Line> {
    let last = translation.ir.after(usize::MAX).into_iter().filter_map(|index| translation.ir.line(index));
    let by_value: BTreeMap<u32, &IrLine> = last.filter_map(|line| Some((line.value?, line))).collect();
    let (mut lines, mut depth) = (Vec::new(), 0usize);
    for (nth, run) in translation.wasm.iter().enumerate() {
        let ir = run.value.and_then(|value| by_value.get(&value));
        let focus = ir.and_then(|line| Focus::of_ir(translation, line));
        let indented = |depth: usize, text: &str| "  ".repeat(depth.min(MAX_INDENT)) + text;
        lines.extend(ir.map(|line| Line {
            aside: origin(trace, translation, line).unwrap_or_default(),
            ..Line::new(LineKind::Comment, indented(depth, &format!(";; {}", line.text)), focus)
        }));
        for text in run.text.lines() {
            let word = text.split(' ').next().unwrap_or_default();
            depth = depth.saturating_sub(usize::from(matches!(word, "end" | "else")));
            lines.push(Line::new(LineKind::Plain, indented(depth, text), focus));
            // The blocks that a function opens with are those of its exits, which would indent all of it.
            depth += usize::from(matches!(word, "loop" | "if" | "else") || word == "block" && nth > 0);
        }
    }
    lines
}
