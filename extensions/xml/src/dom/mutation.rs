//! Adding, moving and removing children.

use super::objects::{Allowed, Fault, Held, node_of, object_of, settle, settle_node};
use crate::common::*;
use crate::libxml::tree::{Kind, Node};

/// A node that was made with `new` can't be changed until it is in a document.
pub fn check_writable(node: &Node) -> Allowed<()> {
    let is_fixed = matches!(
        node.kind,
        Kind::EntityReference | Kind::Entity | Kind::Notation | Kind::DocumentType | Kind::Namespace
    );
    Fault::NoModificationAllowed.unless(!is_fixed && node.document().is_some())
}

fn check_insertion(parent: &Node, child: &Node) -> Allowed<()> {
    check_writable(parent)?;
    let is_above = child.first().is_some() && parent.lineage().any(|it| it == *child) || parent == child;
    let fits = match (parent.kind, child.kind) {
        (_, Kind::Document | Kind::Entity | Kind::Notation) => false,
        (Kind::Attribute, kind) => matches!(kind, Kind::Text | Kind::EntityReference),
        (kind, Kind::Attribute) => kind == Kind::Element,
        (kind, _) => matches!(kind, Kind::Element | Kind::Document | Kind::Fragment),
    };
    Fault::HierarchyRequest
        .unless(!is_above || child.kind == Kind::Document && parent.document().as_ref() != Some(child))?;
    Fault::WrongDocument.unless(child.document().is_none() || child.document() == parent.document())?;
    Fault::HierarchyRequest.unless(fits)
}

/// Gives the node, or the first child of a fragment.
fn place(parent: &Node, child: &Node, before: Option<&Node>) -> Node {
    let nodes = if child.kind == Kind::Fragment { child.children().collect() } else { vec![child.clone()] };
    for node in nodes.iter().filter(|node| Some(*node) != before) {
        node.move_to(parent.document().as_ref());
        if node.kind == Kind::Attribute {
            parent.put_attribute(node);
            parent.bind_attribute(node);
        } else {
            parent.unfold().insert(node, before);
            node.reconcile_namespaces();
        }
    }
    nodes.into_iter().next().unwrap_or_else(|| child.clone())
}

fn check_child(parent: &Node, child: &Node) -> Allowed<()> {
    Fault::NotFound.unless(child.parent().as_ref() == Some(parent) && child.kind != Kind::Attribute)
}

#[builtin("DOMNode::appendChild")]
fn append_child(vm: &mut Vm, this: &Object, #[typed("DOMNode")] node: &Object) -> Result<Value> {
    insert_before(vm, this, node, None)
}

#[builtin("DOMNode::insertBefore")]
fn insert_before(
    vm: &mut Vm,
    this: &Object,
    #[typed("DOMNode")] node: &Object,
    #[typed("?DOMNode")] child: Option<&Object>,
) -> Result<Value> {
    let (parent, node, before) =
        (node_of(vm, this)?, node_of(vm, node)?, child.map(|child| node_of(vm, child)).transpose()?);
    if parent.is_text()
        || matches!(parent.kind, Kind::Comment | Kind::Instruction | Kind::DocumentType | Kind::Notation)
    {
        return Ok(Value::FALSE);
    }
    let checked = check_insertion(&parent, &node)
        .and_then(|()| before.iter().try_for_each(|before| check_child(&parent, before)));
    if checked.is_ok() && node.kind == Kind::Fragment && node.first().is_none() {
        return vm.warn_here("Document Fragment is empty").map(|()| Value::FALSE);
    }
    settle_node(vm, &parent, checked.map(|()| place(&parent, &node, before.as_ref())))
}

#[builtin("DOMNode::removeChild")]
fn remove_child(vm: &mut Vm, this: &Object, #[typed("DOMNode")] child: &Object) -> Result<Value> {
    let (parent, child) = (node_of(vm, this)?, node_of(vm, child)?);
    settle_node(vm, &parent, check_child(&parent, &child).map(|()| child.detach()).map(|()| child))
}

#[builtin("DOMNode::replaceChild")]
fn replace_child(
    vm: &mut Vm,
    this: &Object,
    #[typed("DOMNode")] node: &Object,
    #[typed("DOMNode")] child: &Object,
) -> Result<Value> {
    let (parent, node, old) = (node_of(vm, this)?, node_of(vm, node)?, node_of(vm, child)?);
    if parent.unfold().first().is_none() {
        return Ok(Value::FALSE);
    }
    let checked = check_insertion(&parent, &node)
        .and(Fault::HierarchyRequest.unless(node.kind != Kind::Attribute))
        .and(check_child(&parent, &old));
    if checked.is_ok() && node != old {
        place(&parent, &node, Some(&old));
        old.detach();
    }
    settle_node(vm, &parent, checked.map(|()| old))
}

