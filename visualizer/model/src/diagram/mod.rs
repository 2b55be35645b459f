//! Graphs as the page draws them: boxes of text, and arcs of several kinds.

mod blocks;
mod ir;

pub use blocks::{profile, region, stops};
pub use ir::stage;

use crate::layout::{Layout, Shape, lay_out};
use crate::selection::Focus;

/// These go with the font size in `www/styles/graph.css`.
pub const CHAR_WIDTH: f32 = 7.0;
pub const ROW_HEIGHT: f32 = 17.0;
pub const HEADER_HEIGHT: f32 = 24.0;
pub const PADDING: f32 = 9.0;
/// A longer row is cut, and has all of its text in its tooltip.
const MAX_CHARS: usize = 48;
/// Past these, drawing would hold up the page.
const MAX_NODES: usize = 2000;
const MAX_ARCS: usize = 4 * MAX_NODES;
const MAX_ROWS: usize = 20_000;

#[derive(Debug, Default, PartialEq)]
pub struct Diagram {
    pub nodes: Vec<Node>,
    pub arcs: Vec<Arc>,
    pub layout: Layout,
    /// Whether it was too large to draw, and so is empty.
    pub is_too_large: bool,
}

#[derive(Debug, PartialEq)]
pub struct Node {
    pub kind: NodeKind,
    pub title: String,
    /// It goes at the right of the title.
    pub badge: String,
    /// From 0 to 1, beside the graph's hottest node.
    pub heat: f32,
    pub focus: Option<Focus>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeKind {
    Block,
    Inlined,
    /// A profiling block that the selected translation doesn't hold.
    Unchosen,
    /// In a comparison, a block that the other side doesn't have.
    Unmatched,
    Exit,
}

#[derive(Debug, PartialEq)]
pub struct Row {
    pub kind: RowKind,
    pub text: String,
    pub tip: String,
    pub focus: Option<Focus>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RowKind {
    Precondition,
    /// A precondition that has failed.
    Failing,
    Code,
    /// Code that a pass has added or changed.
    Added,
    Postcondition,
    Note,
}

#[derive(Debug, PartialEq)]
pub struct Arc {
    pub from: usize,
    pub to: usize,
    pub kind: ArcKind,
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArcKind {
    Forward,
    Back,
    Chain,
    Exit,
    /// Into an inlined callee, or back from one.
    Inline,
    Unchosen,
}

fn cut(text: &str) -> Option<String> {
    text.chars().nth(MAX_CHARS).map(|_| text.chars().take(MAX_CHARS - 1).chain(['…']).collect())
}

/// A count in a few characters.
fn compact(count: u64) -> String {
    match count {
        ..10_000 => howdah_trace::words::number(count),
        10_000..1_000_000 => format!("{}k", count / 1000),
        1_000_000..1_000_000_000 => format!("{:.1}M", count as f64 / 1e6),
        _ => format!("{:.1}G", count as f64 / 1e9),
    }
}

impl Row {
    fn new(kind: RowKind, text: String, tip: &str, focus: Option<Focus>) -> Self {
        match cut(&text) {
            Some(short) => Self { kind, text: short, tip: format!("{text}\n{tip}"), focus },
            None => Self { kind, text, tip: tip.to_owned(), focus },
        }
    }
}

impl Node {
    fn new(kind: NodeKind, title: String, focus: Option<Focus>) -> Self {
        Self { kind, title: cut(&title).unwrap_or(title), badge: String::new(), heat: 0.0, focus, rows: Vec::new() }
    }

    pub fn shape(&self) -> Shape {
        let header = self.title.chars().count() + self.badge.chars().count() + 2;
        let chars = self.rows.iter().map(|row| row.text.chars().count()).fold(header, usize::max);
        let body = if self.rows.is_empty() { 0.0 } else { self.rows.len() as f32 * ROW_HEIGHT + 8.0 };
        Shape {
            width: chars.max(8) as f32 * CHAR_WIDTH + 2.0 * PADDING,
            height: HEADER_HEIGHT + body,
            is_stub: self.kind == NodeKind::Exit,
        }
    }
}

impl Diagram {
    fn too_large() -> Self {
        Self { is_too_large: true, ..Self::default() }
    }

    fn new(nodes: Vec<Node>, mut arcs: Vec<Arc>) -> Self {
        let rows: usize = nodes.iter().map(|node| node.rows.len()).sum();
        if nodes.len() > MAX_NODES || arcs.len() > MAX_ARCS || rows > MAX_ROWS {
            return Self::too_large();
        }
        let shapes: Vec<Shape> = nodes.iter().map(Node::shape).collect();
        let layout = lay_out(&shapes, &arcs.iter().map(|arc| (arc.from, arc.to)).collect::<Vec<_>>());
        for (arc, route) in arcs.iter_mut().zip(&layout.routes) {
            if route.is_back && matches!(arc.kind, ArcKind::Forward | ArcKind::Inline) {
                arc.kind = ArcKind::Back;
            }
        }
        Self { nodes, arcs, layout, is_too_large: false }
    }
}
