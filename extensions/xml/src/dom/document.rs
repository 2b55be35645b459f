//! Documents, and making the nodes in them.

use super::objects::*;
use crate::common::*;
use crate::libxml::load::append_with_references;
use crate::libxml::tree::{Kind, Name, Node};

#[builtin("DOMDocument::__construct")]
fn construct(this: &Object, #[default("1.0")] version: &[u8], #[default("")] encoding: &[u8]) {
    let document = Node::new_document();
    document.details_mut().version = Some(lossy(version).into());
    document.details_mut().encoding = (!encoding.is_empty()).then(|| lossy(encoding).into());
    bind(this, &document);
}

fn create(vm: &mut Vm, this: &Object, kind: Kind, name: Allowed<Name>, value: &[u8]) -> Result<Value> {
    let document = node_of(vm, this)?;
    let is_leaf = kind != Kind::Element;
    let made = name.map(|name| document.make(kind, name, &if is_leaf { lossy(value) } else { "".into() }));
    if let Some(element) = made.as_ref().ok().filter(|_| !is_leaf) {
        element.reconcile_namespaces();
        append_with_references(vm, element, &lossy(value))?;
    }
    settle_node(vm, &document, made)
}

#[builtin("DOMDocument::createElement")]
fn create_element(
    vm: &mut Vm,
    this: &Object,
    #[named("localName")] name: &[u8],
    #[default("")] value: &[u8],
) -> Result<Value> {
    create(vm, this, Kind::Element, checked_name(name), value)
}

#[builtin("DOMDocument::createElementNS")]
fn create_element_ns(
    vm: &mut Vm,
    this: &Object,
    namespace: Option<&[u8]>,
    #[named("qualifiedName")] name: &[u8],
    #[default("")] value: &[u8],
) -> Result<Value> {
    create(vm, this, Kind::Element, checked_qualified_name(namespace, name), value)
}

#[builtin("DOMDocument::createAttribute")]
fn create_attribute(vm: &mut Vm, this: &Object, #[named("localName")] name: &[u8]) -> Result<Value> {
    create(vm, this, Kind::Attribute, checked_name(name), b"")
}

#[builtin("DOMDocument::createAttributeNS")]
fn create_attribute_ns(
    vm: &mut Vm,
    this: &Object,
    namespace: Option<&[u8]>,
    #[named("qualifiedName")] name: &[u8],
) -> Result<Value> {
    let Some(root) = node_of(vm, this)?.elements().next() else {
        return vm.warn_here("Document Missing Root Element").map(|()| Value::FALSE);
    };
    let made = checked_qualified_name(namespace, name).map(|name| root.make(Kind::Attribute, name, ""));
    settle_node(vm, &root, made.inspect(|attribute| root.bind_attribute(attribute)))
}

#[builtin("DOMDocument::createTextNode", returns = "DOMText")]
fn create_text_node(vm: &mut Vm, this: &Object, data: &[u8]) -> Result<Value> {
    create(vm, this, Kind::Text, Ok(Name::default()), data)
}

#[builtin("DOMDocument::createComment", returns = "DOMComment")]
fn create_comment(vm: &mut Vm, this: &Object, data: &[u8]) -> Result<Value> {
    create(vm, this, Kind::Comment, Ok(Name::default()), data)
}

#[builtin("DOMDocument::createCDATASection")]
fn create_cdata_section(vm: &mut Vm, this: &Object, data: &[u8]) -> Result<Value> {
    create(vm, this, Kind::Cdata, Ok(Name::default()), data)
}

#[builtin("DOMDocument::createDocumentFragment", returns = "DOMDocumentFragment")]
fn create_document_fragment(vm: &mut Vm, this: &Object) -> Result<Value> {
    create(vm, this, Kind::Fragment, Ok(Name::default()), b"")
}

#[builtin("DOMDocument::createEntityReference")]
fn create_entity_reference(vm: &mut Vm, this: &Object, name: &[u8]) -> Result<Value> {
    create(vm, this, Kind::EntityReference, checked_name(name), b"")
}

#[builtin("DOMDocument::createProcessingInstruction")]
fn create_processing_instruction(
    vm: &mut Vm,
    this: &Object,
    target: &[u8],
    #[default("")] data: &[u8],
) -> Result<Value> {
    create(vm, this, Kind::Instruction, checked_name(target), data)
}

