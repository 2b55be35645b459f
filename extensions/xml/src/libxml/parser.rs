//! Turns XML into events, and checks that it is well formed. It can be given its text a piece at a time.

use std::collections::{HashMap, HashSet};

use xmloxide::validation::dtd::{EntityKind, parse_dtd};
use xmlparser::{ElementEnd, StreamError, Token, Tokenizer, XmlCharExt};

use super::errors::{LIBXML_ERR_ERROR, LIBXML_ERR_FATAL, Problem};
use super::tree::{Declaration, Name, XML_NAMESPACE};

/// Entities may add this much to a document, and five times its own length.
const EXPANSION_ALLOWANCE: usize = 1 << 20;
const MAX_ENTITY_DEPTH: usize = 20;
pub const USUAL_MAX_DEPTH: usize = 256;
pub const HUGE_MAX_DEPTH: usize = 2048;

pub enum Event {
    Declaration {
        version: String,
        encoding: Option<String>,
        standalone: Option<bool>,
    },
    DocumentType {
        name: String,
        public_id: Option<String>,
        system_id: Option<String>,
        subset: String,
    },
    Start {
        name: Name,
        attributes: Vec<(Name, String)>,
        declarations: Vec<Declaration>,
        is_empty: bool,
    },
    End,
    Text(String),
    Cdata(String),
    Comment(String),
    Instruction {
        target: String,
        data: String,
    },
    /// A declared entity that is not replaced, and its text.
    Reference {
        name: String,
        text: String,
    },
    /// One that the parser goes on after.
    Problem(Problem),
}

/// libxml2's number for an error, and its words.
type Flaw = (i64, String);
type Parsed<T> = Result<T, Flaw>;

struct Open {
    spelled: String,
    line: u32,
    declarations: Vec<Declaration>,
}

#[derive(Default)]
pub struct Parser {
    /// Each event with its line, and the offset of its end.
    pub events: Vec<(Event, u32, usize)>,
    pub replaces_entities: bool,
    pub max_depth: usize,
    /// The replacement of each entity. An external one has none, unless it has been loaded.
    pub entities: HashMap<String, String>,
    /// How far the text has been read.
    pub offset: usize,
    line: u32,
    open: Vec<Open>,
    has_root: bool,
    has_document_type: bool,
    /// Whether there may be declarations that haven't been read.
    has_external_subset: bool,
    allowance: usize,
    entity_depth: usize,
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_xml_name_start()) && text.chars().all(|letter| letter.is_xml_name())
}

pub fn is_blank(text: &str) -> bool {
    text.bytes().all(|byte| b" \t\r\n".contains(&byte))
}

/// Splits off a string in quotes.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    text[1..].split_once(quote)
}

pub fn pseudo_attribute<'a>(declaration: &'a str, name: &str) -> Option<&'a str> {
    Some(quoted(declaration.split_once(name)?.1.trim_start().strip_prefix('=')?)?.0)
}

/// Splits what follows `[` at its `]`.
fn internal_subset(text: &str) -> Option<(&str, &str)> {
    let mut rest = text;
    loop {
        rest = &rest[rest.find([']', '"', '\'', '<'])?..];
        rest = match rest.as_bytes() {
            [b']', ..] => return Some((&text[..text.len() - rest.len()], &rest[1..])),
            [b'<', b'!', b'-', b'-', ..] => rest.split_once("-->")?.1,
            [b'<', ..] => &rest[1..],
            _ => quoted(rest)?.1,
        };
    }
}

