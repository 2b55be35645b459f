//! What can be asked of any node.

use super::objects::{node_of, object_of};
use crate::common::*;
use crate::libxml::tree::{Kind, Node};

#[builtin("DOMNode::cloneNode")]
fn clone_node(vm: &mut Vm, this: &Object, #[default(false)] deep: bool) -> Result<Value> {
    let node = node_of(vm, this)?;
    object_of(vm, &node.copy(node.document().as_ref(), deep)).map(Value::from)
}

#[builtin("DOMNode::getLineNo")]
fn get_line_no(vm: &mut Vm, this: &Object) -> Result<u32> {
    node_of(vm, this).map(|node| node.line.get())
}

#[builtin("DOMNode::hasAttributes")]
fn has_attributes(vm: &mut Vm, this: &Object) -> Result<bool> {
    node_of(vm, this).map(|node| !node.attributes.borrow().is_empty())
}

#[builtin("DOMNode::hasChildNodes")]
fn has_child_nodes(vm: &mut Vm, this: &Object) -> Result<bool> {
    node_of(vm, this).map(|node| node.unfold().first().is_some())
}

fn path_step(node: &Node) -> String {
    let test = |node: &Node| match node.kind {
        Kind::Text | Kind::Cdata => "text()".into(),
        Kind::Comment => "comment()".into(),
        Kind::Instruction => format!("processing-instruction('{}')", node.spelled()),
        Kind::Attribute => format!("@{}", node.spelled()),
        _ if node.name.borrow().prefix.is_empty() && !node.name.borrow().uri.is_empty() => "*".into(),
        _ => node.spelled(),
    };
    let own = test(node);
    let is_alike = |other: &Node| {
        if own == "*" { other.is_element() } else { other.kind != Kind::DocumentType && test(other) == own }
    };
    let earlier = std::iter::successors(node.previous(), Node::previous).filter(is_alike).count();
    let is_alone = earlier == 0 && !std::iter::successors(node.next(), Node::next).any(|it| is_alike(&it));
    if is_alone { own } else { format!("{own}[{}]", earlier + 1) }
}

#[builtin("DOMNode::getNodePath")]
fn get_node_path(vm: &mut Vm, this: &Object) -> Result<Nullable<String>> {
    let mut steps: Vec<String> =
        node_of(vm, this)?.lineage().filter(|it| it.kind != Kind::Document).map(|it| path_step(&it)).collect();
    steps.reverse();
    Ok(Nullable(Some(format!("/{}", steps.join("/")))))
}

/// The node whose declarations count. For a document, that is its element.
fn scope_of(vm: &mut Vm, this: &Object) -> Result<Node> {
    node_of(vm, this).map(|node| node.elements().next().filter(|_| node.kind == Kind::Document).unwrap_or(node))
}

#[builtin("DOMNode::lookupNamespaceURI")]
fn lookup_namespace_uri(vm: &mut Vm, this: &Object, prefix: Option<&[u8]>) -> Result<Nullable<String>> {
    Ok(Nullable(scope_of(vm, this)?.namespace_of(&lossy(prefix.unwrap_or_default())).filter(|uri| !uri.is_empty())))
}

#[builtin("DOMNode::lookupPrefix")]
fn lookup_prefix(vm: &mut Vm, this: &Object, namespace: &[u8]) -> Result<Nullable<String>> {
    Ok(Nullable(scope_of(vm, this)?.prefix_of(&lossy(namespace), true).filter(|prefix| !prefix.is_empty())))
}

#[builtin("DOMNode::isDefaultNamespace")]
fn is_default_namespace(vm: &mut Vm, this: &Object, namespace: &[u8]) -> Result<bool> {
    Ok(scope_of(vm, this)?.namespace_of("").is_some_and(|uri| uri.as_bytes() == namespace))
}

#[builtin("DOMNode::isSameNode")]
fn is_same_node(
    vm: &mut Vm,
    this: &Object,
    #[typed("DOMNode")]
    #[named("otherNode")]
    other: &Object,
) -> Result<bool> {
    Ok(node_of(vm, this)? == node_of(vm, other)?)
}

fn is_alike(left: &Node, right: &Node) -> bool {
    let has = |attribute: &Node| {
        let name = attribute.name.borrow();
        right.attribute(&name.uri, &name.local).is_some_and(|other| other.text() == attribute.text())
    };
    let value = |node: &Node| if node.kind == Kind::Attribute { node.text() } else { node.value().clone() };
    let shape = |node: &Node| {
        (node.kind, node.name.borrow().clone(), value(node), node.attributes.borrow().len(), node.first().is_some())
    };
    shape(left) == shape(right) && left.attributes.borrow().iter().all(has)
}

#[builtin("DOMNode::isEqualNode")]
fn is_equal_node(
    vm: &mut Vm,
    this: &Object,
    #[typed("?DOMNode")]
    #[named("otherNode")]
    other: &Value,
) -> Result<bool> {
    let Some(other) = other.as_object() else { return Ok(false) };
    let (left, right) = (node_of(vm, this)?, node_of(vm, other)?);
    let is_in_step =
        |(left, right): (Node, Node)| is_alike(&left, &right) && left.next().is_some() == right.next().is_some();
    Ok(is_alike(&left, &right) && left.descendants().zip(right.descendants()).all(is_in_step))
}

#[builtin("DOMNode::contains")]
fn contains(vm: &mut Vm, this: &Object, #[typed("?object")] other: &Value) -> Result<bool> {
    let (node, other) = (node_of(vm, this)?, other.as_object().map(|other| node_of(vm, other)).transpose()?);
    Ok(other.is_some_and(|other| other.lineage().any(|it| it == node)))
}

#[builtin("DOMNode::getRootNode", returns = "DOMNode")]
fn get_root_node(vm: &mut Vm, this: &Object, _options: Option<&Array>) -> Result<Object> {
    node_of(vm, this).and_then(|node| object_of(vm, &node.root()))
}

#[builtin("DOMNode::compareDocumentPosition")]
fn compare_document_position(vm: &mut Vm, this: &Object, #[typed("DOMNode")] other: &Object) -> Result<i64> {
    const PRECEDING: i64 = 2;
    const FOLLOWING: i64 = 4;
    const CONTAINS: i64 = 8;
    const CONTAINED_BY: i64 = 16;
    const DISCONNECTED: i64 = 1 | 32;
    let (node, other) = (node_of(vm, this)?, node_of(vm, other)?);
    let order = |is_later| if is_later { FOLLOWING } else { PRECEDING };
    let mut all = node.root().subtree().flat_map(|it| [vec![it.clone()], it.attributes.borrow().clone()].concat());
    Ok(match () {
        () if node == other => 0,
        () if node.root() != other.root() => DISCONNECTED | order(node.root().address() < other.root().address()),
        () if node.lineage().any(|it| it == other) => CONTAINS | PRECEDING,
        () if other.lineage().any(|it| it == node) => CONTAINED_BY | FOLLOWING,
        () => order(all.find(|it| *it == node || *it == other) == Some(node.clone())),
    })
}
