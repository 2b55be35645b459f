//! `DOMNodeList` and `DOMNamedNodeMap`, most of which follow changes to the tree.

use std::cell::RefCell;

use howdah_runtime::class::Behavior;
use howdah_runtime::object::PropRequest;

use super::objects::{node_of, value_of};
use crate::common::*;
use crate::engine::new_native_object;
use crate::libxml::tree::{Node, changes};

#[behavior("DOMNodeList", "DOMNamedNodeMap")]
pub const LIST: Behavior = Behavior { intercept: Some(intercept), ..Behavior::PLAIN };

pub enum Source {
    Children,
    Attributes,
    /// The elements below with a namespace, if that matters, and a local name. `*` stands for any.
    Named(Option<String>, String),
    Fixed(Vec<Node>),
}

struct List {
    base: Node,
    _document: Option<Node>,
    source: Source,
    /// The nodes, as they were after some count of changes.
    known: RefCell<Option<(u64, Rc<[Node]>)>>,
}

impl Native for List {}

impl List {
    fn look(&self) -> Rc<[Node]> {
        let is_like = |wanted: &str, own: &str| wanted == "*" || wanted == own;
        match &self.source {
            Source::Children => self.base.unfold().children().collect(),
            Source::Attributes => self.base.attributes.borrow()[..].into(),
            Source::Fixed(nodes) => nodes[..].into(),
            Source::Named(uri, local) => self
                .base
                .descendants()
                .filter(|it| it.is_element() && is_like(local, &it.name.borrow().local))
                .filter(|it| uri.as_ref().is_none_or(|uri| is_like(uri, &it.name.borrow().uri)))
                .collect(),
        }
    }

    fn nodes(&self) -> Rc<[Node]> {
        let is_current = |when: u64| when == changes() || matches!(self.source, Source::Fixed(_));
        let nodes =
            self.known.take().filter(|(when, _)| is_current(*when)).map_or_else(|| self.look(), |(_, nodes)| nodes);
        self.known.replace(Some((changes(), nodes.clone())));
        nodes
    }
}

pub fn new_list(vm: &mut Vm, class: &'static str, base: &Node, source: Source) -> Result<Object> {
    new_native_object(
        vm,
        class,
        List { base: base.clone(), _document: base.document(), source, known: RefCell::default() },
    )
}

fn nodes_of(list: &Object) -> Rc<[Node]> {
    list.native::<List>().map(|list| list.nodes()).unwrap_or_default()
}

fn intercept(vm: &mut Vm, object: &Object, name: &Str, request: PropRequest<'_>) -> Result<Option<Step>> {
    match request {
        _ if **name != *b"length" => Ok(None),
        PropRequest::Set(_) | PropRequest::Unset | PropRequest::Modify => {
            Err(vm.error(format!("Cannot modify readonly property {}::$length", vm.class_of(object))))
        }
        _ => Ok(Some(request.answer_for(count(object).into()))),
    }
}

#[builtin("DOMNodeList::count", "DOMNamedNodeMap::count")]
fn count(this: &Object) -> usize {
    nodes_of(this).len()
}

#[builtin("DOMNodeList::item", "DOMNamedNodeMap::item")]
fn item(vm: &mut Vm, this: &Object, index: i64) -> Result<Value> {
    let node = match this.native::<List>() {
        // A loop that removes the first child each time needn't list the rest.
        Some(list) if index == 0 && matches!(list.source, Source::Children) => list.base.unfold().first(),
        _ => usize::try_from(index).ok().and_then(|index| nodes_of(this).get(index).cloned()),
    };
    value_of(vm, node)
}

#[builtin("Howdah\\dom_lists_children")]
fn lists_children(list: &Object) -> bool {
    list.native::<List>().is_some_and(|list| matches!(list.source, Source::Children))
}

#[builtin("DOMNamedNodeMap::getNamedItem", returns = "?DOMNode")]
fn get_named_item(vm: &mut Vm, this: &Object, #[named("qualifiedName")] name: &[u8]) -> Result<Value> {
    let is_named = |node: &&Node| node.name.borrow().local.as_bytes() == name || node.spelled().as_bytes() == name;
    value_of(vm, nodes_of(this).iter().find(is_named).cloned())
}

#[builtin("DOMNamedNodeMap::getNamedItemNS", returns = "?DOMNode")]
fn get_named_item_ns(
    vm: &mut Vm,
    this: &Object,
    namespace: Option<&[u8]>,
    #[named("localName")] local: &[u8],
) -> Result<Value> {
    let is_named = |node: &&Node| {
        node.name.borrow().local.as_bytes() == local
            && node.name.borrow().uri.as_bytes() == namespace.unwrap_or_default()
    };
    value_of(vm, nodes_of(this).iter().find(is_named).cloned())
}

#[builtin("DOMDocument::getElementsByTagName", "DOMElement::getElementsByTagName", returns = "DOMNodeList")]
fn get_elements_by_tag_name(vm: &mut Vm, this: &Object, #[named("qualifiedName")] name: &[u8]) -> Result<Object> {
    let node = node_of(vm, this)?;
    new_list(vm, "DOMNodeList", &node, Source::Named(None, lossy(name).into()))
}

#[builtin("DOMDocument::getElementsByTagNameNS", "DOMElement::getElementsByTagNameNS", returns = "DOMNodeList")]
fn get_elements_by_tag_name_ns(
    vm: &mut Vm,
    this: &Object,
    namespace: Option<&[u8]>,
    #[named("localName")] local: &[u8],
) -> Result<Object> {
    let node = node_of(vm, this)?;
    new_list(
        vm,
        "DOMNodeList",
        &node,
        Source::Named(Some(lossy(namespace.unwrap_or_default()).into()), lossy(local).into()),
    )
}
