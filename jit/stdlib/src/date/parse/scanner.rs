//! Finds the longest of many patterns at the start of a text.
//!
//! The patterns become one nondeterministic automaton, whose deterministic states are worked out as texts need them.
//! So the first date costs little, and later ones take a table look-up for each byte.
//!
//! A pattern has `|`, `(…)`, `[…]` with ranges, and `?`, `*`, `+` and `{least,most}` after an item. `'…'` is text in
//! either case, and `<name>` is a named pattern. Any other byte stands for itself.

use rustc_hash::FxHashMap;

type NodeId = u16;
type StateId = u16;

/// Named patterns.
pub type Definitions = &'static [(&'static str, &'static str)];

/// The state from which no pattern can match.
const DEAD: StateId = 0;
const START: StateId = 1;
const UNEXPLORED: StateId = StateId::MAX;

#[derive(Clone, Copy, Default)]
struct ByteSet([u64; 4]);

impl ByteSet {
    fn of(bytes: impl IntoIterator<Item = u8>) -> Self {
        let mut set = Self::default();
        bytes.into_iter().for_each(|byte| set.0[usize::from(byte / 64)] |= 1 << (byte % 64));
        set
    }

    fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }
}

enum Pattern {
    Byte(ByteSet),
    Sequence(Vec<Pattern>),
    Choice(Vec<Pattern>),
    /// At least so many times, and at most so many if there is a limit.
    Repeat(Box<Pattern>, usize, Option<usize>),
}

struct Reader {
    rest: &'static [u8],
    definitions: Definitions,
}

impl Reader {
    fn read(source: &'static str, definitions: Definitions) -> Pattern {
        Self { rest: source.as_bytes(), definitions }.choice()
    }

    fn choice(&mut self) -> Pattern {
        let mut options = Vec::new();
        loop {
            let mut items = Vec::new();
            while !matches!(self.rest, [] | [b'|' | b')', ..]) {
                let item = self.item();
                items.push(self.repeated(item));
            }
            options.push(Pattern::Sequence(items));
            if self.rest.split_off_first() != Some(&b'|') {
                return Pattern::Choice(options);
            }
        }
    }

    fn until(&mut self, end: u8) -> &'static [u8] {
        let length = memchr::memchr(end, self.rest).expect("the patterns' brackets are closed");
        let inside = &self.rest[..length];
        self.rest = &self.rest[length + 1..];
        inside
    }

    fn item(&mut self) -> Pattern {
        let first = self.rest[0];
        self.rest = &self.rest[1..];
        match first {
            b'(' => self.choice(),
            b'\'' => {
                let either_case = |&byte: &u8| Pattern::Byte(ByteSet::of([byte, byte.to_ascii_uppercase()]));
                Pattern::Sequence(self.until(b'\'').iter().map(either_case).collect())
            }
            b'<' => {
                let name = self.until(b'>');
                let definition = self.definitions.iter().find(|(known, _)| known.as_bytes() == name);
                Self::read(definition.expect("each name is defined").1, self.definitions)
            }
            b'[' => {
                let listed = self.until(b']');
                let ranges = listed.windows(3).filter(|range| range[1] == b'-').flat_map(|range| range[0]..=range[2]);
                let singles = listed.iter().copied().filter(|&byte| byte != b'-' || listed.ends_with(b"-"));
                Pattern::Byte(ByteSet::of(ranges.chain(singles)))
            }
            byte => Pattern::Byte(ByteSet::of([byte])),
        }
    }

    fn repeated(&mut self, item: Pattern) -> Pattern {
        let Some((&mark @ (b'?' | b'*' | b'+' | b'{'), rest)) = self.rest.split_first() else { return item };
        self.rest = rest;
        let (least, most) = match mark {
            b'?' => (0, Some(1)),
            b'*' => (0, None),
            b'+' => (1, None),
            _ => (super::number(self.until(b',')) as usize, Some(super::number(self.until(b'}')) as usize)),
        };
        Pattern::Repeat(Box::new(item), least, most)
    }
}

