//! Sorting by the built-in orders. Every sort is stable.

use std::cmp::Ordering;

use super::hybrid_sort::stable_order;
use crate::common::*;
use crate::string::compare::{natural_order, strcasecmp};

constants! {
    Int: SORT_REGULAR = 0, SORT_NUMERIC = 1, SORT_STRING = 2, SORT_DESC = 3, SORT_ASC = 4, SORT_LOCALE_STRING = 5,
    SORT_NATURAL = 6, SORT_FLAG_CASE = 8,
}

/// Compares two values as the `SORT_*` flags say.
#[inline]
pub fn compare_by(vm: &mut Vm, flags: i64, a: &Value, b: &Value) -> Result<i32> {
    match a.as_int().zip(b.as_int()) {
        Some((a, b)) if flags == SORT_REGULAR => vm.pace(1).map(|()| a.cmp(&b) as i32),
        _ => compare_any_by(vm, flags, a, b),
    }
}

fn compare_any_by(vm: &mut Vm, flags: i64, a: &Value, b: &Value) -> Result<i32> {
    vm.pace_value(a)?;
    let ignores_case = flags & SORT_FLAG_CASE != 0;
    Ok(match flags & !SORT_FLAG_CASE {
        SORT_NUMERIC => ops::compare_floats(vm.to_float(a)?, vm.to_float(b)?),
        SORT_STRING if ignores_case => strcasecmp(&vm.to_str(a)?, &vm.to_str(b)?),
        SORT_STRING | SORT_LOCALE_STRING => vm.to_str(a)?.as_bytes().cmp(&vm.to_str(b)?) as i32,
        SORT_NATURAL => natural_order(&vm.to_str(a)?, &vm.to_str(b)?, ignores_case) as i32,
        _ => match vm.compare(a, b)? {
            // Enum cases can't be compared, but sorting puts them last and brings equal ones together.
            1 if let Some(b) = enum_id(vm, b) => enum_id(vm, a).map_or(-1, |a| a.cmp(&b) as i32),
            order => order,
        },
    })
}

fn enum_id(vm: &Vm, value: &Value) -> Option<u32> {
    value.read().as_object().filter(|object| vm.class_of(object).is_enum()).map(Object::id)
}

/// A sort that a limit may have to end works on this many steps' worth of keys at a time.
const STEPS_PER_RUN: usize = 1 << 16;

/// Sorts by a total order, for which the choice of algorithm can't be seen. A comparison takes up to `steps`.
fn order_of<T: Copy>(
    vm: &mut Vm,
    keys: Vec<T>,
    steps: usize,
    is_descending: bool,
    compare: impl Fn(&T, &T) -> Ordering,
) -> Result<Vec<usize>> {
    let compare = |(a, _): &(T, usize), (b, _): &(T, usize)| if is_descending { compare(b, a) } else { compare(a, b) };
    let mut keyed: Vec<(T, usize)> = keys.into_iter().zip(0..).collect();
    let mut run = STEPS_PER_RUN.div_ceil(steps);
    if keyed.len() > run && !vm.has_deadline() {
        run = keyed.len();
    }
    for keys in keyed.chunks_mut(run) {
        vm.pace(keys.len() * steps)?;
        keys.sort_by(compare);
    }
    while run < keyed.len() {
        let mut merged = Vec::with_capacity(keyed.len());
        for pair in keyed.chunks(run * 2) {
            let (mut left, mut right) = pair.split_at(run.min(pair.len()));
            while let ([a, ..], [b, ..]) = (left, right) {
                vm.pace(steps)?;
                merged.extend(if compare(a, b).is_le() { left.split_off_first() } else { right.split_off_first() });
            }
            merged.extend(left.iter().chain(right));
        }
        (keyed, run) = (merged, run * 2);
    }
    Ok(keyed.into_iter().map(|(_, index)| index).collect())
}

/// The values' bytes, if they are all strings that are compared so.
fn plain_strings<'a>(vm: &mut Vm, values: &'a [Value], flags: i64) -> Result<Option<Vec<&'a [u8]>>> {
    let is_plain = |text: &&Str| flags == SORT_STRING || ops::parse_numeric(text).whole().is_none();
    values
        .iter()
        .map(|value| vm.pace_value(value).map(|()| value.as_str().filter(is_plain).map(Str::as_bytes)))
        .collect()
}

