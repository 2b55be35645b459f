//! Building a tree from XML.

use xmloxide::validation::dtd::{AttributeDefault, AttributeType, Dtd, DtdDeclaration, EntityKind, parse_dtd};

use super::errors::{LIBXML_ERR_FATAL, Problem, Wording};
use super::input::{self, beside};
use super::parser::{Event, HUGE_MAX_DEPTH, Parser, is_blank};
use super::tree::{Kind, Name, Node, XML_NAMESPACE, check_limits};
use crate::common::*;

constants! {
    Int: LIBXML_RECOVER = 1, LIBXML_NOENT = 2, LIBXML_DTDLOAD = 4, LIBXML_DTDATTR = 8, LIBXML_DTDVALID = 16, LIBXML_NOERROR = 32,
    LIBXML_NOWARNING = 64, LIBXML_PEDANTIC = 128, LIBXML_NOBLANKS = 256, LIBXML_XINCLUDE = 1024, LIBXML_NONET = 2048,
    LIBXML_NSCLEAN = 8192, LIBXML_NOCDATA = 16384, LIBXML_COMPACT = 65536, LIBXML_PARSEHUGE = 524_288,
    LIBXML_BIGLINES = 4_194_304, LIBXML_NO_XXE = 8_388_608, LIBXML_NOXMLDECL = 2, LIBXML_NOEMPTYTAG = 4,
    LIBXML_SCHEMA_CREATE = 1, LIBXML_HTML_NOIMPLIED = 8192, LIBXML_HTML_NODEFDTD = 4,
}

/// The parser is given this much at a time, so that a limit can end the script in between.
const PIECE: usize = 256 << 10;

pub struct Loader {
    /// The node that gets the next child.
    current: Node,
    options: i64,
    wording: Wording,
    uri: String,
    dtd: Option<Dtd>,
}

/// The internal subset of a document type, with the external one if `loads` is set.
pub fn declarations_of(vm: &mut Vm, document_type: &Node, base: &str, loads: bool) -> Result<String> {
    let details = document_type.details_mut().clone();
    let url = details.system_id.filter(|_| loads).map(|id| beside(base, &id));
    let external = url.map(|url| input::read_external(vm, details.public_id.as_deref(), &url)).transpose()?.flatten();
    let external = lossy(external.as_deref().unwrap_or_default());
    let external =
        external.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>")).map_or(&*external, |(_, rest)| rest);
    Ok(format!("{}\n{external}", document_type.value()))
}

fn node_for(document_type: &Node, declaration: &DtdDeclaration) -> Option<Node> {
    let (kind, name, public_id, system_id) = match declaration {
        DtdDeclaration::Entity(entity) => match &entity.kind {
            EntityKind::External { system_id, public_id, .. } => {
                (Kind::Entity, &entity.name, public_id.clone(), Some(system_id.clone()))
            }
            _ => (Kind::Entity, &entity.name, None, None),
        },
        DtdDeclaration::Notation(it) => (Kind::Notation, &it.name, it.public_id.clone(), it.system_id.clone()),
        _ => return None,
    };
    let node = document_type.make(kind, Name::plain(name), "");
    node.details_mut().public_id = public_id;
    node.details_mut().system_id = system_id;
    Some(node)
}

impl Loader {
    pub fn new(into: &Node, options: i64, wording: Wording, uri: &str) -> Self {
        Self { current: into.clone(), options, wording, uri: uri.into(), dtd: None }
    }

    fn has(&self, options: i64) -> bool {
        self.options & options != 0
    }

    fn report(&self, vm: &mut Vm, problem: Problem) -> Result<()> {
        if self.has(LIBXML_NOERROR) {
            Ok(())
        } else {
            Problem { file: self.uri.clone(), ..problem }.report(vm, self.wording)
        }
    }

    /// Nothing outside the document is read unless the options ask for it.
    fn may_load(&self, options: i64, url: &str) -> bool {
        let is_remote = url.contains("://") && !url.starts_with("file:");
        self.has(options) && !self.has(LIBXML_NO_XXE) && !(is_remote && self.has(LIBXML_NONET))
    }

