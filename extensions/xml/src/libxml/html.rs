//! Building a tree from HTML, as libxml2's parser for HTML 4 does.

use xmloxide::html::{HtmlParseOptions, parse_html_with_options};
use xmloxide::tree::NodeKind;

use super::errors::{Problem, Wording};
use super::input::encoding_named;
use super::load::{LIBXML_HTML_NODEFDTD, LIBXML_HTML_NOIMPLIED, LIBXML_NOBLANKS, LIBXML_NOERROR};
use super::tree::{Kind, Name, Node, check_limits};
use crate::common::*;

const DEFAULT_PUBLIC_ID: &str = "-//W3C//DTD HTML 4.0 Transitional//EN";
const DEFAULT_SYSTEM_ID: &str = "http://www.w3.org/TR/REC-html40/loose.dtd";

/// The name after `word=`.
fn named_after(text: &str, word: &str) -> Option<String> {
    let start = text.to_ascii_lowercase().find(word)? + word.len();
    let value = text[start..].trim_start().strip_prefix('=')?.trim_start_matches([' ', '"', '\'']);
    Some(value.chars().take_while(|&letter| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_')).collect())
}

/// The encoding that a `meta` element names.
pub fn meta_encoding(document: &Node) -> Option<String> {
    let mut metas = document.descendants().filter(|node| node.is_element() && node.spelled() == "meta");
    metas.find_map(|meta| meta.get("charset").or_else(|| named_after(&meta.get("content")?, "charset")))
}

/// The encoding that the start of a file names.
fn declared_encoding(bytes: &[u8]) -> Option<String> {
    let start = lossy(&bytes[..bytes.len().min(16 << 10)]).to_ascii_lowercase();
    match start.strip_prefix("<?xml") {
        _ if start.starts_with('\u{feff}') => Some("UTF-8".into()),
        Some(_) => Some("UTF-8".into()),
        None => start.split("<meta").skip(1).find_map(|tag| named_after(tag.split('>').next()?, "charset")),
    }
}

fn node_for(kind: &NodeKind, document: &Node) -> Option<Node> {
    let spelled = |prefix: &Option<String>, local: &str| {
        Name::plain(&Name { prefix: prefix.clone().unwrap_or_default(), ..Name::plain(local) }.spelled())
    };
    Some(match kind {
        NodeKind::Element { name, prefix, attributes, .. } => {
            let element = document.make(Kind::Element, spelled(prefix, name), "");
            for given in attributes {
                element.set_attribute(spelled(&given.prefix, &given.name), &given.value).is_id.set(given.name == "id");
            }
            element
        }
        NodeKind::Text { content } => document.make_text(content),
        NodeKind::CData { content } => document.make(Kind::Cdata, Name::default(), content),
        NodeKind::Comment { content } => document.make(Kind::Comment, Name::default(), content),
        // HTML has none, and takes what looks like one for a comment.
        NodeKind::ProcessingInstruction { target, data } => {
            let text = format!("?{target} {}", data.as_deref().unwrap_or_default());
            document.make(Kind::Comment, Name::default(), text.trim_end())
        }
        NodeKind::DocumentType { name, system_id, public_id, .. } => {
            let node = document.make(Kind::DocumentType, Name::plain(name), "");
            node.details_mut().public_id.clone_from(public_id);
            node.details_mut().system_id.clone_from(system_id);
            node
        }
        _ => return None,
    })
}

pub fn load(vm: &mut Vm, bytes: &[u8], options: i64, uri: &str) -> Result<Option<Node>> {
    let declared = declared_encoding(bytes);
    let encoding = declared.as_deref().map(|name| encoding_named(vm, name)).transpose()?.flatten();
    let text: String = match encoding {
        Some(encoding) => {
            encoding.decode(vm, bytes)?.into_iter().map(|code| char::from_u32(code).unwrap_or('\u{fffd}')).collect()
        }
        None => bytes.iter().copied().map(char::from).collect(),
    };
    let settings = HtmlParseOptions::default()
        .no_blanks(options & LIBXML_NOBLANKS != 0)
        .no_implied(options & LIBXML_HTML_NOIMPLIED != 0);
    let parsed = parse_html_with_options(text.trim_start_matches('\u{feff}'), &settings);
    let problems = match &parsed {
        Ok(parsed) => parsed.diagnostics.iter().map(|it| (it.message.clone(), it.location.line)).collect(),
        Err(error) => vec![(error.message.clone(), error.location.line)],
    };
    // HTML lets most end tags be left out.
    let is_omission =
        |message: &str| message.starts_with("unclosed element") || message.starts_with("implicitly closing");
    let is_reported = |message: &str| options & LIBXML_NOERROR == 0 && !is_omission(message);
    for (message, line) in problems.into_iter().filter(|(message, _)| is_reported(message)) {
        Problem { file: uri.into(), ..Problem::error(800, message, line) }.report(vm, Wording::Placed)?;
    }
    let Ok(parsed) = parsed else { return Ok(None) };

    let document = Node::new_document();
    let mut pending = vec![(parsed.root(), document.clone())];
    while let Some((original, parent)) = pending.pop() {
        for (child, node) in
            parsed.children(original).filter_map(|child| Some((child, node_for(&parsed.node(child).kind, &document)?)))
        {
            check_limits(vm)?;
            parent.append(&node);
            pending.push((child, node));
        }
    }
    if options & LIBXML_HTML_NODEFDTD != 0 {
        document
            .children()
            .find(|node| {
                node.details_mut().system_id.as_deref() == Some(DEFAULT_SYSTEM_ID) && !text.contains(DEFAULT_SYSTEM_ID)
            })
            .iter()
            .for_each(Node::detach);
    } else if document.children().all(|node| node.kind != Kind::DocumentType) {
        let default = document.make(Kind::DocumentType, Name::plain("html"), "");
        default.details_mut().public_id = Some(DEFAULT_PUBLIC_ID.into());
        default.details_mut().system_id = Some(DEFAULT_SYSTEM_ID.into());
        document.insert(&default, document.first().as_ref());
    }
    let encoding = declared.filter(|_| encoding.is_some()).or((!bytes.is_ascii()).then(|| "ISO-8859-1".into()));
    let mut details = document.details_mut();
    (details.is_html, details.standalone, details.version, details.encoding) = (true, Some(true), None, encoding);
    details.uri = Some(uri.to_owned()).filter(|uri| !uri.is_empty());
    drop(details);
    Ok(Some(document))
}
