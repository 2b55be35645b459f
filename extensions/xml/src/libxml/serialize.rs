//! Writing a tree as XML or as HTML.

use std::fmt::Write;

use xmloxide::validation::dtd::{parse_dtd, serialize_dtd};

use super::tree::{Kind, Node};
use crate::common::*;

const VOID: &str = "area base basefont br col embed frame hr img input isindex link meta param";
const INLINE: &str = "a abbr acronym applet b basefont bdo big br button cite code del dfn em font i iframe img input ins kbd \
    label map object q s samp script select small span strike strong sub sup textarea tt u var";
const BLOCK: &str = "address area base blockquote body caption center col colgroup dd dir div dl dt fieldset form frame frameset \
    h1 h2 h3 h4 h5 h6 head hr html legend li link menu meta noframes noscript ol optgroup option style table tbody td tfoot th \
    thead title tr ul";
const BOOLEAN: &str =
    "checked compact declare defer disabled ismap multiple nohref noresize noshade nowrap readonly selected";
const DEEPEST_INDENT: usize = 30;

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known.eq_ignore_ascii_case(name))
}

#[derive(Clone, Copy, Default)]
pub struct Style {
    pub is_html: bool,
    pub is_formatted: bool,
    /// Whether other characters are written as references, as when a document has no encoding.
    pub is_ascii: bool,
    pub spells_empty_tags: bool,
}

struct Writer {
    out: String,
    style: Style,
}

/// A document type's internal subset, with a declaration on each line.
pub fn subset_of(document_type: &Node) -> String {
    let subset = document_type.value();
    parse_dtd(&subset)
        .ok()
        .filter(|_| !subset.contains('%'))
        .map_or(subset.clone(), |dtd| serialize_dtd(&dtd).trim_start().into())
}

impl Writer {
    fn escape(&mut self, text: &str, is_attribute: bool) {
        let is_html = self.style.is_html;
        for letter in text.chars() {
            let named = (is_html && self.style.is_ascii && !letter.is_ascii())
                .then(|| xmloxide::html::entities::reverse_lookup_entity(letter));
            // Writing to a string can't fail.
            let _ = match letter {
                '<' => write!(self.out, "&lt;"),
                '>' => write!(self.out, "&gt;"),
                '&' => write!(self.out, "&amp;"),
                '"' if is_attribute => write!(self.out, "&quot;"),
                '\r' | '\n' | '\t' if !is_html && (is_attribute || letter == '\r') => {
                    write!(self.out, "&#{};", u32::from(letter))
                }
                _ if letter.is_ascii() || !self.style.is_ascii => self.out.write_char(letter),
                _ if let Some(Some(name)) = named => write!(self.out, "&{name};"),
                _ if is_html => write!(self.out, "&#{};", u32::from(letter)),
                _ => write!(self.out, "&#x{:X};", u32::from(letter)),
            };
        }
    }

    fn attribute(&mut self, name: &str, value: &str) {
        self.out.extend([" ", name]);
        if self.style.is_html && is_among(BOOLEAN, name) {
            return;
        }
        self.out += "=\"";
        if self.style.is_html && is_among("href src action", name) {
            let unsafe_in_url = const { &percent_encoding::CONTROLS.add(b' ') };
            self.escape(&percent_encoding::utf8_percent_encode(value.trim_start(), unsafe_in_url).to_string(), true);
        } else {
            self.escape(value, true);
        }
        self.out += "\"";
    }

    fn declaration(&mut self, prefix: &str, uri: &str) {
        self.attribute(&["xmlns", if prefix.is_empty() { "" } else { ":" }, prefix].concat(), uri);
    }

    fn document_type(&mut self, node: &Node) {
        self.out.extend(["<!DOCTYPE ", &node.spelled()]);
        let details = node.details_mut().clone();
        self.out += &match (details.public_id, details.system_id) {
            (Some(public), Some(system)) => format!(" PUBLIC \"{public}\" \"{system}\""),
            (Some(public), None) => format!(" PUBLIC \"{public}\""),
            (None, Some(system)) => format!(" SYSTEM \"{system}\""),
            (None, None) => String::new(),
        };
        if !node.value().trim().is_empty() {
            self.out.extend([" [\n", subset_of(node).trim_start_matches('\n'), "]"]);
        }
        self.out += if self.style.is_html { ">\n" } else { ">" };
    }

    fn leaf(&mut self, node: &Node) {
        let (name, value) = (node.spelled(), node.value());
        let is_raw =
            self.style.is_html && node.parent().is_some_and(|parent| is_among("script style", &parent.spelled()));
        match node.kind {
            Kind::Text | Kind::Cdata if is_raw => self.out += &value,
            Kind::Text => self.escape(&value, false),
            Kind::Cdata if self.style.is_html => self.out += &value,
            Kind::Cdata => self.out.extend(["<![CDATA[", &value.replace("]]>", "]]]]><![CDATA[>"), "]]>"]),
            Kind::Comment => self.out.extend(["<!--", &value, "-->"]),
            Kind::Instruction => {
                self.out.extend([
                    "<?",
                    &name,
                    if value.is_empty() { "" } else { " " },
                    &value,
                    if self.style.is_html { ">" } else { "?>" },
                ]);
            }
            Kind::EntityReference => self.out.extend(["&", &name, ";"]),
            Kind::Attribute => self.attribute(&name, &node.text()),
            Kind::Namespace => self.declaration(&name, &value),
            Kind::DocumentType => self.document_type(node),
            _ => {}
        }
    }

