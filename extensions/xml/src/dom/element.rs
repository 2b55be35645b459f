//! Elements and their attributes. To these methods, the declaration of a namespace is an attribute too.

use super::characters::construct;
use super::mutation::check_writable;
use super::objects::*;
use crate::common::*;
use crate::libxml::load::append_with_references;
use crate::libxml::tree::{Kind, Name, Node, XMLNS_NAMESPACE};

#[builtin("DOMElement::__construct")]
fn construct_element(
    vm: &mut Vm,
    this: &Object,
    #[named("qualifiedName")] name: &[u8],
    value: Option<&[u8]>,
    #[default("")] namespace: &[u8],
) -> Result<()> {
    construct(
        vm,
        this,
        Kind::Element,
        checked_name(name).and_then(|_| checked_qualified_name(Some(namespace), name)),
        b"",
    )?;
    let element = node_of(vm, this)?;
    element.reconcile_namespaces();
    append_with_references(vm, &element, &lossy(value.unwrap_or_default()))
}

#[builtin("DOMAttr::__construct")]
fn construct_attribute(vm: &mut Vm, this: &Object, name: &[u8], #[default("")] value: &[u8]) -> Result<()> {
    construct(vm, this, Kind::Attribute, checked_name(name), value)
}

#[builtin("DOMAttr::isId")]
fn is_id(vm: &mut Vm, this: &Object) -> Result<bool> {
    node_of(vm, this).map(|node| node.is_id.get())
}

/// The prefix that an attribute's name declares, if it is a declaration.
fn declared_prefix(spelled: &str) -> Option<&str> {
    if spelled == "xmlns" { Some("") } else { spelled.strip_prefix("xmlns:") }
}

fn declaration_of(element: &Node, prefix: &str) -> Option<Node> {
    element
        .declarations
        .borrow()
        .iter()
        .find(|(own, _)| own == prefix)
        .map(|declaration| element.namespace_node(declaration))
}

fn by_name(vm: &mut Vm, this: &Object, spelled: &[u8]) -> Result<Option<Node>> {
    let (element, spelled) = (node_of(vm, this)?, lossy(spelled));
    let plain = element.attributes.borrow().iter().find(|attribute| attribute.spelled() == spelled).cloned();
    Ok(plain.or_else(|| declaration_of(&element, declared_prefix(&spelled)?)))
}

fn by_namespace(vm: &mut Vm, this: &Object, uri: Option<&[u8]>, local: &[u8]) -> Result<Option<Node>> {
    let (element, uri, local) = (node_of(vm, this)?, lossy(uri.unwrap_or_default()), lossy(local));
    Ok(if uri == XMLNS_NAMESPACE { declaration_of(&element, &local) } else { element.attribute(&uri, &local) })
}

fn remove(attribute: &Node) {
    if let Some(element) = attribute.parent().filter(|_| attribute.kind == Kind::Namespace) {
        element.declarations.borrow_mut().retain(|(prefix, _)| *prefix != attribute.spelled());
        element.reconcile_namespaces();
    }
    attribute.detach();
}

#[builtin("DOMElement::getAttribute")]
fn get_attribute(vm: &mut Vm, this: &Object, #[named("qualifiedName")] name: &[u8]) -> Result<String> {
    Ok(by_name(vm, this, name)?.map(|attribute| attribute.text()).unwrap_or_default())
}

#[builtin("DOMElement::getAttributeNS")]
fn get_attribute_ns(
    vm: &mut Vm,
    this: &Object,
    namespace: Option<&[u8]>,
    #[named("localName")] local: &[u8],
) -> Result<String> {
    Ok(by_namespace(vm, this, namespace, local)?.map(|attribute| attribute.text()).unwrap_or_default())
}

#[builtin("DOMElement::getAttributeNames")]
fn get_attribute_names(vm: &mut Vm, this: &Object) -> Result<Array> {
    let element = node_of(vm, this)?;
    let declared = element
        .declarations
        .borrow()
        .clone()
        .into_iter()
        .map(|(prefix, _)| format!("xmlns:{prefix}").trim_end_matches(':').to_owned());
    Ok(declared.chain(element.attributes.borrow().iter().map(Node::spelled)).map(Value::from).collect())
}

#[builtin("DOMElement::getAttributeNode")]
fn get_attribute_node(vm: &mut Vm, this: &Object, #[named("qualifiedName")] name: &[u8]) -> Result<Value> {
    by_name(vm, this, name)?.map_or(Ok(Value::FALSE), |attribute| value_of(vm, Some(attribute)))
}

#[builtin("DOMElement::getAttributeNodeNS")]
fn get_attribute_node_ns(
    vm: &mut Vm,
    this: &Object,
    namespace: Option<&[u8]>,
    #[named("localName")] local: &[u8],
) -> Result<Value> {
    by_namespace(vm, this, namespace, local).and_then(|attribute| value_of(vm, attribute))
}

#[builtin("DOMElement::hasAttribute")]
fn has_attribute(vm: &mut Vm, this: &Object, #[named("qualifiedName")] name: &[u8]) -> Result<bool> {
    Ok(by_name(vm, this, name)?.is_some())
}

#[builtin("DOMElement::hasAttributeNS")]
fn has_attribute_ns(
    vm: &mut Vm,
    this: &Object,
    namespace: Option<&[u8]>,
    #[named("localName")] local: &[u8],
) -> Result<bool> {
    Ok(by_namespace(vm, this, namespace, local)?.is_some())
}

#[builtin("DOMElement::removeAttribute")]
fn remove_attribute(vm: &mut Vm, this: &Object, #[named("qualifiedName")] name: &[u8]) -> Result<bool> {
    Ok(by_name(vm, this, name)?.inspect(remove).is_some())
}

