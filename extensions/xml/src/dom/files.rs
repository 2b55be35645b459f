//! Loading, saving and validating documents.

use xmloxide::serial::c14n::{C14nOptions, canonicalize};
use xmloxide::validation::{ValidationResult, dtd, relaxng};

use super::mutation::check_writable;
use super::objects::{Fault, Held, bind, is_toggled, node_of, settle};
use crate::common::*;
use crate::libxml::errors::{Problem, Wording};
use crate::libxml::load::{self, *};
use crate::libxml::parser::Parser;
use crate::libxml::schema::Schema;
use crate::libxml::serialize::{Style, document_bytes, node_text};
use crate::libxml::tree::{Kind, Name, Node};
use crate::libxml::{html, input};

/// The options that a document's properties stand for, when they aren't at their defaults.
const IMPLIED: [(&str, i64); 5] = [
    ("preserveWhiteSpace", LIBXML_NOBLANKS),
    ("validateOnParse", LIBXML_DTDVALID),
    ("resolveExternals", LIBXML_DTDATTR),
    ("recover", LIBXML_RECOVER),
    ("substituteEntities", LIBXML_NOENT),
];

/// Has an object stand for a newly loaded document, which keeps its settings.
fn replace(
    vm: &mut Vm,
    this: &Object,
    source: &[u8],
    options: i64,
    load: impl FnOnce(&mut Vm, i64) -> Result<Option<Node>>,
) -> Result<bool> {
    vm.not_empty(1, source)?;
    let old = this.native::<Held>().map_or_else(Node::new_document, |held| held.node.clone());
    let options = IMPLIED
        .iter()
        .filter(|(property, _)| is_toggled(&old, property))
        .fold(options, |all, (_, option)| all | option);
    let Some(document) = load(vm, options)? else { return Ok(false) };
    let settings = old.details_mut().clone();
    let mut details = document.details_mut();
    (details.toggled, details.classes) = (settings.toggled, settings.classes);
    if details.uri.is_none() && !details.is_html {
        details.uri = vm.host.real_path(b".").ok().map(|folder| format!("{}/", lossy(&folder)));
    }
    drop(details);
    bind(this, &document);
    if options & LIBXML_DTDVALID != 0 && !document.is_in_html() {
        validate(vm, this)?;
    }
    Ok(true)
}

#[builtin("DOMDocument::loadXML")]
fn load_xml(vm: &mut Vm, this: &Object, source: &[u8], #[default(0)] options: i64) -> Result<bool> {
    replace(vm, this, source, options, |vm, options| load::load(vm, source, options, Wording::Placed, ""))
}

#[builtin("DOMDocument::load")]
fn load_from_file(vm: &mut Vm, this: &Object, filename: Path, #[default(0)] options: i64) -> Result<bool> {
    replace(vm, this, &filename, options, |vm, options| load_file(vm, &filename, options, Wording::Placed))
}

#[builtin("DOMDocument::loadHTML")]
fn load_html(vm: &mut Vm, this: &Object, source: &[u8], #[default(0)] options: i64) -> Result<bool> {
    replace(vm, this, source, options, |vm, _| html::load(vm, source, options, ""))
}

#[builtin("DOMDocument::loadHTMLFile")]
fn load_html_file(vm: &mut Vm, this: &Object, filename: Path, #[default(0)] options: i64) -> Result<bool> {
    let load = |vm: &mut Vm, _| {
        input::read(vm, &filename)?.map_or(Ok(None), |bytes| html::load(vm, &bytes, options, &lossy(&filename)))
    };
    replace(vm, this, &filename, options, load)
}

