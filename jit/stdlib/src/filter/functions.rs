//! The functions that filter a variable, or the request's input.

use super::*;
use crate::web::superglobals::Inputs;

constants! { Int: INPUT_POST = 0, INPUT_GET = 1, INPUT_COOKIE = 2, INPUT_ENV = 4, INPUT_SERVER = 5 }

/// Whether a filter exists. It warns if not.
fn is_known(vm: &mut Vm, filter: i64) -> Result<bool> {
    let is_known = NAMED_FILTERS.iter().any(|(_, id, _)| *id == filter);
    Ok(is_known || vm.fail_with(format!("Unknown filter with ID {filter}"))?)
}

fn input(vm: &mut Vm, source: i64) -> Result<Array> {
    let inputs = vm.extension::<Inputs>();
    match source {
        INPUT_POST => Ok(inputs.post.clone()),
        INPUT_GET => Ok(inputs.get.clone()),
        INPUT_COOKIE => Ok(inputs.cookie.clone()),
        INPUT_ENV => Ok(inputs.env.clone()),
        INPUT_SERVER => Ok(inputs.server.clone()),
        _ => Err(vm.invalid(1, "must be an INPUT_* constant")),
    }
}

/// What stands for input that isn't there. It is whichever of null and false doesn't mean a failure.
fn absence(rule: &Rule) -> Value {
    if rule.has(FILTER_NULL_ON_FAILURE) { false.into() } else { Value::NULL }
}

#[builtin]
fn filter_list() -> Array {
    NAMED_FILTERS.iter().map(|&(name, ..)| Value::from(name)).collect()
}

#[builtin]
fn filter_id(name: &[u8]) -> Option<i64> {
    NAMED_FILTERS.iter().find(|(known, ..)| known.as_bytes() == name).map(|&(_, id, _)| id)
}

#[builtin]
fn filter_has_var(vm: &mut Vm, input_type: i64, var_name: &Str) -> Result<bool> {
    Ok(input(vm, input_type)?.contains_key(var_name))
}

#[builtin]
fn filter_var(
    vm: &mut Vm,
    value: &Value,
    #[default(FILTER_DEFAULT)] filter: i64,
    #[typed("array|int")]
    #[default(0)]
    options: &Value,
) -> Result<Value> {
    if !is_known(vm, filter)? {
        return Ok(false.into());
    }
    Rule::read(vm, filter, options)?.apply(vm, value, 3)
}

#[builtin]
fn filter_input(
    vm: &mut Vm,
    r#type: i64,
    var_name: &Str,
    #[default(FILTER_DEFAULT)] filter: i64,
    #[typed("array|int")]
    #[default(0)]
    options: &Value,
) -> Result<Value> {
    if !is_known(vm, filter)? {
        return Ok(false.into());
    }
    let input = input(vm, r#type)?;
    let rule = Rule::read(vm, filter, options)?;
    match (input.get(var_name), rule.option("default")) {
        (Some(value), _) => rule.apply(vm, value, 4),
        (None, Some(default)) => Ok(default),
        (None, None) if rule.has(FILTER_THROW_ON_FAILURE) => {
            Err(throw_failure(vm, format!("input value '{var_name}' not found")))
        }
        (None, None) => Ok(absence(&rule)),
    }
}

#[builtin]
fn filter_var_array(
    vm: &mut Vm,
    array: &Array,
    #[typed("array|int")]
    #[default(FILTER_DEFAULT)]
    options: &Value,
    #[default(true)] add_empty: bool,
) -> Result<Value> {
    let Some(definitions) = options.as_array() else {
        let rule = Rule { filter: vm.to_int(options)?, flags: FILTER_REQUIRE_ARRAY, options: Value::NULL };
        return if is_known(vm, rule.filter)? { rule.apply(vm, &array.into(), 2) } else { Ok(false.into()) };
    };
    let mut filtered = Array::new();
    for (key, definition) in definitions {
        let Key::Str(name) = key else {
            return Err(vm.argument_error("TypeError", 2, "must contain only string keys"));
        };
        vm.require(!name.is_empty(), 2, "cannot contain empty keys")?;
        let Some(value) = array.get(key) else {
            if add_empty {
                filtered.insert(key, Value::NULL);
            }
            continue;
        };
        let definition = definition.read();
        let rule = if definition.tag() == Tag::Array {
            Rule::read(vm, FILTER_DEFAULT, &definition)?
        } else {
            Rule { filter: vm.to_int(&definition)?, flags: FILTER_REQUIRE_SCALAR, options: Value::NULL }
        };
        is_known(vm, rule.filter)?;
        filtered.insert(key, rule.apply(vm, &value.read(), 2)?);
    }
    Ok(filtered.into())
}

#[builtin]
fn filter_input_array(
    vm: &mut Vm,
    r#type: i64,
    #[typed("array|int")]
    #[default(FILTER_DEFAULT)]
    options: &Value,
    #[default(true)] add_empty: bool,
) -> Result<Value> {
    if let Some(filter) = options.as_int()
        && !is_known(vm, filter)?
    {
        return Ok(false.into());
    }
    let input = input(vm, r#type)?;
    if input.is_empty() { Ok(Value::NULL) } else { filter_var_array(vm, &input, options, add_empty) }
}
