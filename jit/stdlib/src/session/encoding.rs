//! The formats that a session's variables are stored in, as `session.serialize_handler` chooses.

use super::{bind_variables, state};
use crate::common::*;
use crate::var::serialize::serialize_series;
use crate::var::unserialize::unserialize_series;

/// The longest name in the binary format, whose length is the low bits of one byte.
const LONGEST_BINARY_NAME: usize = 127;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// `php`: each variable's name, a bar and its serialized value.
    Delimited,
    /// `php_binary`: the length of each variable's name, the name and its serialized value.
    Binary,
    /// `php_serialize`: the whole array, serialized.
    Whole,
}

impl Format {
    pub fn named(name: &[u8]) -> Option<Self> {
        match &name.to_ascii_lowercase()[..] {
            b"php" => Some(Self::Delimited),
            b"php_binary" => Some(Self::Binary),
            b"php_serialize" => Some(Self::Whole),
            _ => None,
        }
    }

    fn configured(vm: &Vm) -> Self {
        vm.ini.get("session.serialize_handler").and_then(Self::named).unwrap_or(Self::Delimited)
    }

    /// The name that data starts with, and how many bytes precede its value.
    fn label(self, data: &[u8]) -> Option<(&[u8], usize)> {
        match self {
            Self::Delimited => memchr::memchr(b'|', data).map(|bar| (&data[..bar], bar + 1)),
            Self::Binary => {
                let end = 1 + (usize::from(*data.first()?) & LONGEST_BINARY_NAME);
                Some((data.get(1..end)?, end))
            }
            Self::Whole => Some((b"", 0)),
        }
    }
}

/// `None` if there is nothing to store, or the format can't hold it.
pub fn encode(vm: &mut Vm, variables: &Array) -> Result<Option<Str>> {
    let format = Format::configured(vm);
    if format == Format::Whole {
        return Ok(Some(serialize_series(vm, [(Vec::new(), &variables.into())])?.into()));
    }
    let mut labelled = Vec::new();
    for (key, value) in variables {
        let Key::Str(name) = key else {
            vm.warn_here(format!("Skipping numeric key {}", key.to_str()))?;
            continue;
        };
        if format == Format::Delimited {
            if name.contains(&b'|') {
                return vm.fail_with(format!("Failed to write session data. Data contains invalid key \"{name}\""));
            }
            labelled.push(([&name[..], b"|"].concat(), value));
        } else if name.len() <= LONGEST_BINARY_NAME {
            labelled.push(([&[name.len() as u8], &name[..]].concat(), value));
        }
    }
    let data = serialize_series(vm, labelled)?;
    Ok((!data.is_empty()).then(|| data.into()))
}

/// Puts the variables in `$_SESSION`. Gives false if the data is malformed.
pub fn decode(vm: &mut Vm, data: &[u8]) -> Result<bool> {
    let format = Format::configured(vm);
    let mut names = Vec::new();
    let values = unserialize_series(vm, data, |rest| {
        let (name, length) = format.label(rest)?;
        names.push(Str::from(name));
        Some(length)
    })?;
    let Some(values) = values else { return Ok(false) };
    if format == Format::Whole {
        let whole = values.into_iter().next().map(Value::into_read).filter(|whole| !whole.is_null());
        bind_variables(vm, whole.unwrap_or_else(|| Array::new().into()));
    } else if let Some(variables) = state(vm).variables.clone() {
        variables.update(|variables| {
            let Some(variables) = variables.as_array_mut() else { return };
            for (name, value) in names.iter().zip(&values) {
                variables.insert(name, value.copy_element());
            }
        });
    }
    Ok(true)
}
