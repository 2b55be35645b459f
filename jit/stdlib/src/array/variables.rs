//! Moving between arrays and a scope's variables.

use howdah_runtime::vm::Scope;

use super::Ancestors;
use crate::common::*;

constants! {
    Int: EXTR_OVERWRITE = 0, EXTR_SKIP = 1, EXTR_PREFIX_SAME = 2, EXTR_PREFIX_ALL = 3, EXTR_PREFIX_INVALID = 4,
    EXTR_PREFIX_IF_EXISTS = 5, EXTR_IF_EXISTS = 6, EXTR_REFS = 256,
}

#[builtin]
fn get_defined_vars(vm: &mut Vm) -> Result<Array> {
    vm.calling_scope().map(|scope| vm.defined_variables(scope))
}

#[builtin]
fn compact(vm: &mut Vm, var_name: &Value, var_names: &[Value]) -> Result<Array> {
    let scope = vm.calling_scope()?;
    let mut found = Array::hash_with_capacity(1 + var_names.len());
    let mut path = Ancestors::default();
    for (names, number) in std::iter::once(var_name).chain(var_names).zip(1..) {
        gather(vm, scope, names, number, &mut found, &mut path)?;
    }
    Ok(found)
}

fn gather(
    vm: &mut Vm,
    scope: Scope,
    names: &Value,
    number: usize,
    found: &mut Array,
    path: &mut Ancestors,
) -> Result<()> {
    match names.view() {
        View::Str(name) if **name == *b"this" => vm.this().into_iter().for_each(|this| found.insert(name, this)),
        View::Str(name) => match vm.variable(scope, name) {
            Some(value) => found.insert(name, value),
            None => vm.warn_here(format!("Undefined variable ${name}"))?,
        },
        View::Array(array) => {
            let each = |vm: &mut Vm, path: &mut Ancestors| {
                array.values().try_for_each(|names| gather(vm, scope, &names, number, found, path))
            };
            path.within(vm, array.addr(), each)?.ok_or_else(|| vm.error("Recursion detected"))?;
        }
        _ => vm.warn_here(format!(
            "Argument #{number} must be string or array of strings, {} given",
            vm.type_name(names)
        ))?,
    }
    Ok(())
}

pub fn is_identifier(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80)
}

/// The variable that `extract` puts an element in, if any.
fn target_name(key: Key, policy: i64, prefix: &[u8], exists: bool) -> Option<Str> {
    let name = key.to_str();
    let is_this = *name == *b"this";
    let is_prefixed = match (policy, key) {
        (EXTR_PREFIX_INVALID, _) => !is_identifier(&name) || is_this,
        _ if name.is_empty() => return None,
        (EXTR_PREFIX_ALL, _) => true,
        (_, Key::Int(_)) => return None,
        (EXTR_SKIP, _) if exists || is_this => return None,
        (EXTR_IF_EXISTS | EXTR_PREFIX_IF_EXISTS, _) if !exists => return None,
        (EXTR_PREFIX_SAME | EXTR_PREFIX_IF_EXISTS, _) => exists || is_this,
        _ => false,
    };
    Some(if is_prefixed { Str::concat(&[prefix, b"_", &name]) } else { name })
        .filter(|name| is_identifier(name) && **name != *b"GLOBALS")
}

#[builtin]
fn extract(
    vm: &mut Vm,
    #[prefer_ref]
    #[typed("array")]
    array: &Value,
    #[default(EXTR_OVERWRITE)] flags: i64,
    #[optional] prefix: Option<&[u8]>,
) -> Result<usize> {
    let mut source = array.read().into_array().map_err(|other| vm.wrong_type(1, "array", &other))?;
    let policy = flags & !EXTR_REFS;
    vm.require((EXTR_OVERWRITE..=EXTR_IF_EXISTS).contains(&policy), 2, "must be a valid extract type")?;
    let needs_prefix = (EXTR_PREFIX_SAME..=EXTR_PREFIX_IF_EXISTS).contains(&policy);
    vm.require(!needs_prefix || prefix.is_some(), 3, "is required when using this extract type")?;
    let prefix = prefix.unwrap_or_default();
    vm.require(prefix.is_empty() || is_identifier(prefix), 3, "must be a valid identifier")?;
    let scope = vm.calling_scope()?;
    if flags & EXTR_REFS != 0 {
        source.clone().keys().for_each(|key| drop(source.make_ref(key)));
        vm.give_back(array.as_reference(), &source)?;
    }
    let mut count = 0;
    for (key, value) in &source {
        let exists = policy != EXTR_OVERWRITE && vm.variable(scope, &key.to_str()).is_some();
        let Some(name) = target_name(key, policy, prefix, exists) else { continue };
        match value.as_reference() {
            _ if *name == *b"this" => return Err(vm.error("Cannot re-assign $this")),
            Some(reference) if flags & EXTR_REFS != 0 => vm.bind_variable(scope, &name, reference.clone()),
            _ => vm.set_variable(scope, &name, value.read())?,
        }
        count += 1;
    }
    Ok(count)
}
