//! Registering autoloaders.

use crate::common::*;
use crate::signature::Param;

/// The endings that `spl_autoload` tries.
struct Extensions(Str);

impl Default for Extensions {
    fn default() -> Self {
        Self(".inc,.php".into())
    }
}

fn is_named(callable: &Callable, name: &str) -> bool {
    callable.func.is_internal() && *callable.func.name == *name.as_bytes()
}

#[builtin]
fn spl_autoload_register(
    vm: &mut Vm,
    #[typed("?callable")]
    #[default(null)]
    callback: &Value,
    #[default(true)] throw: bool,
    #[default(false)] prepend: bool,
) -> Result<bool> {
    let given = if callback.is_null() { "spl_autoload".into() } else { callback.clone() };
    let loader = Callable::read(vm, &given, 0)?;
    if !throw {
        vm.notice_here("Argument #2 ($do_throw) has been ignored, spl_autoload_register() will always throw")?;
    }
    vm.require(!is_named(&loader, "spl_autoload_call"), 1, "must not be the spl_autoload_call() function")?;
    let loaders = vm.callbacks.autoloaders.list_mut();
    if !loaders.iter().any(|(_, known)| known.is_same(&loader)) {
        loaders.insert(if prepend { 0 } else { loaders.len() }, (given, loader));
    }
    Ok(true)
}

#[builtin]
fn spl_autoload_unregister(vm: &mut Vm, callback: Callable) -> Result<bool> {
    if is_named(&callback, "spl_autoload_call") {
        vm.deprecate_here(
            "Using spl_autoload_call() as a callback for spl_autoload_unregister() is deprecated, to remove all \
             registered autoloaders, call spl_autoload_unregister() for all values returned \
             from spl_autoload_functions()",
        )?;
        vm.callbacks.autoloaders.list_mut().clear();
        return Ok(true);
    }
    let position = vm.callbacks.autoloaders.list().iter().position(|(_, known)| known.is_same(&callback));
    Ok(position.map(|position| vm.callbacks.autoloaders.list_mut().remove(position)).is_some())
}

#[builtin]
fn spl_autoload_functions(vm: &mut Vm) -> Array {
    let canonical = |(given, Callable { func, context }): &(Value, Callable)| match context.as_class() {
        _ if given.tag() == Tag::Object => given.clone(),
        Some(class) => list![&vm.class(class).name, &func.name].into(),
        None if context.is_null() => (&func.name).into(),
        None => list![context.clone(), &func.name].into(),
    };
    vm.callbacks.autoloaders.list().iter().map(canonical).collect()
}

#[builtin]
fn spl_autoload_call(vm: &mut Vm, class: &[u8]) -> Result<()> {
    vm.run_autoloaders(class).map(drop)
}

#[builtin]
fn spl_autoload_extensions(vm: &mut Vm, file_extensions: Option<&Str>) -> Nullable<Str> {
    let Extensions(current) = vm.extension();
    if let Some(new) = file_extensions {
        *current = new.clone();
    }
    Nullable(file_extensions.is_none().then(|| current.clone()))
}
