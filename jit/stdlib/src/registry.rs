//! Looks names up in the tables that the build script makes.

use howdah_runtime::builtin::Included;
use howdah_runtime::class::Behavior;
use howdah_runtime::ini::Setting;
use howdah_runtime::{Builtin, BuiltinClass, Library, LibraryFunction, Result, Value, Vm};

include!(concat!(env!("OUT_DIR"), "/index.rs"));

/// Declares PHP constants of one type, which Rust can use under the same names.
macro_rules! constants {
    (Int: $($rest:tt)*) => { constants!(@i64: $($rest)*); };
    (Float: $($rest:tt)*) => { constants!(@f64: $($rest)*); };
    (Bool: $($rest:tt)*) => { constants!(@bool: $($rest)*); };
    (Text: $($rest:tt)*) => { constants!(@&str: $($rest)*); };
    (@$type:ty: $($name:ident = $value:expr),* $(,)?) => { $(pub(crate) const $name: $type = $value;)* };
}
pub(crate) use constants;

#[derive(Clone, Copy)]
pub(crate) enum Constant {
    Int(i64),
    Float(f64),
    Bool(bool),
    Text(&'static str),
}

impl From<Constant> for Value {
    fn from(constant: Constant) -> Self {
        match constant {
            Constant::Int(int) => int.into(),
            Constant::Float(float) => float.into(),
            Constant::Bool(bool) => bool.into(),
            Constant::Text(text) => text.into(),
        }
    }
}

pub(crate) fn find<T>(table: &'static [(&str, T)], name: &[u8]) -> Option<&'static T> {
    table.binary_search_by(|(key, _)| key.as_bytes().cmp(name)).ok().map(|at| &table[at].1)
}

/// Whether a lower-case name belongs to the prelude's own helpers, which programs aren't told about.
pub(crate) fn is_hidden(name: &[u8]) -> bool {
    name.starts_with(b"howdah\\")
}

pub struct StandardLibrary;

impl Library for StandardLibrary {
    fn function(&self, name: &[u8]) -> Option<LibraryFunction> {
        find(FUNCTIONS, name).copied()
    }

    fn is_for_serving(&self, function: &[u8]) -> bool {
        crate::web::request::is_for_serving(function)
    }

    fn class(&self, name: &[u8]) -> Option<&'static BuiltinClass> {
        find(CLASSES, name)
    }

    fn fixed_constant(&self, name: &[u8]) -> Option<Value> {
        find(CONSTANTS, name).map(|&constant| constant.into())
    }

    fn constant(&self, vm: &mut Vm, name: &[u8]) -> Option<Value> {
        match name {
            b"PHP_SAPI" => Some(crate::engine::environment::php_sapi_name(vm).into()),
            b"PHP_BINARY" => Some(crate::system::process::executable(vm).into()),
            b"PHP_BINDIR" => Some(crate::system::process::executable_folder(vm).into()),
            b"SID" => crate::session::id::sid_constant(vm),
            _ => crate::file::standard_stream(vm, name),
        }
    }

    fn settings(&self) -> &'static [(&'static str, &'static [Setting])] {
        SETTINGS
    }

    fn resolve_include(&self, vm: &mut Vm, name: &[u8]) -> Result<Option<Vec<u8>>> {
        crate::file::include::resolve(vm, name)
    }

    fn open_include(&self, vm: &mut Vm, name: &[u8], path: &[u8]) -> Result<Included> {
        crate::file::include::open(vm, name, path)
    }

    fn log(&self, vm: &mut Vm, message: &[u8]) {
        crate::engine::log::log(vm, message);
    }
}
