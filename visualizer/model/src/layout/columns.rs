//! Ordering each layer, and placing its nodes and lanes across.

use super::layers::Layers;
use super::{MARGIN, PORT, Shape};

const NODE_GAP: f32 = 28.0;
const LANE_GAP: f32 = 16.0;
/// Enough for an arc's label.
const PORT_GAP: f32 = 72.0;
/// Aligning a node can push a lane aside, and with it nodes that were aligned already.
const ALIGNMENT_ROUNDS: usize = 4;

pub(super) struct Columns {
    /// Each node's left edge, and after those each lane's middle. Together they are the **items**.
    pub x: Vec<f32>,
    /// By arc: how far along its source it leaves, and its lane if it has one.
    pub ports: Vec<f32>,
    pub lanes: Vec<Option<usize>>,
}

/// The arcs to one node share a lane, and its back arcs another.
struct Lane {
    target: usize,
    is_back: bool,
    /// The layers that it passes.
    first: usize,
    last: usize,
}

pub(super) fn assign(shapes: &[Shape], arcs: &[(usize, usize)], layers: &Layers) -> Columns {
    let (lanes, lane_of_arc) = lanes(shapes.len(), arcs, layers);
    let ports = ports(shapes, arcs, layers);
    let mut columns = Columns { x: vec![MARGIN; shapes.len() + lanes.len()], ports, lanes: lane_of_arc };
    let rows = order(shapes.len(), arcs, layers, &lanes, &columns);
    let room = |left: usize, right: usize| match (shapes.get(left), shapes.get(right)) {
        (Some(shape), Some(_)) => shape.width + NODE_GAP,
        (shape, _) => shape.map_or(0.0, |shape| shape.width) + LANE_GAP,
    };

    // What each item would like to be in line with: a node, and how far along that.
    let mut anchors = vec![Vec::new(); columns.x.len()];
    for (arc, &(from, to)) in arcs.iter().enumerate().filter(|(arc, _)| !layers.is_back[*arc]) {
        anchors[to].push((from, if columns.lanes[arc].is_some() { 0.0 } else { columns.ports[arc] - PORT }));
        columns.lanes[arc].into_iter().for_each(|lane| anchors[lane].push((from, columns.ports[arc])));
    }
    let (neighbours, x) = (left_to_right(&rows, columns.x.len()), &mut columns.x);
    let separate = |x: &mut [f32]| {
        neighbours.iter().for_each(|&(left, right)| x[right] = x[right].max(x[left] + room(left, right)));
    };
    for _ in 0..ALIGNMENT_ROUNDS {
        separate(x);
        for row in &rows {
            for (index, &item) in row.iter().enumerate() {
                let wanted = anchors[item].iter().map(|&(node, along)| x[node] + along).reduce(f32::min);
                let least = index.checked_sub(1).map(|left| x[row[left]] + room(row[left], item));
                x[item] = wanted.into_iter().chain(least).fold(x[item], f32::max);
            }
        }
    }
    separate(x);

    // A loop's back arcs keep close to its body.
    let mut most = vec![f32::INFINITY; x.len()];
    let is_back_lane = |item: usize| item.checked_sub(shapes.len()).is_some_and(|lane| lanes[lane].is_back);
    for &(left, right) in neighbours.iter().rev().filter(|(left, _)| is_back_lane(*left)) {
        most[left] = most[left].min(x[right] - room(left, right));
        x[left] = most[left];
    }
    columns
}

/// The lanes, and the item that each arc's is.
fn lanes(nodes: usize, arcs: &[(usize, usize)], layers: &Layers) -> (Vec<Lane>, Vec<Option<usize>>) {
    let (mut lanes, mut by_target) = (Vec::<Lane>::new(), vec![[None; 2]; nodes]);
    let lane_of = |(&(from, target), &is_back): (&(usize, usize), &bool)| {
        let (first, last) =
            if is_back { (layers.of[target], layers.of[from]) } else { (layers.of[from] + 1, layers.of[target] - 1) };
        (first <= last).then(|| {
            let index = *by_target[target][usize::from(is_back)].get_or_insert_with(|| {
                lanes.push(Lane { target, is_back, first, last });
                lanes.len() - 1
            });
            (lanes[index].first, lanes[index].last) = (lanes[index].first.min(first), lanes[index].last.max(last));
            nodes + index
        })
    };
    let lane_of_arc = arcs.iter().zip(&layers.is_back).map(lane_of).collect();
    (lanes, lane_of_arc)
}