    fn take_in_declarations(&mut self, vm: &mut Vm, parser: &mut Parser, document_type: &Node) -> Result<()> {
        let url = document_type.details_mut().system_id.clone().unwrap_or_default();
        let loads = self.may_load(LIBXML_DTDLOAD | LIBXML_DTDATTR | LIBXML_DTDVALID, &url);
        let declarations = declarations_of(vm, document_type, &self.uri, loads)?;
        parser.declare_entities(&declarations);
        self.dtd = parse_dtd(&declarations).ok();
        let declared: Vec<Node> =
            self.dtd.iter().flat_map(|dtd| &dtd.declarations).filter_map(|it| node_for(document_type, it)).collect();
        for entity in declared.iter().filter(|node| node.kind == Kind::Entity) {
            let details = entity.details_mut().clone();
            if let Some(url) = details.system_id.filter(|url| self.may_load(LIBXML_NOENT, url)) {
                let text = input::read_external(vm, details.public_id.as_deref(), &beside(&self.uri, &url))?
                    .unwrap_or_default();
                parser.entities.insert(entity.spelled(), lossy(&text).into());
            }
        }
        document_type.details_mut().declared = declared;
        Ok(())
    }

    fn apply_declarations(&self, element: &Node) {
        element.attribute(XML_NAMESPACE, "id").iter().for_each(|id| id.is_id.set(true));
        for declared in self.dtd.iter().filter_map(|dtd| dtd.attributes.get(&element.spelled())).flatten() {
            match (element.attribute("", &declared.attribute_name), &declared.default) {
                (Some(attribute), _) => attribute.is_id.set(matches!(declared.attribute_type, AttributeType::Id)),
                (None, AttributeDefault::Default(value) | AttributeDefault::Fixed(value))
                    if self.has(LIBXML_DTDATTR) =>
                {
                    element.set_attribute(Name::plain(&declared.attribute_name), value);
                }
                _ => {}
            }
        }
    }

    /// Space that only lays the elements out.
    fn is_layout(&self, text: &str, is_before_end: bool) -> bool {
        let is_preserved = || {
            self.current
                .lineage()
                .find_map(|it| it.attribute(XML_NAMESPACE, "space"))
                .is_some_and(|it| it.text() == "preserve")
        };
        let is_among_text =
            [self.current.first(), self.current.last()].iter().flatten().any(|child| child.kind == Kind::Text);
        let is_all_content = is_before_end && self.current.first().is_none();
        self.has(LIBXML_NOBLANKS) && is_blank(text) && !is_among_text && !is_all_content && !is_preserved()
    }

    fn add(&self, kind: Kind, name: Name, value: &str, line: u32) -> Node {
        let node = self.current.make(kind, name, value);
        node.line.set(line);
        self.current.append(&node);
        node
    }

    fn build(&mut self, vm: &mut Vm, parser: &mut Parser) -> Result<()> {
        let mut events = std::mem::take(&mut parser.events).into_iter().peekable();
        while let Some((event, line, _)) = events.next() {
            check_limits(vm)?;
            match event {
                Event::Declaration { version, encoding, standalone } => {
                    let mut details = self.current.details_mut();
                    (details.version, details.encoding, details.standalone) = (Some(version), encoding, standalone);
                }
                Event::DocumentType { name, public_id, system_id, subset } => {
                    let document_type = self.add(Kind::DocumentType, Name::plain(&name), &subset, line);
                    document_type.details_mut().public_id = public_id;
                    document_type.details_mut().system_id = system_id;
                    self.take_in_declarations(vm, parser, &document_type)?;
                }
                Event::Start { name, attributes, declarations, is_empty } => {
                    self.current = self.add(Kind::Element, name, "", line);
                    self.current.declarations.replace(declarations);
                    self.current.was_empty_tag.set(is_empty);
                    for (name, value) in attributes {
                        vm.pace(self.current.attributes.borrow().len())?;
                        self.current.set_attribute(name, &value).line.set(line);
                    }
                    if self.has(LIBXML_NSCLEAN) {
                        self.current.reconcile_namespaces();
                    }
                    self.apply_declarations(&self.current);
                }
                Event::End => self.current = self.current.parent().unwrap_or_else(|| self.current.clone()),
                Event::Text(text) if self.is_layout(&text, matches!(events.peek(), Some((Event::End, ..)))) => {}
                Event::Cdata(text) if !self.has(LIBXML_NOCDATA) => {
                    _ = self.add(Kind::Cdata, Name::default(), &text, line)
                }
                Event::Text(text) | Event::Cdata(text) => {
                    self.current.append_text(&text);
                    self.current
                        .last()
                        .iter()
                        .filter(|last| last.kind == Kind::Text)
                        .for_each(|last| last.line.set(line));
                }
                Event::Comment(text) => _ = self.add(Kind::Comment, Name::default(), &text, line),
                Event::Instruction { target, data } => {
                    _ = self.add(Kind::Instruction, Name::plain(&target), &data, line)
                }
                Event::Reference { name, text } => _ = self.add(Kind::EntityReference, Name::plain(&name), &text, line),
                Event::Problem(problem) => self.report(vm, problem)?,
            }
        }
        Ok(())
    }

