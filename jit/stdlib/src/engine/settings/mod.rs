//! The settings of `php.ini` that belong to the engine itself, and the functions that work on any setting.
//!
//! An extension declares its own beside its code, in a constant named `SETTINGS`.

pub(crate) mod errors;
pub(crate) mod functions;
pub(crate) mod inert;
pub(crate) mod language;
pub(crate) mod limits;
pub(crate) mod opcache;
pub(crate) mod request;
pub(crate) mod startup;

use crate::common::*;

pub fn is_not_empty(_: &mut Vm, value: &[u8]) -> Result<bool> {
    Ok(!value.is_empty())
}