/// The event for what follows `<!DOCTYPE`, and the text after it.
fn document_type(text: &str) -> Option<(Event, &str)> {
    let text = text.trim_start();
    let (name, mut rest) = text.split_at(text.find(|letter: char| !letter.is_xml_name())?);
    let (mut public_id, mut system_id, mut subset) = (None, None, "");
    if let Some(ids) = rest.trim_start().strip_prefix("PUBLIC") {
        (public_id, rest) = quoted(ids).map(|(id, rest)| (Some(id.to_owned()), rest))?;
    }
    if let Some(id) = if public_id.is_some() { Some(rest) } else { rest.trim_start().strip_prefix("SYSTEM") } {
        (system_id, rest) = quoted(id).map(|(id, rest)| (Some(id.to_owned()), rest))?;
    }
    if let Some(inside) = rest.trim_start().strip_prefix('[') {
        (subset, rest) = internal_subset(inside)?;
    }
    Some((
        Event::DocumentType { name: name.into(), public_id, system_id, subset: subset.into() },
        rest.trim_start().strip_prefix('>')?,
    ))
}

/// What a character reference or one of XML's own entities stands for.
pub fn predefined(name: &str) -> Option<char> {
    let code = match name.as_bytes() {
        b"lt" => return Some('<'),
        b"gt" => return Some('>'),
        b"amp" => return Some('&'),
        b"quot" => return Some('"'),
        b"apos" => return Some('\''),
        [b'#', b'x', ..] => u32::from_str_radix(&name[2..], 16).ok()?,
        _ => name.strip_prefix('#')?.parse().ok()?,
    };
    char::from_u32(code).filter(XmlCharExt::is_xml_char)
}

fn with_line_feeds(text: &str) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() }
}

/// Whether more text could make a construct whole, which the tokenizer has failed in.
fn is_cut_short(error: &xmlparser::Error, rest: &str) -> bool {
    use xmlparser::Error::*;
    let is_unclosed = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>"), ("<", ">")]
        .into_iter()
        .find(|(opening, _)| rest.starts_with(opening))
        .is_some_and(|(_, closing)| !rest.contains(closing));
    is_unclosed
        || matches!(
            error,
            InvalidElement(StreamError::UnexpectedEndOfStream, _)
                | InvalidAttribute(StreamError::UnexpectedEndOfStream, _)
        )
}

fn in_words(error: &xmlparser::Error) -> Flaw {
    use xmlparser::Error::*;
    let (code, words) = match error {
        InvalidComment(..) => (45, "Comment not terminated"),
        InvalidCdata(..) => (63, "CData section not finished"),
        InvalidPI(..) => (47, "ParsePI: PI not finished"),
        InvalidCharData(StreamError::InvalidCharacterData, _) => (62, "Sequence ']]>' not allowed in content"),
        InvalidCharData(StreamError::NonXmlChar(letter, _), _) => {
            return (9, format!("PCDATA invalid Char value {}", u32::from(*letter)));
        }
        InvalidAttribute(StreamError::InvalidQuote(..), _) => (39, "AttValue: \" or ' expected"),
        InvalidAttribute(StreamError::UnexpectedEndOfStream, _) => (73, "Couldn't find end of Start Tag"),
        InvalidAttribute(..) => (65, "attributes construct error"),
        _ => (68, "StartTag: invalid element name"),
    };
    (code, words.into())
}

impl Parser {
    pub fn new(replaces_entities: bool) -> Self {
        Self {
            replaces_entities,
            max_depth: USUAL_MAX_DEPTH,
            line: 1,
            allowance: EXPANSION_ALLOWANCE,
            ..Self::default()
        }
    }

    /// For content that has no document around it.
    pub fn for_fragment() -> Self {
        let around = Open { spelled: String::new(), line: 1, declarations: Vec::new() };
        Self { open: vec![around], has_root: true, ..Self::new(false) }
    }

    fn emit(&mut self, event: Event) {
        self.events.push((event, self.line, self.offset));
    }

    fn complain(&mut self, code: i64, message: String) {
        self.emit(Event::Problem(Problem { level: LIBXML_ERR_ERROR, ..Problem::error(code, message, self.line) }));
    }

    fn advance(&mut self, text: &str, to: usize) {
        if self.entity_depth == 0 && to > self.offset {
            self.line += text[self.offset..to].matches('\n').count() as u32;
            self.allowance += 5 * (to - self.offset);
            self.offset = to;
        }
    }

