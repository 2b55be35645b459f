//! The inner loops of `binary_heap.php`.
//!
//! Each change first finds a position by comparing, and then moves the entries on the way to it. So a comparison that
//! could run PHP or raise anything can be left to the prelude, with nothing done yet.

use crate::common::*;

/// As `compare` orders two keys: `sign` is 1 if the greatest is on top, and -1 if the least is.
#[inline]
fn order(sign: i64, a: &Value, b: &Value) -> Option<i32> {
    let (a, b) = if sign > 0 { (a, b) } else { (b, a) };
    ops::quiet_order_of_tuples(a, b)
}

fn parent(at: usize) -> usize {
    (at - 1) / 2
}

/// Where a new key belongs.
#[builtin("Howdah\\heap_rise")]
fn heap_rise(keys: &Array, key: &Value, sign: i64) -> Option<usize> {
    let keys = keys.as_slice()?;
    let mut at = keys.len();
    while at > 0 && order(sign, &keys[parent(at)], key)? < 0 {
        at = parent(at);
    }
    Some(at)
}

/// Where the last key belongs once the top has gone.
#[builtin("Howdah\\heap_sink")]
fn heap_sink(keys: &Array, sign: i64) -> Option<usize> {
    let keys = keys.as_slice()?;
    let last = keys.len().checked_sub(1)?;
    let mut at = 0;
    while at < last / 2 {
        let left = 2 * at + 1;
        let child = left + usize::from(order(sign, &keys[left + 1], &keys[left])? > 0);
        if order(sign, &keys[last], &keys[child])? >= 0 {
            break;
        }
        at = child;
    }
    Some(at)
}

/// Adds an entry at one of the ancestors of the first free position.
#[builtin("Howdah\\heap_insert")]
fn heap_insert(list: ArrayRef, position: i64, entry: &Value) {
    list.update(|list| {
        list.push(entry.clone());
        let entries = list.as_mut_slice().unwrap_or_default();
        let mut at = entries.len().saturating_sub(1);
        while at > span::to_size(position) {
            entries.swap(at, parent(at));
            at = parent(at);
        }
    });
}

/// Takes the top out, and moves the last entry to a position.
#[builtin("Howdah\\heap_extract")]
fn heap_extract(list: ArrayRef, position: i64) -> Value {
    list.update(|list| {
        let mut carried = list.pop().unwrap_or_default();
        let entries = list.as_mut_slice().unwrap_or_default();
        let ancestors = std::iter::successors(Some(span::to_size(position)), |&at| (at > 0).then(|| parent(at)));
        for at in ancestors {
            if let Some(entry) = entries.get_mut(at) {
                std::mem::swap(entry, &mut carried);
            }
        }
        carried
    })
}