    /// Gives whether the text was well formed.
    pub fn read(&mut self, vm: &mut Vm, mut parser: Parser, text: &str) -> Result<bool> {
        if self.has(LIBXML_PARSEHUGE) {
            parser.max_depth = HUGE_MAX_DEPTH;
        }
        let mut end = 0;
        loop {
            // One construct may be longer than a piece, so what is offered doubles until some is taken.
            end = text.ceil_char_boundary(end + PIECE.max(end - parser.offset.min(end)));
            let fed = parser.feed(&text[..end], end == text.len());
            self.build(vm, &mut parser)?;
            match fed {
                Ok(true) if end == text.len() => return Ok(true),
                Ok(_) => {}
                Err(problem) => return self.report(vm, problem).map(|()| false),
            }
        }
    }
}

/// A new document, unless it is not well formed. `uri` is empty for one from a string.
pub fn load(vm: &mut Vm, bytes: &[u8], options: i64, wording: Wording, uri: &str) -> Result<Option<Node>> {
    let document = Node::new_document();
    let mut loader = Loader::new(&document, options, wording, uri);
    let fatal =
        |code, message: String, line| Problem { level: LIBXML_ERR_FATAL, ..Problem::error(code, message, line) };
    let name = input::declared_encoding(bytes);
    let Some(encoding) = input::encoding_named(vm, &name)? else {
        return loader.report(vm, fatal(32, format!("Unsupported encoding: {name}"), 1)).map(|()| None);
    };
    let (text, is_whole) = input::decode(vm, bytes, encoding)?;
    if !is_whole {
        let line = text.matches('\n').count() as u32 + 1;
        return loader.report(vm, fatal(81, "Invalid bytes in character encoding".into(), line)).map(|()| None);
    }
    let is_well_formed = loader.read(vm, Parser::new(options & LIBXML_NOENT != 0), &text)?;
    document.details_mut().uri = Some(uri.to_owned()).filter(|uri| !uri.is_empty());
    Ok((is_well_formed || options & LIBXML_RECOVER != 0).then_some(document))
}

/// A file's document. Its URI is the absolute path.
pub fn load_file(vm: &mut Vm, path: &[u8], options: i64, wording: Wording) -> Result<Option<Node>> {
    let Some(bytes) = input::read(vm, path)? else { return Ok(None) };
    let uri = vm.host.real_path(path).unwrap_or_else(|_| path.to_vec());
    load(vm, &bytes, options, wording, &lossy(&uri))
}

/// Adds text in which references stand for characters and entities, as `createElement` and `addChild` take it.
pub fn append_with_references(vm: &mut Vm, node: &Node, mut text: &str) -> Result<()> {
    while let Some((before, after)) = text.split_once('&') {
        let Some((name, rest)) = after.split_once(';') else {
            return vm.warn_here(format!("unterminated entity reference {after:>15}"));
        };
        node.append_text(before);
        match super::parser::predefined(name) {
            Some(letter) => node.append_text(letter.encode_utf8(&mut [0; 4])),
            None => node.append(&node.make(Kind::EntityReference, Name::plain(name), "")),
        }
        text = rest;
    }
    node.append_text(text);
    Ok(())
}
