//! The IR's control-flow graph at one stage.

use std::collections::{BTreeMap, BTreeSet};

use howdah_trace::{Trace, Translation};

use super::{Arc, ArcKind, Diagram, Node, NodeKind, Row, RowKind};
use crate::selection::Focus;

/// The blocks that a terminator such as `Branch<2 3> v7` leads to.
fn targets(text: &str) -> impl Iterator<Item = &str> {
    let rest = text.strip_prefix("Jump<").or_else(|| text.strip_prefix("Branch<"));
    rest.and_then(|rest| rest.split_once('>')).into_iter().flat_map(|(blocks, _)| blocks.split(' '))
}

pub fn stage(trace: &Trace, translation: &Translation, stage: usize) -> Diagram {
    let ir = &translation.ir;
    let before: BTreeSet<u32> = ir.after(stage.saturating_sub(1)).into_iter().collect();
    let (mut nodes, mut indexes, mut jumps) = (Vec::<Node>::new(), BTreeMap::new(), Vec::new());
    for (index, line) in ir.after(stage).into_iter().filter_map(|index| Some((index, ir.line(index)?))) {
        if line.value.is_none() {
            indexes.insert(line.text.trim_start_matches('b').split(['(', ':']).next().unwrap_or_default(), nodes.len());
            nodes.push(Node::new(NodeKind::Block, line.text.trim_end_matches(':').to_owned(), None));
        } else if let Some(node) = nodes.last_mut() {
            let kind = if before.contains(&index) { RowKind::Code } else { RowKind::Added };
            let tip = trace.ir_ops.get(line.op()).map_or("", |tip| tip);
            node.rows.push(Row::new(kind, line.text.clone(), tip, Focus::of_ir(translation, line)));
            let labels = if line.op() == "Branch" { ["true", "false"] } else { ["", ""] };
            jumps.extend(targets(&line.text).zip(labels).map(|(target, label)| (nodes.len() - 1, target, label)));
        }
    }
    // Passes swap a branch's targets freely, but keep the blocks' numbers.
    jumps.sort_by_key(|&(from, target, _)| (from, target.len(), target));
    let arcs = jumps.into_iter().filter_map(|(from, target, label)| {
        Some(Arc { from, to: *indexes.get(target)?, kind: ArcKind::Forward, label: label.to_owned() })
    });
    Diagram::new(nodes, arcs.collect())
}
