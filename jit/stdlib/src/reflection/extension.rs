//! `ReflectionExtension`, and which extension a built-in belongs to.

use howdah_runtime::class::lowercase;
use howdah_runtime::{Class, Func};

use super::{Routine, Subject, reflect_class, refuse, state, subject};
use crate::common::*;
use crate::registry::{CLASS_EXTENSIONS, FUNCTION_EXTENSIONS, find, is_hidden};

struct Extension(&'static str);

impl Native for Extension {}

pub(super) fn extension_of_class(class: &Class) -> Option<&'static str> {
    find(CLASS_EXTENSIONS, &lowercase(&class.name)).copied()
}

pub(super) fn extension_of_function(vm: &Vm, func: &Func) -> Option<&'static str> {
    match func.scope {
        Some(class) => extension_of_class(vm.class(class)).filter(|_| func.is_internal() && *func.name != *b"__invoke"),
        None => find(FUNCTION_EXTENSIONS, &lowercase(&func.name)).copied(),
    }
}

#[builtin("ReflectionClass::getExtensionName", "ReflectionFunctionAbstract::getExtensionName")]
fn get_extension_name(vm: &mut Vm, this: &Object) -> Result<Option<Str>> {
    let name = match subject(vm, this)? {
        Subject::Class(class, _) => extension_of_class(&class),
        Subject::Function(routine) => extension_of_function(vm, &routine.func),
        _ => None,
    };
    Ok(name.map(Str::from))
}

#[builtin("ReflectionExtension::__construct")]
fn construct(vm: &mut Vm, this: &Object, name: &Str) -> Result<Value> {
    let mut extensions = CLASS_EXTENSIONS.iter().chain(FUNCTION_EXTENSIONS).map(|(_, extension)| *extension);
    let found = extensions.find(|extension| name.eq_ignore_ascii_case(extension.as_bytes()));
    let extension = found.ok_or_else(|| refuse(vm, format!("Extension \"{name}\" does not exist")))?;
    vm.set_declared_prop(this, "name", extension.into());
    this.set_native(Rc::new(Extension(extension)));
    Ok(Value::NULL)
}

/// The names in one of the library's tables that belong to the extension.
fn members(vm: &mut Vm, this: &Object, table: &'static [(&str, &str)]) -> Result<Vec<&'static str>> {
    let own = state(vm, this, |Extension(name)| Some(*name))?;
    Ok(table
        .iter()
        .filter(|(name, extension)| *extension == own && !is_hidden(name.as_bytes()))
        .map(|(name, _)| *name)
        .collect())
}

#[builtin("ReflectionExtension::getClasses")]
fn get_classes(vm: &mut Vm, this: &Object) -> Result<Array> {
    let mut classes = Array::new();
    for name in members(vm, this, CLASS_EXTENSIONS)? {
        let class = vm.require_class(name.as_bytes())?;
        classes.insert(&class.name, reflect_class(vm, &class)?);
    }
    Ok(classes)
}

#[builtin("ReflectionExtension::getFunctions")]
fn get_functions(vm: &mut Vm, this: &Object) -> Result<Array> {
    let mut functions = Array::new();
    for name in members(vm, this, FUNCTION_EXTENSIONS)? {
        functions.insert_named(name, Subject::Function(Routine::find(vm, &name.into())?).reflect(vm)?);
    }
    Ok(functions)
}
