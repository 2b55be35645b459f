//! The events that `xml_parse` hands to a program's handlers.

use std::cell::RefCell;

use howdah_runtime::class::Behavior;

use crate::common::*;
use crate::libxml::input::{declared_encoding, encoding_named};
use crate::libxml::parser::{Event, HUGE_MAX_DEPTH, Parser};
use crate::libxml::tree::Name;

constants! {
    Int: XML_ERROR_NONE = 0, XML_ERROR_NO_MEMORY = 1, XML_ERROR_SYNTAX = 2, XML_ERROR_NO_ELEMENTS = 3, XML_ERROR_INVALID_TOKEN = 4,
    XML_ERROR_UNCLOSED_TOKEN = 5, XML_ERROR_PARTIAL_CHAR = 6, XML_ERROR_TAG_MISMATCH = 7, XML_ERROR_DUPLICATE_ATTRIBUTE = 8,
    XML_ERROR_JUNK_AFTER_DOC_ELEMENT = 9, XML_ERROR_PARAM_ENTITY_REF = 10, XML_ERROR_UNDEFINED_ENTITY = 11,
    XML_ERROR_RECURSIVE_ENTITY_REF = 12, XML_ERROR_ASYNC_ENTITY = 13, XML_ERROR_BAD_CHAR_REF = 14, XML_ERROR_BINARY_ENTITY_REF = 15,
    XML_ERROR_ATTRIBUTE_EXTERNAL_ENTITY_REF = 16, XML_ERROR_MISPLACED_XML_PI = 17, XML_ERROR_UNKNOWN_ENCODING = 18,
    XML_ERROR_INCORRECT_ENCODING = 19, XML_ERROR_UNCLOSED_CDATA_SECTION = 20, XML_ERROR_EXTERNAL_ENTITY_HANDLING = 21,
    XML_OPTION_CASE_FOLDING = 1, XML_OPTION_TARGET_ENCODING = 2, XML_OPTION_SKIP_TAGSTART = 3, XML_OPTION_SKIP_WHITE = 4,
    XML_OPTION_PARSE_HUGE = 5,
}
constants! { Text: XML_SAX_IMPL = "libxml" }

#[behavior("XMLParser", "XMLReader", "XMLWriter", "DOMXPath")]
pub const UNCLONEABLE: Behavior = Behavior { is_uncloneable: true, ..Behavior::PLAIN };

/// No character takes more bytes.
const LONGEST_CHARACTER: usize = 4;

struct Feeding {
    parser: Parser,
    text: String,
    /// What hasn't been decoded, as its encoding isn't known yet or it ends in the middle of a character.
    bytes: Vec<u8>,
    encoding: Option<String>,
}

struct Held(RefCell<Option<Feeding>>);

impl Native for Held {}

/// `separator` is `None` for a parser that knows nothing of namespaces.
fn describe(event: Event, separator: Option<&[u8]>) -> Option<Array> {
    let spell = |name: &Name| match separator {
        Some(separator) if !name.uri.is_empty() => [name.uri.as_bytes(), separator, name.local.as_bytes()].concat(),
        _ => name.spelled().into(),
    };
    let entry = |name: Vec<u8>, value: &String| (KeyBuf::from(Str::from(name)), Value::from(&**value));
    Some(match event {
        Event::Start { name, attributes, declarations, .. } => {
            let declared: Array = declarations.iter().map(|(prefix, uri)| entry(prefix.clone().into(), uri)).collect();
            let spelled = declarations
                .iter()
                .filter(|_| separator.is_none())
                .map(|(prefix, uri)| entry(format!("xmlns:{prefix}").trim_end_matches(':').into(), uri));
            list![
                "start",
                spell(&name),
                spelled.chain(attributes.iter().map(|(name, value)| entry(spell(name), value))).collect::<Array>(),
                declared
            ]
        }
        Event::End => list!["end"],
        Event::Text(text) | Event::Cdata(text) if !text.is_empty() => list!["text", text],
        Event::Comment(text) => list!["other", format!("<!--{text}-->")],
        Event::Instruction { target, data } => list!["instruction", target, data],
        _ => return None,
    })
}

impl Feeding {
    /// Gives false for bytes that are not text.
    fn decode(&mut self, vm: &mut Vm, is_final: bool) -> Result<bool> {
        if self.encoding.is_none() && !is_final && !self.bytes.contains(&b'>') {
            return Ok(true);
        }
        let name = self.encoding.get_or_insert_with(|| declared_encoding(&self.bytes));
        let Some(encoding) = encoding_named(vm, name)? else { return Ok(false) };
        for held in 0..if is_final { 1 } else { LONGEST_CHARACTER.min(self.bytes.len() + 1) } {
            if let (text, true) = crate::libxml::input::decode(vm, &self.bytes[..self.bytes.len() - held], encoding)? {
                self.text += &text;
                self.bytes.drain(..self.bytes.len() - held);
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Reads some more. Each event is its line, its offset, and a list that starts with its kind.
#[builtin("Howdah\\xml_feed")]
fn feed(
    vm: &mut Vm,
    owner: &Object,
    data: &[u8],
    is_final: bool,
    is_huge: bool,
    separator: Option<&[u8]>,
) -> Result<Array> {
    let earlier = owner.native::<Held>().and_then(|held| held.0.take());
    let mut feeding = earlier.unwrap_or_else(|| Feeding {
        parser: Parser::new(true),
        text: String::new(),
        bytes: Vec::new(),
        encoding: None,
    });
    if is_huge {
        feeding.parser.max_depth = HUGE_MAX_DEPTH;
    }
    feeding.bytes.extend(data);
    vm.reserve(feeding.text.len() + feeding.bytes.len(), 1)?;
    let is_text = feeding.decode(vm, is_final)?;
    let Feeding { parser, text, .. } = &mut feeding;
    let fed = std::iter::repeat_with(|| parser.feed(text, is_final && is_text)).find(|fed| !matches!(fed, Ok(false)));
    let mut events = Array::new();
    for (event, line, offset) in std::mem::take(&mut parser.events) {
        vm.pace(1)?;
        describe(event, separator).into_iter().for_each(|event| events.push(list![line, offset, event]));
    }
    match fed {
        Some(Err(problem)) => {
            events.push(list![problem.line, parser.offset, list!["error", problem.code, problem.column]])
        }
        _ if !is_text => events.push(list![text.lines().count(), text.len(), list!["error", 9, 1]]),
        _ => {}
    }
    owner.set_native(Rc::new(Held(Some(feeding).into())));
    Ok(events)
}