    /// Reads on, in a text that starts with all that it has been given before. It stops after a document type,
    /// so that the caller can load what that refers to, and then gives false.
    pub fn feed(&mut self, text: &str, is_final: bool) -> Result<bool, Problem> {
        self.read(text, is_final).map_err(|(code, message)| {
            let start = text[..self.offset].rfind('\n').map_or(0, |end| end + 1);
            let context = text[start..].lines().next().unwrap_or_default().chars().take(80).collect();
            let column = (self.offset - start + 1) as u32;
            Problem { level: LIBXML_ERR_FATAL, column, context, ..Problem::error(code, message, self.line) }
        })
    }

    fn read(&mut self, text: &str, is_final: bool) -> Parsed<bool> {
        if self.offset == 0 {
            let start = text.strip_prefix('\u{feff}').unwrap_or(text);
            let declaration = start.strip_prefix("<?xml").filter(|rest| rest.starts_with(char::is_whitespace));
            match declaration.map(|rest| rest.split_once("?>")) {
                Some(Some((declaration, rest))) => {
                    let part = |name| pseudo_attribute(declaration, name).map(str::to_owned);
                    let version = part("version").ok_or((96, "Malformed declaration expecting version".into()))?;
                    self.advance(text, text.len() - rest.len());
                    self.emit(Event::Declaration {
                        version,
                        encoding: part("encoding"),
                        standalone: part("standalone").map(|it| it == "yes"),
                    });
                }
                _ if !is_final && !start.contains('>') => return Ok(true),
                _ => self.offset = text.len() - start.len(),
            }
        }
        // Text at the end may stop in the middle of a reference.
        let end = if is_final { text.len() } else { text.rfind('>').map_or(0, |last| last + 1).max(self.offset) };
        if !self.read_tokens(text, self.offset..end, is_final)? {
            return Ok(false);
        }
        match self.open.last() {
            _ if !is_final => Ok(true),
            Some(Open { spelled, line, .. }) if !spelled.is_empty() => {
                Err((77, format!("Premature end of data in tag {spelled} line {line}")))
            }
            _ if text.is_empty() && !self.has_root => Err((4, "Document is empty".into())),
            _ if !self.has_root => Err((4, "Start tag expected, '<' not found".into())),
            _ => Ok(true),
        }
    }

    /// Takes in the entities that some declarations have. The first with a name counts.
    pub fn declare_entities(&mut self, subset: &str) {
        for (name, entity) in parse_dtd(subset).map(|dtd| dtd.entities).unwrap_or_default() {
            let text = if let EntityKind::Internal(text) = entity.kind { text } else { String::new() };
            self.entities.entry(name).or_insert(text);
        }
    }

    fn read_document_type(&mut self, text: &str, is_final: bool) -> Parsed<bool> {
        let Some((event, rest)) = document_type(&text[self.offset + "<!DOCTYPE".len()..]) else {
            return if is_final { Err((61, "DOCTYPE improperly terminated".into())) } else { Ok(true) };
        };
        if let Event::DocumentType { system_id, subset, .. } = &event {
            self.has_external_subset = system_id.is_some() || subset.contains('%');
            self.declare_entities(subset);
        }
        self.has_document_type = true;
        self.advance(text, text.len() - rest.len());
        self.emit(event);
        Ok(false)
    }

