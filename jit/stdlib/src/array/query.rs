//! Counting, searching and summing.

use howdah_bytecode::BinaryOp;

use super::Ancestors;
use crate::common::*;

constants! { Int: COUNT_NORMAL = 0, COUNT_RECURSIVE = 1 }

#[builtin("count", "sizeof")]
#[intrinsic(Count)]
fn count(vm: &mut Vm, #[typed("Countable|array")] value: &Value, #[default(COUNT_NORMAL)] mode: i64) -> Result<Step> {
    vm.require(matches!(mode, COUNT_NORMAL | COUNT_RECURSIVE), 2, "must be either COUNT_NORMAL or COUNT_RECURSIVE")?;
    match value.view() {
        View::Array(array) if mode == COUNT_NORMAL => Ok(Step::done(array.len())),
        View::Object(object) => {
            let returned = vm.class_of(object).method(b"count").and_then(|method| method.decl.return_type.as_ref());
            let gives_int = returned.is_some_and(|declared| *declared == howdah_bytecode::TypeMask::INT.into());
            let step = crate::engine::method_step(vm, object, "count", [])?;
            if gives_int { Ok(step) } else { step.then(vm, |vm, count| vm.to_int(&count).map(Step::done)) }
        }
        _ => count_nested(vm, value, &mut Ancestors::default()).map(Step::done),
    }
}

fn count_nested(vm: &mut Vm, value: &Value, path: &mut Ancestors) -> Result<usize> {
    let Some(array) = value.as_array() else { return Ok(0) };
    vm.pace(array.len())?;
    let total = path.within(vm, array.addr(), |vm, path| {
        array.values().map(|value| Ok(1 + count_nested(vm, &value, path)?)).sum()
    })?;
    total.map_or_else(|| vm.fail_with("Recursion detected"), Ok)
}

#[inline]
fn is_match(vm: &mut Leaf, needle: &Value, value: &Value, is_strict: bool) -> Result<bool> {
    vm.pace_value(needle)?;
    if is_strict { vm.strict_equals(needle, value) } else { vm.loose_equals(needle, value) }
}

/// Comparing text this short counts as one step.
const SHORT_TEXT: usize = 256;

#[inline]
fn search<'a>(vm: &mut Leaf, needle: &Value, haystack: &'a Array, is_strict: bool) -> Result<Option<Key<'a>>> {
    // A string that is no number equals only the same string, among strings.
    let text = needle.as_str().filter(|text| is_strict || text.first().is_none_or(|&first| first > b'9'));
    vm.pace(haystack.len())?;
    for (key, value) in haystack {
        let is_found = match (text, value.as_str(), needle.as_int().zip(value.as_int())) {
            (Some(text), Some(other), _) if text.len() < SHORT_TEXT => text == other,
            (.., Some((int, other))) => int == other,
            _ => is_match(vm, needle, value, is_strict)?,
        };
        if is_found {
            return Ok(Some(key));
        }
    }
    Ok(None)
}

#[builtin]
#[intrinsic(InArray)]
fn in_array(vm: &mut Leaf, needle: &Value, haystack: &Array, #[default(false)] strict: bool) -> Result<bool> {
    Ok(search(vm, needle, haystack, strict)?.is_some())
}

#[builtin]
fn array_search(
    vm: &mut Leaf,
    needle: &Value,
    haystack: &Array,
    #[default(false)] strict: bool,
) -> Result<Option<Value>> {
    Ok(search(vm, needle, haystack, strict)?.map(Value::from))
}

#[builtin]
fn array_keys(
    vm: &mut Leaf,
    array: &Array,
    #[optional] filter_value: Option<&Value>,
    #[default(false)] strict: bool,
) -> Result<Array> {
    let Some(needle) = filter_value else { return Ok(array.keys().map(Value::from).collect()) };
    let mut keys = Array::new();
    for (key, value) in array {
        if is_match(vm, needle, value, strict)? {
            keys.push(key);
        }
    }
    Ok(keys)
}

#[builtin("array_key_exists", "key_exists")]
#[intrinsic(KeyExists)]
fn array_key_exists(vm: &mut Vm, key: &Value, array: &Array) -> Result<bool> {
    match key.view() {
        View::Str(name) => Ok(array.contains_key(name)),
        View::Int(index) => Ok(array.contains_key(index)),
        View::Null => {
            vm.deprecated(
                "Using null as the key parameter for array_key_exists() is deprecated, use an empty string instead",
            )?;
            Ok(array.contains_key(&Str::empty()))
        }
        _ => Ok(array.contains_key(&super::key_of(vm, key)?)),
    }
}

