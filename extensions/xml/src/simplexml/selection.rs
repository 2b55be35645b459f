//! What an object of SimpleXML stands for.

use std::cell::RefCell;

use howdah_runtime::heap::ObjectFlags;

use crate::common::*;
use crate::libxml::parser::is_blank;
use crate::libxml::tree::{Declaration, Kind, Node, check_limits};

#[derive(Clone, PartialEq, Eq)]
pub enum Scope {
    /// The node itself. Iterating gives its children.
    Itself,
    /// Its children with a name.
    Named(String),
    Children,
    Attributes,
}

/// The namespace that children and attributes must be in. With none, they must have no prefix.
#[derive(Clone, Default)]
pub struct Filter {
    pub namespace: String,
    pub is_prefix: bool,
    /// For an attribute that a query has found, its name.
    pub only: Option<String>,
}

#[derive(Clone)]
pub struct Selection {
    pub node: Node,
    pub scope: Scope,
    pub filter: Filter,
    _document: Option<Node>,
    /// From `registerXPathNamespace`.
    pub namespaces: RefCell<Vec<Declaration>>,
    /// Where iterating stands.
    pub current: RefCell<Option<Node>>,
}

impl Filter {
    pub fn of(namespace: &[u8], is_prefix: bool) -> Self {
        Self { namespace: lossy(namespace).into(), is_prefix, only: None }
    }

    pub fn passes(&self, node: &Node) -> bool {
        let name = node.name.borrow();
        let namespace = if self.is_prefix || self.namespace.is_empty() { &name.prefix } else { &name.uri };
        self.namespace == *namespace && self.only.as_ref().is_none_or(|only| *only == name.local)
    }
}

/// The text directly in a node.
pub fn own_text(node: &Node) -> String {
    match node.kind {
        Kind::Element => {
            node.children().filter(|it| it.is_text() || it.kind == Kind::EntityReference).map(|it| it.text()).collect()
        }
        _ => node.text(),
    }
}

impl Native for Selection {
    fn duplicate(&self) -> Option<Rc<dyn Native>> {
        let document =
            self.node.parent().filter(|parent| parent.kind == Kind::Document).map(|document| document.copy(None, true));
        let root = document.as_ref().and_then(|document| document.elements().next());
        let node = root.unwrap_or_else(|| self.node.copy(self.node.document().as_ref(), true));
        Some(Rc::new(Self::new(&node, self.scope.clone(), self.filter.clone())))
    }

    fn scalar(&self) -> (bool, Vec<u8>) {
        let is_truthy = match self.scope {
            Scope::Itself => {
                let has_content =
                    |child: Node| if child.is_text() { !is_blank(&child.value()) } else { self.filter.passes(&child) };
                !self.node.is_element()
                    || self.attributes_of(&self.node).next().is_some()
                    || self.node.children().any(has_content)
            }
            _ => self.first().is_some(),
        };
        (is_truthy, self.text().into())
    }
}

impl Selection {
    pub fn new(node: &Node, scope: Scope, filter: Filter) -> Self {
        Self {
            node: node.clone(),
            scope,
            filter,
            _document: node.document(),
            namespaces: RefCell::default(),
            current: RefCell::default(),
        }
    }

    pub fn of(vm: &mut Vm, object: &Object) -> Result<Rc<Self>> {
        check_limits(vm)?;
        object.native().ok_or_else(|| vm.error("SimpleXMLElement is not properly initialized"))
    }

    pub fn bind(self, object: &Object) {
        object.mark(ObjectFlags::SCALAR, true);
        object.set_native(Rc::new(self));
    }

    /// A new object, of the class of another.
    pub fn into_object(self, vm: &mut Vm, like: &Object) -> Result<Value> {
        let class = vm.class_of(like).clone();
        vm.instantiate(&class).inspect(|object| self.bind(object)).map(Value::from)
    }

    pub fn single(&self, node: &Node) -> Self {
        Self::new(node, Scope::Itself, self.filter.clone())
    }

    pub fn attributes_of(&self, element: &Node) -> impl Iterator<Item = Node> {
        element.attributes.borrow().clone().into_iter().filter(|attribute| self.filter.passes(attribute))
    }

    pub fn children_of(&self, element: &Node, name: &str) -> impl Iterator<Item = Node> {
        element.elements().filter(move |child| child.name.borrow().local == name && self.filter.passes(child))
    }

    /// The member that follows one, or the first.
    pub fn member_after(&self, member: Option<&Node>) -> Option<Node> {
        if self.scope == Scope::Attributes {
            let mut attributes = self.attributes_of(&self.node);
            member.map_or(Some(()), |member| attributes.find(|it| it == member).map(drop))?;
            return attributes.next();
        }
        let is_named = |node: &Node| !matches!(&self.scope, Scope::Named(name) if *name != node.name.borrow().local);
        let mut later = std::iter::successors(member.map_or_else(|| self.node.first(), Node::next), Node::next);
        later.find(|node| node.is_element() && self.filter.passes(node) && is_named(node))
    }

    /// What iterating gives.
    pub fn members(&self) -> impl Iterator<Item = Node> {
        std::iter::successors(self.member_after(None), |member| self.member_after(Some(member)))
    }

    /// The node that the object acts as, where it must be one.
    pub fn first(&self) -> Option<Node> {
        if self.scope == Scope::Itself { Some(self.node.clone()) } else { self.member_after(None) }
    }

    /// The element whose children or attributes its properties are.
    pub fn holder(&self) -> Option<Node> {
        if matches!(self.scope, Scope::Named(_)) { self.first() } else { Some(self.node.clone()) }
    }

    pub fn text(&self) -> String {
        self.first().map(|node| own_text(&node)).unwrap_or_default()
    }
}