#[builtin("DOMDocument::getElementById", returns = "?DOMElement")]
fn get_element_by_id(vm: &mut Vm, this: &Object, #[named("elementId")] id: &[u8]) -> Result<Value> {
    let is_wanted = |attribute: &Node| attribute.is_id.get() && attribute.text().as_bytes() == id;
    let found = node_of(vm, this)?.descendants().find(|node| node.attributes.borrow().iter().any(is_wanted));
    value_of(vm, found)
}

#[builtin("DOMDocument::importNode")]
fn import_node(
    vm: &mut Vm,
    this: &Object,
    #[typed("DOMNode")] node: &Object,
    #[default(false)] deep: bool,
) -> Result<Value> {
    let (document, node) = (node_of(vm, this)?, node_of(vm, node)?);
    if matches!(node.kind, Kind::Document | Kind::DocumentType) {
        return vm.warn_here("Cannot import: Node Type Not Supported").map(|()| Value::FALSE);
    }
    value_of(
        vm,
        Some(if node.document().as_ref() == Some(&document) { node } else { node.copy(Some(&document), deep) }),
    )
}

#[builtin("DOMDocument::adoptNode", returns = "DOMNode|false")]
fn adopt_node(vm: &mut Vm, this: &Object, #[typed("DOMNode")] node: &Object) -> Result<Value> {
    let (document, node) = (node_of(vm, this)?, node_of(vm, node)?);
    let adopted = Fault::NotSupported
        .unless(!matches!(node.kind, Kind::Document | Kind::DocumentType | Kind::Entity | Kind::Notation))
        .map(|()| {
            node.detach();
            node.move_to(Some(&document));
            node.reconcile_namespaces();
            node
        });
    settle_node(vm, &document, adopted)
}

#[builtin("DOMDocument::registerNodeClass", returns = "true")]
fn register_node_class(
    vm: &mut Vm,
    this: &Object,
    #[named("baseClass")] base: &[u8],
    #[named("extendedClass")] extended: &Value,
) -> Result<bool> {
    let (document, base) = (node_of(vm, this)?, vm.require_class(base)?);
    let extended = extended.as_str().map(|name| vm.require_class(name)).transpose()?;
    if let Some(extended) = extended.as_ref().filter(|extended| !extended.is_a(base.id)) {
        return Err(vm.argument_error(
            "Error",
            2,
            &format!("must be a class name derived from {base} or null, {extended} given"),
        ));
    }
    let classes = &mut document.details_mut().classes;
    classes.retain(|(known, _)| *known != base.to_string());
    classes.extend(extended.map(|extended| (base.to_string(), lossy(&extended.name).into_owned())));
    Ok(true)
}

#[builtin("DOMImplementation::createDocumentType")]
fn create_document_type(
    vm: &mut Vm,
    _this: &Object,
    #[named("qualifiedName")] name: &[u8],
    #[named("publicId")]
    #[default("")]
    public_id: &[u8],
    #[named("systemId")]
    #[default("")]
    system_id: &[u8],
) -> Result<Value> {
    vm.not_empty(1, name)?;
    let node = Node::new(Kind::DocumentType, Name::plain(&lossy(name)), "", None);
    node.details_mut().public_id = (!public_id.is_empty()).then(|| lossy(public_id).into());
    node.details_mut().system_id = (!system_id.is_empty()).then(|| lossy(system_id).into());
    value_of(vm, Some(node))
}

#[builtin("DOMImplementation::createDocument", returns = "DOMDocument")]
fn create_document(
    vm: &mut Vm,
    _this: &Object,
    namespace: Option<&[u8]>,
    #[named("qualifiedName")]
    #[default("")]
    name: &[u8],
    #[typed("?DOMDocumentType")] doctype: Option<&Object>,
) -> Result<Object> {
    let document = Node::new_document();
    if let Some(document_type) = doctype.map(|doctype| node_of(vm, doctype)).transpose()? {
        Fault::WrongDocument.unless(document_type.document().is_none()).map_err(|fault| fault.throw(vm))?;
        document_type.move_to(Some(&document));
        document.append(&document_type);
    }
    if !name.is_empty() {
        let root =
            document.make(Kind::Element, checked_qualified_name(namespace, name).map_err(|fault| fault.throw(vm))?, "");
        document.append(&root);
        root.reconcile_namespaces();
    }
    object_of(vm, &document)
}
