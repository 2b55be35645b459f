//! Values on their way between Rust and PHP.
//!
//! A heap value is valid only while its heap is entered, and a serde implementation could enter
//! another. So serde only ever sees a [`Data`], which is a plain copy.

mod from_rust;
mod to_rust;

use std::fmt;

use howdah_runtime::{Array, KeyBuf, Str, Value, View, Vm, heap};

use crate::{Error, ErrorKind};

/// Serde recurses on the caller's stack, which may be small.
const MAX_DEPTH: usize = 256;
/// An element takes this many times more room here than in the heap, at worst.
const EXPANSION: u64 = 4;

#[derive(Debug)]
pub enum Data {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Bytes(Vec<u8>),
    List(Vec<Data>),
    /// Each key is an `Int` or `Bytes`.
    Map(Vec<(Data, Data)>),
}

/// Why a value can't cross.
#[derive(Debug)]
pub struct Mismatch(String);

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Mismatch {}

impl From<Mismatch> for Error {
    fn from(mismatch: Mismatch) -> Self {
        Self::new(ErrorKind::Conversion, mismatch)
    }
}

fn too_deep() -> Mismatch {
    Mismatch(format!("the value contains itself, or nests more than {MAX_DEPTH} levels deep"))
}

impl Data {
    pub fn to_php(&self, vm: &mut Vm) -> howdah_runtime::Result<Value> {
        vm.pace(1)?;
        Ok(match self {
            Self::Null => Value::NULL,
            Self::Bool(bool) => (*bool).into(),
            Self::Int(int) => (*int).into(),
            Self::Float(float) => (*float).into(),
            Self::Bytes(bytes) => vm.reserve(bytes.len(), 1).map(|()| bytes[..].into())?,
            Self::List(items) => {
                vm.reserve(items.len(), size_of::<Value>())?;
                items.iter().map(|item| item.to_php(vm)).collect::<howdah_runtime::Result<Array>>()?.into()
            }
            Self::Map(entries) => {
                let mut array = Array::new();
                for (key, value) in entries {
                    let key = match key {
                        Self::Int(int) => KeyBuf::Int(*int),
                        _ => KeyBuf::from(key.to_php(vm)?.into_str().unwrap_or_default()),
                    };
                    array.insert(&key, value.to_php(vm)?);
                }
                array.into()
            }
        })
    }

    /// Reading an object can run PHP, and so can throw.
    pub fn from_php(vm: &mut Vm, value: &Value) -> howdah_runtime::Result<Result<Self, Mismatch>> {
        match (Copier { vm, room: heap::limit() * EXPANSION }).copy(value, 0) {
            Ok(data) => Ok(Ok(data)),
            Err(Halt::Mismatch(mismatch)) => Ok(Err(mismatch)),
            Err(Halt::Thrown(thrown)) => Err(thrown),
        }
    }
}

enum Halt {
    Mismatch(Mismatch),
    Thrown(howdah_runtime::Thrown),
}

struct Copier<'a> {
    vm: &'a mut Vm,
    /// Parts that are shared in the heap are copied each time, so a small value can have a vast copy.
    room: u64,
}

impl Copier<'_> {
    fn copy(&mut self, value: &Value, depth: usize) -> Result<Data, Halt> {
        let value = value.read();
        let size = size_of::<Data>() + value.as_str().map_or(0, |text| text.len());
        let too_large = || Halt::Mismatch(Mismatch("the value is too large to copy".to_owned()));
        self.room = self.room.checked_sub(size as u64).ok_or_else(too_large)?;
        self.vm.pace_bytes(size).map_err(Halt::Thrown)?;
        Ok(match value.view() {
            View::Null | View::Ref(_) => Data::Null,
            View::Bool(bool) => Data::Bool(bool),
            View::Int(int) => Data::Int(int),
            View::Float(float) => Data::Float(float),
            View::Str(text) => Data::Bytes(Str::as_bytes(text).to_vec()),
            _ if depth == MAX_DEPTH => return Err(Halt::Mismatch(too_deep())),
            View::Array(list) if list.is_list() => {
                Data::List(list.iter().map(|(_, item)| self.copy(item, depth + 1)).collect::<Result<_, _>>()?)
            }
            View::Array(array) => self.entries(array, depth)?,
            View::Object(case) if self.vm.class_of(case).is_enum() => {
                let is_backed = self.vm.class_of(case).decl.backing_type.is_some();
                self.copy(&case.slot_value(is_backed.into()), depth)?
            }
            View::Object(object) if !self.vm.class_of(object).is_closure() => {
                let props = self.vm.visible_props(object, None).map_err(Halt::Thrown)?;
                self.entries(&props, depth)?
            }
            View::Object(_) | View::Resource(_) => {
                return Err(Halt::Mismatch(Mismatch(format!("a {} can't leave PHP", self.vm.debug_type(&value)))));
            }
        })
    }

    fn entries(&mut self, array: &Array, depth: usize) -> Result<Data, Halt> {
        let entries =
            array.iter().map(|(key, value)| Ok((self.copy(&key.into(), depth)?, self.copy(value, depth + 1)?)));
        entries.collect::<Result<_, _>>().map(Data::Map)
    }
}
