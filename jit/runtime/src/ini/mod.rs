//! The settings of `php.ini`: their values, and changing them.
//!
//! The [`Library`] declares them, each as a [`Setting`]. A setting has a start-up value, which the host gives with
//! [`Vm::configure`], and a current one, which a script may change until [`Vm::restore_settings`].

mod quantity;
mod setting;

use std::borrow::Cow;
use std::rc::Rc;
use std::time::Duration;

use indexmap::IndexMap;
pub use quantity::{parse_quantity, read_quantity};
use rustc_hash::FxBuildHasher;
pub use setting::{Access, Setting};

use crate::ops::str_to_int;
use crate::{Level, Library, Result, Vm};

/// A setting with its values. `None` is no value, which `ini_get` shows as an empty string.
pub struct Entry {
    pub setting: &'static Setting,
    pub extension: &'static str,
    pub at_startup: Option<Cow<'static, [u8]>>,
    pub current: Option<Cow<'static, [u8]>>,
}

/// Why a start-up value was not taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Unknown,
    Invalid,
    /// PHP would take it, but Howdah can't do what it asks for.
    Unsupported,
}

/// Who is changing a setting for one request, before its script starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Authority {
    /// A `.user.ini`
    Folder,
    /// The web server
    Server,
    /// The web server, so that nothing else may change it.
    Administrator,
}

/// What the host's ini files and options said, including names that are not settings.
#[derive(Default)]
pub struct Configuration {
    pub loaded_file: Option<Vec<u8>>,
    pub scanned_files: Vec<Vec<u8>>,
    /// In the order that they were read.
    pub assignments: Vec<Assignment>,
}

/// `name = value`, or `name[offset] = value`.
pub struct Assignment {
    pub name: Vec<u8>,
    pub offset: Option<Vec<u8>>,
    pub value: Vec<u8>,
}

/// The value of each setting. Those that hot paths read are also kept as numbers.
pub struct Settings {
    entries: IndexMap<&'static [u8], Entry, FxBuildHasher>,
    /// The positions of the entries that have ever been given a value.
    touched: Vec<usize>,
    /// The settings that an [`Authority::Administrator`] has fixed for this request.
    locked: Vec<&'static str>,
    is_starting: bool,
    /// How many times any has been given a value. See [`Derived`].
    changes: u64,
    pub configuration: Rc<Configuration>,
    /// In lower case.
    pub disabled_functions: Vec<Vec<u8>>,
    pub precision: i32,
    pub serialize_precision: i32,
    pub backtrack_limit: u32,
    pub recursion_limit: u32,
    pub ignores_repeated_errors: bool,
}

/// Something that a hot path needs, and that follows from the settings alone. See [`Vm::derived`].
pub trait Derived: Copy + 'static {
    fn from_settings(settings: &Settings) -> Self;
}

/// With the number of changes that there had been when it was worked out.
struct Remembered<T>(Option<(u64, T)>);

impl<T> Default for Remembered<T> {
    fn default() -> Self {
        Self(None)
    }
}

/// Reads a value as PHP reads a switch.
pub fn is_on(value: &[u8]) -> bool {
    str_to_int(value) != 0 || ["on", "yes", "true"].iter().any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
}

impl Settings {
    pub(crate) fn new(library: &dyn Library) -> Self {
        let groups = library.settings();
        let count = groups.iter().map(|(_, settings)| settings.len()).sum();
        let mut entries = IndexMap::with_capacity_and_hasher(count, FxBuildHasher);
        for (extension, settings) in groups {
            for setting in settings {
                let default = setting.default.map(|text| Cow::Borrowed(text.as_bytes()));
                let extension = setting.extension.unwrap_or(extension);
                let entry = Entry { setting, extension, at_startup: default.clone(), current: default };
                let earlier = entries.insert(setting.name.as_bytes(), entry);
                debug_assert!(earlier.is_none(), "{} is declared twice", setting.name);
            }
        }
        Self {
            entries,
            touched: Vec::new(),
            locked: Vec::new(),
            is_starting: false,
            changes: 0,
            configuration: Rc::default(),
            disabled_functions: Vec::new(),
            precision: 14,
            serialize_precision: -1,
            ignores_repeated_errors: false,
            backtrack_limit: 1_000_000,
            recursion_limit: 100_000,
        }
    }

    pub fn entry(&self, name: &[u8]) -> Option<&Entry> {
        self.entries.get(name)
    }

    /// In the order of their declarations.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    /// `None` if the setting is unknown or has no value.
    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.entry(name.as_bytes())?.current.as_deref()
    }

    /// A setting's value, unless it is empty.
    pub fn text(&self, name: &str) -> Option<&[u8]> {
        self.get(name).filter(|value| !value.is_empty())
    }

    pub fn flag(&self, name: &str) -> bool {
        self.get(name).is_some_and(is_on)
    }

    pub fn int(&self, name: &str) -> i64 {
        self.get(name).map_or(0, parse_quantity)
    }

    /// `max_execution_time`
    pub fn time_limit(&self) -> Option<Duration> {
        let seconds = u64::try_from(str_to_int(self.get("max_execution_time")?)).ok()?;
        (seconds > 0).then(|| Duration::from_secs(seconds))
    }

    /// Whether the host or a script has given a setting a value, even if that was the default.
    pub fn was_ever_set(&self, name: &str) -> bool {
        self.entries.get_index_of(name.as_bytes()).is_some_and(|at| self.touched.contains(&at))
    }

    /// Whether the value that is being checked is a start-up value.
    pub fn is_starting(&self) -> bool {
        self.is_starting
    }
}

