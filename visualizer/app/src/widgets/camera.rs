//! Which part of a graph is in sight, and how large.

use std::ops::Range;

use howdah_explorer_model::layout::Point;

const SCALES: (f32, f32) = (0.01, 3.0);
/// Text any smaller than this can't be read, so a graph opens no smaller.
const LEGIBLE: f32 = 0.85;

#[derive(Clone, Copy)]
pub struct Camera {
    /// Where the graph's origin is in the window.
    pub x: f32,
    pub y: f32,
    pub scale: f32,
}

impl Camera {
    /// All of a graph, in the middle of the window.
    pub fn fitting(graph: Point, window: Point) -> Self {
        let scale = (window.0 / graph.0).min(window.1 / graph.1).clamp(SCALES.0, 1.0);
        Self { x: (window.0 - graph.0 * scale) / 2.0, y: (window.1 - graph.1 * scale) / 2.0, scale }
    }

    /// The top of a graph, with as much of the rest as can be read.
    pub fn opening(graph: Point, window: Point) -> Self {
        let scale = Self::fitting(graph, window).scale.max(LEGIBLE);
        Self { x: ((window.0 - graph.0 * scale) / 2.0).max(0.0), y: 0.0, scale }
    }

    pub fn pan(&mut self, (right, down): Point) {
        (self.x, self.y) = (self.x + right, self.y + down);
    }

    /// Keeps what is at a point of the window there.
    pub fn zoom(&mut self, factor: f32, (x, y): Point) {
        let scale = (self.scale * factor).clamp(SCALES.0, SCALES.1);
        let ratio = scale / self.scale;
        *self = Self { x: x - (x - self.x) * ratio, y: y - (y - self.y) * ratio, scale };
    }

    pub fn sees(&self, (x, y): Point, window: Point) -> bool {
        (0.0..window.0).contains(&(self.x + x * self.scale)) && (0.0..window.1).contains(&(self.y + y * self.scale))
    }

    /// The graph's heights that are in sight, with a margin of so many windows either way.
    pub fn heights(&self, window: Point, margin: f32) -> Range<f32> {
        (-self.y - margin * window.1) / self.scale..(-self.y + (1.0 + margin) * window.1) / self.scale
    }

    pub fn centre_on(&mut self, (x, y): Point, window: Point) {
        (self.x, self.y) = (window.0 / 2.0 - x * self.scale, window.1 / 2.0 - y * self.scale);
    }

    pub fn transform(&self) -> String {
        format!("translate({:.1} {:.1}) scale({:.4})", self.x, self.y, self.scale)
    }
}
