//! Matching an element's children against particles. It follows every way at once, as a set of positions.

use std::collections::BTreeSet;

use super::{MAX_REFERENCES, Schema, child, declared_name, in_words, is_same, kind_of, target_of};
use crate::common::*;
use crate::libxml::tree::Node;

type Positions = BTreeSet<usize>;

pub struct Matched {
    /// The declaration or the wildcard that took each child, as far as any did.
    pub declarations: Vec<Node>,
    /// If the children don't match: the end of a sentence about what could have come next.
    pub expected: Option<String>,
}

pub struct Matcher<'a> {
    schema: &'a Schema,
    children: &'a [Node],
    declarations: Vec<Node>,
    /// The names that have been tried after the last child that was taken.
    tried: Vec<String>,
}

fn bound(particle: &Node, name: &str) -> usize {
    particle.get(name).map_or(1, |bound| bound.parse().unwrap_or(usize::MAX))
}

fn is_within(wildcard: &Node, uri: &str) -> bool {
    wildcard.get("namespace").unwrap_or("##any".into()).split_whitespace().any(|allowed| match allowed {
        "##any" => true,
        "##other" => !uri.is_empty() && uri != target_of(wildcard),
        "##local" => uri.is_empty(),
        "##targetNamespace" => uri == target_of(wildcard),
        _ => uri == allowed,
    })
}

impl<'a> Matcher<'a> {
    pub fn run(vm: &mut Vm, schema: &'a Schema, particles: &[Node], children: &'a [Node]) -> Result<Matched> {
        let mut matcher = Self { schema, children, declarations: Vec::new(), tried: Vec::new() };
        let ends = particles
            .iter()
            .try_fold(Positions::from([0]), |starts, particle| matcher.repeated(vm, particle, starts, 0))?;
        let expected = match &matcher.tried[..] {
            [] => String::new(),
            [only] => format!(" Expected is ( {only} )."),
            names => format!(" Expected is one of ( {} ).", names[..names.len().min(10)].join(", ")),
        };
        Ok(Matched {
            declarations: matcher.declarations,
            expected: (!ends.contains(&children.len())).then_some(expected),
        })
    }

    /// Where a particle can end, having occurred as often as it may.
    fn repeated(&mut self, vm: &mut Vm, particle: &Node, mut starts: Positions, depth: usize) -> Result<Positions> {
        let (least, most) = (bound(particle, "minOccurs").min(self.children.len() + 1), bound(particle, "maxOccurs"));
        let mut ends = if least == 0 { starts.clone() } else { Positions::new() };
        let mut count = 0;
        while count < most && !starts.is_empty() && depth < MAX_REFERENCES {
            vm.pace(starts.len())?;
            count += 1;
            starts = self.once(vm, particle, starts, depth + 1)?;
            if count >= least {
                starts.retain(|&end| ends.insert(end));
            }
        }
        Ok(ends)
    }

    /// The declaration of a child, if it may stand in for the one that is given.
    fn substitute(&self, head: &Node, child: &Node) -> Option<Node> {
        let own = self.schema.global("element", &child.name.borrow())?;
        let head_of = |member: &Node| self.schema.find("element", &member.get("substitutionGroup")?, member);
        std::iter::successors(Some(own.clone()), head_of).take(MAX_REFERENCES).any(|it| it == *head).then_some(own)
    }

    fn takes(&mut self, particle: &Node, position: usize) -> bool {
        let Some(term) = self.schema.resolved(particle) else { return false };
        let is_wildcard = kind_of(&term) == "any";
        let taker = self.children.get(position).and_then(|child| match child.name.borrow().clone() {
            name if is_wildcard => is_within(&term, &name.uri).then(|| term.clone()),
            name if is_same(&name, &declared_name(&term)) => Some(term.clone()),
            _ => self.substitute(&term, child),
        });
        let is_taken = taker.is_some();
        if position == self.declarations.len() {
            let name = if is_wildcard { "{*}*".into() } else { in_words(&declared_name(&term)) };
            self.declarations.extend(taker);
            self.tried.retain(|tried| !is_taken && *tried != name);
            self.tried.extend((!is_taken).then_some(name));
        }
        is_taken
    }

    /// Where the members of an `all` end, which come in any order.
    fn in_any_order(&mut self, group: &Node, mut position: usize) -> Option<usize> {
        let mut left: Vec<Node> = group.elements().filter(|member| kind_of(member) == "element").collect();
        while let Some(found) = left.iter().position(|member| self.takes(member, position)) {
            left.remove(found);
            position += 1;
        }
        left.iter().all(|member| bound(member, "minOccurs") == 0).then_some(position)
    }

    fn once(&mut self, vm: &mut Vm, particle: &Node, starts: Positions, depth: usize) -> Result<Positions> {
        let mut members = particle.elements().filter(|member| kind_of(member) != "annotation");
        match &*kind_of(particle) {
            "sequence" => members.try_fold(starts, |starts, member| self.repeated(vm, &member, starts, depth)),
            "choice" => members.try_fold(Positions::new(), |ends, member| {
                Ok(&ends | &self.repeated(vm, &member, starts.clone(), depth)?)
            }),
            "all" => Ok(starts.into_iter().filter_map(|start| self.in_any_order(particle, start)).collect()),
            "group" => {
                match self.schema.resolved(particle).and_then(|group| child(&group, &["sequence", "choice", "all"])) {
                    Some(inside) => self.repeated(vm, &inside, starts, depth),
                    None => Ok(Positions::new()),
                }
            }
            _ => Ok(starts.into_iter().filter(|&start| self.takes(particle, start)).map(|start| start + 1).collect()),
        }
    }
}