#[builtin("DOMDocumentFragment::appendXML")]
fn append_xml(vm: &mut Vm, this: &Object, data: &[u8]) -> Result<bool> {
    let fragment = node_of(vm, this)?;
    if settle(vm, &fragment, check_writable(&fragment))?.is_none() {
        return Ok(false);
    }
    let parsed = fragment.make(Kind::Fragment, Name::default(), "");
    let is_well_formed =
        Loader::new(&parsed, 0, Wording::Quoting, "").read(vm, Parser::for_fragment(), &lossy(data))?;
    parsed.children().filter(|_| is_well_formed).collect::<Vec<_>>().iter().for_each(|child| fragment.append(child));
    Ok(is_well_formed)
}

fn saved(vm: &mut Vm, this: &Object, node: Option<&Object>, options: i64, is_html: bool) -> Result<Option<Vec<u8>>> {
    let document = node_of(vm, this)?;
    let node = node.map_or(Ok(document.clone()), |node| node_of(vm, node))?;
    let is_formatted = is_toggled(&document, "formatOutput");
    let style = Style { is_html, is_formatted, is_ascii: false, spells_empty_tags: options & LIBXML_NOEMPTYTAG != 0 };
    match settle(vm, &document, Fault::WrongDocument.unless(node.document().as_ref() == Some(&document)))? {
        None => Ok(None),
        Some(()) if node == document => {
            document_bytes(vm, &node, style, !is_html && options & LIBXML_NOXMLDECL == 0).map(Some)
        }
        Some(()) => Ok(Some(node_text(vm, &node, style)?.into())),
    }
}

#[builtin("DOMDocument::saveXML")]
fn save_xml(
    vm: &mut Vm,
    this: &Object,
    #[typed("?DOMNode")] node: Option<&Object>,
    #[default(0)] options: i64,
) -> Result<Option<Vec<u8>>> {
    saved(vm, this, node, options, false)
}

#[builtin("DOMDocument::saveHTML")]
fn save_html(vm: &mut Vm, this: &Object, #[typed("?DOMNode")] node: Option<&Object>) -> Result<Option<Vec<u8>>> {
    saved(vm, this, node, 0, true)
}

#[builtin("DOMDocument::save")]
fn save(vm: &mut Vm, this: &Object, filename: Path, #[default(0)] options: i64) -> Result<Option<usize>> {
    vm.not_empty(1, &filename)?;
    saved(vm, this, None, options, false)?.map_or(Ok(None), |bytes| input::write(vm, &filename, &bytes))
}

#[builtin("DOMDocument::saveHTMLFile")]
fn save_html_file(vm: &mut Vm, this: &Object, filename: Path) -> Result<Option<usize>> {
    vm.not_empty(1, &filename)?;
    saved(vm, this, None, 0, true)?.map_or(Ok(None), |bytes| input::write(vm, &filename, &bytes))
}

/// A copy of a node, as `xmloxide` has documents.
fn converted(vm: &mut Vm, node: &Node) -> Result<Option<xmloxide::Document>> {
    let copy = node.copy(node.document().as_ref(), true);
    for (prefix, uri) in node.declarations_in_force().into_iter().filter(|_| node.is_element()) {
        copy.declare(&prefix, &uri);
    }
    Ok(xmloxide::Document::parse_str(&node_text(vm, &copy, Style::default())?).ok())
}

#[builtin("DOMNode::C14N")]
fn canonical_form(
    vm: &mut Vm,
    this: &Object,
    #[default(false)] exclusive: bool,
    #[named("withComments")]
    #[default(false)]
    with_comments: bool,
    xpath: Option<&Array>,
    #[named("nsPrefixes")] prefixes: Option<&Array>,
) -> Result<Option<String>> {
    if xpath.is_some() {
        return Err(vm.unsupported("canonicalizing the result of a query"));
    }
    let inclusive_prefixes =
        prefixes.iter().flat_map(|list| list.values()).filter_map(|it| it.as_str().map(Str::to_string)).collect();
    let options = C14nOptions { with_comments, exclusive, inclusive_prefixes };
    let node = node_of(vm, this)?;
    let is_connected = node.root().kind == Kind::Document;
    Ok(Some(
        converted(vm, &node)?
            .filter(|_| is_connected)
            .map(|document| canonicalize(&document, &options))
            .unwrap_or_default(),
    ))
}