/// Puts nodes and strings under a parent. Once they have left their places, `before` says where.
fn put_all(
    vm: &mut Vm,
    parent: Option<Node>,
    given: &[Value],
    before: impl FnOnce(&[Node]) -> Option<Node>,
) -> Result<()> {
    let parent = parent.ok_or_else(|| Fault::HierarchyRequest.throw(vm))?;
    let mut nodes = Vec::new();
    for (position, value) in given.iter().enumerate() {
        nodes.push(match (value.as_str(), value.as_object().and_then(Object::native::<Held>)) {
            (Some(text), _) => parent.make_text(&lossy(text)),
            (_, Some(held)) => held.node.clone(),
            _ => return Err(vm.wrong_type(position + 1, "DOMNode|string", value)),
        });
    }
    let check =
        |node: &Node| check_insertion(&parent, node).and(Fault::HierarchyRequest.unless(node.kind != Kind::Attribute));
    if settle(vm, &parent, nodes.iter().try_for_each(check))?.is_some() {
        let before = before(&nodes);
        nodes.iter().for_each(|node| _ = place(&parent, node, before.as_ref()));
    }
    Ok(())
}

/// The first from a node on that is not being moved.
fn first_staying(from: Option<Node>, moved: &[Node]) -> Option<Node> {
    std::iter::successors(from, Node::next).find(|node| !moved.contains(node))
}

#[builtin("DOMDocument::append", "DOMElement::append", "DOMDocumentFragment::append")]
fn append(vm: &mut Vm, this: &Object, nodes: &[Value]) -> Result<()> {
    let parent = node_of(vm, this)?;
    put_all(vm, Some(parent), nodes, |_| None)
}

#[builtin("DOMDocument::prepend", "DOMElement::prepend", "DOMDocumentFragment::prepend")]
fn prepend(vm: &mut Vm, this: &Object, nodes: &[Value]) -> Result<()> {
    let parent = node_of(vm, this)?;
    put_all(vm, Some(parent.clone()), nodes, |moved| first_staying(parent.first(), moved))
}

#[builtin("DOMDocument::replaceChildren", "DOMElement::replaceChildren", "DOMDocumentFragment::replaceChildren")]
fn replace_children(vm: &mut Vm, this: &Object, nodes: &[Value]) -> Result<()> {
    let parent = node_of(vm, this)?;
    put_all(vm, Some(parent.clone()), nodes, |_| {
        parent.clear();
        None
    })
}

#[builtin("DOMElement::before", "DOMCharacterData::before")]
fn before(vm: &mut Vm, this: &Object, nodes: &[Value]) -> Result<()> {
    let node = node_of(vm, this)?;
    put_all(vm, node.parent(), nodes, |moved| first_staying(Some(node.clone()), moved))
}

#[builtin("DOMElement::after", "DOMCharacterData::after")]
fn after(vm: &mut Vm, this: &Object, nodes: &[Value]) -> Result<()> {
    let node = node_of(vm, this)?;
    put_all(vm, node.parent(), nodes, |moved| first_staying(node.next(), moved))
}

#[builtin("DOMElement::replaceWith", "DOMCharacterData::replaceWith")]
fn replace_with(vm: &mut Vm, this: &Object, nodes: &[Value]) -> Result<()> {
    let node = node_of(vm, this)?;
    put_all(vm, node.parent(), nodes, |moved| {
        let before = first_staying(node.next(), moved);
        node.detach();
        before
    })
}

#[builtin("DOMElement::remove", "DOMCharacterData::remove")]
fn remove(vm: &mut Vm, this: &Object) -> Result<()> {
    let node = node_of(vm, this)?;
    settle(vm, &node, Fault::NotFound.unless(node.parent().is_some()).map(|()| node.detach())).map(drop)
}

/// Gives false if there is no parent to put it in.
fn insert_adjacent(vm: &mut Vm, this: &Object, place: &[u8], value: Value) -> Result<bool> {
    let has_parent = node_of(vm, this)?.parent().is_some();
    match &*place.to_ascii_lowercase() {
        b"beforebegin" | b"afterend" if !has_parent => return Ok(false),
        b"beforebegin" => before(vm, this, &[value])?,
        b"afterbegin" => prepend(vm, this, &[value])?,
        b"beforeend" => append(vm, this, &[value])?,
        b"afterend" => after(vm, this, &[value])?,
        _ => return Err(Fault::Syntax.throw(vm)),
    }
    Ok(true)
}

#[builtin("DOMElement::insertAdjacentElement", returns = "?DOMElement")]
fn insert_adjacent_element(
    vm: &mut Vm,
    this: &Object,
    r#where: &[u8],
    #[typed("DOMElement")] element: &Object,
) -> Result<Value> {
    let node = node_of(vm, element)?;
    insert_adjacent(vm, this, r#where, element.into())?.then(|| object_of(vm, &node)).transpose().map(Value::from)
}

#[builtin("DOMElement::insertAdjacentText")]
fn insert_adjacent_text(vm: &mut Vm, this: &Object, r#where: &[u8], data: &Str) -> Result<()> {
    insert_adjacent(vm, this, r#where, data.into()).map(drop)
}

#[builtin("DOMNode::normalize", "DOMDocument::normalizeDocument")]
fn normalize(vm: &mut Vm, this: &Object) -> Result<()> {
    for text in node_of(vm, this)?.descendants().filter(|it| it.kind == Kind::Text).collect::<Vec<_>>() {
        let previous = text.previous().filter(|previous| previous.kind == Kind::Text);
        previous.iter().for_each(|previous| previous.edit_value(|value| value.push_str(&text.value())));
        if previous.is_some() || text.value().is_empty() {
            text.detach();
        }
    }
    Ok(())
}
