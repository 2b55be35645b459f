//! What earlier requests have found out about paths, for as long as the host says that nothing has changed.
//!
//! A framework includes hundreds of files in each request. With this, each costs one lookup and no system call.

use std::rc::Rc;

use howdah_bytecode::SourceKind;
use rustc_hash::FxHashMap;

use super::{LoadedUnit, Trail};

/// A program that makes up spellings without end has all forgotten past this many.
const MAX_PATHS: usize = 20_000;

/// By the absolute path as it was spelled. The host is watching everything that each entry depends on.
#[derive(Default)]
pub(super) struct SettledPaths {
    found: FxHashMap<Box<[u8]>, Settled>,
    /// With the real path of the first part that isn't there.
    missing: FxHashMap<Box<[u8]>, Box<[u8]>>,
}

#[derive(Default)]
pub(super) struct Settled {
    /// `None` if it is the path as it was spelled.
    real: Option<Box<[u8]>>,
    /// Whether the system has taken this spelling too. It refuses some, such as `file/..`.
    pub is_accessible: bool,
    /// What it was last compiled to. Only a real path has this.
    pub unit: Option<(SourceKind, Rc<LoadedUnit>)>,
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
        self.found.get_mut(spelled)
    }

    /// What including a path runs, and its real path if that differs.
    pub fn included_unit(&self, spelled: &[u8], trail: &Trail) -> Option<(&Rc<LoadedUnit>, Option<&[u8]>)> {
        let (path, settled) = self.found.get_key_value(spelled)?;
        let real = settled.real.as_deref();
        let of_real = real.map_or(Some(settled), |real| self.found.get(real))?;
        let (_, unit) = of_real.unit.as_ref().filter(|(kind, _)| *kind == SourceKind::Included)?;
        trail.note_with(|trail| {
            trail.note(settled);
            trail.note(path);
            trail.note(&**path);
            trail.note(&**unit);
        });
        Some((unit, real))
    }

    pub fn is_missing(&self, spelled: &[u8]) -> bool {
        self.missing.contains_key(spelled)
    }

    pub fn insert(&mut self, spelled: &[u8], real: &[u8]) {
        self.make_room();
        self.missing.remove(spelled);
        self.found.entry(real.into()).or_default();
        if spelled != real {
            self.found.insert(spelled.into(), Settled { real: Some(real.into()), ..Settled::default() });
        }
    }

    pub fn insert_missing(&mut self, spelled: &[u8], first_missing: &[u8]) {
        self.make_room();
        self.missing.insert(spelled.into(), first_missing.into());
    }

    fn make_room(&mut self) {
        if self.found.len() + self.missing.len() >= MAX_PATHS {
            self.clear();
        }
    }

    /// Forgets each spelling of a path that has changed, or has come to be.
    pub fn forget(&mut self, real: &[u8]) {
        self.found.retain(|spelled, settled| **settled.real.as_ref().unwrap_or(spelled) != *real);
        self.missing.retain(|_, first_missing| **first_missing != *real);
    }

    pub fn clear(&mut self) {
        self.found.clear();
        self.missing.clear();
    }
}
