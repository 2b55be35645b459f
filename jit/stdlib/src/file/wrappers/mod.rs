//! Wrappers, each of which knows what the paths with one scheme mean.

pub mod data;
pub mod php;
pub mod plain;
pub mod registry;
pub mod user;

use std::io;

use howdah_runtime::host::{self, Metadata};

use super::stream::Handle;
use crate::common::*;

constants! {
    Int: STREAM_USE_PATH = 1, STREAM_IGNORE_URL = 2, STREAM_REPORT_ERRORS = 8, STREAM_MUST_SEEK = 16,
    STREAM_URL_STAT_LINK = 1, STREAM_URL_STAT_QUIET = 2, STREAM_MKDIR_RECURSIVE = 1, STREAM_IS_URL = 1,
}

/// Among the options for opening: what is read will be run as PHP.
pub const FOR_INCLUDE: i64 = 128;

/// A request to open a stream.
#[derive(Clone, Copy)]
pub struct Opening<'a> {
    pub path: &'a [u8],
    pub mode: &'a [u8],
    /// `STREAM_USE_PATH` and its kin.
    pub options: i64,
    pub context: Option<&'a Resource>,
}

impl<'a> Opening<'a> {
    pub fn new(path: &'a [u8], mode: &'a [u8]) -> Self {
        Self { path, mode, options: 0, context: None }
    }
}

/// Why something was not opened.
pub struct Unopened {
    /// In PHP's words.
    pub reason: String,
    /// The system's number for the error, or 0.
    pub number: i32,
}

impl From<io::Error> for Unopened {
    fn from(error: io::Error) -> Self {
        Self { reason: host::describe(&error), number: error.raw_os_error().unwrap_or(0) }
    }
}

pub type Opened = std::result::Result<Handle, Unopened>;

pub fn refuse(reason: impl Into<String>) -> Result<Opened> {
    Ok(Err(Unopened { reason: reason.into(), number: 0 }))
}

/// Something that a program may do to a path.
#[derive(Clone, Copy)]
pub enum Change<'a> {
    Unlink,
    Rename {
        to: &'a [u8],
    },
    MakeDirectory {
        mode: i64,
        is_recursive: bool,
    },
    RemoveDirectory,
    /// With when it was modified and accessed, unless that is now.
    Touch(Option<[i64; 2]>),
    Mode(i64),
    /// `who` is a name or an id.
    Owner {
        who: &'a Value,
        is_group: bool,
        follows_links: bool,
    },
}

/// A built-in wrapper's scheme, and what makes it. A module lists its own in a constant named `WRAPPERS`.
pub type WrapperKind = (&'static str, fn() -> Rc<dyn Wrapper>);

pub trait Wrapper {
    /// Its `wrapper_type`.
    fn label(&self) -> &'static str;

    /// Whether `allow_url_fopen` and `allow_url_include` apply to it.
    fn is_url(&self) -> bool {
        false
    }

    fn open(&self, _vm: &mut Vm, _opening: Opening<'_>) -> Result<Opened> {
        refuse("wrapper does not support stream open")
    }

    fn open_directory(&self, _vm: &mut Vm, _path: &[u8], _context: Option<&Resource>) -> Result<Opened> {
        refuse("not implemented")
    }

    /// `flags` are `STREAM_URL_STAT_LINK` and its kin.
    fn status(&self, _vm: &mut Vm, _path: &[u8], _flags: i64, _context: Option<&Resource>) -> Result<Option<Metadata>> {
        Ok(None)
    }

    /// Whether the change was made, after a warning if not.
    fn change(&self, vm: &mut Vm, _path: &[u8], change: Change<'_>, _context: Option<&Resource>) -> Result<bool> {
        match change {
            Change::MakeDirectory { .. } | Change::RemoveDirectory => Ok(false),
            Change::Unlink => vm.fail_with(format!("{} does not allow unlinking", self.label())),
            Change::Rename { .. } => vm.fail_with(format!("{} wrapper does not support renaming", self.label())),
            _ => {
                let function = vm.builtin_name();
                vm.fail_with(format!("Cannot call {}() for a non-standard stream", function.trim_start_matches('l')))
            }
        }
    }
}
