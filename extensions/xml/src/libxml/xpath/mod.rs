//! Evaluates XPath 1.0 on the tree.

mod functions;
mod value;

use std::collections::{HashMap, HashSet};

pub use value::Answer;
use xmloxide::xpath::ast::{Axis, BinaryOp, Expr, NodeTest, Step as PathStep};

use super::errors::{Problem, Wording};
use super::tree::{Declaration, Kind, Node, XML_NAMESPACE};
use crate::common::*;

/// The parser recurses, so what could make it nest is counted first.
const MAX_OPERATORS: usize = 1000;

pub enum Stop {
    Thrown(Thrown),
    /// libxml2's number for an error, and its words.
    Invalid(i64, &'static str),
}

impl From<Thrown> for Stop {
    fn from(thrown: Thrown) -> Self {
        Self::Thrown(thrown)
    }
}

pub type Evaluated<T> = std::result::Result<T, Stop>;

const WRONG_TYPE: Stop = Stop::Invalid(1211, "Invalid type");

/// Calls a function of the program's, given its namespace and its name. It gives `None` if there is none.
pub type Callbacks<'a> = &'a dyn Fn(&mut Vm, &str, &str, Vec<Answer>) -> Result<Option<Answer>>;

#[derive(Clone, Copy)]
struct Focus<'a> {
    node: &'a Node,
    position: usize,
    size: usize,
}

struct Evaluator<'a> {
    vm: &'a mut Vm,
    namespaces: &'a [Declaration],
    callbacks: Callbacks<'a>,
    /// The place of each node in its tree, by address. It is made when first needed.
    order: HashMap<usize, usize>,
}

/// Gives `None` after a warning.
pub fn evaluate(
    vm: &mut Vm,
    text: &str,
    node: &Node,
    namespaces: &[Declaration],
    callbacks: Callbacks<'_>,
) -> Result<Option<Answer>> {
    let is_small = text.matches(['(', '[', '-', '|', '+', '=', '<', '>', '*', ' ']).count() <= MAX_OPERATORS;
    let evaluated = match is_small.then(|| xmloxide::xpath::parser::parse(text).ok()).flatten() {
        Some(expression) => Evaluator { vm, namespaces, callbacks, order: HashMap::new() }
            .evaluate(&expression, Focus { node, position: 1, size: 1 }),
        None => Err(Stop::Invalid(1207, "Invalid expression")),
    };
    match evaluated {
        Ok(answer) => Ok(Some(answer)),
        Err(Stop::Thrown(thrown)) => Err(thrown),
        Err(Stop::Invalid(code, words)) => Problem::error(code, words, 0).report(vm, Wording::Bare).map(|()| None),
    }
}

/// The nodes along an axis, nearest first.
fn along(axis: Axis, node: &Node) -> Box<dyn Iterator<Item = Node>> {
    let later = |node: &Node| std::iter::successors(node.next(), Node::next);
    let earlier = |node: &Node| std::iter::successors(node.previous(), Node::previous);
    match axis {
        Axis::Child => Box::new(node.children()),
        Axis::Descendant => Box::new(node.descendants()),
        Axis::DescendantOrSelf => Box::new(node.subtree()),
        Axis::Self_ => Box::new(std::iter::once(node.clone())),
        Axis::Parent => Box::new(node.parent().into_iter()),
        Axis::Ancestor => Box::new(node.lineage().skip(1)),
        Axis::AncestorOrSelf => Box::new(node.lineage()),
        Axis::FollowingSibling => Box::new(later(node)),
        Axis::PrecedingSibling => Box::new(earlier(node)),
        Axis::Following => Box::new(node.lineage().flat_map(move |it| later(&it)).flat_map(|it| it.subtree())),
        Axis::Preceding => Box::new(
            node.lineage()
                .flat_map(move |it| earlier(&it))
                .flat_map(|it| it.subtree().collect::<Vec<_>>().into_iter().rev()),
        ),
        Axis::Attribute => Box::new(node.attributes.borrow().clone().into_iter()),
        Axis::Namespace => {
            let declarations = std::iter::once(("xml".into(), XML_NAMESPACE.into()))
                .chain(node.declarations_in_force().into_iter().rev());
            Box::new(
                declarations
                    .filter(|_| node.is_element())
                    .map(|it| node.namespace_node(&it))
                    .collect::<Vec<_>>()
                    .into_iter(),
            )
        }
    }
}