/// The indexes of some values, in sorted order.
pub fn sorted_order(vm: &mut Vm, values: &[Value], flags: i64, is_descending: bool) -> Result<Vec<usize>> {
    if flags == SORT_REGULAR {
        if let Some(ints) = values.iter().map(Value::as_int).collect() {
            return order_of(vm, ints, 1, is_descending, Ord::cmp);
        }
        if let Some(floats) = values.iter().map(|value| value.as_float().filter(|float| !float.is_nan())).collect() {
            return order_of(vm, floats, 1, is_descending, |a: &f64, b| (a + 0.0).total_cmp(&(b + 0.0)));
        }
    }
    if matches!(flags, SORT_REGULAR | SORT_STRING)
        && let Some(strings) = plain_strings(vm, values, flags)?
    {
        let longest = strings.iter().map(|text| text.len()).max().unwrap_or(0);
        return order_of(vm, strings, 2 + longest / 256, is_descending, Ord::cmp);
    }
    let direction = if is_descending { -1 } else { 1 };
    stable_order(values.len(), |a, b| Ok(direction * compare_by(vm, flags, &values[a], &values[b])?))
}

/// An array's entries in a new order. `keeps` says which keys stay, and the rest are numbered afresh.
fn rearranged(
    vm: &mut Vm,
    array: &Array,
    order: impl IntoIterator<Item = usize>,
    keeps: impl Fn(Key) -> bool,
) -> Result<Array> {
    let entries: Vec<_> = array.iter().collect();
    let keeps_any = entries.iter().any(|(key, _)| keeps(*key));
    let mut sorted = if keeps_any { Array::hash_with_capacity(array.len()) } else { Array::with_capacity(array.len()) };
    for (key, value) in order.into_iter().map(|index| entries[index]) {
        vm.pace(1)?;
        if keeps(key) { sorted.insert(key, value.copy_element()) } else { sorted.push(value.copy_element()) }
    }
    sorted.take_over_loops(array, |passed| passed);
    Ok(sorted)
}

#[derive(Clone, Copy, PartialEq)]
enum By {
    /// By value, dropping the keys.
    Element,
    Value,
    Key,
}

fn sort_in_place(vm: &mut Vm, target: ArrayRef, by: By, flags: i64, is_descending: bool) -> Result<bool> {
    let array = target.get();
    let values: Vec<Value> =
        if by == By::Key { array.keys().map(Value::from).collect() } else { array.values().collect() };
    let order = sorted_order(vm, &values, flags, is_descending)?;
    target.set(rearranged(vm, &array, order, |_| by != By::Element)?);
    Ok(true)
}

/// Whether the running sort has deprecated its callback's boolean results, which it does only once.
#[derive(Default)]
struct HasDeprecatedBool(bool);

#[builtin("Howdah\\begin_sort")]
fn begin_sort(vm: &mut Vm) {
    vm.extension::<HasDeprecatedBool>().0 = false;
}

#[builtin("Howdah\\deprecate_bool_order")]
fn deprecate_bool_order(vm: &mut Vm) -> Result<()> {
    if std::mem::replace(&mut vm.extension::<HasDeprecatedBool>().0, true) {
        return Ok(());
    }
    vm.deprecate_here(
        "Returning bool from comparison function is deprecated, \
         return an integer less than, equal to, or greater than zero",
    )
}

/// Applies an order that `sorting.php` has found.
#[builtin("Howdah\\rearrange")]
fn rearrange(vm: &mut Vm, array: &Array, order: &Array, keeps_keys: bool) -> Result<Array> {
    let indexes = order.values().filter_map(|index| usize::try_from(index.as_int()?).ok());
    rearranged(vm, array, indexes.filter(|&index| index < array.len()), |_| keeps_keys)
}

#[builtin]
fn sort(vm: &mut Vm, array: ArrayRef, #[default(SORT_REGULAR)] flags: i64) -> Result<bool> {
    sort_in_place(vm, array, By::Element, flags, false)
}

