//! Arrays as sets: unique values, differences and intersections.

use rustc_hash::FxHashSet;

use super::sort::{SORT_STRING, compare_by};
use super::{arrays_in, hybrid_sort};
use crate::common::*;
use crate::signature::Param;

type Entry<'a> = (Key<'a>, &'a Value);

#[inline]
fn retain(vm: &mut Vm, array: &Array, mut keeps: impl FnMut(&mut Vm, Entry) -> Result<bool>) -> Result<Array> {
    let mut kept = Array::new();
    for (key, value) in array {
        vm.pace_value(value)?;
        if keeps(vm, (key, value))? {
            kept.insert_new(key, value.copy_element());
        }
    }
    Ok(kept)
}

fn texts<'a>(vm: &mut Vm, entries: impl Iterator<Item = Entry<'a>>) -> Result<FxHashSet<Str>> {
    entries.map(|(_, value)| vm.pace_value(value).and_then(|()| vm.to_str(value))).collect()
}

#[builtin]
fn array_unique(vm: &mut Vm, array: &Array, #[default(SORT_STRING)] flags: i64) -> Result<Array> {
    if array.len() <= 1 {
        return Ok(array.clone());
    }
    if flags == SORT_STRING {
        let mut seen = FxHashSet::default();
        return retain(vm, array, |vm, (_, value)| Ok(seen.insert(vm.to_str(value)?)));
    }
    let (keys, values): (Vec<Key>, Vec<Value>) = (array.keys().collect(), array.values().collect());
    // Unlike the sorts, this one of PHP's doesn't break ties by position.
    let order =
        super::hybrid_sort::order(values.len(), &mut |a, b| Ok(compare_by(vm, flags, &values[a], &values[b])? > 0))?;
    let (mut unique, mut kept) = (array.clone(), order[0]);
    for &next in &order[1..] {
        if compare_by(vm, flags, &values[kept], &values[next])? == 0 {
            unique.remove(keys[kept.max(next)]);
            kept = kept.min(next);
        } else {
            kept = next;
        }
    }
    Ok(unique)
}

#[builtin]
fn array_diff(vm: &mut Vm, array: &Array, #[typed("array")] arrays: &[Value]) -> Result<Array> {
    if array.is_empty() || arrays_in(arrays).all(Array::is_empty) {
        return Ok(array.clone());
    }
    let excluded = texts(vm, arrays_in(arrays).flatten())?;
    retain(vm, array, |vm, (_, value)| Ok(!excluded.contains(&vm.to_str(value)?)))
}

#[builtin]
fn array_intersect(vm: &mut Vm, array: &Array, #[typed("array")] arrays: &[Value]) -> Result<Array> {
    // Converting these can be seen, so they are converted as often as PHP's merge does it.
    if arrays_in(arrays)
        .chain([array])
        .flatten()
        .any(|(_, value)| matches!(value.read().tag(), Tag::Array | Tag::Object))
    {
        return Merge { keys: None, values: Some(Order::Text) }.intersection(vm, array, arrays);
    }
    arrays_in(arrays).try_fold(array.clone(), |common, other| {
        let included = texts(vm, other.iter())?;
        retain(vm, &common, |vm, (_, value)| Ok(included.contains(&vm.to_str(value)?)))
    })
}

/// The entries with certain keys.
#[inline(always)]
fn with_keys(array: &Array, keeps: impl Fn(Key) -> bool, expected: usize) -> Array {
    let mut kept = Array::new();
    for (key, value) in array {
        if !keeps(key) {
            continue;
        }
        if kept.is_empty() {
            kept = Array::sized_for(Some(key), expected);
        }
        kept.insert_new(key, value.copy_element());
    }
    kept
}

#[builtin]
fn array_diff_key(array: &Array, #[typed("array")] arrays: &[Value]) -> Array {
    // Most are usually kept.
    with_keys(array, |key| !arrays_in(arrays).any(|other| other.contains_key(key)), array.len())
}

#[builtin]
fn array_intersect_key(array: &Array, #[typed("array")] arrays: &[Value]) -> Array {
    let most = arrays_in(arrays).map(Array::len).fold(array.len(), usize::min);
    with_keys(array, |key| arrays_in(arrays).all(|other| other.contains_key(key)), most)
}

enum Order {
    Text,
    Callback(Callable),
}

impl Order {
    fn compare(&self, vm: &mut Vm, a: &Value, b: &Value) -> Result<i64> {
        match self {
            Self::Text => compare_by(vm, SORT_STRING, a, b).map(i64::from),
            Self::Callback(callback) => {
                vm.call_with(callback, [a.read(), b.read()]).and_then(|order| vm.to_int(&order))
            }
        }
    }

