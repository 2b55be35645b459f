//! The tree of nodes. A node owns its attributes, its first child and its next sibling.
//!
//! A program can make a tree as deep as it likes, so nothing here recurses.

use std::cell::{Cell, RefCell};
use std::rc::Weak;

use crate::common::*;

pub const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";
pub const XMLNS_NAMESPACE: &str = "http://www.w3.org/2000/xmlns/";

thread_local! {
    /// Counts the changes to any tree, so that a live list knows when to look again.
    static CHANGES: Cell<u64> = const { Cell::new(0) };
    /// About how many bytes the nodes on this thread take. They are outside PHP's heap.
    static BYTES: Cell<usize> = const { Cell::new(0) };
}

pub fn changes() -> u64 {
    CHANGES.get()
}

/// In a sandbox, the nodes must fit in what the script has left of its memory.
pub fn check_limits(vm: &mut Vm) -> Result<()> {
    vm.pace(1)?;
    if vm.host.system().is_some() { Ok(()) } else { vm.reserve(BYTES.get(), 1) }
}

/// The numbers are those of `nodeType`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Element = 1,
    Attribute = 2,
    Text = 3,
    Cdata = 4,
    EntityReference = 5,
    Instruction = 7,
    Comment = 8,
    Document = 9,
    DocumentType = 10,
    Fragment = 11,
    Notation = 12,
    Entity = 17,
    Namespace = 18,
}

/// An empty part stands for none.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Name {
    pub prefix: String,
    pub local: String,
    pub uri: String,
}

impl Name {
    pub fn plain(local: &str) -> Self {
        Self { local: local.into(), ..Self::default() }
    }

    pub fn qualified(spelled: &str, uri: &str) -> Self {
        let (prefix, local) = spelled.split_once(':').unwrap_or(("", spelled));
        Self { prefix: prefix.into(), local: local.into(), uri: uri.into() }
    }

    pub fn spelled(&self) -> String {
        if self.prefix.is_empty() { self.local.clone() } else { format!("{}:{}", self.prefix, self.local) }
    }
}

/// A prefix, which is empty for the default namespace, and its URI.
pub type Declaration = (String, String);

/// What only a document, a document type, an entity or a notation has.
#[derive(Clone, Default)]
pub struct Details {
    pub version: Option<String>,
    pub encoding: Option<String>,
    pub standalone: Option<bool>,
    pub uri: Option<String>,
    pub is_html: bool,
    /// The properties of `DOMDocument` that aren't at their defaults, such as `formatOutput`.
    pub toggled: Vec<String>,
    /// From `registerNodeClass`: a built-in class, and the program's own in its place.
    pub classes: Vec<(String, String)>,
    pub public_id: Option<String>,
    pub system_id: Option<String>,
    /// A document type's entities and notations.
    pub declared: Vec<Node>,
}

#[derive(Default)]
struct Links {
    parent: Weak<Data>,
    first: Option<Node>,
    last: Weak<Data>,
    next: Option<Node>,
    previous: Weak<Data>,
    document: Weak<Data>,
}

pub struct Data {
    pub kind: Kind,
    pub name: RefCell<Name>,
    /// The text of a leaf. An attribute has its own here until something asks for its children.
    value: RefCell<String>,
    pub line: Cell<u32>,
    pub is_id: Cell<bool>,
    /// Whether it was written as `<name/>`.
    pub was_empty_tag: Cell<bool>,
    pub attributes: RefCell<Vec<Node>>,
    pub declarations: RefCell<Vec<Declaration>>,
    details: RefCell<Option<Box<Details>>>,
    links: RefCell<Links>,
    /// The id of the object that stands for it, with its document, which that object keeps alive.
    pub object: RefCell<Option<(u32, Option<Node>)>>,
}

#[derive(Clone)]
pub struct Node(Rc<Data>);

impl std::ops::Deref for Node {
    type Target = Data;

