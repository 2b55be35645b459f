//! The shape of a control-flow graph: its order, its dominators and its loops. Regions and the IR share this.

use smallvec::SmallVec;

/// Nodes are small integers, and node 0 is the entry.
pub struct Cfg {
    /// The reachable nodes in reverse postorder.
    pub order: Vec<usize>,
    /// Only the reachable ones.
    pub predecessors: Vec<SmallVec<[usize; 2]>>,
    rank: Vec<usize>,
    dominator: Vec<usize>,
}

pub struct Loop {
    pub header: usize,
    /// In reverse postorder, the header first.
    pub body: Vec<usize>,
}

const UNREACHED: usize = usize::MAX;

impl Cfg {
    /// A node's first successor is placed right after it where possible.
    pub fn new<I: IntoIterator<Item = usize>>(nodes: usize, successors: impl Fn(usize) -> I) -> Self {
        let successors = |node| successors(node).into_iter().collect::<SmallVec<[usize; 2]>>();
        let mut predecessors = vec![SmallVec::new(); nodes];
        let mut is_seen = vec![false; nodes];
        let mut order = Vec::new();
        let mut path = vec![(0, successors(0))];
        is_seen[0] = true;
        while let Some((node, left)) = path.last_mut() {
            let node = *node;
            match left.pop() {
                Some(next) => {
                    predecessors[next].push(node);
                    if !std::mem::replace(&mut is_seen[next], true) {
                        path.push((next, successors(next)));
                    }
                }
                None => order.extend(path.pop().map(|_| node)),
            }
        }
        order.reverse();
        let mut rank = vec![UNREACHED; nodes];
        order.iter().enumerate().for_each(|(place, &node)| rank[node] = place);
        let mut cfg = Self { order, predecessors, rank, dominator: vec![UNREACHED; nodes] };
        cfg.find_dominators();
        cfg
    }

    /// Iterates to a fixed point, which takes one round and a check unless the graph is irreducible.
    fn find_dominators(&mut self) {
        self.dominator[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &node in &self.order[1..] {
                let known = self.predecessors[node].iter().copied().filter(|&from| self.dominator[from] != UNREACHED);
                let dominator = known.reduce(|a, b| self.common_dominator(a, b)).unwrap_or(0);
                changed |= std::mem::replace(&mut self.dominator[node], dominator) != dominator;
            }
        }
    }

    fn common_dominator(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            let later = if self.rank[a] > self.rank[b] { &mut a } else { &mut b };
            *later = self.dominator[*later];
        }
        a
    }

    pub fn is_reachable(&self, node: usize) -> bool {
        self.rank[node] != UNREACHED
    }

    /// The immediate dominator. The entry's is itself.
    pub fn dominator(&self, node: usize) -> usize {
        self.dominator[node]
    }

    pub fn dominates(&self, a: usize, mut b: usize) -> bool {
        while self.rank[b] > self.rank[a] {
            b = self.dominator[b];
        }
        a == b
    }

    /// For each node, those that it immediately dominates, in order.
    pub fn dominator_tree(&self) -> Vec<Vec<usize>> {
        let mut children = vec![Vec::new(); self.rank.len()];
        self.order[1..].iter().for_each(|&node| children[self.dominator[node]].push(node));
        children
    }

    /// Whether an edge goes against the order. In a reducible graph, it then closes a loop.
    pub fn retreats(&self, from: usize, to: usize) -> bool {
        self.rank[to] <= self.rank[from]
    }

    pub fn is_loop_header(&self, node: usize) -> bool {
        self.latches(node).next().is_some()
    }

    /// The nodes whose edges close a loop at `header`.
    pub fn latches(&self, header: usize) -> impl Iterator<Item = usize> {
        self.predecessors[header]
            .iter()
            .copied()
            .filter(move |&from| self.retreats(from, header) && self.dominates(header, from))
    }

    /// The node outside a loop that leads to its header, if there is just one.
    pub fn only_entry(&self, header: usize) -> Option<usize> {
        let mut entries = self.predecessors[header].iter().copied().filter(|&from| !self.retreats(from, header));
        entries.next().filter(|_| entries.next().is_none())
    }

    /// The natural loop at a node, if it heads one.
    pub fn loop_at(&self, header: usize) -> Option<Loop> {
        let mut work: Vec<usize> = self.latches(header).collect();
        work.first()?;
        let mut is_inside = vec![false; self.rank.len()];
        is_inside[header] = true;
        while let Some(node) = work.pop() {
            if !std::mem::replace(&mut is_inside[node], true) {
                work.extend(&self.predecessors[node]);
            }
        }
        Some(Loop { header, body: self.order.iter().copied().filter(|&node| is_inside[node]).collect() })
    }
}
