//! Objects and their nodes, and the DOM's errors.

use crate::common::*;
use crate::libxml::parser::is_name;
use crate::libxml::tree::{Kind, Name, Node, XML_NAMESPACE, XMLNS_NAMESPACE, check_limits};

/// The numbers are the codes of `DOMException`.
#[derive(Clone, Copy)]
pub enum Fault {
    IndexSize = 1,
    HierarchyRequest = 3,
    WrongDocument = 4,
    InvalidCharacter = 5,
    NoModificationAllowed = 7,
    NotFound = 8,
    NotSupported = 9,
    InvalidState = 11,
    Syntax = 12,
    Namespace = 14,
}

pub type Allowed<T> = std::result::Result<T, Fault>;

impl Fault {
    fn words(self) -> &'static str {
        match self {
            Self::IndexSize => "Index Size Error",
            Self::HierarchyRequest => "Hierarchy Request Error",
            Self::WrongDocument => "Wrong Document Error",
            Self::InvalidCharacter => "Invalid Character Error",
            Self::NoModificationAllowed => "No Modification Allowed Error",
            Self::NotFound => "Not Found Error",
            Self::NotSupported => "Not Supported Error",
            Self::InvalidState => "Invalid State Error",
            Self::Syntax => "Syntax Error",
            Self::Namespace => "Namespace Error",
        }
    }

    pub fn throw(self, vm: &mut Vm) -> Thrown {
        match vm.new_exception("DOMException", self.words().as_bytes()) {
            Ok(exception) => {
                vm.set_exception_field(&exception, "code", (self as i64).into());
                vm.throw_object(exception)
            }
            Err(thrown) => thrown,
        }
    }

    pub fn unless(self, holds: bool) -> Allowed<()> {
        if holds { Ok(()) } else { Err(self) }
    }
}

/// Whether a document's boolean property has been changed from its default.
pub fn is_toggled(node: &Node, property: &str) -> bool {
    node.document().is_some_and(|document| document.details_mut().toggled.iter().any(|name| name == property))
}

/// Throws for a fault, or only warns if the node's document has no `strictErrorChecking`.
pub fn settle<T>(vm: &mut Vm, node: &Node, outcome: Allowed<T>) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(fault) if is_toggled(node, "strictErrorChecking") => vm.fail_with(fault.words()),
        Err(fault) => Err(fault.throw(vm)),
    }
}

/// The same, for a method that gives a node.
pub fn settle_node(vm: &mut Vm, node: &Node, outcome: Allowed<Node>) -> Result<Value> {
    settle(vm, node, outcome)?.map_or(Ok(Value::FALSE), |node| value_of(vm, Some(node)))
}

pub fn checked_name(name: &[u8]) -> Allowed<Name> {
    Fault::InvalidCharacter.unless(str::from_utf8(name).is_ok_and(is_name)).map(|()| Name::plain(&lossy(name)))
}

pub fn checked_qualified_name(uri: Option<&[u8]>, spelled: &[u8]) -> Allowed<Name> {
    let name = Name::qualified(&lossy(spelled), &lossy(uri.unwrap_or_default()));
    let is_part = |part: &str| is_name(part) && !part.contains(':');
    let has_prefix = spelled.contains(&b':');
    let is_declaration = name.prefix == "xmlns" || spelled == b"xmlns";
    Fault::Namespace.unless(is_part(&name.local) && (!has_prefix || is_part(&name.prefix) && !name.uri.is_empty()))?;
    Fault::Namespace.unless(
        (name.prefix != "xml" || name.uri == XML_NAMESPACE) && is_declaration == (name.uri == XMLNS_NAMESPACE),
    )?;
    Ok(name)
}

pub struct Held {
    pub node: Node,
    /// A namespace node's element, which doesn't own it.
    _element: Option<Node>,
}

impl Native for Held {
    fn duplicate(&self) -> Option<Rc<dyn Native>> {
        // The document is kept by the original until the clone is bound.
        Some(Rc::new(Self { node: self.node.copy(self.node.document().as_ref(), true), _element: None }))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.node.object.take();
    }
}

pub fn finish_clone(_: &mut Vm, copy: &Object, _: &Object) -> Result<()> {
    copy.native::<Held>().iter().for_each(|held| _ = held.node.object.replace(Some((copy.id(), held.node.document()))));
    Ok(())
}

/// Has an object stand for a node.
pub fn bind(object: &Object, node: &Node) {
    let element = node.parent().filter(|_| node.kind == Kind::Namespace);
    object.set_native(Rc::new(Held { node: node.clone(), _element: element }));
    node.object.replace(Some((object.id(), node.document())));
}

pub fn node_of(vm: &mut Vm, object: &Object) -> Result<Node> {
    check_limits(vm)?;
    object
        .native::<Held>()
        .map(|held| held.node.clone())
        .ok_or_else(|| vm.error(format!("Couldn't fetch {}", vm.class_of(object))))
}

fn class_for(node: &Node) -> String {
    let built_in = match node.kind {
        Kind::Element => "DOMElement",
        Kind::Attribute => "DOMAttr",
        Kind::Text => "DOMText",
        Kind::Cdata => "DOMCdataSection",
        Kind::EntityReference => "DOMEntityReference",
        Kind::Instruction => "DOMProcessingInstruction",
        Kind::Comment => "DOMComment",
        Kind::Document => "DOMDocument",
        Kind::DocumentType => "DOMDocumentType",
        Kind::Fragment => "DOMDocumentFragment",
        Kind::Notation => "DOMNotation",
        Kind::Entity => "DOMEntity",
        Kind::Namespace => "DOMNameSpaceNode",
    };
    let registered = |document: Node| {
        document.details_mut().classes.iter().find(|(base, _)| base == built_in).map(|(_, own)| own.clone())
    };
    node.document().and_then(registered).unwrap_or(built_in.into())
}

pub fn object_of(vm: &mut Vm, node: &Node) -> Result<Object> {
    if let Some(object) = node.object.borrow().as_ref().and_then(|(id, _)| Object::with_id(*id)) {
        return Ok(object);
    }
    let class = vm.require_class(class_for(node).as_bytes())?;
    vm.instantiate(&class).inspect(|object| bind(object, node))
}

pub fn value_of(vm: &mut Vm, node: Option<Node>) -> Result<Value> {
    node.map(|node| object_of(vm, &node)).transpose().map(Value::from)
}
