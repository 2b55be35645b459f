//! `ReflectionExtension`, and which extension a built-in belongs to.

use howdah_runtime::class::lowercase;
use howdah_runtime::{Class, Func};

use super::{Routine, Subject, reflect_class, refuse, state, subject};
use crate::common::*;
use crate::registry::{StandardLibrary, is_hidden};

struct Extension(&'static str);

impl Native for Extension {}

pub(super) fn extension_of_class(vm: &Vm, class: &Class) -> Option<&'static str> {
    Some(StandardLibrary::of(vm).find(|it| it.classes, &lowercase(&class.name))?.extension)
}

pub(super) fn extension_of_function(vm: &Vm, func: &Func) -> Option<&'static str> {
    match func.scope {
        Some(_) if !func.is_internal() || *func.name == *b"__invoke" => None,
        Some(class) => extension_of_class(vm, vm.class(class)),
        None => Some(StandardLibrary::of(vm).find(|it| it.functions, &lowercase(&func.name))?.extension),
    }
}

fn extension_of_constant(vm: &Vm, name: &[u8]) -> Option<&'static str> {
    let listed = StandardLibrary::of(vm).find(|it| it.constants, name).map(|it| it.extension);
    listed.or(vm.constant_origin(name).is_none().then_some("Core"))
}

#[builtin(
    "ReflectionClass::getExtensionName",
    "ReflectionFunctionAbstract::getExtensionName",
    "ReflectionConstant::getExtensionName"
)]
fn get_extension_name(vm: &mut Vm, this: &Object) -> Result<Option<Str>> {
    let name = match subject(vm, this)? {
        Subject::Class(class, _) => extension_of_class(vm, &class),
        Subject::Function(routine) => extension_of_function(vm, &routine.func),
        Subject::Constant(name) => extension_of_constant(vm, &name),
        _ => None,
    };
    Ok(name.map(Str::from))
}

#[builtin("ReflectionExtension::__construct")]
fn construct(vm: &mut Vm, this: &Object, name: &Str) -> Result<Value> {
    let mut extensions = StandardLibrary::of(vm).extension_names().into_iter();
    let found = extensions.find(|extension| name.eq_ignore_ascii_case(extension.as_bytes()));
    let extension = found.ok_or_else(|| refuse(vm, format!("Extension \"{name}\" does not exist")))?;
    vm.set_declared_prop(this, "name", extension.into());
    this.set_native(Rc::new(Extension(extension)));
    Ok(Value::NULL)
}

fn name_of(vm: &mut Vm, this: &Object) -> Result<&'static str> {
    state(vm, this, |Extension(name)| Some(*name))
}

#[builtin("ReflectionExtension::getClasses")]
fn get_classes(vm: &mut Vm, this: &Object) -> Result<Array> {
    let mut classes = Array::new();
    let own = name_of(vm, this)?;
    let all = StandardLibrary::of(vm).all(|it| it.classes);
    for listed in all.filter(|it| it.extension == own && !is_hidden(it.key.as_bytes())) {
        let class = vm.require_class(listed.key.as_bytes())?;
        classes.insert(&class.name, reflect_class(vm, &class)?);
    }
    Ok(classes)
}

#[builtin("ReflectionExtension::getFunctions")]
fn get_functions(vm: &mut Vm, this: &Object) -> Result<Array> {
    let mut functions = Array::new();
    let own = name_of(vm, this)?;
    for name in crate::engine::functions::built_in_functions(vm, Some(own.as_bytes())) {
        functions.insert_named(name, Subject::Function(Routine::find(vm, &name.into())?).reflect(vm)?);
    }
    Ok(functions)
}
