//! Validating by XML Schema. It works on the schema's own tree.
//!
//! `xmloxide` has no wildcards, groups or derived types, all of which the schemas of Symfony and PHPUnit use.

mod content;
mod simple;

use std::collections::{HashMap, HashSet};

use super::errors::{Problem, Wording};
use super::input::{beside, read_external};
use super::load::load;
use super::parser::is_blank;
use super::tree::{Name, Node, XML_NAMESPACE};
use crate::common::*;

const XSD: &str = "http://www.w3.org/2001/XMLSchema";
const INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";
/// Definitions that refer to each other further than this are taken to be circular.
const MAX_REFERENCES: usize = 64;

#[derive(Default)]
pub struct Schema {
    /// What is defined at the top level, by kind, namespace and name.
    globals: HashMap<(String, String, String), Node>,
    /// They keep their trees alive.
    documents: Vec<Node>,
    locations: HashSet<String>,
}

enum Type {
    /// By its local name.
    BuiltIn(String),
    Defined(Node),
}

/// All that a complex type allows, with what it inherits.
#[derive(Default)]
struct Model {
    particles: Vec<Node>,
    /// Each use of an attribute, with its declaration.
    attributes: Vec<(Node, Node)>,
    takes_any_attribute: bool,
    is_mixed: bool,
    /// If its content is simple: the types and restrictions that the text must satisfy.
    text: Vec<Type>,
}

fn kind_of(node: &Node) -> String {
    node.name.borrow().local.clone()
}

fn child(node: &Node, kinds: &[&str]) -> Option<Node> {
    node.elements().find(|child| kinds.contains(&&*kind_of(child)))
}

fn is_true(value: Option<String>) -> bool {
    value.is_some_and(|value| matches!(&*value, "true" | "1"))
}

fn schema_around(node: &Node) -> Node {
    node.lineage().filter(Node::is_element).last().unwrap_or_else(|| node.clone())
}

fn target_of(node: &Node) -> String {
    schema_around(node).get("targetNamespace").unwrap_or_default()
}

/// The name that an element's or an attribute's declaration is for.
fn declared_name(declaration: &Node) -> Name {
    let schema = schema_around(declaration);
    let form = declaration.get("form").or_else(|| schema.get(&format!("{}FormDefault", kind_of(declaration))));
    let is_qualified = declaration.parent().as_ref() == Some(&schema) || form.is_some_and(|form| form == "qualified");
    Name {
        uri: if is_qualified { target_of(declaration) } else { String::new() },
        ..Name::plain(&declaration.get("name").unwrap_or_default())
    }
}

fn is_same(left: &Name, right: &Name) -> bool {
    left.local == right.local && left.uri == right.uri
}

/// A name as libxml2's messages have it.
fn in_words(name: &Name) -> String {
    if name.uri.is_empty() { name.local.clone() } else { format!("{{{}}}{}", name.uri, name.local) }
}

