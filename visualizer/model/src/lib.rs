//! The part of the region explorer that needs no browser: what is selected, links, graphs and listings.
//!
//! This crate is internal to Howdah and has no stable API.

#![forbid(unsafe_code)]

pub mod compare;
pub mod diagram;
pub mod editing;
pub mod flame;
pub mod glossary;
pub mod layout;
pub mod link;
pub mod listing;
pub mod program;
pub mod selection;
pub mod sharing;
pub mod speedscope;
pub mod syntax;
