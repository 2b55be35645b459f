//! Loading, and the methods of `SimpleXMLElement`.

use super::selection::{Filter, Scope, Selection};
use crate::common::*;
use crate::dom::objects::{Held, object_of};
use crate::libxml::errors::Wording;
use crate::libxml::input;
use crate::libxml::load::{append_with_references, load, load_file};
use crate::libxml::serialize::{Style, document_bytes, node_text};
use crate::libxml::tree::{Kind, Name, Node};
use crate::libxml::xpath::{self, Answer};

const BASE: &[u8] = b"SimpleXMLElement";

fn instance(vm: &mut Vm, class: Option<&[u8]>, node: &Node, filter: Filter) -> Result<Object> {
    let (base, found) = (vm.require_class(BASE)?, vm.find_class(class.unwrap_or(BASE), true)?);
    let Some(class) = found.filter(|class| class.is_a(base.id)) else {
        let given = lossy(class.unwrap_or_default());
        return Err(vm.argument_error(
            "TypeError",
            2,
            &format!("must be a class name derived from SimpleXMLElement or null, {given} given"),
        ));
    };
    vm.instantiate(&class).inspect(|object| Selection::new(node, Scope::Itself, filter).bind(object))
}

fn root_of(vm: &mut Vm, document: Option<Node>, class: Option<&[u8]>, filter: Filter) -> Result<Option<Object>> {
    document
        .as_ref()
        .and_then(|document| document.elements().next())
        .map(|root| instance(vm, class, &root, filter))
        .transpose()
}

#[builtin(returns = "SimpleXMLElement|false")]
fn simplexml_load_string(
    vm: &mut Vm,
    data: &[u8],
    class_name: Option<&[u8]>,
    #[default(0)] options: i64,
    #[default("")] namespace_or_prefix: &[u8],
    #[default(false)] is_prefix: bool,
) -> Result<Option<Object>> {
    let document = if data.is_empty() { None } else { load(vm, data, options, Wording::Quoting, "")? };
    root_of(vm, document, class_name, Filter::of(namespace_or_prefix, is_prefix))
}

#[builtin(returns = "SimpleXMLElement|false")]
fn simplexml_load_file(
    vm: &mut Vm,
    filename: Path,
    class_name: Option<&[u8]>,
    #[default(0)] options: i64,
    #[default("")] namespace_or_prefix: &[u8],
    #[default(false)] is_prefix: bool,
) -> Result<Option<Object>> {
    let document = load_file(vm, &filename, options, Wording::Quoting)?;
    root_of(vm, document, class_name, Filter::of(namespace_or_prefix, is_prefix))
}

#[builtin("SimpleXMLElement::__construct")]
fn construct(
    vm: &mut Vm,
    this: &Object,
    data: &[u8],
    #[default(0)] options: i64,
    #[named("dataIsURL")]
    #[default(false)]
    is_url: bool,
    #[named("namespaceOrPrefix")]
    #[default("")]
    namespace: &[u8],
    #[named("isPrefix")]
    #[default(false)]
    is_prefix: bool,
) -> Result<()> {
    let document = match data {
        [] => None,
        _ if is_url => load_file(vm, data, options, Wording::Quoting)?,
        _ => load(vm, data, options, Wording::Quoting, "")?,
    };
    let root = document.as_ref().and_then(|document| document.elements().next());
    let root = root.ok_or_else(|| vm.throw("Exception", "String could not be parsed as XML"))?;
    Selection::new(&root, Scope::Itself, Filter::of(namespace, is_prefix)).bind(this);
    Ok(())
}

/// The node of an object of either extension.
fn node_in(vm: &mut Vm, object: &Object) -> Result<Node> {
    let node = object.native::<Held>().map(|held| held.node.clone()).or_else(|| object.native::<Selection>()?.first());
    node.ok_or_else(|| vm.argument_error("TypeError", 1, "must be a valid XML node"))
}

#[builtin(returns = "?SimpleXMLElement")]
fn simplexml_import_dom(vm: &mut Vm, node: &Object, class_name: Option<&[u8]>) -> Result<Nullable<Object>> {
    let node = node_in(vm, node)?;
    match if node.kind == Kind::Document { node.elements().next() } else { Some(node).filter(Node::is_element) } {
        Some(element) => instance(vm, class_name, &element, Filter::default()).map(|object| Nullable(Some(object))),
        None => vm.warn_here("Invalid Nodetype to import").map(|()| Nullable(None)),
    }
}

#[builtin]
fn dom_import_simplexml(vm: &mut Vm, node: &Object) -> Result<Object> {
    node_in(vm, node).and_then(|node| object_of(vm, &node))
}

#[builtin("SimpleXMLElement::asXML", "SimpleXMLElement::saveXML", returns = "string|bool")]
fn as_xml(vm: &mut Vm, this: &Object, filename: Option<Path>) -> Result<Value> {
    let Some(node) = Selection::of(vm, this)?.first() else { return Ok(Value::FALSE) };
    let bytes = match node.parent().filter(|parent| parent.kind == Kind::Document) {
        Some(document) => document_bytes(vm, &document, Style::default(), true)?,
        None => node_text(vm, &node, Style::default())?.into(),
    };
    filename.map_or(Ok(bytes[..].into()), |filename| Ok(input::write(vm, &filename, &bytes)?.is_some().into()))
}

