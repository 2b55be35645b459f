//! XPath's functions.

use super::Answer::{self, Nodes, Number, Text, Truth};
use super::{Evaluated, Evaluator, Focus, Stop, WRONG_TYPE};
use crate::libxml::tree::{Node, XML_NAMESPACE};

/// These take the context node if they are given nothing.
const ON_CONTEXT: [&str; 7] =
    ["string", "string-length", "normalize-space", "number", "name", "local-name", "namespace-uri"];
const UNKNOWN: Stop = Stop::Invalid(1209, "Unregistered function");

/// A half is rounded up.
fn round(number: f64) -> f64 {
    (number + 0.5).floor()
}

fn substring(text: &str, start: f64, end: f64) -> String {
    let letters = text.chars().zip(1..).filter(|&(_, position)| (start..end).contains(&f64::from(position)));
    letters.map(|(letter, _)| letter).collect()
}

fn translate(text: &str, from: &str, to: &str) -> String {
    let translated =
        |letter| from.chars().position(|it| it == letter).map_or(Some(letter), |position| to.chars().nth(position));
    text.chars().filter_map(translated).collect()
}

fn has_language(node: &Node, wanted: &str) -> bool {
    let language =
        node.lineage().find_map(|it| it.attribute(XML_NAMESPACE, "lang")).map(|it| it.text().to_lowercase() + "-");
    language.is_some_and(|language| language.starts_with(&(wanted.to_lowercase() + "-")))
}

fn with_ids(root: &Node, ids: &Answer) -> Vec<Node> {
    let ids = if let Nodes(nodes) = ids { nodes.iter().map(|node| node.text() + " ").collect() } else { ids.text() };
    let is_wanted = |attribute: &Node| attribute.is_id.get() && ids.split_whitespace().any(|id| id == attribute.text());
    root.descendants().filter(|node| node.attributes.borrow().iter().any(is_wanted)).collect()
}

impl Evaluator<'_> {
    pub(super) fn call(&mut self, name: &str, mut args: Vec<Answer>, focus: Focus<'_>) -> Evaluated<Answer> {
        if let Some((prefix, local)) = name.split_once(':') {
            let uri = self.namespace(prefix)?;
            return (self.callbacks)(self.vm, &uri, local, args)?.ok_or(UNKNOWN);
        }
        if args.is_empty() && ON_CONTEXT.contains(&name) {
            args.push(Nodes(vec![focus.node.clone()]));
        }
        let name_of = |nodes: &[Node]| nodes.first().map(|node| node.name.borrow().clone()).unwrap_or_default();
        Ok(match (name, &args[..]) {
            ("last", []) => Number(focus.size as f64),
            ("position", []) => Number(focus.position as f64),
            ("count", [Nodes(nodes)]) => Number(nodes.len() as f64),
            ("sum", [Nodes(nodes)]) => Number(nodes.iter().fold(0.0, |sum, node| sum + Text(node.text()).number())),
            ("name", [Nodes(nodes)]) => Text(name_of(nodes).spelled()),
            ("local-name", [Nodes(nodes)]) => Text(name_of(nodes).local),
            ("namespace-uri", [Nodes(nodes)]) => Text(name_of(nodes).uri),
            ("count" | "sum" | "name" | "local-name" | "namespace-uri", [_]) => return Err(WRONG_TYPE),
            ("id", [ids]) => Nodes(with_ids(&focus.node.root(), ids)),
            ("string", [value]) => Text(value.text()),
            ("concat", [_, _, ..]) => Text(args.iter().map(Answer::text).collect()),
            ("starts-with", [text, part]) => Truth(text.text().starts_with(&part.text())),
            ("contains", [text, part]) => Truth(text.text().contains(&part.text())),
            ("substring-before", [text, part]) => {
                Text(text.text().split_once(&part.text()).unwrap_or_default().0.into())
            }
            ("substring-after", [text, part]) => {
                Text(text.text().split_once(&part.text()).unwrap_or_default().1.into())
            }
            ("substring", [text, start]) => Text(substring(&text.text(), round(start.number()), f64::INFINITY)),
            ("substring", [text, start, length]) => {
                Text(substring(&text.text(), round(start.number()), round(start.number()) + round(length.number())))
            }
            ("string-length", [text]) => Number(text.text().chars().count() as f64),
            ("normalize-space", [text]) => Text(text.text().split_ascii_whitespace().collect::<Vec<_>>().join(" ")),
            ("translate", [text, from, to]) => Text(translate(&text.text(), &from.text(), &to.text())),
            ("boolean", [value]) => Truth(value.truth()),
            ("not", [value]) => Truth(!value.truth()),
            ("true" | "false", []) => Truth(name == "true"),
            ("lang", [wanted]) => Truth(has_language(focus.node, &wanted.text())),
            ("number", [value]) => Number(value.number()),
            ("floor", [value]) => Number(value.number().floor()),
            ("ceiling", [value]) => Number(value.number().ceil()),
            ("round", [value]) => Number(round(value.number())),
            _ => return Err(UNKNOWN),
        })
    }
}