#[builtin]
fn rsort(vm: &mut Vm, array: ArrayRef, #[default(SORT_REGULAR)] flags: i64) -> Result<bool> {
    sort_in_place(vm, array, By::Element, flags, true)
}

#[builtin]
fn asort(vm: &mut Vm, array: ArrayRef, #[default(SORT_REGULAR)] flags: i64) -> Result<bool> {
    sort_in_place(vm, array, By::Value, flags, false)
}

#[builtin]
fn arsort(vm: &mut Vm, array: ArrayRef, #[default(SORT_REGULAR)] flags: i64) -> Result<bool> {
    sort_in_place(vm, array, By::Value, flags, true)
}

#[builtin]
fn ksort(vm: &mut Vm, array: ArrayRef, #[default(SORT_REGULAR)] flags: i64) -> Result<bool> {
    sort_in_place(vm, array, By::Key, flags, false)
}

#[builtin]
fn krsort(vm: &mut Vm, array: ArrayRef, #[default(SORT_REGULAR)] flags: i64) -> Result<bool> {
    sort_in_place(vm, array, By::Key, flags, true)
}

#[builtin]
fn natsort(vm: &mut Vm, array: ArrayRef) -> Result<bool> {
    sort_in_place(vm, array, By::Value, SORT_NATURAL, false)
}

#[builtin]
fn natcasesort(vm: &mut Vm, array: ArrayRef) -> Result<bool> {
    sort_in_place(vm, array, By::Value, SORT_NATURAL | SORT_FLAG_CASE, false)
}

/// One of the arrays that `array_multisort` is given, with the flags that follow it.
struct Column<'a> {
    variable: Option<&'a Ref>,
    array: Array,
    values: Vec<Value>,
    direction: Option<i64>,
    flags: Option<i64>,
}

#[builtin]
fn array_multisort(vm: &mut Vm, #[prefer_ref] array: &Value, #[prefer_ref] rest: &[Value]) -> Result<bool> {
    const REPEATED: &str = "must be an array or a sort flag that has not already been specified";
    let mut columns: Vec<Column> = Vec::new();
    for (argument, number) in std::iter::once(array).chain(rest).zip(1..) {
        match (argument.read().view(), columns.last_mut()) {
            (View::Array(array), _) => {
                let (variable, values) = (argument.as_reference(), array.values().collect());
                columns.push(Column { variable, array: array.clone(), values, direction: None, flags: None });
            }
            (View::Int(flag), Some(column)) => {
                let setting = match flag & !SORT_FLAG_CASE {
                    SORT_ASC | SORT_DESC => &mut column.direction,
                    SORT_REGULAR..=SORT_NATURAL => &mut column.flags,
                    _ => return Err(vm.invalid(number, "must be a valid sort flag")),
                };
                if setting.replace(flag).is_some() {
                    return Err(vm.argument_error("TypeError", number, REPEATED));
                }
            }
            (View::Int(flag), None) if !(SORT_REGULAR..=SORT_NATURAL).contains(&flag) => {
                return Err(vm.invalid(number, "must be a valid sort flag"));
            }
            (View::Int(_), None) => {
                return Err(vm.argument_error("TypeError", number, REPEATED));
            }
            _ => return Err(vm.argument_error("TypeError", number, "must be an array or a sort flag")),
        }
    }
    let count = columns[0].values.len();
    if columns.iter().any(|column| column.values.len() != count) {
        return Err(vm.throw("ValueError", "Array sizes are inconsistent"));
    }
    let order = stable_order(count, |a, b| {
        for column in &columns {
            let order = compare_by(vm, column.flags.unwrap_or(SORT_REGULAR), &column.values[a], &column.values[b])?;
            if order != 0 {
                return Ok(if column.direction == Some(SORT_DESC) { -order } else { order });
            }
        }
        Ok(0)
    })?;
    for column in &columns {
        let sorted = rearranged(vm, &column.array, order.iter().copied(), |key| matches!(key, Key::Str(_)))?;
        vm.give_back(column.variable, sorted)?;
    }
    Ok(true)
}
