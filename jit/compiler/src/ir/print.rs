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
    numbers: FxHashMap<Value, usize>,
}

impl Names<'_> {
    fn of(&self, value: Value) -> String {
        let ty = self.graph.ty(value);
        match self.numbers.get(&value) {
            _ if self.graph[value].op == Op::Const => ty.to_string(),
            Some(number) => format!("v{number}"),
            None => format!("undefined{}", value.0),
        }
    }

    fn action(&self, action: Action) -> String {
        match action {
            Action::IncRef(value) => format!("+{}", self.of(value)),
            Action::Store(slot, value) => format!("{slot}:{}", self.of(value)),
            Action::StorePayload(slot, value) => format!("{slot}~{}", self.of(value)),
        }
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = self.cfg().order;
        let blocks = || order.iter().map(|&block| (block, &self.blocks[block]));
        let results = blocks().flat_map(|(_, block)| block.params.iter().chain(&block.insts)).copied();
        let results = results.filter(|&value| self.ty(value) != Type::NEVER || self[value].op == Op::Param);
        let names = Names { graph: self, numbers: results.zip(0..).collect() };

        for (index, block) in blocks() {
            let params: Vec<String> =
                block.params.iter().map(|&param| format!("{}: {}", names.of(param), self.ty(param))).collect();
            match params.is_empty() {
                true => writeln!(f, "b{index}:")?,
                false => writeln!(f, "b{index}({}):", params.join(", "))?,
            }
            for &value in &block.insts {
                let (inst, words) = (&self[value], self[value].op.words());
                f.write_str("  ")?;
                if inst.ty != Type::NEVER {
                    write!(f, "{}: {} = ", names.of(value), inst.ty)?;
                }
                f.write_str(&words[0])?;
                if words.len() > 1 {
                    write!(f, "<{}>", words[1..].join(" "))?;
                }
                if !inst.args.is_empty() {
                    write!(f, " {}", inst.args.iter().map(|&arg| names.of(arg)).collect::<Vec<_>>().join(", "))?;
                }
                if let (Some(exit), Some(state)) = (&inst.exit, self.exit_state(value)) {
                    write!(f, " ! {}@{}", state.kind, state.place().1)?;
                    if !exit.actions.is_empty() {
                        write!(
                            f,
                            " {{{}}}",
                            exit.actions.iter().map(|&action| names.action(action)).collect::<Vec<_>>().join(" ")
                        )?;
                    }
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}