impl Vm {
    /// It is only worked out again once some setting has changed.
    #[inline]
    pub fn derived<T: Derived>(&mut self) -> T {
        let changes = self.ini.changes;
        match self.extension::<Remembered<T>>().0 {
            Some((known_at, value)) if known_at == changes => value,
            _ => {
                let value = T::from_settings(&self.ini);
                self.extension::<Remembered<T>>().0 = Some((changes, value));
                value
            }
        }
    }

    /// Gives a setting its start-up value, which also becomes the current one. Its check may print a warning.
    pub fn configure(&mut self, name: &[u8], value: &[u8]) -> std::result::Result<(), Refusal> {
        let (at, _, entry) = self.ini.entries.get_full(name).ok_or(Refusal::Unknown)?;
        let setting = entry.setting;
        if !setting.supports(value) {
            return Err(Refusal::Unsupported);
        }
        if !self.while_starting(|vm| (setting.check)(vm, value)).unwrap_or(false) {
            return Err(Refusal::Invalid);
        }
        self.ini.entries[at].at_startup = Some(value.to_vec().into());
        self.store_setting(at, Some(value.to_vec().into()));
        Ok(())
    }

    /// Does something before any script runs, when diagnostics are start-up errors and nothing can catch.
    pub fn while_starting<T>(&mut self, action: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        self.ini.is_starting = true;
        let result = action(self);
        self.ini.is_starting = false;
        self.unwinding = None;
        result.ok()
    }

    /// Changes a setting as `ini_set` does: if a script may, and if the value passes the setting's check.
    pub fn change_ini(&mut self, name: &[u8], value: &[u8]) -> Result<bool> {
        let Some(setting) = self.ini.entry(name).map(|entry| entry.setting) else { return Ok(false) };
        if setting.access != Access::Anywhere || self.ini.locked.contains(&setting.name) {
            return Ok(false);
        }
        if !setting.supports(value) {
            return self.raise(Level::WARNING, unsupported_message(name, value)).map(|()| false);
        }
        Ok((setting.check)(self, value)? && self.set_ini(name, value))
    }

    /// Changes a setting for this request. As in PHP, one that is unknown, or is not this authority's, stays as it is.
    pub fn override_ini(&mut self, name: &[u8], value: &[u8], authority: Authority) -> Result<()> {
        let Some(setting) = self.ini.entry(name).map(|entry| entry.setting) else { return Ok(()) };
        let is_allowed = authority != Authority::Folder || setting.access != Access::System;
        if !is_allowed || self.ini.locked.contains(&setting.name) {
            return Ok(());
        }
        // Which functions exist is a part of the program, which outlives the request.
        if !setting.supports(value) || setting.name == "disable_functions" {
            self.library.log(self, format!("{} for one request", unsupported_message(name, value)).as_bytes());
            return Ok(());
        }
        let is_valid = match authority {
            Authority::Folder => (setting.check)(self, value)?,
            _ => self.while_starting(|vm| (setting.check)(vm, value)).unwrap_or(false),
        };
        if is_valid && self.set_ini(name, value) && authority == Authority::Administrator {
            self.ini.locked.push(setting.name);
        }
        Ok(())
    }

    /// Changes a setting's current value with no check, for a built-in that has made its own. False if it is unknown.
    pub fn set_ini(&mut self, name: &[u8], value: &[u8]) -> bool {
        let Some(at) = self.ini.entries.get_index_of(name) else { return false };
        self.store_setting(at, Some(value.to_vec().into()));
        true
    }

    /// Gives one setting its start-up value again, with no check.
    pub fn restore_setting(&mut self, name: &[u8]) {
        if let Some((at, _, entry)) = self.ini.entries.get_full(name) {
            self.store_setting(at, entry.at_startup.clone());
        }
    }

    /// Gives every setting its start-up value again, and repeats the effects of those that were ever set.
    /// It runs no PHP and raises nothing. Call it after the state that those effects write to has been reset.
    pub fn restore_settings(&mut self) {
        self.ini.locked.clear();
        self.ini.changes += 1;
        for &at in &self.ini.touched {
            let entry = &mut self.ini.entries[at];
            entry.current.clone_from(&entry.at_startup);
        }
        for index in 0..self.ini.touched.len() {
            self.apply_setting(self.ini.touched[index]);
        }
    }

    fn store_setting(&mut self, at: usize, value: Option<Cow<'static, [u8]>>) {
        self.ini.entries[at].current = value;
        self.ini.changes += 1;
        if !self.ini.touched.contains(&at) {
            self.ini.touched.push(at);
        }
        self.apply_setting(at);
    }

    fn apply_setting(&mut self, at: usize) {
        let entry = &self.ini.entries[at];
        if let Some(effect) = entry.setting.effect {
            let value = entry.current.clone().unwrap_or_default();
            effect(self, &value);
        }
    }
}

pub fn unsupported_message(name: &[u8], value: &[u8]) -> String {
    format!("Howdah does not support the setting {}={} yet", name.escape_ascii(), value.escape_ascii())
}
