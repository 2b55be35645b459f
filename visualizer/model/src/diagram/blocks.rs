//! The graphs whose nodes are blocks of bytecode: a translation's regions, and a function's profile.

use std::collections::BTreeMap;

use howdah_trace::words::{counted, method_name, number};
use howdah_trace::{Block, Function, Graph, Guard, Place, Trace, Translation, total};

use super::{Arc, ArcKind, Diagram, MAX_ARCS, MAX_NODES, MAX_ROWS, Node, NodeKind, Row, RowKind, compact};
use crate::selection::Focus;

/// Postconditions past this many are only in a tooltip.
const MAX_POSTCONDITIONS: usize = 2;

#[derive(Default)]
struct Builder {
    nodes: Vec<Node>,
    arcs: Vec<Arc>,
    /// By region and block.
    indexes: BTreeMap<(u32, u32), usize>,
}

fn guard_row(guard: &Guard, focus: Focus) -> Row {
    let (kind, failures) = match guard.failures {
        0 => (RowKind::Precondition, String::new()),
        failures => (RowKind::Failing, format!("  failed {}", compact(failures))),
    };
    let (label, tip) = match guard.is_within {
        true => ("check", format!("A check that instruction {} makes.", guard.demanded_by)),
        false => (
            "pre",
            format!(
                "A precondition. It was {} when the block was selected, and instruction {} needs its {}.",
                guard.live, guard.demanded_by, guard.constraint
            ),
        ),
    };
    Row::new(kind, format!("{label} {}: {}{failures}", guard.location, guard.relaxed), &tip, Some(focus))
}

/// `region` is `None` in a profile.
fn block_node(trace: &Trace, function: &Function, region: Option<u32>, block: &Block, kind: NodeKind) -> Node {
    let line = function.line_of(block.start).map_or_else(String::new, |line| format!(" · line {line}"));
    let callee = if kind == NodeKind::Inlined { format!("{} ", method_name(&function.name)) } else { String::new() };
    let title = format!("{callee}B{}{line}", block.id);
    let mut node = Node::new(kind, title, Some(Focus::of_block(function.id, region, block)));
    let at = |pc| Focus::Instruction { function: function.id, pc, within: Some((region, block.id)) };
    node.rows.extend(block.guards.iter().map(|guard| guard_row(guard, at(guard.demanded_by))));
    node.rows.extend(function.code_of(block).map(|(pc, code)| {
        let tip = trace.opcodes.get(code.opcode()).map_or("", |tip| tip);
        Row::new(RowKind::Code, format!("{pc:>3} {}", code.text), tip, Some(at(pc)))
    }));
    let known = block.postconditions.iter().filter(|(_, ty)| ty != "any");
    let known: Vec<String> = known.map(|(location, ty)| format!("{location}: {ty}")).collect();
    if !known.is_empty() {
        let more = if known.len() > MAX_POSTCONDITIONS { ", …" } else { "" };
        let text = format!("post {}{more}", known[..known.len().min(MAX_POSTCONDITIONS)].join(", "));
        node.rows.push(Row::new(RowKind::Postcondition, text, &format!("Postconditions:\n{}", known.join("\n")), None));
    }
    node.rows.push(Row::new(RowKind::Note, format!("ends: {}", block.stop), "Why the block ends here.", None));
    node
}

/// Counts span orders of magnitude, and a linear scale would show only the hottest.
fn heat(count: u64, hottest: u64) -> f32 {
    (count as f32 / hottest.max(1) as f32).sqrt()
}

fn weight(count: u64) -> String {
    if count == 0 { String::new() } else { compact(count) }
}

fn is_drawable<'a>(graphs: impl Iterator<Item = &'a Graph> + Clone, more_nodes: usize) -> bool {
    let blocks = graphs.clone().flat_map(|graph| &graph.blocks);
    blocks.clone().count() + more_nodes <= MAX_NODES
        && total(blocks.map(|block| block.length() + block.leaves_for.len() as u64)) <= MAX_ROWS as u64
        && graphs.map(|graph| graph.arcs.len()).sum::<usize>() <= MAX_ARCS
}

impl Builder {
    fn add(&mut self, key: (u32, u32), node: Node) {
        self.indexes.insert(key, self.nodes.len());
        self.nodes.push(node);
    }

    fn join(&mut self, from: (u32, u32), to: (u32, u32), kind: ArcKind, label: String) {
        if let (Some(&from), Some(&to)) = (self.indexes.get(&from), self.indexes.get(&to)) {
            self.arcs.push(Arc { from, to, kind, label });
        }
    }