    fn deref(&self) -> &Data {
        &self.0
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Drop for Data {
    fn drop(&mut self) {
        BYTES.set(BYTES.get().saturating_sub(size_of::<Self>() + self.value.get_mut().len()));
        let links = self.links.get_mut();
        let mut orphans: Vec<Node> = links.first.take().into_iter().chain(links.next.take()).collect();
        while let Some(node) = orphans.pop() {
            let mut links = node.links.borrow_mut();
            orphans.extend(links.next.take());
            links.previous = Weak::new();
            if Rc::strong_count(&node.0) == 1 {
                orphans.extend(links.first.take());
            }
        }
    }
}

fn weak(node: Option<&Node>) -> Weak<Data> {
    node.map(|node| Rc::downgrade(&node.0)).unwrap_or_default()
}

/// Making nodes, and what they hold.
impl Node {
    pub fn new(kind: Kind, name: Name, value: &str, document: Option<&Self>) -> Self {
        BYTES.set(BYTES.get() + size_of::<Data>() + value.len());
        Self(Rc::new(Data {
            kind,
            name: name.into(),
            value: value.to_owned().into(),
            line: 0.into(),
            is_id: false.into(),
            was_empty_tag: false.into(),
            attributes: RefCell::default(),
            declarations: RefCell::default(),
            details: RefCell::default(),
            links: Links { document: weak(document), ..Links::default() }.into(),
            object: RefCell::default(),
        }))
    }

    pub fn new_document() -> Self {
        let document = Self::new(Kind::Document, Name::default(), "", None);
        document.links.borrow_mut().document = weak(Some(&document));
        document.details_mut().version = Some("1.0".into());
        document
    }

    /// A node in the same document.
    pub fn make(&self, kind: Kind, name: Name, value: &str) -> Self {
        Self::new(kind, name, value, self.document().as_ref())
    }

    pub fn make_text(&self, text: &str) -> Self {
        self.make(Kind::Text, Name::default(), text)
    }

    pub fn address(&self) -> usize {
        Rc::as_ptr(&self.0).addr()
    }

    pub fn details_mut(&self) -> std::cell::RefMut<'_, Details> {
        std::cell::RefMut::map(self.details.borrow_mut(), |details| &mut **details.get_or_insert_default())
    }

    pub fn is_element(&self) -> bool {
        self.kind == Kind::Element
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Cdata)
    }

    pub fn is_in_html(&self) -> bool {
        self.document().is_some_and(|document| document.details_mut().is_html)
    }

    pub fn spelled(&self) -> String {
        self.name.borrow().spelled()
    }

    pub fn value(&self) -> std::cell::Ref<'_, String> {
        self.value.borrow()
    }

    pub fn edit_value<T>(&self, edit: impl FnOnce(&mut String) -> T) -> T {
        let mut value = self.value.borrow_mut();
        let others = BYTES.get().saturating_sub(value.len());
        let result = edit(&mut value);
        BYTES.set(others + value.len());
        result
    }

    /// Its own text, or all the text under it.
    pub fn text(&self) -> String {
        let mut text = if self.kind == Kind::DocumentType { String::new() } else { self.value().clone() };
        self.descendants()
            .filter(|it| it.is_text() || it.kind == Kind::EntityReference)
            .for_each(|it| text += &it.value());
        text
    }

    pub fn set_text(&self, text: &str) {
        self.clear();
        match self.kind {
            Kind::Element | Kind::Fragment if !text.is_empty() => self.append(&self.make_text(text)),
            _ => self.edit_value(|value| text.clone_into(value)),
        }
    }

    /// Has an attribute hold its text as a child.
    pub fn unfold(&self) -> &Self {
        if self.kind == Kind::Attribute && !self.value().is_empty() {
            self.append(&self.make_text(&self.edit_value(std::mem::take)));
        }
        self
    }

    pub fn attribute(&self, uri: &str, local: &str) -> Option<Self> {
        let is_wanted = |name: &Name| name.local == local && name.uri == uri;
        self.attributes.borrow().iter().find(|attribute| is_wanted(&attribute.name.borrow())).cloned()
    }

    /// The value of an attribute that is in no namespace.
    pub fn get(&self, local: &str) -> Option<String> {
        self.attribute("", local).map(|attribute| attribute.text())
    }

    /// Gives the attribute that it replaces.
    pub fn put_attribute(&self, attribute: &Self) -> Option<Self> {
        attribute.detach();
        let name = attribute.name.borrow().clone();
        let old = self.attribute(&name.uri, &name.local);
        let position = self.attributes.borrow().iter().position(|it| Some(it) == old.as_ref());
        old.iter().for_each(Self::detach);
        let mut attributes = self.attributes.borrow_mut();
        let end = attributes.len();
        attributes.insert(position.unwrap_or(end), attribute.clone());
        attribute.links.borrow_mut().parent = weak(Some(self));
        CHANGES.set(changes() + 1);
        old
    }

    pub fn set_attribute(&self, name: Name, value: &str) -> Self {
        let attribute = self.attribute(&name.uri, &name.local).unwrap_or_else(|| self.make(Kind::Attribute, name, ""));
        attribute.set_text(value);
        if attribute.parent().is_none() {
            self.put_attribute(&attribute);
        }
        attribute
    }

    fn copy_alone(&self, document: Option<&Self>) -> Self {
        let value = if self.kind == Kind::Attribute { self.text() } else { self.value().clone() };
        let copy = Self::new(self.kind, self.name.borrow().clone(), &value, document);
        copy.line.set(self.line.get());
        copy.is_id.set(self.is_id.get());
        copy.declarations.replace(self.declarations.borrow().clone());
        copy.details.replace(self.details.borrow().clone());
        for attribute in self.attributes.borrow().iter().map(|attribute| attribute.copy_alone(document)) {
            attribute.links.borrow_mut().parent = weak(Some(&copy));
            copy.attributes.borrow_mut().push(attribute);
        }
        copy
    }

    pub fn copy(&self, document: Option<&Self>, is_deep: bool) -> Self {
        let root = self.copy_alone(document);
        let document = if self.kind == Kind::Document { Some(&root) } else { document };
        root.links.borrow_mut().document = weak(document);
        let mut pending =
            Vec::from_iter((is_deep && self.kind != Kind::Attribute).then(|| (self.clone(), root.clone())));
        while let Some((original, copy)) = pending.pop() {
            for child in original.children() {
                let child_copy = child.copy_alone(document);
                copy.append(&child_copy);
                pending.push((child, child_copy));
            }
        }
        root.reconcile_namespaces();
        root
    }
}

