//! The names in a directory, or those that match a pattern.

use std::cell::{Cell, RefCell};
use std::io::{self, SeekFrom};

use super::Backend;
use crate::common::*;

pub struct Listing {
    /// The directory, which is read again on rewinding. `None` for the matches of a pattern.
    path: Option<Vec<u8>>,
    names: RefCell<Vec<Vec<u8>>>,
    next: Cell<usize>,
}

/// With `.` and `..`.
pub fn names_in(vm: &mut Vm, path: &[u8]) -> io::Result<Vec<Vec<u8>>> {
    Ok([b".".into(), b"..".into()].into_iter().chain(vm.host.read_directory(path)?).collect())
}

impl Listing {
    pub fn of_directory(vm: &mut Vm, path: &[u8]) -> io::Result<Self> {
        let names = names_in(vm, path)?;
        Ok(Self { path: crate::file::paths::absolute(vm, path).or(Some(path.to_vec())), ..Self::of_matches(names) })
    }

    pub fn of_matches(names: Vec<Vec<u8>>) -> Self {
        Self { path: None, names: names.into(), next: Cell::new(0) }
    }
}

impl Backend for Listing {
    fn kind(&self) -> &'static str {
        if self.path.is_some() { "dir" } else { "glob" }
    }

    fn is_directory(&self) -> bool {
        true
    }

    fn read_entry(&self, _: &mut Vm) -> Result<Option<Str>> {
        let name = self.names.borrow().get(self.next.get()).map(|name| name[..].into());
        self.next.update(|next| next + usize::from(name.is_some()));
        Ok(name)
    }

    fn is_seekable(&self, _: &mut Vm) -> bool {
        true
    }

    /// Any seek rewinds.
    fn seek(&self, vm: &mut Vm, _: SeekFrom) -> Result<Option<u64>> {
        if let Some(path) = &self.path {
            self.names.replace(names_in(vm, path).unwrap_or_default());
        }
        self.next.set(0);
        Ok(Some(0))
    }
}