    /// Keeps the entries that are in all of the others, or in none.
    fn match_pairs(&self, vm: &mut Vm, array: &Array, others: &[Value], is_in_all: bool) -> Result<Array> {
        retain(vm, array, |vm, (key, value)| {
            for other in arrays_in(others) {
                if other.get(key).map_or(Ok(false), |other| Ok(self.compare(vm, value, other)? == 0))? != is_in_all {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }
}

/// Compares arrays by sorting each and walking them together, since a callback offers nothing to hash.
struct Merge {
    keys: Option<Order>,
    values: Option<Order>,
}

impl Merge {
    /// The order that the arrays are sorted in.
    fn compare(&self, vm: &mut Vm, a: Entry, b: Entry) -> Result<i64> {
        match (&self.keys, &self.values) {
            (Some(order), _) => order.compare(vm, &a.0.into(), &b.0.into()),
            (None, order) => order.as_ref().map_or(Ok(0), |order| order.compare(vm, a.1, b.1)),
        }
    }

    /// Whether entries that sort alike also have the same value, where that is a further condition.
    fn agree(&self, vm: &mut Vm, a: Entry, b: Entry) -> Result<bool> {
        match (&self.keys, &self.values) {
            (Some(_), Some(order)) => Ok(order.compare(vm, a.1, b.1)? == 0),
            _ => Ok(true),
        }
    }

    /// Each array's entries, sorted and then reversed, so that the next is the last.
    fn queues<'a>(
        &self,
        vm: &mut Vm,
        first: &'a Array,
        others: &'a [Value],
    ) -> Result<(Vec<Entry<'a>>, Vec<Vec<Entry<'a>>>)> {
        let mut queue = |array: &'a Array| {
            let entries: Vec<Entry> = array.iter().collect();
            let order =
                hybrid_sort::order(entries.len(), &mut |a, b| Ok(self.compare(vm, entries[a], entries[b])? > 0))?;
            Ok(order.into_iter().rev().map(|index| entries[index]).collect())
        };
        Ok((queue(first)?, arrays_in(others).map(queue).collect::<Result<_>>()?))
    }

    /// Drops what comes before `entry`, and takes the next entry if it is a match.
    fn advance_to(&self, vm: &mut Vm, queue: &mut Vec<Entry>, entry: Entry) -> Result<bool> {
        while let Some(&next) = queue.last() {
            match self.compare(vm, entry, next)? {
                1.. => queue.pop(),
                0 if self.agree(vm, entry, next)? => return Ok(queue.pop().is_some()),
                _ => break,
            };
        }
        Ok(false)
    }

    /// Takes the next entry, and those after it that have the same value.
    fn take_run<'a>(&self, vm: &mut Vm, queue: &mut Vec<Entry<'a>>) -> Result<Vec<Entry<'a>>> {
        let mut run: Vec<Entry> = queue.pop().into_iter().collect();
        while let (None, Some(&last), Some(&next)) = (&self.keys, run.last(), queue.last())
            && self.compare(vm, last, next)? == 0
        {
            run.extend(queue.pop());
        }
        Ok(run)
    }

    /// Looks at every entry, as PHP does when keys are compared for a difference.
    fn scan(&self, vm: &mut Vm, queue: &[Entry], entry: Entry) -> Result<bool> {
        for &other in queue.iter().rev() {
            if self.compare(vm, entry, other)? == 0 {
                return self.agree(vm, entry, other);
            }
        }
        Ok(false)
    }

    fn difference(&self, vm: &mut Vm, array: &Array, others: &[Value]) -> Result<Array> {
        let (mut pending, mut queues) = self.queues(vm, array, others)?;
        let mut result = array.clone();
        while let Some(&entry) = pending.last() {
            let mut is_found = false;
            for queue in &mut queues {
                is_found = is_found
                    || if self.keys.is_some() {
                        self.scan(vm, queue, entry)?
                    } else {
                        self.advance_to(vm, queue, entry)?
                    };
            }
            for (key, _) in self.take_run(vm, &mut pending)?.into_iter().filter(|_| is_found) {
                result.remove(key);
            }
        }
        Ok(result)
    }

    fn intersection(&self, vm: &mut Vm, array: &Array, others: &[Value]) -> Result<Array> {
        let (mut pending, mut queues) = self.queues(vm, array, others)?;
        let mut result = array.clone();
        'entries: while let Some(&entry) = pending.last() {
            for queue in &mut queues {
                if !self.advance_to(vm, queue, entry)? {
                    // This entry goes, and so does any other that comes before the one it failed to match.
                    while let Some((key, _)) = pending.pop() {
                        result.remove(key);
                        if let (Some(&next), Some(&bound)) = (pending.last(), queue.last())
                            && self.compare(vm, next, bound)? >= 0
                        {
                            break;
                        }
                    }
                    continue 'entries;
                }
            }
            self.take_run(vm, &mut pending)?;
        }
        Ok(result)
    }
}

