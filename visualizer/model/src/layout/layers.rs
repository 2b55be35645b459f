//! Giving each node a layer.

use std::collections::BTreeSet;

use super::Shape;

pub(super) struct Layers {
    /// By node.
    pub of: Vec<usize>,
    /// By arc. These are the arcs to an ancestor in a depth-first walk, so the rest have no cycle,
    /// whether or not the graph is reducible.
    pub is_back: Vec<bool>,
    pub count: usize,
}

/// When a depth-first walk reached and left each node.
struct Walk {
    reached: Vec<usize>,
    left: Vec<usize>,
}

impl Walk {
    fn new(successors: &[Vec<usize>]) -> Self {
        let (mut reached, mut left, mut clock) = (vec![0; successors.len()], vec![0; successors.len()], 0);
        for root in 0..successors.len() {
            let mut path = if reached[root] == 0 { vec![(root, 0)] } else { Vec::new() };
            while let Some((node, done)) = path.pop() {
                clock += 1;
                if done == 0 {
                    reached[node] = clock;
                }
                left[node] = clock;
                if let Some(&next) = successors[node].get(done) {
                    path.push((node, done + 1));
                    path.extend((reached[next] == 0).then_some((next, 0)));
                }
            }
        }
        Self { reached, left }
    }

    fn descends(&self, node: usize, ancestor: usize) -> bool {
        self.reached[ancestor] <= self.reached[node] && self.left[node] <= self.left[ancestor]
    }
}

pub(super) fn assign(shapes: &[Shape], arcs: &[(usize, usize)]) -> Layers {
    let none = || vec![Vec::new(); shapes.len()];
    let (mut successors, mut predecessors, mut latches, mut below) = (none(), none(), none(), none());
    for &(from, to) in arcs {
        successors[from].push(to);
        predecessors[to].push(from);
    }
    let walk = Walk::new(&successors);
    let is_back: Vec<bool> = arcs.iter().map(|&(from, to)| walk.descends(from, to)).collect();
    for (&(from, to), &is_back) in arcs.iter().zip(&is_back) {
        if is_back { latches[to].push(from) } else { below[from].push(to) }
    }

    for (head, latches) in latches.iter().enumerate().filter(|(_, latches)| !latches.is_empty()) {
        let (mut body, mut work) = (BTreeSet::from([head]), latches.clone());
        while let Some(node) = work.pop() {
            if walk.descends(node, head) && body.insert(node) {
                work.extend(&predecessors[node]);
            }
        }
        let leaving = body.iter().flat_map(|&node| successors[node].iter().map(move |&next| (node, next)));
        let exits = leaving.filter(|&(node, next)| !body.contains(&next) && !walk.descends(node, next));
        let exits: BTreeSet<usize> = exits.map(|(_, exit)| exit).filter(|&exit| !shapes[exit].is_stub).collect();
        latches.iter().for_each(|&latch| below[latch].extend(&exits));
    }
    let of = longest_paths(&below, &walk);
    Layers { count: of.iter().max().map_or(0, |last| last + 1), of, is_back }
}

/// Puts each node under all that want it below them. Loops that overlap can want that of each other; the
/// first node in reverse postorder then goes ahead, which still leaves it under its real predecessors.
fn longest_paths(below: &[Vec<usize>], walk: &Walk) -> Vec<usize> {
    let (mut layers, mut waiting) = (vec![0; below.len()], vec![0; below.len()]);
    below.iter().flatten().for_each(|&node| waiting[node] += 1);
    let mut unplaced: BTreeSet<(usize, usize)> = walk.left.iter().copied().zip(0..).collect();
    let mut ready: Vec<usize> = (0..below.len()).filter(|&node| waiting[node] == 0).collect();
    while let Some(node) = ready.pop().or_else(|| unplaced.last().map(|&(_, node)| node)) {
        unplaced.remove(&(walk.left[node], node));
        for &next in below[node].iter().filter(|&&next| unplaced.contains(&(walk.left[next], next))) {
            layers[next] = layers[next].max(layers[node] + 1);
            waiting[next] -= 1;
            ready.extend((waiting[next] == 0).then_some(next));
        }
    }
    layers
}
