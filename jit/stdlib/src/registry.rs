//! Looks names up in the tables that the build scripts make.

use std::any::Any;

use howdah_runtime::builtin::{BuiltinAttribute, Included};
use howdah_runtime::ini::Setting;
use howdah_runtime::{BuiltinClass, Library, LibraryFunction, Result, Value, Vm};

use crate::file::filters::registry::FilterKind;
use crate::file::wrappers::WrapperKind;

/// All that one crate declares. The tables are sorted by key.
pub struct Catalog {
    pub extensions: &'static [&'static str],
    pub functions: &'static [Listed<LibraryFunction>],
    pub classes: &'static [Listed<BuiltinClass>],
    pub constants: &'static [Listed<Constant>],
    /// Each group with its extension.
    pub settings: &'static [(&'static str, &'static [Setting])],
    pub wrappers: &'static [&'static [WrapperKind]],
    pub filters: &'static [&'static [FilterKind]],
}

pub struct Listed<T> {
    /// The name, in lower case unless it is a constant's.
    pub key: &'static str,
    pub extension: &'static str,
    pub item: T,
}

/// What this crate declares.
pub static CATALOG: Catalog = include!(concat!(env!("OUT_DIR"), "/catalog.rs"));

/// Declares PHP constants of one type, which Rust can use under the same names.
#[macro_export]
macro_rules! constants {
    (Int: $($rest:tt)*) => { constants!(@i64: $($rest)*); };
    (Float: $($rest:tt)*) => { constants!(@f64: $($rest)*); };
    (Bool: $($rest:tt)*) => { constants!(@bool: $($rest)*); };
    (Text: $($rest:tt)*) => { constants!(@&str: $($rest)*); };
    (@$type:ty: $($name:ident = $value:expr),* $(,)?) => { $(pub const $name: $type = $value;)* };
}

#[derive(Clone, Copy)]
pub enum Constant {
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

/// Whether a lower-case name belongs to the prelude's own helpers, which programs aren't told about.
pub(crate) fn is_hidden(name: &[u8]) -> bool {
    name.starts_with(b"howdah\\")
}

/// The built-ins of this crate, and those of the extensions that a host has been built with.
pub struct StandardLibrary {
    pub extensions: &'static [&'static Catalog],
}

/// Picks one of a catalog's tables.
type Table<T> = fn(&'static Catalog) -> &'static [Listed<T>];

impl StandardLibrary {
    pub fn of(vm: &Vm) -> &'static Self {
        (vm.library() as &dyn Any).downcast_ref().expect("a VM that runs built-ins has the library that they are in")
    }

    pub fn catalogs(&self) -> impl Iterator<Item = &'static Catalog> + use<> {
        std::iter::once(&CATALOG).chain(self.extensions.iter().copied())
    }

    pub fn all<T>(&self, table: Table<T>) -> impl Iterator<Item = &'static Listed<T>> + use<T> {
        self.catalogs().flat_map(table)
    }

    pub fn find<T>(&self, table: Table<T>, key: &[u8]) -> Option<&'static Listed<T>> {
        self.catalogs()
            .map(table)
            .find_map(|table| table.binary_search_by(|listed| listed.key.as_bytes().cmp(key)).ok().map(|at| &table[at]))
    }

    /// The names of PHP's extensions that are here, with `Core` first.
    pub fn extension_names(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        for name in self.catalogs().flat_map(|catalog| catalog.extensions) {
            if !names.contains(name) {
                names.push(*name);
            }
        }
        names
    }
}

/// What finds the value of a constant that each request has its own for.
fn request_constant(name: &[u8]) -> Option<fn(&mut Vm) -> Option<Value>> {
    Some(match name {
        b"PHP_SAPI" => |vm| Some(crate::engine::environment::php_sapi_name(vm).into()),
        b"PHP_BINARY" => |vm| Some(crate::system::process::executable(vm).into()),
        b"PHP_BINDIR" => |vm| Some(crate::system::process::executable_folder(vm).into()),
        b"SID" => crate::session::id::sid_constant,
        b"STDIN" => |vm| crate::file::standard_stream(vm, b"STDIN"),
        b"STDOUT" => |vm| crate::file::standard_stream(vm, b"STDOUT"),
        b"STDERR" => |vm| crate::file::standard_stream(vm, b"STDERR"),
        _ => return None,
    })
}

impl Library for StandardLibrary {
    fn function(&self, name: &[u8]) -> Option<LibraryFunction> {
        Some(self.find(|it| it.functions, name)?.item)
    }

    fn is_offered(&self, vm: &Vm, function: &[u8]) -> bool {
        crate::web::request::is_offered(vm, function)
    }

    fn class(&self, name: &[u8]) -> Option<&'static BuiltinClass> {
        Some(&self.find(|it| it.classes, name)?.item)
    }

    fn fixed_constant(&self, name: &[u8]) -> Option<Value> {
        Some(self.find(|it| it.constants, name)?.item.into())
    }

    fn constant_deprecation(&self, name: &[u8]) -> Option<BuiltinAttribute> {
        crate::engine::constants::deprecation(name)
    }

    fn constant(&self, vm: &mut Vm, name: &[u8]) -> Option<Value> {
        request_constant(name)?(vm)
    }

    fn has_request_constant(&self, name: &[u8]) -> bool {
        request_constant(name).is_some()
    }

    fn settings(&self) -> Vec<(&'static str, &'static [Setting])> {
        self.catalogs().flat_map(|catalog| catalog.settings).copied().collect()
    }

    fn resolve_include(&self, vm: &mut Vm, name: &[u8]) -> Result<Option<Vec<u8>>> {
        crate::file::include::resolve(vm, name)
    }

    fn includes_plainly(&self, vm: &mut Vm) -> bool {
        !crate::file::basedir::is_set(vm) && crate::file::wrappers::registry::has_own_file_wrapper(vm)
    }

    fn open_include(&self, vm: &mut Vm, name: &[u8], path: &[u8]) -> Result<Included> {
        crate::file::include::open(vm, name, path)
    }

    fn log(&self, vm: &mut Vm, message: &[u8]) {
        crate::engine::log::log(vm, message);
    }
}