#[builtin("DOMElement::removeAttributeNS")]
fn remove_attribute_ns(
    vm: &mut Vm,
    this: &Object,
    namespace: Option<&[u8]>,
    #[named("localName")] local: &[u8],
) -> Result<()> {
    let declaration = by_namespace(vm, this, Some(XMLNS_NAMESPACE.as_bytes()), local)?
        .filter(|it| Some(it.value().as_bytes()) == namespace);
    by_namespace(vm, this, namespace, local)?.or(declaration).iter().for_each(remove);
    Ok(())
}

#[builtin("DOMElement::removeAttributeNode")]
fn remove_attribute_node(vm: &mut Vm, this: &Object, #[typed("DOMAttr")] attr: &Object) -> Result<Value> {
    let (element, attribute) = (node_of(vm, this)?, node_of(vm, attr)?);
    let removed = Fault::NotFound.unless(attribute.parent().as_ref() == Some(&element)).map(|()| attribute.detach());
    settle_node(vm, &element, removed.map(|()| attribute))
}

#[builtin("DOMElement::setAttribute")]
fn set_attribute(vm: &mut Vm, this: &Object, #[named("qualifiedName")] name: &[u8], value: &[u8]) -> Result<Value> {
    vm.not_empty(1, name)?;
    let (element, spelled) = (node_of(vm, this)?, checked_name(name).map_err(|fault| fault.throw(vm))?.local);
    if let Some(prefix) = declared_prefix(&spelled) {
        element.declare(prefix, &lossy(value));
        return Ok(Value::TRUE);
    }
    let bound = spelled.split_once(':').and_then(|(prefix, _)| element.namespace_of(prefix));
    let attribute = element
        .set_attribute(bound.map_or(Name::plain(&spelled), |uri| Name::qualified(&spelled, &uri)), &lossy(value));
    if spelled == "xml:id" || spelled == "id" && element.is_in_html() {
        attribute.is_id.set(true);
    }
    value_of(vm, Some(attribute))
}

#[builtin("DOMElement::setAttributeNS")]
fn set_attribute_ns(
    vm: &mut Vm,
    this: &Object,
    namespace: Option<&[u8]>,
    #[named("qualifiedName")] name: &[u8],
    value: &[u8],
) -> Result<()> {
    vm.not_empty(2, name)?;
    let element = node_of(vm, this)?;
    let Some(name) = settle(vm, &element, checked_qualified_name(namespace, name))? else { return Ok(()) };
    match declared_prefix(&name.spelled()) {
        Some(prefix) => element.declare(prefix, &lossy(value)),
        None => element.bind_attribute(&element.set_attribute(name, &lossy(value))),
    }
    Ok(())
}

#[builtin("DOMElement::setAttributeNode", "DOMElement::setAttributeNodeNS")]
fn set_attribute_node(vm: &mut Vm, this: &Object, #[typed("DOMAttr")] attr: &Object) -> Result<Value> {
    let (element, attribute) = (node_of(vm, this)?, node_of(vm, attr)?);
    let is_near = attribute.document().is_none() || attribute.document() == element.document();
    if settle(vm, &element, check_writable(&element).and(Fault::WrongDocument.unless(is_near)))?.is_none() {
        return Ok(Value::FALSE);
    }
    attribute.move_to(element.document().as_ref());
    let old = element.put_attribute(&attribute);
    element.bind_attribute(&attribute);
    value_of(vm, old)
}

#[builtin("DOMElement::toggleAttribute")]
fn toggle_attribute(
    vm: &mut Vm,
    this: &Object,
    #[named("qualifiedName")] name: &[u8],
    force: Option<bool>,
) -> Result<bool> {
    let is_there = has_attribute(vm, this, name)?;
    match (is_there, force.unwrap_or(!is_there)) {
        (false, true) => set_attribute(vm, this, name, b"").map(|_| true),
        (true, false) => remove_attribute(vm, this, name).map(|_| false),
        _ => Ok(is_there),
    }
}

fn mark_id(vm: &mut Vm, this: &Object, attribute: Option<Node>, is_id: bool) -> Result<()> {
    let element = node_of(vm, this)?;
    let own = attribute.filter(|attribute| attribute.parent().as_ref() == Some(&element));
    settle(vm, &element, own.map(|attribute| attribute.is_id.set(is_id)).ok_or(Fault::NotFound)).map(drop)
}

#[builtin("DOMElement::setIdAttribute")]
fn set_id_attribute(
    vm: &mut Vm,
    this: &Object,
    #[named("qualifiedName")] name: &[u8],
    #[named("isId")] is_id: bool,
) -> Result<()> {
    by_name(vm, this, name).and_then(|attribute| mark_id(vm, this, attribute, is_id))
}

#[builtin("DOMElement::setIdAttributeNS")]
fn set_id_attribute_ns(
    vm: &mut Vm,
    this: &Object,
    namespace: &[u8],
    #[named("qualifiedName")] name: &[u8],
    #[named("isId")] is_id: bool,
) -> Result<()> {
    by_namespace(vm, this, Some(namespace), name).and_then(|attribute| mark_id(vm, this, attribute, is_id))
}

#[builtin("DOMElement::setIdAttributeNode")]
fn set_id_attribute_node(
    vm: &mut Vm,
    this: &Object,
    #[typed("DOMAttr")] attr: &Object,
    #[named("isId")] is_id: bool,
) -> Result<()> {
    node_of(vm, attr).and_then(|attribute| mark_id(vm, this, Some(attribute), is_id))
}