    fn read_tokens(&mut self, text: &str, range: std::ops::Range<usize>, is_final: bool) -> Parsed<bool> {
        let (mut start, mut attributes) = (None, Vec::new());
        for token in Tokenizer::from_fragment(text, range) {
            let rest = if self.entity_depth == 0 { &text[self.offset..] } else { "" };
            let token = match token {
                Ok(token) => token,
                Err(_) if rest.starts_with("<!DOCTYPE") && !self.has_root && !self.has_document_type => {
                    return self.read_document_type(text, is_final);
                }
                Err(error) if !is_final && is_cut_short(&error, rest) => return Ok(true),
                Err(_) if rest.starts_with("<?xml ") => {
                    return Err((64, "XML or text declaration not at start of entity".into()));
                }
                Err(error) => return Err(in_words(&error)),
            };
            let is_outside = self.open.is_empty();
            match token {
                Token::ElementStart { .. } | Token::Cdata { .. } if is_outside && self.has_root => {
                    return Err(self.stray());
                }
                Token::Text { text } if is_outside && !is_blank(&text) => return Err(self.stray()),
                Token::ElementStart { span, .. } => start = Some(&span.as_str()[1..]),
                Token::Attribute { prefix, local, value, .. } => {
                    attributes.push((prefix.as_str(), local.as_str(), value.as_str()))
                }
                _ => self.advance(text, token.span().end()),
            }
            match token {
                Token::ElementEnd { end: ElementEnd::Close(prefix, local), .. } => {
                    self.close(&Name { prefix: prefix.to_string(), ..Name::plain(&local) }.spelled())?;
                }
                Token::ElementEnd { end, .. } => {
                    self.start(
                        start.take().unwrap_or_default(),
                        &std::mem::take(&mut attributes),
                        end == ElementEnd::Empty,
                    )?;
                }
                Token::Text { text } if !is_outside => self.content(&with_line_feeds(&text))?,
                Token::Cdata { text, .. } => self.emit(Event::Cdata(with_line_feeds(&text))),
                Token::Comment { text, .. } => self.emit(Event::Comment(with_line_feeds(&text))),
                Token::ProcessingInstruction { target, content, .. } => {
                    self.emit(Event::Instruction {
                        target: target.to_string(),
                        data: with_line_feeds(content.as_deref().unwrap_or_default()),
                    });
                }
                _ => {}
            }
        }
        match start {
            Some(name) if is_final => Err((73, format!("Couldn't find end of Start Tag {name} line {}", self.line))),
            _ => Ok(true),
        }
    }

    fn stray(&self) -> Flaw {
        if self.has_root {
            (5, "Extra content at the end of the document".into())
        } else {
            (4, "Start tag expected, '<' not found".into())
        }
    }

    fn resolve(&mut self, spelled: &str, is_attribute: bool) -> Name {
        let name = Name::qualified(spelled, "");
        let declared =
            self.open.iter().rev().flat_map(|open| &open.declarations).find(|(prefix, _)| *prefix == name.prefix);
        match (&*name.prefix, declared) {
            ("xml", _) => Name { uri: XML_NAMESPACE.into(), ..name },
            ("", _) if is_attribute => name,
            (_, Some((_, uri))) => Name { uri: uri.clone(), ..name },
            ("", None) => name,
            (prefix, None) => {
                self.complain(201, format!("Namespace prefix {prefix} on {} is not defined", name.local));
                Name::plain(spelled)
            }
        }
    }