/// Splits arguments into arrays, and the `N` callbacks that follow them.
fn with_callbacks<'a, const N: usize>(
    vm: &mut Vm,
    first: &'a Value,
    rest: &'a [Value],
) -> Result<(&'a Array, &'a [Value], [Order; N])> {
    let Some(count) = rest.len().checked_sub(N) else {
        return Err(vm.throw(
            "ArgumentCountError",
            format!("At least {} arguments are required, {} given", N + 1, rest.len() + 1),
        ));
    };
    let mut orders = [const { Order::Text }; N];
    for (order, position) in orders.iter_mut().zip(count..) {
        *order = Order::Callback(Callable::read(vm, &rest[position], position + 1)?);
    }
    let array = first.as_array().ok_or_else(|| vm.wrong_type(1, "array", first))?;
    match rest[..count].iter().position(|other| other.tag() != Tag::Array) {
        Some(position) => Err(vm.wrong_type(position + 2, "array", &rest[position])),
        None => Ok((array, &rest[..count], orders)),
    }
}

#[builtin]
fn array_diff_assoc(vm: &mut Vm, array: &Array, #[typed("array")] arrays: &[Value]) -> Result<Array> {
    Order::Text.match_pairs(vm, array, arrays, false)
}

#[builtin]
fn array_udiff_assoc(vm: &mut Vm, array: &Value, rest: &[Value]) -> Result<Array> {
    let (array, others, [values]) = with_callbacks(vm, array, rest)?;
    values.match_pairs(vm, array, others, false)
}

#[builtin]
fn array_udiff(vm: &mut Vm, array: &Value, rest: &[Value]) -> Result<Array> {
    let (array, others, [values]) = with_callbacks(vm, array, rest)?;
    Merge { keys: None, values: Some(values) }.difference(vm, array, others)
}

#[builtin]
fn array_diff_ukey(vm: &mut Vm, array: &Value, rest: &[Value]) -> Result<Array> {
    let (array, others, [keys]) = with_callbacks(vm, array, rest)?;
    Merge { keys: Some(keys), values: None }.difference(vm, array, others)
}

#[builtin]
fn array_diff_uassoc(vm: &mut Vm, array: &Value, rest: &[Value]) -> Result<Array> {
    let (array, others, [keys]) = with_callbacks(vm, array, rest)?;
    Merge { keys: Some(keys), values: Some(Order::Text) }.difference(vm, array, others)
}

#[builtin]
fn array_udiff_uassoc(vm: &mut Vm, array: &Value, rest: &[Value]) -> Result<Array> {
    let (array, others, [values, keys]) = with_callbacks(vm, array, rest)?;
    Merge { keys: Some(keys), values: Some(values) }.difference(vm, array, others)
}

#[builtin]
fn array_intersect_assoc(vm: &mut Vm, array: &Array, #[typed("array")] arrays: &[Value]) -> Result<Array> {
    Order::Text.match_pairs(vm, array, arrays, true)
}

#[builtin]
fn array_uintersect_assoc(vm: &mut Vm, array: &Value, rest: &[Value]) -> Result<Array> {
    let (array, others, [values]) = with_callbacks(vm, array, rest)?;
    values.match_pairs(vm, array, others, true)
}

#[builtin]
fn array_uintersect(vm: &mut Vm, array: &Value, rest: &[Value]) -> Result<Array> {
    let (array, others, [values]) = with_callbacks(vm, array, rest)?;
    Merge { keys: None, values: Some(values) }.intersection(vm, array, others)
}

#[builtin]
fn array_intersect_ukey(vm: &mut Vm, array: &Value, rest: &[Value]) -> Result<Array> {
    let (array, others, [keys]) = with_callbacks(vm, array, rest)?;
    Merge { keys: Some(keys), values: None }.intersection(vm, array, others)
}

#[builtin]
fn array_intersect_uassoc(vm: &mut Vm, array: &Value, rest: &[Value]) -> Result<Array> {
    let (array, others, [keys]) = with_callbacks(vm, array, rest)?;
    Merge { keys: Some(keys), values: Some(Order::Text) }.intersection(vm, array, others)
}

#[builtin]
fn array_uintersect_uassoc(vm: &mut Vm, array: &Value, rest: &[Value]) -> Result<Array> {
    let (array, others, [values, keys]) = with_callbacks(vm, array, rest)?;
    Merge { keys: Some(keys), values: Some(values) }.intersection(vm, array, others)
}
