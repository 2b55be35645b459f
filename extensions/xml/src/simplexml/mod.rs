//! SimpleXML. An object stands for one node, or for a selection of an element's children or attributes.

pub mod access;
pub mod methods;
mod selection;