    fn start(&mut self, spelled: &str, given: &[(&str, &str, &str)], is_empty: bool) -> Parsed<()> {
        if self.open.len() > self.max_depth {
            return Err((114, format!("Excessive depth in document: {} use XML_PARSE_HUGE option", self.open.len())));
        }
        let (mut declarations, mut plain, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for &(prefix, local, value) in given {
            let name = Name { prefix: prefix.into(), ..Name::plain(local) }.spelled();
            if given.len() > 1 && !seen.insert((prefix, local)) {
                return Err((42, format!("Attribute {name} redefined")));
            }
            let value = self.attribute_value(value)?;
            match (prefix, local) {
                ("xmlns", declared) => declarations.push((declared.to_owned(), value)),
                ("", "xmlns") => declarations.push((String::new(), value)),
                _ => plain.push((name, value)),
            }
        }
        self.has_root = true;
        self.open.push(Open { spelled: spelled.into(), line: self.line, declarations: declarations.clone() });
        let attributes = plain.into_iter().map(|(name, value)| (self.resolve(&name, true), value)).collect();
        let name = self.resolve(spelled, false);
        self.emit(Event::Start { name, attributes, declarations, is_empty });
        if is_empty { self.close(spelled) } else { Ok(()) }
    }

    fn close(&mut self, closing: &str) -> Parsed<()> {
        match self.open.pop() {
            Some(open) if open.spelled == closing => self.emit(Event::End),
            Some(Open { spelled, line, .. }) => {
                return Err((76, format!("Opening and ending tag mismatch: {spelled} line {line} and {closing}")));
            }
            None => return Err(self.stray()),
        }
        Ok(())
    }

    /// Splits what follows `&` at its `;`.
    fn reference(text: &str) -> Parsed<(&str, &str)> {
        let (name, rest) =
            text.split_at(text.find(|letter: char| !letter.is_xml_name() && letter != '#').unwrap_or(text.len()));
        match rest.strip_prefix(';') {
            _ if name.is_empty() => Err((68, "xmlParseEntityRef: no name".into())),
            None => Err((23, "EntityRef: expecting ';'".into())),
            Some(_) if name.starts_with('#') && predefined(name).is_none() => {
                Err((9, "xmlParseCharRef: invalid xmlChar value".into()))
            }
            Some(rest) => Ok((name, rest)),
        }
    }

    /// Reads an entity's replacement, within the limits on how much entities may add.
    fn within_entity<T>(&mut self, name: &str, read: impl FnOnce(&mut Self, &str) -> Parsed<T>) -> Parsed<T> {
        let text = self.entities.get(name).cloned();
        if text.is_none() {
            let message = format!("Entity '{name}' not defined");
            if !self.has_external_subset {
                return Err((26, message));
            }
            self.complain(27, message);
        }
        let text = text.unwrap_or_default();
        if self.entity_depth == MAX_ENTITY_DEPTH {
            return Err((89, "Detected an entity reference loop".into()));
        }
        let too_much = || (114, "Maximum entity amplification factor exceeded, see xmlCtxtSetMaxAmplification.".into());
        self.allowance = self.allowance.checked_sub(text.len() + size_of::<Event>()).ok_or_else(too_much)?;
        self.entity_depth += 1;
        read(self, &text).inspect(|_| self.entity_depth -= 1)
    }

    fn attribute_value(&mut self, raw: &str) -> Parsed<String> {
        let spaced = with_line_feeds(raw).replace(['\n', '\t'], " ");
        let (mut value, mut rest) = (String::new(), &*spaced);
        while let Some((before, after)) = rest.split_once('&') {
            let name;
            (name, rest) = Self::reference(after)?;
            value += before;
            match predefined(name) {
                Some(letter) => value.push(letter),
                None => value += &self.within_entity(name, Self::attribute_value)?,
            }
        }
        Ok(value + rest)
    }

    fn content(&mut self, mut rest: &str) -> Parsed<()> {
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once('&') {
            let name;
            (name, rest) = Self::reference(after)?;
            text += before;
            if let Some(letter) = predefined(name) {
                text.push(letter);
                continue;
            }
            self.emit(Event::Text(std::mem::take(&mut text)));
            let (first, depth) = (self.events.len(), self.open.len());
            self.within_entity(name, |parser, text| parser.read_tokens(text, 0..text.len(), true))?;
            if self.open.len() != depth {
                return Err((85, "chunk is not well balanced".into()));
            }
            if !self.replaces_entities {
                self.fold_into_reference(name, first);
            }
        }
        self.emit(Event::Text(text + rest));
        Ok(())
    }

    /// Replaces the events from an entity with one that has their text.
    fn fold_into_reference(&mut self, name: &str, first: usize) {
        let mut all = String::new();
        for (event, ..) in self.events.split_off(first) {
            match event {
                Event::Text(text) | Event::Cdata(text) | Event::Reference { text, .. } => all += &text,
                Event::Problem(_) => self.emit(event),
                _ => {}
            }
        }
        self.emit(Event::Reference { name: name.into(), text: all });
    }
}
