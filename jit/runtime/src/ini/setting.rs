//! The declaration of a setting: its default, who may change it, and its effect.

use super::{is_on, read_quantity};
use crate::{Result, Vm};

/// Who may change a setting. The numbers are those that `ini_get_all` shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Only the host. PHP would also take it from a directory's own configuration, but from nowhere else.
    DirectoryOnly = 2,
    /// Only the host.
    System = 4,
    /// Only the host. PHP would also take it from a directory's own configuration.
    PerDirectory = 6,
    /// Scripts too.
    Anywhere = 7,
}

/// Says whether a new value is valid. It may warn, and must change nothing.
type Check = fn(&mut Vm, &[u8]) -> Result<bool>;

/// Puts a value into effect, once it is stored. It is also called when start-up values are put back.
type Effect = fn(&mut Vm, &[u8]);

/// Most settings need no effect of their own, because the code that they govern reads them from `vm.ini`.
pub struct Setting {
    pub name: &'static str,
    pub default: Option<&'static str>,
    pub access: Access,
    /// The extension that PHP lists it under, if that is not the one whose folder declares it.
    pub(super) extension: Option<&'static str>,
    is_default_only: bool,
    pub(super) check: Check,
    pub(super) effect: Option<Effect>,
}

impl Setting {
    pub const fn new(name: &'static str, default: &'static str) -> Self {
        Self { default: Some(default), ..Self::unset(name) }
    }

    /// A setting that has no value by default.
    pub const fn unset(name: &'static str) -> Self {
        Self {
            name,
            default: None,
            access: Access::Anywhere,
            extension: None,
            is_default_only: false,
            check: |_, _| Ok(true),
            effect: None,
        }
    }

    pub const fn access(self, access: Access) -> Self {
        Self { access, ..self }
    }

    pub const fn system(self) -> Self {
        self.access(Access::System)
    }

    pub const fn per_directory(self) -> Self {
        self.access(Access::PerDirectory)
    }

    pub const fn in_extension(self, name: &'static str) -> Self {
        Self { extension: Some(name), ..self }
    }

    pub const fn checked(self, check: Check) -> Self {
        Self { check, ..self }
    }

    pub const fn applied(self, effect: Effect) -> Self {
        Self { effect: Some(effect), ..self }
    }

    /// Howdah behaves only as the default says, so any other value is refused by name.
    pub const fn default_only(self) -> Self {
        Self { is_default_only: true, ..self }
    }

    /// Whether Howdah can do what a value asks for.
    pub(super) fn supports(&self, value: &[u8]) -> bool {
        match self.default.unwrap_or_default() {
            _ if !self.is_default_only => true,
            "0" => !is_on(value),
            "1" => is_on(value),
            default => value == default.as_bytes(),
        }
    }
}

impl Vm {
    /// Reads a setting's new value as a quantity such as `128M`, and warns if it is malformed.
    pub fn checked_quantity(&mut self, name: &str, value: &[u8]) -> Result<i64> {
        let (quantity, problem) = read_quantity(value);
        if let Some(problem) = problem {
            self.warn(format!("Invalid \"{name}\" setting. {problem}"))?;
        }
        Ok(quantity)
    }
}
