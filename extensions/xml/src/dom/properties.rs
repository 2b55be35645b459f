//! The properties of nodes, which are read from the tree and written to it.

use howdah_runtime::class::Behavior;
use howdah_runtime::object::PropRequest;

use super::lists::{Source, new_list};
use super::objects::{Fault, Held, finish_clone, is_toggled, value_of};
use crate::common::*;
use crate::libxml::input::{beside, encoding_named};
use crate::libxml::load::append_with_references;
use crate::libxml::serialize::subset_of;
use crate::libxml::tree::{Kind, Name, Node, XML_NAMESPACE, check_limits};

#[behavior("DOMNode", "DOMNameSpaceNode")]
pub const NODE: Behavior = Behavior { intercept: Some(intercept), finish_clone: Some(finish_clone), ..Behavior::PLAIN };

/// The boolean properties of a document, with their defaults.
const SWITCHES: [(&str, bool); 7] = [
    ("strictErrorChecking", true),
    ("preserveWhiteSpace", true),
    ("formatOutput", false),
    ("validateOnParse", false),
    ("resolveExternals", false),
    ("recover", false),
    ("substituteEntities", false),
];

fn default_of(name: &str) -> Option<bool> {
    SWITCHES.iter().find(|(known, _)| *known == name).map(|(_, default)| *default)
}

pub fn is_built_in_prop(vm: &Vm, object: &Object, name: &[u8]) -> bool {
    vm.class_of(object)
        .props
        .get(name)
        .is_some_and(|prop| vm.class(prop.root).decl.is_prelude && !vm.is_hidden_prop(prop))
}

fn intercept(vm: &mut Vm, object: &Object, name: &Str, request: PropRequest<'_>) -> Result<Option<Step>> {
    if !is_built_in_prop(vm, object, name) {
        return Ok(None);
    }
    let name = &*lossy(name);
    let node = object.native::<Held>().map(|held| held.node.clone());
    Ok(Some(match (request, node) {
        (PropRequest::Modify | PropRequest::Exists, _) => Step::done(true),
        (PropRequest::Unset, _) => return Err(vm.error(format!("Cannot unset {}::${name}", vm.class_of(object)))),
        (_, None) => return Err(Fault::InvalidState.throw(vm)),
        (PropRequest::Set(value), Some(node)) => {
            check_limits(vm)?;
            if !write(vm, &node, name, value)? {
                return Err(vm.error(format!("Cannot modify readonly property {}::${name}", vm.class_of(object))));
            }
            value.clone().into()
        }
        (_, Some(node)) => request.answer_for(read(vm, &node, name)?),
    }))
}

fn or_null(text: String) -> Value {
    Some(text).filter(|text| !text.is_empty()).into()
}

fn node_name(node: &Node) -> String {
    match node.kind {
        Kind::Text => "#text".into(),
        Kind::Cdata => "#cdata-section".into(),
        Kind::Comment => "#comment".into(),
        Kind::Document => "#document".into(),
        Kind::Fragment => "#document-fragment".into(),
        Kind::Namespace => ["xmlns", &node.spelled()].join(":").trim_end_matches(':').into(),
        _ => node.spelled(),
    }
}

fn base_uri(node: &Node) -> Option<String> {
    let bases: Vec<String> =
        node.lineage().filter_map(|it| it.attribute(XML_NAMESPACE, "base")).map(|it| it.text()).collect();
    let own = node.document().and_then(|document| document.details_mut().uri.clone());
    own.into_iter().chain(bases.into_iter().rev()).reduce(|base, reference| beside(&base, &reference))
}

fn attribute_beside(node: &Node, offset: isize) -> Option<Node> {
    let attributes = node.parent()?.attributes.borrow().clone();
    attributes.get(attributes.iter().position(|it| it == node)?.checked_add_signed(offset)?).cloned()
}

/// The node that a property leads to. The outer `None` is for a property of another kind.
fn related(node: &Node, name: &str) -> Option<Option<Node>> {
    Some(match name {
        "parentNode" | "ownerElement" => node.parent(),
        "parentElement" => node.parent().filter(Node::is_element),
        "firstChild" => node.unfold().first(),
        "lastChild" => node.unfold().last(),
        "previousSibling" if node.kind == Kind::Attribute => attribute_beside(node, -1),
        "nextSibling" if node.kind == Kind::Attribute => attribute_beside(node, 1),
        "previousSibling" => node.previous(),
        "nextSibling" => node.next(),
        "ownerDocument" => node.document().filter(|document| document != node),
        "documentElement" | "firstElementChild" => node.elements().next(),
        "lastElementChild" => std::iter::successors(node.last(), Node::previous).find(Node::is_element),
        "previousElementSibling" => std::iter::successors(node.previous(), Node::previous).find(Node::is_element),
        "nextElementSibling" => std::iter::successors(node.next(), Node::next).find(Node::is_element),
        "doctype" => node.children().find(|child| child.kind == Kind::DocumentType),
        _ => return None,
    })
}

