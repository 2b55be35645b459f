//! A layered layout for control-flow graphs.
//!
//! The usual method reorders each layer to minimize crossings, so one small change can move everything.
//! Here the order comes only from the order of the arcs, and a graph keeps its shape as passes edit it.
//!
//! 1. [`layers`] finds the back arcs and the loops, and puts each loop's exits below its body.
//! 2. [`columns`] gives each long arc a straight **lane** between the nodes, and everything a position across.
//! 3. [`routes`] joins ports and lanes by **tracks**, in the channels between the layers.
//!
//! Arcs run only in lanes and channels, so none crosses a node.

mod columns;
mod layers;
mod routes;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub width: f32,
    pub height: f32,
    /// Whether it stays just below its predecessor, even if that is in a loop.
    pub is_stub: bool,
}

pub type Point = (f32, f32);

#[derive(Debug, Default, PartialEq)]
pub struct Layout {
    /// Each node's top left corner.
    pub corners: Vec<Point>,
    /// By arc.
    pub routes: Vec<Route>,
    pub width: f32,
    pub height: f32,
}

#[derive(Debug, PartialEq)]
pub struct Route {
    /// From the bottom of its source to the top of its target, by right angles.
    pub points: Vec<Point>,
    pub is_back: bool,
}

/// The room around the whole graph.
const MARGIN: f32 = 16.0;
/// How far from a node's left edge its first arcs enter and leave.
const PORT: f32 = 28.0;

/// The first node is the entry. Arcs are pairs of indexes into `shapes`.
pub fn lay_out(shapes: &[Shape], arcs: &[(usize, usize)]) -> Layout {
    let layers = layers::assign(shapes, arcs);
    let columns = columns::assign(shapes, arcs, &layers);
    routes::assign(shapes, arcs, &layers, &columns)
}
