//! What earlier requests have found out about paths, for as long as the host says that nothing has changed.
//!
//! A framework includes hundreds of files in each request. With this, each costs one lookup and no system call.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::LoadedUnit;

/// A program that makes up spellings without end has all forgotten past this many.
const MAX_PATHS: usize = 20_000;

/// By the absolute path as it was spelled. The host is watching everything that each entry depends on.
#[derive(Default)]
pub(super) struct SettledPaths(FxHashMap<Box<[u8]>, Settled>);

#[derive(Default)]
pub(super) struct Settled {
    /// `None` if it is the path as it was spelled.
    real: Option<Box<[u8]>>,
    /// Whether the system has taken this spelling too. It refuses some, such as `file/..`.
    pub is_accessible: bool,
    /// What including it runs. Only a real path has this.
    pub unit: Option<Rc<LoadedUnit>>,
}

impl Settled {
    pub fn real_path(&self, spelled: &[u8]) -> Vec<u8> {
        self.real.as_deref().unwrap_or(spelled).to_vec()
    }

    pub fn is_real(&self) -> bool {
        self.real.is_none()
    }
}

impl SettledPaths {
    #[inline]
    pub fn get_mut(&mut self, spelled: &[u8]) -> Option<&mut Settled> {
        self.0.get_mut(spelled)
    }

    pub fn insert(&mut self, spelled: &[u8], real: &[u8]) {
        if self.0.len() >= MAX_PATHS {
            self.clear();
        }
        self.0.entry(real.into()).or_default();
        if spelled != real {
            self.0.insert(spelled.into(), Settled { real: Some(real.into()), ..Settled::default() });
        }
    }

    /// Forgets each spelling of a file.
    pub fn forget(&mut self, real: &[u8]) {
        self.0.retain(|spelled, settled| **settled.real.as_ref().unwrap_or(spelled) != *real);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