/// Finding the way.
impl Node {
    /// An attribute's is its element.
    pub fn parent(&self) -> Option<Self> {
        self.links.borrow().parent.upgrade().map(Self)
    }

    pub fn first(&self) -> Option<Self> {
        self.links.borrow().first.clone()
    }

    pub fn last(&self) -> Option<Self> {
        self.links.borrow().last.upgrade().map(Self)
    }

    pub fn next(&self) -> Option<Self> {
        self.links.borrow().next.clone()
    }

    pub fn previous(&self) -> Option<Self> {
        self.links.borrow().previous.upgrade().map(Self)
    }

    /// A document is its own.
    pub fn document(&self) -> Option<Self> {
        self.links.borrow().document.upgrade().map(Self)
    }

    pub fn children(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.first(), Self::next)
    }

    pub fn elements(&self) -> impl Iterator<Item = Self> + use<> {
        self.children().filter(Self::is_element)
    }

    /// Itself, its parent, and so on.
    pub fn lineage(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::parent)
    }

    pub fn root(&self) -> Self {
        self.lineage().last().unwrap_or_else(|| self.clone())
    }

    /// In document order, without attributes.
    pub fn descendants(&self) -> impl Iterator<Item = Self> + use<> {
        let top = self.clone();
        std::iter::successors(self.first(), move |node| {
            node.first().or_else(|| node.lineage().take_while(|it| *it != top).find_map(|it| it.next()))
        })
    }

    pub fn subtree(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::once(self.clone()).chain(self.descendants())
    }
}

/// Changing the shape.
impl Node {
    pub fn detach(&self) {
        let Some(parent) = self.parent() else { return };
        let (previous, next) = (self.previous(), self.next());
        if matches!(self.kind, Kind::Attribute | Kind::Namespace) {
            parent.attributes.borrow_mut().retain(|attribute| attribute != self);
        } else {
            parent.join(previous.as_ref(), next.as_ref());
        }
        let mut links = self.links.borrow_mut();
        (links.parent, links.previous, links.next) = (Weak::new(), Weak::new(), None);
        CHANGES.set(changes() + 1);
    }

    /// Makes two of its children neighbours. `None` is an end of the list.
    fn join(&self, left: Option<&Self>, right: Option<&Self>) {
        let replaced = match left {
            Some(left) => std::mem::replace(&mut left.links.borrow_mut().next, right.cloned()),
            None => std::mem::replace(&mut self.links.borrow_mut().first, right.cloned()),
        };
        match right {
            Some(right) => right.links.borrow_mut().previous = weak(left),
            None => self.links.borrow_mut().last = weak(left),
        }
        drop(replaced);
    }

    /// The child must not be this node or one above it, nor the one that it goes before.
    pub fn insert(&self, child: &Self, before: Option<&Self>) {
        child.detach();
        let previous = before.map_or_else(|| self.last(), Self::previous);
        self.join(Some(child), before);
        self.join(previous.as_ref(), Some(child));
        child.links.borrow_mut().parent = weak(Some(self));
        CHANGES.set(changes() + 1);
    }

