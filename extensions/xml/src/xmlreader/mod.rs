//! What `XMLReader` needs of the parser.

use crate::common::*;
use crate::dom::objects::{node_of, object_of};
use crate::libxml::errors::Wording;
use crate::libxml::load::load;
use crate::libxml::tree::Node;

/// A document, and whether it is well formed. If not, it is empty.
#[builtin("Howdah\\xml_load_for_reader")]
fn load_for_reader(vm: &mut Vm, source: &[u8], options: i64, uri: &[u8]) -> Result<Array> {
    let document = load(vm, source, options, Wording::Quoting, &lossy(uri))?;
    let is_well_formed = document.is_some();
    Ok(list![object_of(vm, &document.unwrap_or_else(Node::new_document))?, is_well_formed])
}

#[builtin("Howdah\\xml_is_empty_tag")]
fn is_empty_tag(vm: &mut Vm, element: &Object) -> Result<bool> {
    node_of(vm, element).map(|element| element.was_empty_tag.get())
}