impl Schema {
    /// Adds a schema, and those that it includes and imports. Gives false if one of those is not a schema.
    pub fn add(&mut self, vm: &mut Vm, bytes: &[u8], uri: &str, includer: Option<&Node>) -> Result<bool> {
        vm.check_native_stack()?;
        let Some(document) = load(vm, bytes, 0, Wording::Quoting, uri)? else {
            let name = if uri.is_empty() { "in_memory_buffer" } else { uri };
            return Problem::error(3067, format!("Failed to parse the XML resource '{name}'."), 0)
                .report(vm, Wording::Bare)
                .map(|()| false);
        };
        self.documents.push(document.clone());
        let Some(root) = document.elements().next().filter(|root| root.name.borrow().uri == XSD) else {
            return Problem::error(1772, format!("The XML document '{uri}' is not a schema document."), 0)
                .report(vm, Wording::Bare)
                .map(|()| false);
        };
        if let Some(target) = includer.map(target_of).filter(|_| root.get("targetNamespace").is_none()) {
            root.set_attribute(Name::plain("targetNamespace"), &target);
        }
        for item in root.elements() {
            let kind = kind_of(&item);
            if let Some(name) = item.get("name") {
                let kind = if kind.ends_with("Type") { "type".into() } else { kind };
                self.globals.entry((kind, target_of(&root), name)).or_insert(item);
            } else if let Some(location) =
                item.get("schemaLocation").filter(|_| item.get("namespace").as_deref() != Some(XML_NAMESPACE))
            {
                let location = beside(uri, &location);
                let bytes =
                    if self.locations.insert(location.clone()) { read_external(vm, None, &location)? } else { None };
                if bytes
                    .map(|bytes| self.add(vm, &bytes, &location, (kind == "include").then_some(&root)))
                    .transpose()?
                    == Some(false)
                {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn global(&self, kind: &str, name: &Name) -> Option<Node> {
        self.globals.get(&(kind.into(), name.uri.clone(), name.local.clone())).cloned()
    }

    /// What a qualified name in an attribute of `user` refers to.
    fn find(&self, kind: &str, spelled: &str, user: &Node) -> Option<Node> {
        let name = Name::qualified(spelled, "");
        let uri = user.namespace_of(&name.prefix).unwrap_or_else(|| target_of(user));
        self.global(kind, &Name { uri, ..name })
    }

    /// The node itself, or what its `ref` refers to.
    fn resolved(&self, node: &Node) -> Option<Node> {
        node.get("ref").map_or(Some(node.clone()), |spelled| self.find(&kind_of(node), &spelled, node))
    }

    fn named_type(&self, spelled: &str, user: &Node) -> Type {
        self.find("type", spelled, user)
            .map_or_else(|| Type::BuiltIn(Name::qualified(spelled, "").local), Type::Defined)
    }

    /// The type that an attribute of the node names, or that the node holds.
    fn type_of(&self, node: &Node, attribute: &str) -> Type {
        let inline =
            || child(node, &["simpleType", "complexType"]).map_or(Type::BuiltIn("anyType".into()), Type::Defined);
        node.get(attribute).map_or_else(inline, |spelled| self.named_type(&spelled, node))
    }

    fn add_to_model(&self, model: &mut Model, definition: &Node, depth: usize) {
        model.is_mixed |= is_true(definition.get("mixed"));
        for item in definition.elements().filter(|_| depth < MAX_REFERENCES) {
            match &*kind_of(&item) {
                "sequence" | "choice" | "all" | "group" => model.particles.push(item),
                "attribute" if let Some(declaration) = self.resolved(&item) => {
                    model
                        .attributes
                        .retain(|(_, inherited)| !is_same(&declared_name(inherited), &declared_name(&declaration)));
                    model.attributes.push((item, declaration));
                }
                "anyAttribute" => model.takes_any_attribute = true,
                "attributeGroup" if let Some(group) = self.resolved(&item) => {
                    self.add_to_model(model, &group, depth + 1)
                }
                "simpleContent" | "complexContent" => self.add_to_model(model, &item, depth + 1),
                derivation @ ("extension" | "restriction") => {
                    match self.type_of(&item, "base") {
                        Type::Defined(base) if kind_of(&base) == "complexType" => {
                            self.add_to_model(model, &base, depth + 1)
                        }
                        base if kind_of(definition) == "simpleContent" => model.text.push(base),
                        _ => {}
                    }
                    if derivation == "restriction" {
                        model.particles.clear();
                        model
                            .text
                            .extend((kind_of(definition) == "simpleContent").then(|| Type::Defined(item.clone())));
                    }
                    self.add_to_model(model, &item, depth + 1);
                }
                _ => {}
            }
        }
    }

    /// `None` for a type that allows anything.
    fn model_of(&self, of: Type) -> Option<Model> {
        let mut model = Model::default();
        match of {
            Type::BuiltIn(name) if name == "anyType" => return None,
            Type::Defined(definition) if kind_of(&definition) == "complexType" => {
                self.add_to_model(&mut model, &definition, 0)
            }
            simple => model.text.push(simple),
        }
        Some(model)
    }

    /// With `adds_defaults`, attributes that have a default and are missing are added.
    pub fn validate(&self, vm: &mut Vm, document: &Node, adds_defaults: bool) -> Result<Vec<Problem>> {
        let mut check = Check { schema: self, problems: Vec::new(), pending: Vec::new(), adds_defaults };
        let root = document.elements().next();
        match (&root, root.as_ref().and_then(|root| self.global("element", &root.name.borrow()))) {
            (Some(root), Some(declaration)) => check.pending.push((root.clone(), declaration)),
            (Some(root), None) => {
                check.complain(root, 1845, ": No matching global declaration available for the validation root.")
            }
            (None, _) => check.problems.push(Problem::error(1872, "The document has no document element.", 0)),
        }
        while let Some((element, declaration)) = check.pending.pop() {
            check.element(vm, &element, &declaration)?;
        }
        let uri = document.details_mut().uri.clone().unwrap_or_default();
        Ok(check.problems.into_iter().map(|problem| Problem { file: uri.clone(), ..problem }).collect())
    }
}

struct Check<'a> {
    schema: &'a Schema,
    problems: Vec<Problem>,
    /// Elements with their declarations. The next is the last.
    pending: Vec<(Node, Node)>,
    adds_defaults: bool,
}

impl Check<'_> {
    fn complain(&mut self, element: &Node, code: i64, rest: &str) {
        self.problems.push(Problem::error(
            code,
            format!("Element '{}'{rest}", in_words(&element.name.borrow())),
            element.line.get(),
        ));
    }

    fn attributes(&mut self, element: &Node, model: &Model) {
        for attribute in element.attributes.borrow().clone() {
            let name = attribute.name.borrow().clone();
            let subject = format!(", attribute '{}': ", in_words(&name));
            let declared = model.attributes.iter().find(|(_, declaration)| is_same(&declared_name(declaration), &name));
            match declared.filter(|(usage, _)| usage.get("use").as_deref() != Some("prohibited")) {
                Some((_, declaration)) => {
                    if let Err((code, flaw)) = self.schema.check_value(
                        declaration,
                        &self.schema.type_of(declaration, "type"),
                        &attribute.text(),
                    ) {
                        self.complain(element, code, &(subject + &flaw));
                    }
                }
                None if model.takes_any_attribute || name.uri == INSTANCE || name.uri == XML_NAMESPACE => {}
                None => self.complain(
                    element,
                    1866,
                    &format!("{subject}The attribute '{}' is not allowed.", in_words(&name)),
                ),
            }
        }
        for (usage, declaration) in &model.attributes {
            let name = declared_name(declaration);
            match (
                element.attribute(&name.uri, &name.local),
                usage.get("default").or(declaration.get("default")).or(usage.get("fixed")),
            ) {
                (None, _) if usage.get("use").as_deref() == Some("required") => {
                    self.complain(
                        element,
                        1868,
                        &format!(": The attribute '{}' is required but missing.", in_words(&name)),
                    );
                }
                (None, Some(default)) if self.adds_defaults => {
                    element.bind_attribute(&element.set_attribute(name, &default))
                }
                _ => {}
            }
        }
    }

    fn element(&mut self, vm: &mut Vm, element: &Node, declaration: &Node) -> Result<()> {
        vm.pace(1)?;
        let chosen = element.attribute(INSTANCE, "type").map(|chosen| self.schema.named_type(&chosen.text(), element));
        let Some(model) = self.schema.model_of(chosen.unwrap_or_else(|| self.schema.type_of(declaration, "type")))
        else {
            return Ok(());
        };
        self.attributes(element, &model);
        if is_true(declaration.get("nillable")) && is_true(element.attribute(INSTANCE, "nil").map(|nil| nil.text())) {
            return Ok(());
        }
        let children: Vec<Node> = element.elements().collect();
        if !model.text.is_empty() {
            let text =
                Some(element.text()).filter(|text| !text.is_empty()).or(declaration.get("default")).unwrap_or_default();
            match model.text.iter().try_for_each(|of| self.schema.check_value(declaration, of, &text)) {
                _ if !children.is_empty() => self.complain(
                    element,
                    1842,
                    ": Element content is not allowed, because the content type is a simple type definition.",
                ),
                Err((code, flaw)) => self.complain(element, code, &format!(": {flaw}")),
                Ok(()) => {}
            }
            return Ok(());
        }
        if !model.is_mixed && element.children().any(|child| child.is_text() && !is_blank(&child.value())) {
            self.complain(
                element,
                1843,
                ": Character content other than whitespace is not allowed because the content type is 'element-only'.",
            );
        }
        let matched = content::Matcher::run(vm, self.schema, &model.particles, &children)?;
        if let Some(expected) = matched.expected {
            match children.get(matched.declarations.len()) {
                Some(stray) => self.complain(stray, 1871, &format!(": This element is not expected.{expected}")),
                None => self.complain(element, 1871, &format!(": Missing child element(s).{expected}")),
            }
        }
        for (child, particle) in children.iter().zip(matched.declarations).rev() {
            let global = self.schema.global("element", &child.name.borrow());
            match (&*kind_of(&particle), particle.get("processContents").as_deref(), global) {
                ("element", ..) => self.pending.push((child.clone(), particle)),
                (_, Some("skip"), _) | (_, Some("lax"), None) => {}
                (_, _, Some(global)) => self.pending.push((child.clone(), global)),
                _ => self.complain(
                    child,
                    1845,
                    ": No matching global element declaration available, but demanded by the strict wildcard.",
                ),
            }
        }
        Ok(())
    }
}
