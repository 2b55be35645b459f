//! Spacing the layers, and routing arcs through the channels between them.

use std::collections::BTreeMap;

use super::columns::Columns;
use super::layers::Layers;
use super::{Layout, MARGIN, PORT, Route, Shape};

/// The room for labels at the top of a channel, and for arrowheads at its bottom.
const LABEL_ROOM: f32 = 22.0;
const ARROW_ROOM: f32 = 8.0;
const TRACK_GAP: f32 = 9.0;
const BACK_PORT: f32 = 12.0;

/// A level part of an arc. Channel `n` is the one above layer `n`.
struct Step {
    channel: usize,
    /// The item that it leads to, and whether by a back arc. Steps to the same share a track.
    goal: (usize, bool),
    from: f32,
    to: f32,
}

/// The track of each goal in one channel.
fn tracks(steps: &[&Step]) -> BTreeMap<(usize, bool), usize> {
    let mut spans: BTreeMap<(usize, bool), (f32, f32, f32)> = BTreeMap::new();
    for step in steps.iter().filter(|step| step.from != step.to) {
        // Of two that go the same way, the one that starts further along goes first, so that they needn't cross.
        let turn = if step.to > step.from { -step.from } else { step.from };
        let (left, right, _) = spans.entry(step.goal).or_insert((step.to, step.to, turn));
        (*left, *right) = (left.min(step.from), right.max(step.from));
    }
    let mut spans: Vec<_> = spans.into_iter().collect();
    spans.sort_by(|(_, a), (_, b)| a.2.total_cmp(&b.2));
    let mut tracks = BTreeMap::new();
    for (index, &(goal, (left, right, _))) in spans.iter().enumerate() {
        let met =
            spans[..index].iter().filter(|(_, other)| other.0 <= right + TRACK_GAP && left <= other.1 + TRACK_GAP);
        tracks.insert(goal, met.map(|(other, _)| tracks[other] + 1).max().unwrap_or(0));
    }
    tracks
}

pub(super) fn assign(shapes: &[Shape], arcs: &[(usize, usize)], layers: &Layers, columns: &Columns) -> Layout {
    let x = &columns.x;
    let steps_of = |(arc, &(from, to)): (usize, &(usize, usize))| {
        let (is_back, start) = (layers.is_back[arc], x[from] + columns.ports[arc]);
        let end = x[to] + if is_back { BACK_PORT } else { PORT };
        let arrival = |from| Step { channel: layers.of[to], goal: (to, is_back), from, to: end };
        match columns.lanes[arc] {
            None => vec![arrival(start)],
            Some(lane) => {
                vec![
                    Step { channel: layers.of[from] + 1, goal: (lane, is_back), from: start, to: x[lane] },
                    arrival(x[lane]),
                ]
            }
        }
    };
    let steps: Vec<Vec<Step>> = arcs.iter().enumerate().map(steps_of).collect();
    let mut by_channel = vec![Vec::new(); layers.count + 1];
    steps.iter().flatten().for_each(|step| by_channel[step.channel].push(step));
    let tracks: Vec<_> = by_channel.iter().map(|steps| tracks(steps)).collect();

    let mut heights = vec![0.0f32; layers.count + 1];
    shapes.iter().zip(&layers.of).for_each(|(shape, &layer)| heights[layer] = heights[layer].max(shape.height));
    let (mut first_tracks, mut tops, mut y) = (Vec::new(), Vec::new(), MARGIN - LABEL_ROOM);
    for (tracks, height) in tracks.iter().zip(heights) {
        first_tracks.push(y + LABEL_ROOM);
        y += LABEL_ROOM + ARROW_ROOM + TRACK_GAP * tracks.values().max().map_or(0, |last| last + 1) as f32;
        tops.push(y);
        y += height;
    }

    let route = |((&(from, to), steps), &is_back): ((&(usize, usize), &Vec<Step>), &bool)| {
        let mut points = vec![(steps[0].from, tops[layers.of[from]] + shapes[from].height)];
        for step in steps.iter().filter(|step| step.from != step.to) {
            let y = first_tracks[step.channel] + TRACK_GAP * tracks[step.channel][&step.goal] as f32;
            points.extend([(step.from, y), (step.to, y)]);
        }
        points.push((points[points.len() - 1].0, tops[layers.of[to]]));
        Route { points, is_back }
    };
    let rights = x.iter().enumerate().map(|(item, x)| x + shapes.get(item).map_or(0.0, |shape| shape.width));
    Layout {
        corners: layers.of.iter().zip(x).map(|(&layer, &x)| (x, tops[layer])).collect(),
        routes: arcs.iter().zip(&steps).zip(&layers.is_back).map(route).collect(),
        width: rights.fold(0.0, f32::max) + MARGIN,
        height: y,
    }
}