#[builtin("SimpleXMLElement::xpath", returns = "array|null|false")]
fn query(vm: &mut Vm, this: &Object, expression: &[u8]) -> Result<Value> {
    let selection = Selection::of(vm, this)?;
    let Some(node) = selection.first().filter(|_| selection.scope != Scope::Attributes) else { return Ok(Value::NULL) };
    let namespaces = [node.declarations_in_force(), selection.namespaces.borrow().clone()].concat();
    let Some(answer) = xpath::evaluate(vm, &lossy(expression), &node, &namespaces, &|_, _, _, _| Ok(None))? else {
        return Ok(Value::FALSE);
    };
    let found = if let Answer::Nodes(nodes) = answer { nodes } else { Vec::new() };
    let object = |node: Node| {
        let Name { uri, local, .. } = node.name.borrow().clone();
        let selection = match (node.kind, node.parent()) {
            (Kind::Attribute, Some(element)) => Selection::new(
                &element,
                Scope::Attributes,
                Filter { namespace: uri, is_prefix: false, only: Some(local) },
            ),
            (Kind::Text | Kind::Cdata, Some(element)) => Selection::new(&element, Scope::Itself, Filter::default()),
            _ => Selection::new(&node, Scope::Itself, Filter::default()),
        };
        selection.into_object(vm, this)
    };
    found.into_iter().map(object).collect::<Result<Array>>().map(Value::from)
}

#[builtin("SimpleXMLElement::registerXPathNamespace")]
fn register_namespace(vm: &mut Vm, this: &Object, prefix: &[u8], namespace: &[u8]) -> Result<bool> {
    Selection::of(vm, this)?.namespaces.borrow_mut().insert(0, (lossy(prefix).into(), lossy(namespace).into()));
    Ok(!prefix.is_empty())
}

/// The first URI for each prefix.
fn by_prefix(top: Option<Node>, is_recursive: bool, namespaces_of: impl Fn(&Node) -> Vec<(String, String)>) -> Array {
    let mut found = Array::new();
    for (prefix, uri) in top
        .iter()
        .flat_map(Node::subtree)
        .take(if is_recursive { usize::MAX } else { 1 })
        .flat_map(|it| namespaces_of(&it))
    {
        if found.get_named(&prefix).is_none() {
            found.insert_named(prefix, uri);
        }
    }
    found
}

#[builtin("SimpleXMLElement::getNamespaces")]
fn get_namespaces(vm: &mut Vm, this: &Object, #[default(false)] recursive: bool) -> Result<Array> {
    Ok(by_prefix(Selection::of(vm, this)?.first(), recursive, |node| {
        let names =
            std::iter::once(node.clone()).chain(node.attributes.borrow().clone()).map(|it| it.name.borrow().clone());
        names.filter(|name| !name.uri.is_empty()).map(|name| (name.prefix, name.uri)).collect()
    }))
}

#[builtin("SimpleXMLElement::getDocNamespaces")]
fn get_doc_namespaces(
    vm: &mut Vm,
    this: &Object,
    #[default(false)] recursive: bool,
    #[named("fromRoot")]
    #[default(true)]
    from_root: bool,
) -> Result<Option<Array>> {
    let node = Selection::of(vm, this)?.node.clone();
    let top = if from_root { node.document().and_then(|document| document.elements().next()) } else { Some(node) };
    Ok(top.map(|top| by_prefix(Some(top), recursive, |node| node.declarations.borrow().clone())))
}

fn select(vm: &mut Vm, this: &Object, scope: Scope, namespace: Option<&[u8]>, is_prefix: bool) -> Result<Value> {
    let selection = Selection::of(vm, this)?;
    let Some(node) = selection.first().filter(|_| selection.scope != Scope::Attributes) else { return Ok(Value::NULL) };
    Selection::new(&node, scope, Filter::of(namespace.unwrap_or_default(), is_prefix)).into_object(vm, this)
}

#[builtin("SimpleXMLElement::children", returns = "?SimpleXMLElement")]
fn children(
    vm: &mut Vm,
    this: &Object,
    #[named("namespaceOrPrefix")] namespace: Option<&[u8]>,
    #[named("isPrefix")]
    #[default(false)]
    is_prefix: bool,
) -> Result<Value> {
    select(vm, this, Scope::Children, namespace, is_prefix)
}

#[builtin("SimpleXMLElement::attributes", returns = "?SimpleXMLElement")]
fn attributes(
    vm: &mut Vm,
    this: &Object,
    #[named("namespaceOrPrefix")] namespace: Option<&[u8]>,
    #[named("isPrefix")]
    #[default(false)]
    is_prefix: bool,
) -> Result<Value> {
    select(vm, this, Scope::Attributes, namespace, is_prefix)
}

