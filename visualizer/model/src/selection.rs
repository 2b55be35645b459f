//! What is selected, and all that this highlights: source lines, bytecode, blocks, IR and WebAssembly.
//!
//! Links hold a [`Selection`], so its keys are never renamed.

use std::collections::BTreeSet;

use howdah_trace::breakdown::Breakdown;
use howdah_trace::{Block, Id, IrLine, Kind, Pc, Place, Source, Trace, Translation};
use serde::{Deserialize, Serialize};

/// A shorter run has too few samples to tell its slowest function by.
const LEAST_TELLING_MS: f64 = 300.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    pub function: Option<Id>,
    pub translation: Option<Id>,
    /// An index into the translation's stages.
    pub stage: Option<u32>,
    pub focus: Option<Focus>,
}

/// Anything that can be clicked on in one view and found in the others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Focus {
    Line {
        source: Id,
        line: u32,
    },
    Instruction {
        function: Id,
        pc: Pc,
        /// The block that it was picked in. Without one, it stands for the instruction in every block.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        within: Option<Instance>,
    },
    Block {
        function: Id,
        block: u32,
        start: Pc,
        end: Pc,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        region: Option<u32>,
    },
    /// An IR instruction of the selected translation, with the function, block and bytecode that it came from.
    Value {
        value: u32,
        origin: Option<(Id, u32, Pc)>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        region: Option<u32>,
    },
}

/// One of the blocks that hold the same instructions: a region's index, and a block's id. The members of a chain differ
/// in the id, and the copies of an inlined callee in the region. A profile's block has no region, and stands for all.
pub type Instance = (Option<u32>, u32);

impl Focus {
    pub fn of_instruction(function: Id, pc: Pc) -> Self {
        Self::Instruction { function, pc, within: None }
    }

    pub fn of_block(function: Id, region: Option<u32>, block: &Block) -> Self {
        Self::Block { function, block: block.id, start: block.start, end: block.end, region }
    }

    pub fn of_place(translation: &Translation, place: Place) -> Option<Self> {
        let function = translation.region(place.region)?.function;
        Some(Self::Instruction { function, pc: place.pc, within: Some((Some(place.region), place.block)) })
    }

    pub fn of_ir(translation: &Translation, line: &IrLine) -> Option<Self> {
        let origin = line.at.and_then(|at| Some((translation.region(at.region)?.function, at.block, at.pc)));
        Some(Self::Value { value: line.value?, origin, region: line.at.map(|at| at.region) })
    }

    pub fn of_line(trace: &Trace, function: Id, line: u32) -> Option<Self> {
        Some(Self::Line { source: trace.function(function)?.source, line })
    }

    fn instance(self) -> Option<Instance> {
        match self {
            Self::Line { .. } => None,
            Self::Instruction { within, .. } => within,
            Self::Block { block, region, .. } => Some((region, block)),
            Self::Value { origin, region, .. } => origin.map(|(_, block, _)| (region, block)),
        }
    }

    fn is_in_other_block_than(self, other: Self) -> bool {
        let Some((ours, theirs)) = self.instance().zip(other.instance()) else { return false };
        ours.1 != theirs.1 || ours.0.zip(theirs.0).is_some_and(|(ours, theirs)| ours != theirs)
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Highlight {
    focus: Option<Focus>,
    instructions: BTreeSet<(Id, Pc)>,
    /// By source.
    lines: BTreeSet<(Id, u32)>,
}

impl Highlight {
    pub fn new(trace: &Trace, focus: Option<Focus>) -> Self {
        let mut lines = BTreeSet::new();
        let instructions: BTreeSet<(Id, Pc)> = match focus {
            Some(Focus::Line { source, line }) => {
                lines.insert((source, line));
                let functions = trace.functions.iter().filter(|function| function.source == source);
                let code =
                    functions.flat_map(|it| it.bytecode.iter().zip(0..).map(|(code, pc)| (code.line, (it.id, pc))));
                code.filter(|&(at, _)| at == line).map(|(_, instruction)| instruction).collect()
            }
            Some(Focus::Instruction { function, pc, .. } | Focus::Value { origin: Some((function, _, pc)), .. }) => {
                [(function, pc)].into()
            }
            Some(Focus::Block { function, start, end, .. }) => {
                let length = trace.function(function).map_or(0, |function| function.bytecode.len() as Pc);
                (start..end.min(length)).map(|pc| (function, pc)).collect()
            }
            Some(Focus::Value { origin: None, .. }) | None => BTreeSet::new(),
        };
        lines.extend(instructions.iter().filter_map(|&(function, pc)| {
            let function = trace.function(function)?;
            Some((function.source, function.line_of(pc)?))
        }));
        Self { focus, instructions, lines }
    }

    pub fn covers(&self, item: Focus) -> bool {
        use Focus::*;
        match (self.focus, item) {
            (Some(Value { value: ours, .. }), Value { value, .. }) => ours == value,
            (Some(ours), _) if ours.is_in_other_block_than(item) => false,
            (Some(Block { function: ours, start: our_start, .. }), Block { function, start, .. }) => {
                (ours, our_start) == (function, start)
            }
            (Some(Block { function, block, .. }), Value { origin, .. })
            | (Some(Value { origin, .. }), Block { function, block, .. }) => {
                origin.is_some_and(|origin| (origin.0, origin.1) == (function, block))
            }
            (_, Line { source, line }) => self.lines.contains(&(source, line)),
            (_, Instruction { function, pc, .. }) => self.instructions.contains(&(function, pc)),
            (_, Block { function, start, end, .. }) => {
                self.instructions.range((function, start)..(function, end.max(start))).next().is_some()
            }
            (_, Value { origin, .. }) => origin.is_some_and(|(id, _, pc)| self.instructions.contains(&(id, pc))),
        }
    }

    pub fn lines_in(&self, source: Id) -> impl Iterator<Item = u32> {
        self.lines.range((source, 0)..=(source, u32::MAX)).map(|&(_, line)| line)
    }

    pub fn touches(&self, function: Id) -> bool {
        self.instructions.range((function, 0)..=(function, Pc::MAX)).next().is_some()
    }

    /// The function to show the source and the bytecode of, which may be inlined in the selected one.
    pub fn function_to_show(&self, selected: Option<Id>) -> Option<Id> {
        let first = self.instructions.first().map(|&(function, _)| function);
        selected.filter(|&function| self.touches(function)).or(first).or(selected)
    }

    fn is_in(&self, translation: &Translation) -> bool {
        let mut regions = translation.regions.iter();
        regions.any(|it| it.graph.blocks.iter().any(|block| self.covers(Focus::of_block(it.function, None, block))))
    }
}

fn hottest<'a>(translations: impl Iterator<Item = &'a Translation>) -> Option<&'a Translation> {
    translations.max_by_key(|translation| (translation.heat(), translation.id))
}