    fn chains(&mut self, region: u32, graph: &Graph) {
        let mut last = BTreeMap::new();
        for block in &graph.blocks {
            if let Some(earlier) = last.insert(block.start, block.id) {
                self.join((region, earlier), (region, block.id), ArcKind::Chain, "else".to_owned());
            }
        }
    }

    fn exit(&mut self, from: (u32, u32), title: String, count: u64, focus: Option<Focus>) {
        let Some(&from) = self.indexes.get(&from) else { return };
        self.arcs.push(Arc { from, to: self.nodes.len(), kind: ArcKind::Exit, label: String::new() });
        let (badge, heat) = (format!("×{}", compact(count)), f32::from(count > 0));
        self.nodes.push(Node { badge, heat, ..Node::new(NodeKind::Exit, title, focus) });
    }

    /// A block that ends in an inlined call leads into the callee, whose returns lead on.
    fn region_arcs(&mut self, trace: &Trace, translation: &Translation) {
        let mut returns: BTreeMap<(u32, u32), Vec<(u32, u32)>> = BTreeMap::new();
        for (callee, index) in translation.regions.iter().zip(0..) {
            let (Some(call), Some(head)) = (callee.call, callee.graph.blocks.first()) else { continue };
            self.join((call.region, call.block), (index, head.id), ArcKind::Inline, "inlines".to_owned());
            let last_code = |block: &Block| trace.function(callee.function)?.at(block.end.checked_sub(1)?);
            let returning =
                callee.graph.blocks.iter().filter(|it| last_code(it).is_some_and(|it| it.opcode() == "Return"));
            returns.insert((call.region, call.block), returning.map(|block| (index, block.id)).collect());
        }
        for (region, index) in translation.regions.iter().zip(0..) {
            for arc in region.graph.arcs.iter().filter(|arc| arc.omitted.is_none()) {
                match returns.get(&(index, arc.from)) {
                    None => self.join((index, arc.from), (index, arc.to), ArcKind::Forward, weight(arc.weight)),
                    Some(ends) => ends.iter().take(MAX_ARCS.saturating_sub(self.arcs.len()) + 1).for_each(|&end| {
                        self.join(end, (index, arc.to), ArcKind::Inline, "returns".to_owned());
                    }),
                }
            }
            self.chains(index, &region.graph);
        }
    }

    /// Every way out at the end of a block, and every other exit that has been taken.
    fn exits(&mut self, translation: &Translation) {
        let mut counts: BTreeMap<(Place, String), u64> = BTreeMap::new();
        for (start, block) in translation.blocks() {
            counts.extend(block.leaves_for.iter().map(|&pc| ((Place { pc, ..start }, format!("exit to {pc}")), 0)));
        }
        for exit in translation.exits.iter().filter(|exit| !exit.is_interrupt()) {
            let (pc, title) = match &exit.location {
                _ if exit.kind == "branch" => (exit.target, format!("exit to {}", exit.target)),
                Some(location) => (exit.at.pc, format!("{} exit: {location}", exit.kind)),
                None => (exit.at.pc, format!("{} exit at {}", exit.kind, exit.at.pc)),
            };
            let count = counts.entry((Place { pc, ..exit.at }, title)).or_default();
            *count = count.saturating_add(exit.count);
        }
        for ((at, title), count) in counts {
            self.exit((at.region, at.block), title, count, Focus::of_place(translation, at));
        }
    }
}

/// A translation's blocks, with its inlined callees and its exits. In a comparison, `rival` is the other side.
pub fn region(trace: &Trace, translation: &Translation, rival: Option<&Translation>) -> Diagram {
    if !is_drawable(translation.regions.iter().map(|region| &region.graph), translation.exits.len()) {
        return Diagram::too_large();
    }
    let mut builder = Builder::default();
    let hottest = translation.blocks().filter_map(|(_, block)| block.runs).max().unwrap_or(0);
    let is_unmatched = |block: &Block| {
        rival.and_then(|rival| rival.region(0)).is_some_and(|it| it.graph.chain(block.start).next().is_none())
    };
    for (region, index) in translation.regions.iter().zip(0..) {
        let Some(function) = trace.function(region.function) else { continue };
        for block in &region.graph.blocks {
            let kind = match index {
                0 if is_unmatched(block) => NodeKind::Unmatched,
                0 => NodeKind::Block,
                _ => NodeKind::Inlined,
            };
            let mut node = block_node(trace, function, Some(index), block, kind);
            node.badge = block.runs.map_or_else(String::new, |runs| format!("×{}", compact(runs)));
            node.heat = heat(block.runs.unwrap_or(0), hottest);
            for arc in region.graph.arcs.iter().filter(|arc| arc.from == block.id) {
                let tip = format!("The selector left out this arc, which was taken {}.", counted(arc.weight, "time"));
                let row = |why| Row::new(RowKind::Note, format!("not B{}: {why}", arc.to), &tip, None);
                node.rows.extend(arc.omitted.as_ref().map(row));
            }
            builder.add((index, block.id), node);
        }
    }
    builder.region_arcs(trace, translation);
    builder.exits(translation);
    Diagram::new(builder.nodes, builder.arcs)
}

