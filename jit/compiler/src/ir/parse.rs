//! Reads the text that `print.rs` writes, so that a pass can be tested on a small graph.
//!
//! The text leaves out which slots an exit or a call needs. Here every exit needs all of them, and a
//! call reads and writes those from its frame on.

use std::str::FromStr;

use howdah_runtime::{FuncId, InlinedFrame, Site};
use rustc_hash::FxHashMap;

use super::{Action, Exit, ExitKind, ExitState, Graph, Inst, Op, Safepoint, SlotSet, Value};
use crate::context::SourceKey;
use crate::settings::Named;
use crate::types::Type;

/// The most slots, blocks or points that a text may name.
const LIMIT: u32 = 64;

struct Parser<'t> {
    graph: Graph,
    names: FxHashMap<&'t str, Value>,
    block: usize,
}

impl FromStr for Graph {
    /// The line that made no sense.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let graph = Graph { slot_count: LIMIT, ..Graph::new(SourceKey::within(FuncId::NOTHING, 0)) };
        let mut parser = Parser { graph, names: FxHashMap::default(), block: 0 };
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            parser.line(line).ok_or_else(|| line.to_owned())?;
        }
        parser.graph.verify().map_err(|problem| problem.to_string())?;
        Ok(parser.graph)
    }
}

fn slots(range: std::ops::Range<u32>) -> SlotSet {
    range.map(|slot| slot as usize).collect()
}

fn site_at(pc: u32) -> Site {
    Site { frames: vec![InlinedFrame { func: FuncId::NOTHING, pc, offset: 0, args: 0, is_implicit: false }] }
}

impl<'t> Parser<'t> {
    fn value(&mut self, word: &'t str) -> Option<Value> {
        match word.parse::<Type>() {
            Ok(ty) => ty.constant().map(|_| self.graph.constant(ty)),
            Err(()) => {
                Some(*self.names.entry(word).or_insert_with(|| self.graph.add(Inst::new(Op::Param, &[], Type::NEVER))))
            }
        }
    }

    fn ensure_block(&mut self, block: usize) -> Option<()> {
        (block < LIMIT as usize)
            .then(|| self.graph.blocks.resize(self.graph.blocks.len().max(block + 1), Default::default()))
    }

    fn line(&mut self, line: &'t str) -> Option<()> {
        match line.strip_prefix('b').and_then(|line| line.strip_suffix(':')) {
            Some(header) => self.header(header),
            None => self.instruction(line),
        }
    }

    fn header(&mut self, header: &'t str) -> Option<()> {
        let (number, params) = header.trim_end_matches(')').split_once('(').unwrap_or((header, ""));
        self.block = number.parse().ok()?;
        self.ensure_block(self.block)?;
        for param in params.split(", ").filter(|param| !param.is_empty()) {
            let (name, ty) = param.split_once(": ")?;
            let param = self.value(name)?;
            self.graph[param].ty = ty.parse().ok()?;
            self.graph.blocks[self.block].params.push(param);
        }
        Some(())
    }

    fn instruction(&mut self, line: &'t str) -> Option<()> {
        let (line, exit) = line.split_once(" ! ").map_or((line, None), |(line, exit)| (line, Some(exit)));
        let (result, line) = line.split_once(" = ").map_or((None, line), |(result, line)| (Some(result), line));
        let (op, args) = line.split_once('>').or_else(|| line.split_once(' ')).unwrap_or((line, ""));
        let op = Op::from_words(op.split(['<', ' ']))?;
        let args = args
            .split(',')
            .map(str::trim)
            .filter(|arg| !arg.is_empty())
            .map(|arg| self.value(arg))
            .collect::<Option<_>>()?;
        let mut inst = Inst { op, args, ty: Type::NEVER, exit: None };
        if let Some(exit) = exit {
            inst.exit = Some(Box::new(self.exit(exit)?));
        }
        self.declare(op)?;
        let value = match result.map(|result| result.split_once(": ")) {
            None => self.graph.add(inst),
            Some(result) => {
                let (value, ty) = (self.value(result?.0)?, result?.1.parse().ok()?);
                self.graph[value] = Inst { ty, ..inst };
                value
            }
        };
        self.graph.blocks[self.block].insts.push(value);
        Some(())
    }

    /// Makes the blocks and the point that an instruction names.
    fn declare(&mut self, op: Op) -> Option<()> {
        match op {
            Op::Jump(target) => self.ensure_block(target)?,
            Op::Branch(taken, not_taken) => self.ensure_block(taken.max(not_taken))?,
            _ => {}
        }
        if let Some(point) = op.safepoint() {
            let first = if let Op::Call(_, frame, ..) = op { frame.min(LIMIT) } else { 0 };
            let made = Safepoint { site: site_at(0), reads: slots(first..LIMIT), writes: slots(first..LIMIT) };
            (point as usize == self.graph.safepoints.len()).then(|| self.graph.safepoints.push(made))?;
        }
        Some(())
    }

    fn exit(&mut self, text: &'t str) -> Option<Exit> {
        let (place, actions) = text.trim_end_matches('}').split_once(" {").unwrap_or((text, ""));
        let (kind, pc) = place.split_once('@')?;
        let (kind, pc) = (ExitKind::named(kind)?, pc.parse().ok()?);
        self.graph.exits.push(ExitState {
            kind,
            site: site_at(pc),
            next: pc,
            live: slots(0..LIMIT),
            dead: SlotSet::new(),
        });
        let action = |action: &'t str| match (action.strip_prefix('+'), action.split_once(':'), action.split_once('~'))
        {
            (Some(value), ..) => self.value(value).map(Action::IncRef),
            (_, Some((slot, value)), _) => Some(Action::Store(slot.parse().ok()?, self.value(value)?)),
            (.., payload) => Some(Action::StorePayload(payload?.0.parse().ok()?, self.value(payload?.1)?)),
        };
        let actions = actions.split_whitespace().map(action).collect::<Option<_>>()?;
        Some(Exit { actions, ..Exit::new(self.graph.exits.len() as u32 - 1) })
    }
}
