//! What a function with `#[Deprecated]` or `#[NoDiscard]` calls as it starts.

use howdah_bytecode::{CallResult, Op, find_attribute};
use howdah_runtime::class::{Behavior, lowercase};
use howdah_runtime::{Func, Level};

use crate::common::*;

#[behavior("SensitiveParameterValue")]
pub const OPAQUE: Behavior = Behavior { properties: Some(|_, _| Ok(Array::new())), ..Behavior::PLAIN };

/// Raises a diagnostic about a function that has just been entered, at the place of its call. It is `depth`
/// activations out from the running one.
fn complain(
    vm: &mut Vm,
    depth: usize,
    attribute: &str,
    levels: [Level; 2],
    message: impl FnOnce(&Func, String) -> String,
) -> Result<()> {
    let Some(func) = vm.activations().nth(depth).map(|activation| activation.func.clone()) else { return Ok(()) };
    let Some(attribute) = find_attribute(&func.decl.origin.attributes, attribute) else { return Ok(()) };
    let (file, line) =
        vm.activations().skip(depth + 1).find_map(|caller| caller.place()).unwrap_or_else(|| ("Unknown".into(), 0));
    // `__call` speaks as the method that it stands for.
    let is_catch_all = func.scope.is_some() && matches!(&*lowercase(&func.name), b"__call" | b"__callstatic");
    let called = vm
        .activations()
        .nth(depth)
        .filter(|_| is_catch_all)
        .and_then(|entered| vm.arguments(&entered).values().next()?.into_str().ok());
    let name = called
        .zip(func.scope)
        .map_or_else(|| vm.func_name(&func), |(method, class)| format!("{}::{method}", vm.class(class)));
    let message = [message(&func, name).into_bytes(), vm.attribute_remark(attribute, func.scope)?].concat();
    vm.raise_at(levels[usize::from(func.is_internal())], &message, &file, line)
}

#[builtin("Howdah\\Entry\\deprecate_call")]
fn deprecate_call(vm: &mut Vm) -> Result<()> {
    announce_deprecation(vm, 1)
}

pub fn announce_deprecation(vm: &mut Vm, depth: usize) -> Result<()> {
    complain(vm, depth, "Deprecated", [Level::USER_DEPRECATED, Level::DEPRECATED], |func, name| {
        format!("{} {name}() is deprecated", if func.scope.is_some() { "Method" } else { "Function" })
    })
}

#[builtin("Howdah\\Entry\\check_result_use")]
fn check_result_use(vm: &mut Vm) -> Result<()> {
    announce_unused_result(vm, 1)
}

pub fn announce_unused_result(vm: &mut Vm, depth: usize) -> Result<()> {
    let call = vm.apparent_caller().and_then(|caller| caller.func.decl.code.get(caller.pc as usize));
    if !matches!(
        call,
        Some(Op::Call { result: CallResult::Unused, .. } | Op::CallWith { result: CallResult::Unused, .. })
    ) {
        return Ok(());
    }
    complain(vm, depth, "NoDiscard", [Level::USER_WARNING, Level::WARNING], |func, name| {
        let kind = if func.scope.is_some() { "method" } else { "function" };
        format!(
            "The return value of {kind} {name}() should either be used or intentionally ignored by casting it as (void)"
        )
    })
}