#[builtin]
fn array_is_list(array: &Array) -> bool {
    array.is_list()
}

#[builtin]
fn array_key_first(array: &Array) -> Value {
    array.keys().next().into()
}

#[builtin]
fn array_key_last(array: &Array) -> Value {
    last_entry(array).map(|(key, _)| key).into()
}

#[builtin]
fn array_first(array: &Array) -> Value {
    array.values().next().into()
}

#[builtin]
fn array_last(array: &Array) -> Value {
    last_entry(array).map(|(_, value)| value.read()).into()
}

fn last_entry(array: &Array) -> Option<(Key<'_>, &Value)> {
    array.entry_at(array.last_position()?)
}

/// The least or greatest value, by `is_better(candidate, best)`.
#[inline]
fn extreme(
    vm: &mut Vm,
    first: &Value,
    rest: &[Value],
    is_better: impl Fn(&mut Vm, &Value, &Value) -> Result<bool>,
) -> Result<Value> {
    let mut keep_better = |best, value| {
        vm.pace_value(value)?;
        Ok(if is_better(vm, value, best)? { value } else { best })
    };
    if !rest.is_empty() {
        return rest.iter().try_fold(first, keep_better).cloned();
    }
    let Some(array) = first.as_array() else { return Err(vm.wrong_type(1, "array", first)) };
    let mut values = array.iter().map(|(_, value)| value);
    match values.next() {
        Some(first) => values.try_fold(first, &mut keep_better).map(Value::read),
        None => Err(vm.invalid(1, "must contain at least one element")),
    }
}

#[builtin]
#[intrinsic(Min)]
fn min(vm: &mut Vm, value: &Value, values: &[Value]) -> Result<Value> {
    extreme(vm, value, values, |vm, candidate, best| {
        // Which of two equal or uncomparable values wins depends on how they are passed.
        Ok(match values.len() {
            0 => vm.compare(best, candidate)? > 0,
            1 => vm.compare(best, candidate)? >= 0,
            _ => vm.compare(candidate, best)? < 0,
        })
    })
}

#[builtin]
#[intrinsic(Max)]
fn max(vm: &mut Vm, value: &Value, values: &[Value]) -> Result<Value> {
    // Of just two numbers that don't compare, the second wins, unless one is an int that no float holds.
    let is_nan = |value: &Value| matches!(value.view(), View::Float(float) if float.is_nan());
    let fits_float = |value: &Value| match value.view() {
        View::Int(int) => int as f64 as i128 == int.into(),
        other => matches!(other, View::Float(_)),
    };
    if let [second] = values
        && (is_nan(value) && fits_float(second) || is_nan(second) && fits_float(value))
    {
        return Ok(second.clone());
    }
    extreme(vm, value, values, |vm, candidate, best| Ok(vm.compare(best, candidate)? < 0))
}

/// An element as an operand, after a warning if `op` would refuse it.
#[cold]
fn operand(vm: &mut Vm, value: &Value, op: BinaryOp) -> Result<Option<Number>> {
    vm.pace_value(value)?;
    let fallback = match value.view() {
        View::Array(_) | View::Object(_) => None,
        View::Resource(resource) => Some(Number::Int(resource.id().into())),
        View::Str(text) if ops::parse_numeric(text) == ops::Numeric::No => Some(Number::Int(0)),
        _ => return Ok(Number::of(&vm.binary(BinaryOp::Mul, value, &1.into())?)),
    };
    let name = if op == BinaryOp::Add { "Addition" } else { "Multiplication" };
    vm.warn_here(format!("{name} is not supported on type {}", vm.debug_type(value))).map(|()| fallback)
}

#[inline]
fn fold(vm: &mut Vm, array: &Array, op: BinaryOp, start: i64, apply: fn(Number, Number) -> Number) -> Result<Number> {
    array.iter().try_fold(Number::Int(start), |total, (_, value)| match Number::of(value) {
        Some(number) => Ok(apply(total, number)),
        None => Ok(operand(vm, &value.read(), op)?.map_or(total, |number| apply(total, number))),
    })
}

#[builtin]
fn array_sum(vm: &mut Vm, array: &Array) -> Result<Number> {
    fold(vm, array, BinaryOp::Add, 0, ops::add_numbers)
}

#[builtin]
fn array_product(vm: &mut Vm, array: &Array) -> Result<Number> {
    fold(vm, array, BinaryOp::Mul, 1, ops::multiply_numbers)
}