fn read(vm: &mut Vm, node: &Node, name: &str) -> Result<Value> {
    if let Some(related) = related(node, name) {
        return value_of(vm, related);
    }
    let is_named = matches!(node.kind, Kind::Element | Kind::Attribute | Kind::Namespace);
    let has_value = is_named || node.is_text() || matches!(node.kind, Kind::Comment | Kind::Instruction);
    let declared =
        |kind: Kind| Source::Fixed(node.details_mut().declared.iter().filter(|it| it.kind == kind).cloned().collect());
    Ok(match name {
        "nodeName" | "tagName" | "target" => node_name(node).into(),
        "nodeType" if node.kind == Kind::Document && node.is_in_html() => super::XML_HTML_DOCUMENT_NODE.into(),
        "nodeType" => (node.kind as i64).into(),
        "nodeValue" => has_value.then(|| node.text()).into(),
        "textContent" | "data" | "value" => node.text().into(),
        "length" => node.value().chars().count().into(),
        "name" => node.name.borrow().local.clone().into(),
        "localName" if node.kind == Kind::Namespace && node.spelled().is_empty() => "xmlns".into(),
        "localName" => is_named.then(|| node.name.borrow().local.clone()).into(),
        "prefix" if node.kind == Kind::Namespace => node.spelled().into(),
        "prefix" => node.name.borrow().prefix.clone().into(),
        "namespaceURI" => or_null(node.name.borrow().uri.clone()),
        "baseURI" => base_uri(node).into(),
        "isConnected" => (node.root().kind == Kind::Document).into(),
        "childElementCount" => node.elements().count().into(),
        "className" => node.get("class").unwrap_or_default().into(),
        "id" => node.get("id").unwrap_or_default().into(),
        "specified" => Value::TRUE,
        "wholeText" => {
            let first = std::iter::successors(Some(node.clone()), Node::previous).take_while(Node::is_text).last();
            std::iter::successors(first, Node::next)
                .take_while(Node::is_text)
                .map(|it| it.text())
                .collect::<String>()
                .into()
        }
        "childNodes" => new_list(vm, "DOMNodeList", node, Source::Children)?.into(),
        "attributes" if node.is_element() => new_list(vm, "DOMNamedNodeMap", node, Source::Attributes)?.into(),
        "entities" => new_list(vm, "DOMNamedNodeMap", node, declared(Kind::Entity))?.into(),
        "notations" => new_list(vm, "DOMNamedNodeMap", node, declared(Kind::Notation))?.into(),
        "implementation" => vm.require_class(b"DOMImplementation").and_then(|class| vm.instantiate(&class))?.into(),
        "internalSubset" => or_null(subset_of(node)),
        "publicId" | "systemId" => {
            let details = node.details_mut().clone();
            let id = if name == "publicId" { details.public_id } else { details.system_id };
            id.or((node.kind != Kind::Entity).then(String::new)).into()
        }
        "encoding" | "xmlEncoding" | "actualEncoding" => node.details_mut().encoding.clone().into(),
        "version" | "xmlVersion" => node.details_mut().version.clone().into(),
        "standalone" | "xmlStandalone" => (node.details_mut().standalone == Some(true)).into(),
        "documentURI" => node.details_mut().uri.clone().into(),
        _ => default_of(name).map(|default| default != is_toggled(node, name)).into(),
    })
}

fn set_prefix(vm: &mut Vm, node: &Node, prefix: &str) -> Result<()> {
    let uri = node.name.borrow().uri.clone();
    let Some(element) = node.lineage().find(Node::is_element).filter(|_| !uri.is_empty()) else { return Ok(()) };
    let is_taken = element.declarations.borrow().iter().any(|declared| declared.0 == prefix && declared.1 != uri);
    if is_taken || prefix == "xml" && uri != XML_NAMESPACE {
        return Err(Fault::Namespace.throw(vm));
    }
    element.declare(prefix, &uri);
    node.name.borrow_mut().prefix = prefix.into();
    Ok(())
}

/// Gives false for a property that can't be written.
fn write(vm: &mut Vm, node: &Node, name: &str, value: &Value) -> Result<bool> {
    if let Some(default) = default_of(name) {
        let toggled = &mut node.details_mut().toggled;
        toggled.retain(|known| known != name);
        toggled.extend((value.to_bool() != default).then(|| name.to_owned()));
        return Ok(true);
    }
    let text = vm.to_str(value)?.to_string();
    match (name, node.kind) {
        ("nodeValue" | "textContent", Kind::Document | Kind::DocumentType | Kind::Entity | Kind::Notation) => {}
        ("nodeValue" | "value", Kind::Element | Kind::Attribute) => {
            node.set_text("");
            append_with_references(vm, node, &text)?;
        }
        ("nodeValue" | "textContent" | "data", _) => node.set_text(&text),
        ("prefix", Kind::Element | Kind::Attribute) => set_prefix(vm, node, &text)?,
        ("prefix", _) => {}
        ("className", _) => _ = node.set_attribute(Name::plain("class"), &text),
        ("id", _) => node.set_attribute(Name::plain("id"), &text).is_id.set(true),
        ("encoding", Kind::Document) if encoding_named(vm, &text)?.is_none() => {
            return Err(vm.throw("ValueError", "Invalid document encoding"));
        }
        ("encoding", Kind::Document) => node.details_mut().encoding = Some(text),
        ("version" | "xmlVersion", Kind::Document) => node.details_mut().version = Some(text),
        ("standalone" | "xmlStandalone", _) => node.details_mut().standalone = Some(value.to_bool()),
        ("documentURI", _) => node.details_mut().uri = Some(text),
        _ => return Ok(false),
    }
    Ok(true)
}

/// What `var_dump` shows: the program's own properties, and then the built-in ones without their objects.
#[builtin("Howdah\\dom_dump")]
fn dump(vm: &mut Vm, object: &Object) -> Result<Array> {
    let mut shown = vm.mangled_props(object);
    let class = vm.class_of(object).clone();
    let access = howdah_runtime::object::Access::from_scope(None);
    for owner in class.lineage().filter(|owner| owner.decl.is_prelude) {
        for prop in class.props.values().filter(|prop| prop.root == owner.id && !prop.name.starts_with(b"__")) {
            let reading = vm.get_prop(object, &prop.name, &access, false)?;
            let value = vm.finish(reading)?;
            shown.insert_named(
                &*prop.name,
                if value.tag() == Tag::Object { "(object value omitted)".into() } else { value },
            );
        }
    }
    Ok(shown)
}