/// Back arcs leave on the left, where their lanes are, and then those that go least far.
fn ports(shapes: &[Shape], arcs: &[(usize, usize)], layers: &Layers) -> Vec<f32> {
    let (mut sorted, mut ports): (Vec<usize>, _) = ((0..arcs.len()).collect(), vec![0.0; arcs.len()]);
    sorted.sort_by_key(|&arc| (arcs[arc].0, !layers.is_back[arc], shapes[arcs[arc].1].is_stub, layers.of[arcs[arc].1]));
    for leaving in sorted.chunk_by(|&a, &b| arcs[a].0 == arcs[b].0) {
        let gap = PORT_GAP.min((shapes[arcs[leaving[0]].0].width - PORT) / leaving.len() as f32);
        leaving.iter().enumerate().for_each(|(nth, &arc)| ports[arc] = PORT + gap * nth as f32);
    }
    ports
}

/// Each layer's items, by the leftmost thing that leads to them. So two lanes never change sides.
fn order(nodes: usize, arcs: &[(usize, usize)], layers: &Layers, lanes: &[Lane], columns: &Columns) -> Vec<Vec<usize>> {
    let (mut rows, mut parents) = (vec![Vec::new(); layers.count], vec![Vec::new(); columns.x.len()]);
    let mut back_lanes = vec![None; nodes];
    layers.of.iter().enumerate().for_each(|(node, &layer)| rows[layer].push(node));
    for (lane, item) in lanes.iter().zip(nodes..) {
        rows[lane.first + usize::from(lane.is_back)..=lane.last].iter_mut().for_each(|row| row.push(item));
        if lane.is_back { back_lanes[lane.target] = Some(item) } else { parents[lane.target].push((item, 0)) }
    }
    for (arc, &(from, to)) in arcs.iter().enumerate().filter(|(arc, _)| !layers.is_back[*arc]) {
        parents[columns.lanes[arc].unwrap_or(to)].push((from, columns.ports[arc] as u32));
    }

    // The last layer that each item has been placed in, and its index there.
    let mut placed: Vec<Option<(usize, usize)>> = vec![None; columns.x.len()];
    for (layer, row) in rows.iter_mut().enumerate() {
        let above = |item: usize| placed[item].filter(|(at, _)| at + 1 == layer).map(|(_, index)| index);
        row.sort_by_cached_key(|&item| {
            let leftmost = || parents[item].iter().filter_map(|&(parent, port)| Some((above(parent)?, port))).min();
            above(item).map(|index| (index, 0)).or_else(leftmost).unwrap_or((usize::MAX, 0))
        });
        *row = row.iter().flat_map(|&item| back_lanes.get(item).copied().flatten().into_iter().chain([item])).collect();
        row.iter().enumerate().for_each(|(index, &item)| placed[item] = Some((layer, index)));
    }
    rows
}

/// The pairs of items that are side by side somewhere. Each comes after all that end in its left one.
fn left_to_right(rows: &[Vec<usize>], items: usize) -> Vec<(usize, usize)> {
    let (mut rights, mut waiting) = (vec![Vec::new(); items], vec![0; items]);
    for pair in rows.iter().flat_map(|row| row.windows(2)) {
        if rights[pair[0]].last() != Some(&pair[1]) {
            rights[pair[0]].push(pair[1]);
            waiting[pair[1]] += 1;
        }
    }
    let (mut ready, mut pairs): (Vec<usize>, _) = ((0..items).filter(|&item| waiting[item] == 0).collect(), Vec::new());
    while let Some(left) = ready.pop() {
        for &right in &rights[left] {
            pairs.push((left, right));
            waiting[right] -= 1;
            ready.extend((waiting[right] == 0).then_some(right));
        }
    }
    pairs
}