    /// Writes a start tag, and gives whether an end tag must follow.
    fn open(&mut self, element: &Node) -> bool {
        self.out.extend(["<", &element.spelled()]);
        element.declarations.borrow().iter().for_each(|(prefix, uri)| self.declaration(prefix, uri));
        element.attributes.borrow().iter().for_each(|attribute| self.leaf(attribute));
        let has_end = match self.style.is_html {
            true => !is_among(VOID, &element.spelled()),
            false => element.first().is_some() || self.style.spells_empty_tags,
        };
        self.out += if has_end || self.style.is_html { ">" } else { "/>" };
        has_end
    }

    fn new_line(&mut self, depth: usize) {
        self.out.extend(["\n", &"  ".repeat(depth.min(DEEPEST_INDENT))]);
    }

    /// Formatted HTML has a line break between a block and what isn't text.
    fn break_html(&mut self, block: &Node, neighbour: Option<Node>, parent: Option<Node>) {
        let is_text = |node: Node| matches!(node.kind, Kind::Text | Kind::EntityReference);
        let name = block.spelled();
        let is_in_paragraph = parent.is_none_or(|parent| !parent.is_element() || parent.spelled().starts_with('p'));
        let is_block = is_among(BLOCK, &name) || name.starts_with('p') && !is_among(INLINE, &name);
        if self.style.is_html
            && self.style.is_formatted
            && is_block
            && !is_in_paragraph
            && neighbour.is_some_and(|it| !is_text(it))
        {
            self.out.push('\n');
        }
    }

    fn tree(&mut self, vm: &mut Vm, top: &Node) -> Result<()> {
        // For each open element, whether its children are indented.
        let (mut node, mut indents) = (top.clone(), Vec::<bool>::new());
        loop {
            vm.pace_output(self.out.as_bytes())?;
            if indents.last() == Some(&true) {
                self.new_line(indents.len());
            }
            if !node.is_element() {
                self.leaf(&node);
            } else if self.open(&node) {
                if let Some(first) = node.first() {
                    let has_text = node.children().any(|child| child.is_text() || child.kind == Kind::EntityReference);
                    indents.push(
                        self.style.is_formatted && !self.style.is_html && !has_text && indents.last() != Some(&false),
                    );
                    self.break_html(
                        &node,
                        Some(first.clone()).filter(|first| first.next().is_some()),
                        Some(node.clone()),
                    );
                    node = first;
                    continue;
                }
                self.out.extend(["</", &node.spelled(), ">"]);
            }
            node = loop {
                if node == *top {
                    return Ok(());
                }
                if let Some(next) = node.next() {
                    self.break_html(&node, Some(next.clone()), node.parent());
                    break next;
                }
                let Some(parent) = node.parent() else { return Ok(()) };
                if indents.pop() == Some(true) {
                    self.new_line(indents.len());
                }
                self.break_html(
                    &parent,
                    Some(node.clone()).filter(|last| last.previous().is_some()),
                    Some(parent.clone()),
                );
                self.out.extend(["</", &parent.spelled(), ">"]);
                node = parent;
            };
        }
    }
}

/// A node by itself, in UTF-8. Of a document or a fragment, that is its children.
pub fn node_text(vm: &mut Vm, node: &Node, style: Style) -> Result<String> {
    let mut writer = Writer { out: String::new(), style };
    if !matches!(node.kind, Kind::Document | Kind::Fragment) {
        return writer.tree(vm, node).map(|()| writer.out);
    }
    for child in node.children() {
        writer.tree(vm, &child)?;
        if node.kind == Kind::Document && (!style.is_html || child.next().is_none()) {
            writer.out.push('\n');
        }
    }
    Ok(writer.out)
}

/// A whole document, in its own encoding.
pub fn document_bytes(vm: &mut Vm, document: &Node, style: Style, has_declaration: bool) -> Result<Vec<u8>> {
    let details = document.details_mut().clone();
    let encoding = details.encoding.or_else(|| super::html::meta_encoding(document).filter(|_| style.is_html));
    let mut text = String::new();
    if has_declaration {
        text = format!("<?xml version=\"{}\"", details.version.as_deref().unwrap_or("1.0"));
        text.extend(encoding.iter().map(|name| format!(" encoding=\"{name}\"")));
        text.extend(details.standalone.map(|is| format!(" standalone=\"{}\"", if is { "yes" } else { "no" })));
        text += "?>\n";
    }
    text += &node_text(vm, document, Style { is_ascii: encoding.is_none(), ..style })?;
    if text.is_empty() {
        text.push('\n');
    }
    super::input::encode(vm, text, encoding.as_deref())
}