/// The function that has most time of its own, or what inlines that. Failing that, the one that ran most instructions.
fn slowest(trace: &Trace) -> Option<Id> {
    let breakdown = Breakdown::of(&trace.time);
    let own = breakdown.functions.iter().filter(|(id, _)| trace.function(**id).is_some());
    let own = own.map(|(&id, spent)| (id, spent.sum(|part| !matches!(part.kind, Kind::Compiling | Kind::Loading)).ms));
    match own.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, ms)| ms >= LEAST_TELLING_MS) {
        Some((id, _)) => Some(trace.inliner_of(id).map_or(id, |inliner| inliner.function)),
        None => trace.by_heat().first().map(|(function, _)| function.id),
    }
}

/// A focus, unless it is on a line that the trace lacks. Early links to excerpts kept the id of the whole trace's
/// source, so there the line is looked for in the other sources too.
fn held(trace: &Trace, focus: Focus) -> Option<Focus> {
    let Focus::Line { source, line } = focus else { return Some(focus) };
    let has_line =
        |it: &&Source| line > it.skipped_lines && (line - it.skipped_lines) as usize <= it.text.split('\n').count();
    let holder = trace.source(source).filter(has_line).or_else(|| trace.sources.iter().find(has_line))?;
    Some(Focus::Line { source: holder.id, line })
}

impl Selection {
    /// A line of a function, in the translation that is given, or else in the hottest one that holds it.
    pub fn of_line(trace: &Trace, function: Id, line: u32, translation: Option<Id>) -> Self {
        let focus = Focus::of_line(trace, function, line);
        let own = Self::of_function(trace, function);
        match (translation.and_then(|id| trace.translation(id)), focus) {
            (Some(translation), _) => Self { focus, ..Self::of_translation(translation) },
            (None, Some(focus)) => own.focused(trace, focus),
            (None, None) => own,
        }
    }

    pub fn of_function(trace: &Trace, function: Id) -> Self {
        let translation = hottest(trace.translations_of(function)).map(|translation| translation.id);
        Self { function: Some(function), translation, ..Self::default() }
    }

    pub fn of_translation(translation: &Translation) -> Self {
        Self { function: Some(translation.function), translation: Some(translation.id), ..Self::default() }
    }

    /// This, if a trace has what it names, and otherwise what is slowest there.
    pub fn within(self, trace: &Trace) -> Self {
        let translation = self.translation.and_then(|id| trace.translation(id));
        let focus = self.focus.and_then(|focus| held(trace, focus));
        match self.function.and_then(|id| trace.function(id)) {
            Some(function) if translation.is_some_and(|it| it.function == function.id) => Self { focus, ..self },
            Some(function) => Self { focus, ..Self::of_function(trace, function.id) },
            None => slowest(trace).map_or_else(Self::default, |id| Self::of_function(trace, id)),
        }
    }

    /// A selection from another run of the same script, whose function had this name. Of one that no longer
    /// fits, only a line of the script is sure to mean the same.
    pub fn carried_to(self, trace: &Trace, name: &str) -> Self {
        if self.function.and_then(|id| trace.function(id)).is_some_and(|function| function.name == name) {
            return self;
        }
        let named = trace.by_heat().into_iter().find(|(function, _)| function.name == name);
        let focus = self.focus.filter(|focus| matches!(focus, Focus::Line { .. }));
        Self { focus, stage: self.stage, ..named.map(|(it, _)| Self::of_function(trace, it.id)).unwrap_or_default() }
    }

    /// Moves the focus. The translation stays if it holds that, and otherwise gives way to one that does.
    pub fn focused(self, trace: &Trace, focus: Focus) -> Self {
        let highlight = Highlight::new(trace, Some(focus));
        let current = self.translation.and_then(|id| trace.translation(id));
        let stays = current.is_some_and(|it| highlight.is_in(it))
            || self.function.is_some_and(|function| highlight.touches(function))
                && !matches!(focus, Focus::Line { .. });
        let holder = || hottest(trace.translations.iter().filter(|it| highlight.is_in(it))).map(Self::of_translation);
        let owner = || {
            let function = highlight.function_to_show(self.function).filter(|&it| Some(it) != self.function)?;
            Some(Self::of_function(trace, function))
        };
        Self { focus: Some(focus), ..if stays { self } else { holder().or_else(owner).unwrap_or(self) } }
    }
}