    pub fn append(&self, child: &Self) {
        self.insert(child, None);
    }

    /// Adds to its last child, if that is text.
    pub fn append_text(&self, text: &str) {
        match self.last().filter(|last| last.kind == Kind::Text) {
            Some(last) => last.edit_value(|value| value.push_str(text)),
            None if text.is_empty() => {}
            None => self.append(&self.make_text(text)),
        }
    }

    pub fn clear(&self) {
        while let Some(child) = self.last() {
            child.detach();
        }
    }

    pub fn move_to(&self, document: Option<&Self>) {
        if self.document().as_ref() == document {
            return;
        }
        for node in self.subtree() {
            let attributes = node.attributes.borrow().clone();
            for node in attributes.iter().flat_map(Self::subtree).chain([node]) {
                node.links.borrow_mut().document = weak(document);
                node.object.borrow_mut().iter_mut().for_each(|(_, kept)| *kept = document.cloned());
            }
        }
    }
}

/// Namespaces.
impl Node {
    /// A node for one of the declarations that are in force at this element.
    pub fn namespace_node(&self, (prefix, uri): &Declaration) -> Self {
        let node = self.make(Kind::Namespace, Name { uri: uri.clone(), ..Name::plain(prefix) }, uri);
        node.links.borrow_mut().parent = weak(Some(self));
        node
    }

    pub fn namespace_of(&self, prefix: &str) -> Option<String> {
        let declared =
            |node: Self| node.declarations.borrow().iter().find(|(own, _)| own == prefix).map(|(_, uri)| uri.clone());
        if prefix == "xml" { Some(XML_NAMESPACE.into()) } else { self.lineage().find_map(declared) }
    }

    /// Innermost first.
    pub fn declarations_in_force(&self) -> Vec<Declaration> {
        let mut found: Vec<Declaration> = Vec::new();
        for declaration in self.lineage().flat_map(|node| node.declarations.borrow().clone()) {
            if found.iter().all(|(prefix, _)| *prefix != declaration.0) {
                found.push(declaration);
            }
        }
        found
    }

    /// A prefix that means a namespace here. An attribute can't use the default one.
    pub fn prefix_of(&self, uri: &str, may_be_default: bool) -> Option<String> {
        let mut declarations = self.declarations_in_force().into_iter().chain([("xml".into(), XML_NAMESPACE.into())]);
        declarations
            .find(|(prefix, own)| own == uri && (may_be_default || !prefix.is_empty()))
            .map(|(prefix, _)| prefix)
    }

    pub fn declare(&self, prefix: &str, uri: &str) {
        let mut declarations = self.declarations.borrow_mut();
        match declarations.iter_mut().find(|(own, _)| own == prefix) {
            Some((_, own)) => uri.clone_into(own),
            None => declarations.push((prefix.into(), uri.into())),
        }
    }

    /// Gives an attribute of this element a prefix that means its namespace, and declares that if need be.
    pub fn bind_attribute(&self, attribute: &Self) {
        let Name { prefix, uri, .. } = attribute.name.borrow().clone();
        if uri.is_empty() || !prefix.is_empty() && self.namespace_of(&prefix).as_ref() == Some(&uri) {
            return;
        }
        let made_up = (0..).map(|number| if number == 0 { "default".into() } else { format!("default{number}") });
        let mut candidates = Some(prefix).filter(|prefix| !prefix.is_empty()).into_iter().chain(made_up);
        let prefix = self.prefix_of(&uri, false).unwrap_or_else(|| {
            let free = candidates.find(|prefix| self.namespace_of(prefix).is_none()).unwrap_or_default();
            self.declare(&free, &uri);
            free
        });
        attribute.name.borrow_mut().prefix = prefix;
    }

    /// After a node has moved: drops the declarations that its new parent has too, and adds those that it has left.
    pub fn reconcile_namespaces(&self) {
        if let Some(parent) = self.parent() {
            self.declarations.borrow_mut().retain(|(prefix, uri)| parent.namespace_of(prefix).as_ref() != Some(uri));
        }
        for element in self.subtree().filter(Self::is_element) {
            let Name { prefix, uri, .. } = element.name.borrow().clone();
            if !uri.is_empty() && element.namespace_of(&prefix).as_ref() != Some(&uri) {
                let is_unknown = element.namespace_of(&prefix).is_none() && !prefix.is_empty();
                if is_unknown && self.is_element() { self } else { &element }.declare(&prefix, &uri);
            }
            element.attributes.borrow().iter().for_each(|attribute| element.bind_attribute(attribute));
        }
    }
}