/// A function's profile. Each block names the translations that hold it, and those of `chosen` stand out.
pub fn profile(trace: &Trace, function: &Function, chosen: Option<&Translation>) -> Diagram {
    let (mut builder, profile) = (Builder::default(), &function.profile);
    if !is_drawable([profile].into_iter(), 0) {
        return Diagram::too_large();
    }
    // A live translation's blocks have ids of their own.
    fn selected(translation: &Translation) -> Option<&Graph> {
        translation.region(0).filter(|_| translation.tier == "optimized").map(|region| &region.graph)
    }
    let (chosen, hottest) = (chosen.and_then(selected), profile.blocks.iter().map(|it| it.profiled).max().unwrap_or(0));
    let mut blocks: Vec<&Block> = profile.blocks.iter().collect();
    blocks.sort_by_key(|block| block.start);
    for block in blocks {
        let is_chosen = chosen.is_some_and(|graph| graph.block(block.id).is_some());
        let mut node =
            block_node(trace, function, None, block, if is_chosen { NodeKind::Block } else { NodeKind::Unchosen });
        (node.badge, node.heat) = (format!("×{}", compact(block.profiled)), heat(block.profiled, hottest));
        let holders =
            trace.translations_of(function.id).filter(|it| selected(it).is_some_and(|it| it.block(block.id).is_some()));
        let holders: Vec<String> = holders.map(|translation| format!("T{}", translation.id)).collect();
        let text = if holders.is_empty() { "in no region".to_owned() } else { format!("in {}", holders.join(", ")) };
        node.rows.push(Row::new(RowKind::Note, text, "The translations whose regions hold this block.", None));
        builder.add((0, block.id), node);
    }
    for arc in &profile.arcs {
        // A region's arc enters a chain at its head.
        let start = profile.block(arc.to).map(|block| block.start);
        let is_chosen = chosen.filter(|graph| graph.block(arc.to).is_some()).is_some_and(|graph| {
            let mut taken = graph.arcs.iter().filter(|it| it.omitted.is_none() && it.from == arc.from);
            taken.any(|it| graph.block(it.to).map(|block| block.start) == start)
        });
        let kind = if is_chosen { ArcKind::Forward } else { ArcKind::Unchosen };
        builder.join((0, arc.from), (0, arc.to), kind, weight(arc.weight));
    }
    Diagram::new(builder.nodes, builder.arcs)
}

/// Why a translation's own region goes no further, in a sentence.
pub fn stops(translation: &Translation) -> String {
    let mut reasons: BTreeMap<String, u64> = BTreeMap::new();
    for graph in translation.region(0).iter().map(|region| &region.graph) {
        for block in graph.blocks.iter().take(MAX_NODES) {
            let arcs = || graph.arcs.iter().filter(|arc| arc.from == block.id);
            let mut own: Vec<String> = arcs().filter_map(|arc| arc.omitted.clone()).collect();
            if own.is_empty() && (!block.leaves_for.is_empty() || arcs().next().is_none()) {
                own.push(match &*translation.selector {
                    _ if block.leaves_for.is_empty() => "the function returns or throws".to_owned(),
                    "tracelet" | "method" => block.stop.clone(),
                    "hotblock" => "hotblock takes one chain".to_owned(),
                    _ => "a path that the profile never saw".to_owned(),
                });
            }
            own.into_iter().for_each(|reason| *reasons.entry(reason).or_default() += 1);
        }
    }
    let times = |count: u64| if count > 1 { format!(" (×{})", number(count)) } else { String::new() };
    let reasons: Vec<String> = reasons.into_iter().map(|(reason, count)| reason + &times(count)).collect();
    if reasons.is_empty() { "it never leaves its loop".to_owned() } else { reasons.join("; ") }
}