enum Node {
    Byte(ByteSet, NodeId),
    Fork(Vec<NodeId>),
    /// The pattern with this index has matched.
    Accept(usize),
}

struct State {
    nodes: Vec<NodeId>,
    accepts: Option<usize>,
    next: [StateId; 256],
}

#[derive(Default)]
pub struct Scanner {
    nodes: Vec<Node>,
    states: Vec<State>,
    state_of_nodes: FxHashMap<Vec<NodeId>, StateId>,
}

impl Scanner {
    pub fn new(patterns: impl Iterator<Item = &'static str>, definitions: Definitions) -> Self {
        let mut scanner = Self::default();
        let mut starts = Vec::new();
        for (index, source) in patterns.enumerate() {
            let accept = scanner.add(Node::Accept(index));
            starts.push(scanner.compile(&Reader::read(source, definitions), accept));
        }
        scanner.state_for(Vec::new());
        scanner.state_for(starts);
        scanner
    }

    /// The index and the length of the longest match. Of equally long ones, it is the first pattern.
    pub fn longest(&mut self, text: &[u8]) -> Option<(usize, usize)> {
        let mut state = START;
        let mut best = None;
        for (at, &byte) in text.iter().enumerate() {
            state = self.follow(state, byte);
            if state == DEAD {
                break;
            }
            if let Some(index) = self.states[usize::from(state)].accepts {
                best = Some((index, at + 1));
            }
        }
        best
    }

    fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        (self.nodes.len() - 1) as NodeId
    }

    /// Adds the nodes that match a pattern and then go on to `next`, and gives the first.
    fn compile(&mut self, pattern: &Pattern, next: NodeId) -> NodeId {
        match pattern {
            Pattern::Byte(set) => self.add(Node::Byte(*set, next)),
            Pattern::Sequence(items) => items.iter().rfold(next, |next, item| self.compile(item, next)),
            Pattern::Choice(options) => {
                let starts = options.iter().map(|option| self.compile(option, next)).collect();
                self.add(Node::Fork(starts))
            }
            Pattern::Repeat(item, least, most) => {
                let optional = match most {
                    Some(most) => (*least..*most).fold(next, |rest, _| {
                        let once_more = self.compile(item, rest);
                        self.add(Node::Fork(vec![once_more, next]))
                    }),
                    None => {
                        let fork = self.add(Node::Fork(Vec::new()));
                        self.nodes[usize::from(fork)] = Node::Fork(vec![self.compile(item, fork), next]);
                        fork
                    }
                };
                (0..*least).fold(optional, |rest, _| self.compile(item, rest))
            }
        }
    }

    fn follow(&mut self, from: StateId, byte: u8) -> StateId {
        let state = &self.states[usize::from(from)];
        if state.next[usize::from(byte)] != UNEXPLORED {
            return state.next[usize::from(byte)];
        }
        let targets = state.nodes.iter().filter_map(|&id| match &self.nodes[usize::from(id)] {
            Node::Byte(set, next) if set.contains(byte) => Some(*next),
            _ => None,
        });
        let to = self.state_for(targets.collect());
        self.states[usize::from(from)].next[usize::from(byte)] = to;
        to
    }

    /// The state for some nodes and all that their forks lead to.
    fn state_for(&mut self, mut pending: Vec<NodeId>) -> StateId {
        let mut nodes = Vec::new();
        while let Some(id) = pending.pop() {
            match &self.nodes[usize::from(id)] {
                Node::Fork(targets) => pending.extend(targets),
                _ => nodes.push(id),
            }
        }
        nodes.sort_unstable();
        nodes.dedup();
        if let Some(&known) = self.state_of_nodes.get(&nodes) {
            return known;
        }
        // Patterns are compiled in order, so the first node that accepts is that of the first pattern.
        let accepts = nodes.iter().find_map(|&id| match self.nodes[usize::from(id)] {
            Node::Accept(index) => Some(index),
            _ => None,
        });
        let id = self.states.len() as StateId;
        self.state_of_nodes.insert(nodes.clone(), id);
        self.states.push(State { nodes, accepts, next: [UNEXPLORED; 256] });
        id
    }
}
