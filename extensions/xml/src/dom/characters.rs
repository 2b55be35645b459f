//! Text, comments and the other leaves. Offsets count characters.

use super::objects::{Allowed, Fault, bind, checked_name, node_of, object_of, settle};
use crate::common::*;
use crate::libxml::tree::{Kind, Name, Node};

/// Has an object that was made with `new` stand for a node of no document.
pub fn construct(vm: &mut Vm, this: &Object, kind: Kind, name: Allowed<Name>, value: &[u8]) -> Result<()> {
    name.map(|name| bind(this, &Node::new(kind, name, &lossy(value), None))).map_err(|fault| fault.throw(vm))
}

#[builtin("DOMText::__construct")]
fn construct_text(vm: &mut Vm, this: &Object, #[default("")] data: &[u8]) -> Result<()> {
    construct(vm, this, Kind::Text, Ok(Name::default()), data)
}

#[builtin("DOMComment::__construct")]
fn construct_comment(vm: &mut Vm, this: &Object, #[default("")] data: &[u8]) -> Result<()> {
    construct(vm, this, Kind::Comment, Ok(Name::default()), data)
}

#[builtin("DOMCdataSection::__construct")]
fn construct_cdata(vm: &mut Vm, this: &Object, data: &[u8]) -> Result<()> {
    construct(vm, this, Kind::Cdata, Ok(Name::default()), data)
}

#[builtin("DOMDocumentFragment::__construct")]
fn construct_fragment(vm: &mut Vm, this: &Object) -> Result<()> {
    construct(vm, this, Kind::Fragment, Ok(Name::default()), b"")
}

#[builtin("DOMEntityReference::__construct")]
fn construct_reference(vm: &mut Vm, this: &Object, name: &[u8]) -> Result<()> {
    construct(vm, this, Kind::EntityReference, checked_name(name), b"")
}

#[builtin("DOMProcessingInstruction::__construct")]
fn construct_instruction(vm: &mut Vm, this: &Object, name: &[u8], #[default("")] value: &[u8]) -> Result<()> {
    construct(vm, this, Kind::Instruction, checked_name(name), value)
}

/// Where some characters lie, in bytes.
fn range_in(text: &str, offset: i64, count: i64) -> Allowed<std::ops::Range<usize>> {
    let mut starts = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    let start = usize::try_from(offset)
        .ok()
        .filter(|_| count >= 0)
        .and_then(|offset| starts.nth(offset))
        .ok_or(Fault::IndexSize)?;
    Ok(start..if count == 0 { start } else { starts.nth(count as usize - 1).unwrap_or(text.len()) })
}

#[builtin("DOMCharacterData::substringData")]
fn substring_data(vm: &mut Vm, this: &Object, offset: i64, count: i64) -> Result<Value> {
    let node = node_of(vm, this)?;
    let part = range_in(&node.value(), offset, count).map(|range| Value::from(&node.value()[range]));
    Ok(settle(vm, &node, part)?.unwrap_or(Value::FALSE))
}

#[builtin("DOMCharacterData::replaceData")]
fn replace_data(vm: &mut Vm, this: &Object, offset: i64, count: i64, data: &[u8]) -> Result<bool> {
    let node = node_of(vm, this)?;
    let replaced =
        node.edit_value(|value| range_in(value, offset, count).map(|range| value.replace_range(range, &lossy(data))));
    Ok(settle(vm, &node, replaced)?.is_some())
}

#[builtin("DOMCharacterData::insertData")]
fn insert_data(vm: &mut Vm, this: &Object, offset: i64, data: &[u8]) -> Result<bool> {
    replace_data(vm, this, offset, 0, data)
}

#[builtin("DOMCharacterData::deleteData")]
fn delete_data(vm: &mut Vm, this: &Object, offset: i64, count: i64) -> Result<bool> {
    replace_data(vm, this, offset, count, b"")
}

#[builtin("DOMCharacterData::appendData", returns = "true")]
fn append_data(vm: &mut Vm, this: &Object, data: &[u8]) -> Result<bool> {
    node_of(vm, this)?.edit_value(|value| value.push_str(&lossy(data)));
    Ok(true)
}

#[builtin("DOMText::splitText")]
fn split_text(vm: &mut Vm, this: &Object, offset: i64) -> Result<Value> {
    vm.non_negative(1, offset)?;
    let node = node_of(vm, this)?;
    let Ok(rest) = node.edit_value(|value| range_in(value, offset, 0).map(|range| value.split_off(range.start))) else {
        return Ok(Value::FALSE);
    };
    let rest = node.make(node.kind, Name::default(), &rest);
    node.parent().iter().for_each(|parent| parent.insert(&rest, node.next().as_ref()));
    object_of(vm, &rest).map(Value::from)
}

#[builtin("DOMText::isWhitespaceInElementContent", "DOMText::isElementContentWhitespace")]
fn is_whitespace(vm: &mut Vm, this: &Object) -> Result<bool> {
    node_of(vm, this).map(|node| crate::libxml::parser::is_blank(&node.value()))
}