#[builtin("SimpleXMLElement::addChild", returns = "?SimpleXMLElement")]
fn add_child(
    vm: &mut Vm,
    this: &Object,
    #[named("qualifiedName")] spelled: &[u8],
    value: Option<&[u8]>,
    namespace: Option<&[u8]>,
) -> Result<Value> {
    vm.not_empty(1, spelled)?;
    let selection = Selection::of(vm, this)?;
    let parent = match selection.first() {
        _ if selection.scope == Scope::Attributes => return vm.fail_with("Cannot add element to attributes"),
        Some(parent) if parent.is_element() => parent,
        _ => return vm.fail_with("Cannot add child. Parent is not a permanent member of the XML tree"),
    };
    let given = Name::qualified(&lossy(spelled), &lossy(namespace.unwrap_or_default()));
    let name = match namespace {
        None => Name { local: given.local, ..parent.name.borrow().clone() },
        Some(_) => Name { prefix: parent.prefix_of(&given.uri, true).unwrap_or(given.prefix), ..given },
    };
    let child = parent.make(Kind::Element, name.clone(), "");
    parent.append(&child);
    child.reconcile_namespaces();
    if namespace == Some(b"") {
        child.declare(&name.prefix, "");
    }
    append_with_references(vm, &child, &lossy(value.unwrap_or_default()))?;
    Selection::new(&child, Scope::Itself, Filter::of(name.prefix.as_bytes(), true)).into_object(vm, this)
}

#[builtin("SimpleXMLElement::addAttribute")]
fn add_attribute(
    vm: &mut Vm,
    this: &Object,
    #[named("qualifiedName")] spelled: &[u8],
    value: &[u8],
    namespace: Option<&[u8]>,
) -> Result<()> {
    vm.not_empty(1, spelled)?;
    let selection = Selection::of(vm, this)?;
    let element = if selection.scope == Scope::Attributes { selection.holder() } else { selection.first() };
    let Some(element) = element.and_then(|node| node.lineage().find(Node::is_element)) else {
        return vm.fail_with("Unable to locate parent Element");
    };
    let name = Name::qualified(&lossy(spelled), &lossy(namespace.unwrap_or_default()));
    if name.prefix.is_empty() && !name.uri.is_empty() {
        return vm.fail_with("Attribute requires prefix for namespace");
    }
    if element.attribute(&name.uri, &name.local).is_some() {
        return vm.fail_with("Attribute already exists");
    }
    element.bind_attribute(
        &element.set_attribute(if name.uri.is_empty() { Name::plain(&name.local) } else { name }, &lossy(value)),
    );
    Ok(())
}

#[builtin("SimpleXMLElement::getName")]
fn get_name(vm: &mut Vm, this: &Object) -> Result<String> {
    Ok(Selection::of(vm, this)?.first().map(|node| node.name.borrow().local.clone()).unwrap_or_default())
}

#[builtin("SimpleXMLElement::__toString")]
fn to_string(vm: &mut Vm, this: &Object) -> Result<String> {
    Ok(Selection::of(vm, this)?.text())
}

#[builtin("SimpleXMLElement::count")]
fn count(vm: &mut Vm, this: &Object) -> Result<usize> {
    Ok(Selection::of(vm, this)?.members().count())
}

#[builtin("SimpleXMLElement::rewind")]
fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
    Selection::of(vm, this).map(|selection| _ = selection.current.replace(selection.member_after(None)))
}

#[builtin("SimpleXMLElement::next")]
fn next(vm: &mut Vm, this: &Object) -> Result<()> {
    let selection = Selection::of(vm, this)?;
    selection.current.replace(selection.current.take().and_then(|current| selection.member_after(Some(&current))));
    Ok(())
}

#[builtin("SimpleXMLElement::valid")]
fn valid(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(Selection::of(vm, this)?.current.borrow().is_some())
}

fn current_node(vm: &mut Vm, this: &Object) -> Result<Node> {
    let current = Selection::of(vm, this)?.current.borrow().clone();
    current.ok_or_else(|| vm.error("Iterator not initialized or already consumed"))
}

#[builtin("SimpleXMLElement::current", returns = "SimpleXMLElement")]
fn current(vm: &mut Vm, this: &Object) -> Result<Value> {
    Selection::of(vm, this)?.single(&current_node(vm, this)?).into_object(vm, this)
}

#[builtin("SimpleXMLElement::key")]
fn key(vm: &mut Vm, this: &Object) -> Result<String> {
    current_node(vm, this).map(|node| node.name.borrow().local.clone())
}

#[builtin("SimpleXMLElement::hasChildren")]
fn has_children(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(Selection::of(vm, this)?.current.borrow().as_ref().is_some_and(|current| current.elements().next().is_some()))
}

#[builtin("SimpleXMLElement::getChildren", returns = "?SimpleXMLElement")]
fn get_children(vm: &mut Vm, this: &Object) -> Result<Value> {
    if valid(vm, this)? { current(vm, this) } else { Ok(Value::NULL) }
}
