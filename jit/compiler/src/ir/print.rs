//! The IR as text, which `parse.rs` reads back.
//!
//! ```text
//! b1(v4: int):
//!   v5: int = Checked<add> v4, int=1 ! slow@7 {2:v4 +v3}
//! ```
//!
//! Immediates are in angle brackets, and a constant is written as its type. After `!` comes the exit:
//! its kind, its instruction, and its actions, which store to slots (`:`, or `~` for only the payload)
//! and take counts (`+`). Values are renumbered in the order that they appear.

use std::fmt;

use rustc_hash::FxHashMap;

use super::{Action, Graph, Op, Value};
use crate::types::Type;

struct Names<'a> {
    graph: &'a Graph,
    /// Without these, a value goes by its own number.
    numbers: Option<FxHashMap<Value, usize>>,
}

impl Names<'_> {
    fn of(&self, value: Value) -> String {
        let ty = self.graph.ty(value);
        match self.numbers.as_ref().map_or(Some(value.0 as usize), |numbers| numbers.get(&value).copied()) {
            _ if self.graph[value].op == Op::Const => ty.to_string(),
            Some(number) => format!("v{number}"),
            None => format!("undefined{}", value.0),
        }
    }

    fn action(&self, action: Action) -> String {
        match action {
            Action::Make(slot, staged) => format!("{slot}:make[{}..={}]", staged.header, staged.header + staged.length),
            Action::Stage(cell, value) => format!("[{cell}]:{}", self.of(value)),
            Action::IncRef(value) => format!("+{}", self.of(value)),
            Action::Store(slot, value) => format!("{slot}:{}", self.of(value)),
            Action::StorePayload(slot, value) => format!("{slot}~{}", self.of(value)),
        }
    }

    fn instruction(&self, value: Value) -> String {
        let (inst, words) = (&self.graph[value], self.graph[value].op.words());
        let mut line =
            if inst.ty == Type::NEVER { String::new() } else { format!("{}: {} = ", self.of(value), inst.ty) };
        line += &words[0];
        if words.len() > 1 {
            line += &format!("<{}>", words[1..].join(" "));
        }
        if !inst.args.is_empty() {
            line += &format!(" {}", inst.args.iter().map(|&arg| self.of(arg)).collect::<Vec<_>>().join(", "));
        }
        if let (Some(exit), Some(state)) = (&inst.exit, self.graph.exit_state(value)) {
            line += &format!(" ! {}@{}", state.kind, state.place().1);
            if !exit.actions.is_empty() {
                let actions: Vec<String> = exit.actions.iter().map(|&action| self.action(action)).collect();
                line += &format!(" {{{}}}", actions.join(" "));
            }
        }
        line
    }

    fn lines(&self) -> Vec<(Option<Value>, String)> {
        let mut lines = Vec::new();
        for index in self.graph.cfg().order {
            let block = &self.graph.blocks[index];
            let params: Vec<String> =
                block.params.iter().map(|&param| format!("{}: {}", self.of(param), self.graph.ty(param))).collect();
            let params = if params.is_empty() { String::new() } else { format!("({})", params.join(", ")) };
            lines.push((None, format!("b{index}{params}:")));
            lines.extend(block.insts.iter().map(|&value| (Some(value), self.instruction(value))));
        }
        lines
    }
}

impl Graph {
    /// Each label and instruction. Values aren't renumbered, so a line changes only when a pass changes it.
    pub fn lines(&self) -> Vec<(Option<Value>, String)> {
        Names { graph: self, numbers: None }.lines()
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let blocks = self.cfg().order.into_iter().map(|block| &self.blocks[block]);
        let results = blocks.flat_map(|block| block.params.iter().chain(&block.insts)).copied();
        let results = results.filter(|&value| self.ty(value) != Type::NEVER || self[value].op == Op::Param);
        let lines = Names { graph: self, numbers: Some(results.zip(0..).collect()) }.lines();
        lines.iter().try_for_each(|(value, line)| writeln!(f, "{}{line}", if value.is_some() { "  " } else { "" }))
    }
}