#[builtin("Howdah\\xml_write_file")]
fn write_file(vm: &mut Vm, uri: Path, bytes: &[u8]) -> Result<Option<usize>> {
    input::write(vm, &uri, bytes)
}

fn report_all(vm: &mut Vm, problems: Vec<Problem>) -> Result<bool> {
    let is_valid = problems.is_empty();
    problems.into_iter().try_for_each(|problem| problem.report(vm, Wording::Bare)).map(|()| is_valid)
}

fn report_result(vm: &mut Vm, result: Option<ValidationResult>) -> Result<bool> {
    let Some(result) = result else { return Ok(false) };
    report_all(
        vm,
        result
            .errors
            .into_iter()
            .map(|error| Problem::error(504, error.message, error.line.unwrap_or(0) as u32))
            .collect(),
    )
}

fn validate_by_schema(vm: &mut Vm, this: &Object, source: Option<Vec<u8>>, uri: &str, flags: i64) -> Result<bool> {
    let mut schema = Schema::default();
    if source.map(|source| schema.add(vm, &source, uri, None)).transpose()? != Some(true) {
        return vm.fail_with("Invalid Schema");
    }
    let document = node_of(vm, this)?;
    let problems = schema.validate(vm, &document, flags & LIBXML_SCHEMA_CREATE != 0)?;
    report_all(vm, problems)
}

#[builtin("DOMDocument::schemaValidate")]
fn schema_validate(vm: &mut Vm, this: &Object, filename: Path, #[default(0)] flags: i64) -> Result<bool> {
    vm.not_empty(1, &filename)?;
    let source = input::read_external(vm, None, &lossy(&filename))?;
    validate_by_schema(vm, this, source, &lossy(&filename), flags)
}

#[builtin("DOMDocument::schemaValidateSource")]
fn schema_validate_source(vm: &mut Vm, this: &Object, source: &[u8], #[default(0)] flags: i64) -> Result<bool> {
    vm.not_empty(1, source)?;
    validate_by_schema(vm, this, Some(source.to_vec()), "", flags)
}

#[builtin("DOMDocument::relaxNGValidateSource")]
fn relax_ng_validate_source(vm: &mut Vm, this: &Object, source: &[u8]) -> Result<bool> {
    vm.not_empty(1, source)?;
    let Ok(schema) = relaxng::parse_relaxng(&lossy(source)) else { return vm.fail_with("Invalid RelaxNG") };
    let document = node_of(vm, this).and_then(|node| converted(vm, &node))?;
    report_result(vm, document.map(|document| relaxng::validate(&document, &schema)))
}

#[builtin("DOMDocument::relaxNGValidate")]
fn relax_ng_validate(vm: &mut Vm, this: &Object, filename: Path) -> Result<bool> {
    vm.not_empty(1, &filename)?;
    match input::read(vm, &filename)? {
        Some(source) if !source.is_empty() => relax_ng_validate_source(vm, this, &source),
        _ => vm.fail_with("Invalid RelaxNG"),
    }
}

#[builtin("DOMDocument::validate")]
fn validate(vm: &mut Vm, this: &Object) -> Result<bool> {
    let node = node_of(vm, this)?;
    let Some(document_type) = node.children().find(|child| child.kind == Kind::DocumentType) else {
        return report_all(vm, vec![Problem::error(522, "no DTD found!", 0)]);
    };
    let base = node.details_mut().uri.clone().unwrap_or_default();
    let declarations = dtd::parse_dtd(&declarations_of(vm, &document_type, &base, true)?).ok();
    let document = converted(vm, &node)?;
    report_result(
        vm,
        document.zip(declarations).map(|(mut document, declarations)| dtd::validate(&mut document, &declarations)),
    )
}
