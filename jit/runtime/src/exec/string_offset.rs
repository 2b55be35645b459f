//! Indexing strings.

use howdah_bytecode::Src;

use super::Instruction;
use crate::ops::{Number, Numeric, parse_numeric};
use crate::{Result, Str, Value, View};

/// The byte at an offset, which counts from the end if it is negative.
fn byte_at(string: &Str, offset: i64) -> Option<Value> {
    let index = if offset < 0 { offset + string.len() as i64 } else { offset };
    string.get(usize::try_from(index).ok()?).map(|&byte| Str::from_byte(byte).into())
}

/// What `isset` sees at an offset: a byte, or null.
pub(super) fn peek_offset(string: &Str, key: &Value) -> Value {
    let offset = match key.view() {
        View::Int(offset) => Some(offset),
        View::Null => Some(0),
        View::Bool(bool) => Some(bool.into()),
        View::Str(text) => match parse_numeric(text) {
            Numeric::Whole(Number::Int(offset)) => Some(offset),
            _ => None,
        },
        _ => None,
    };
    offset.and_then(|offset| byte_at(string, offset)).unwrap_or_default()
}

impl Instruction<'_> {
    /// `None` only if `quiet`, for a string that is no offset.
    pub(super) fn string_offset(&mut self, key: &Value, quiet: bool) -> Result<Option<i64>> {
        if let Some(offset) = key.as_int() {
            return Ok(Some(offset));
        }
        self.pin_base();
        match key.view() {
            View::Str(text) => match parse_numeric(text) {
                Numeric::Whole(Number::Int(offset)) => return Ok(Some(offset)),
                Numeric::Leading(Number::Int(offset)) => {
                    return self.vm.warn(format!("Illegal string offset \"{text}\"")).map(|()| Some(offset));
                }
                _ if quiet => return Ok(None),
                _ => {}
            },
            View::Null | View::Bool(_) | View::Float(_) => {
                if !quiet {
                    self.vm.warn("String offset cast occurred")?;
                }
                return Ok(Some(key.as_float().map_or(key.to_bool().into(), crate::ops::wrapping_int)));
            }
            _ => {}
        }
        let type_name = if key.as_resource().is_some() { "resource".to_owned() } else { self.vm.debug_type(key) };
        Err(self.vm.type_error(format!("Cannot access offset of type {type_name} on string")))
    }

    pub(super) fn get_offset(&mut self, string: &Str, key: &Value, quiet: bool) -> Result<Value> {
        let Some(offset) = self.string_offset(key, quiet)? else { return Ok(Value::NULL) };
        match byte_at(string, offset) {
            Some(byte) => Ok(byte),
            None if quiet => Ok(Value::NULL),
            None => self.vm.warn(format!("Uninitialized string offset {offset}")).map(|()| Str::empty().into()),
        }
    }

    pub(super) fn set_offset(&mut self, base: Src, key: &Value, value: Value) -> Result<Value> {
        let offset = self.string_offset(key, false)?.unwrap_or(0);
        let length = |this: &Self| this.cell_of(base).target().peek().as_str().map_or(0, |string| string.len() as i64);
        if offset < -length(self) {
            return self.vm.warn(format!("Illegal string offset {offset}")).map(|()| Value::NULL);
        }
        if value.as_str().is_none_or(|text| text.len() != 1) {
            self.pin_base();
        }
        let byte = match *self.vm.to_str(&value)? {
            [] => return Err(self.vm.error("Cannot assign an empty string to a string offset")),
            [byte] => byte,
            [byte, ..] => self.vm.warn("Only the first byte will be assigned to the string offset").map(|()| byte)?,
        };
        let Ok(index) = usize::try_from(if offset < 0 { offset + length(self) } else { offset }) else {
            return Ok(Value::NULL);
        };
        let padding = (index + 1).saturating_sub(length(self) as usize);
        self.vm.reserve(padding, 1)?;
        self.cell_of(base).target().update(|string| {
            if let Some(string) = string.as_str_mut() {
                // Even an empty fill calls `memset`, which is slow on some processors.
                if padding > 0 {
                    string.push(&vec![b' '; padding]);
                }
                string.make_mut()[index] = byte;
            }
        });
        Ok(Str::from_byte(byte).into())
    }
}