impl Evaluator<'_> {
    fn namespace(&self, prefix: &str) -> Evaluated<String> {
        match self.namespaces.iter().find(|(known, _)| known == prefix) {
            _ if prefix.is_empty() => Ok(String::new()),
            _ if prefix == "xml" => Ok(XML_NAMESPACE.into()),
            Some((_, uri)) => Ok(uri.clone()),
            None => Err(Stop::Invalid(1219, "Undefined namespace prefix")),
        }
    }

    fn nodes(&mut self, expression: &Expr, focus: Focus<'_>) -> Evaluated<Vec<Node>> {
        if let Answer::Nodes(nodes) = self.evaluate(expression, focus)? { Ok(nodes) } else { Err(WRONG_TYPE) }
    }

    fn evaluate(&mut self, expression: &Expr, focus: Focus<'_>) -> Evaluated<Answer> {
        self.vm.check_native_stack()?;
        Ok(match expression {
            Expr::Number(number) => Answer::Number(*number),
            Expr::String(text) => Answer::Text(text.clone()),
            Expr::Variable(_) => return Err(Stop::Invalid(1205, "Undefined variable")),
            Expr::UnaryNeg(operand) => Answer::Number(-self.evaluate(operand, focus)?.number()),
            Expr::BinaryOp { op, left, right } => match (op, self.evaluate(left, focus)?) {
                (BinaryOp::And, left) => Answer::Truth(left.truth() && self.evaluate(right, focus)?.truth()),
                (BinaryOp::Or, left) => Answer::Truth(left.truth() || self.evaluate(right, focus)?.truth()),
                (_, left) => left.combine(*op, &self.evaluate(right, focus)?),
            },
            Expr::FunctionCall { name, args } => {
                let args = args.iter().map(|arg| self.evaluate(arg, focus)).collect::<Evaluated<_>>()?;
                self.call(name, args, focus)?
            }
            Expr::Path { steps } => Answer::Nodes(self.walk(vec![focus.node.clone()], steps)?),
            Expr::RootPath { steps } => {
                Answer::Nodes(self.walk(vec![focus.node.document().unwrap_or_else(|| focus.node.root())], steps)?)
            }
            Expr::FilterPath { expr, steps } => {
                let start = self.nodes(expr, focus)?;
                Answer::Nodes(self.walk(start, steps)?)
            }
            Expr::Filter { expr, predicates } => {
                let nodes = self.nodes(expr, focus)?;
                Answer::Nodes(self.filter(nodes, predicates)?)
            }
            Expr::Union(left, right) => {
                let both = [self.nodes(left, focus)?, self.nodes(right, focus)?].concat();
                Answer::Nodes(self.in_order(both))
            }
        })
    }

    fn filter(&mut self, mut nodes: Vec<Node>, predicates: &[Expr]) -> Evaluated<Vec<Node>> {
        for predicate in predicates {
            let size = nodes.len();
            for (position, node) in (1..).zip(std::mem::take(&mut nodes)) {
                let holds = match self.evaluate(predicate, Focus { node: &node, position, size })? {
                    Answer::Number(wanted) => wanted == position as f64,
                    other => other.truth(),
                };
                nodes.extend(holds.then_some(node));
            }
        }
        Ok(nodes)
    }

    fn step(&mut self, from: &Node, step: &PathStep) -> Evaluated<Vec<Node>> {
        let principal = match step.axis {
            Axis::Attribute => Kind::Attribute,
            Axis::Namespace => Kind::Namespace,
            _ => Kind::Element,
        };
        let (uri, local) = match &step.node_test {
            NodeTest::Name(name) => {
                name.split_once(':').map_or((Some(""), Some(&**name)), |(prefix, local)| (Some(prefix), Some(local)))
            }
            NodeTest::PrefixWildcard(prefix) => (Some(&**prefix), None),
            _ => (None, None),
        };
        let uri = uri.filter(|_| principal != Kind::Namespace).map(|prefix| self.namespace(prefix)).transpose()?;
        // After a plain position, no later node can matter.
        let wanted =
            if let [Expr::Number(position), ..] = step.predicates[..] { position as usize } else { usize::MAX };
        let mut found = Vec::new();
        for node in along(step.axis, from) {
            self.vm.pace(1)?;
            let name = node.name.borrow();
            let passes = match &step.node_test {
                NodeTest::Node => node.kind != Kind::DocumentType,
                NodeTest::Text => node.is_text(),
                NodeTest::Comment => node.kind == Kind::Comment,
                NodeTest::ProcessingInstruction(target) => {
                    node.kind == Kind::Instruction && target.as_ref().is_none_or(|it| *it == name.local)
                }
                _ => {
                    node.kind == principal
                        && local.is_none_or(|it| it == name.local)
                        && uri.as_ref().is_none_or(|it| *it == name.uri)
                }
            };
            found.extend(passes.then(|| node.clone()));
            if found.len() >= wanted {
                break;
            }
        }
        self.filter(found, &step.predicates)
    }

    fn walk(&mut self, mut nodes: Vec<Node>, steps: &[PathStep]) -> Evaluated<Vec<Node>> {
        for step in steps {
            let starts = std::mem::take(&mut nodes);
            let mut seen = HashSet::new();
            for start in &starts {
                nodes.extend(
                    self.step(start, step)?.into_iter().filter(|node| starts.len() == 1 || seen.insert(node.address())),
                );
            }
            match step.axis {
                Axis::Attribute | Axis::Namespace | Axis::Self_ => {}
                _ if starts.len() > 1 => nodes = self.in_order(nodes),
                Axis::Ancestor | Axis::AncestorOrSelf | Axis::Preceding | Axis::PrecedingSibling => nodes.reverse(),
                _ => {}
            }
        }
        Ok(nodes)
    }

    fn in_order(&mut self, mut nodes: Vec<Node>) -> Vec<Node> {
        let place_of = |node: &Node| {
            if node.kind == Kind::Namespace { node.parent() } else { None }.unwrap_or_else(|| node.clone())
        };
        if nodes.len() < 2 {
            return nodes;
        }
        for node in nodes.iter().map(place_of) {
            if !self.order.contains_key(&node.address()) {
                let all =
                    node.root().subtree().flat_map(|it| [vec![it.clone()], it.attributes.borrow().clone()].concat());
                let first = self.order.len();
                self.order.extend(all.map(|it| it.address()).zip(first..));
            }
        }
        nodes.sort_by_cached_key(|node| self.order.get(&place_of(node).address()).copied());
        nodes.dedup();
        nodes
    }
}
