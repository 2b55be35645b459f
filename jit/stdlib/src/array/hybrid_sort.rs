//! A quicksort that finishes with insertion sort, comparing the same pairs in the same order as PHP.
//!
//! That matters because PHP's comparisons aren't a total order: with mixed types or a careless
//! callback, the result depends on which pairs were compared. `sorting.php` is the same algorithm.

use crate::common::*;

/// Whether the first of two items belongs after the second.
type Follows<'a> = &'a mut dyn FnMut(usize, usize) -> Result<bool>;

const LONGEST_INSERTION_SORT: usize = 16;
const LONGEST_NETWORK: usize = 5;
/// From this length on, the pivot is the median of five items rather than three.
const WIDE_SAMPLE: usize = 1024;

/// The indexes `0..count` in order. Equal items stay in the order that they had.
pub fn stable_order(count: usize, mut compare: impl FnMut(usize, usize) -> Result<i32>) -> Result<Vec<usize>> {
    order(count, &mut |a, b| compare(a, b).map(|order| order > 0 || order == 0 && a > b))
}

pub fn order(count: usize, follows: Follows) -> Result<Vec<usize>> {
    let mut items: Vec<usize> = (0..count).collect();
    sort(&mut items, follows).map(|()| items)
}

fn sort(mut items: &mut [usize], follows: Follows) -> Result<()> {
    while items.len() > LONGEST_INSERTION_SORT {
        let pivot = partition(items, follows)?;
        let (left, right) = items.split_at_mut(pivot);
        let right = &mut right[1..];
        let (shorter, longer) = if left.len() < right.len() { (left, right) } else { (right, left) };
        sort(shorter, follows)?;
        items = longer;
    }
    if items.len() <= LONGEST_NETWORK {
        return sort_places(items, &[0, 1, 2, 3, 4][..items.len()], follows);
    }
    for next in 1..items.len() {
        let place = insertion_place(&items[..next], items[next], follows)?;
        items[place..=next].rotate_right(1);
    }
    Ok(())
}

/// Looks back from the end of `sorted`: one at a time if it is short, and then in strides of two.
fn insertion_place(sorted: &[usize], item: usize, follows: Follows) -> Result<usize> {
    let mut place = sorted.len();
    while place > 0 && (place == sorted.len() || sorted.len() <= LONGEST_NETWORK) {
        if !follows(sorted[place - 1], item)? {
            return Ok(place);
        }
        place -= 1;
    }
    while place >= 2 {
        if !follows(sorted[place - 2], item)? {
            return Ok(place - usize::from(follows(sorted[place - 1], item)?));
        }
        place -= 2;
    }
    Ok(usize::from(place == 1 && follows(item, sorted[0])?))
}

/// Sorts the items at up to five places among themselves.
fn sort_places(items: &mut [usize], places: &[usize], follows: Follows) -> Result<()> {
    let mut unsorted = 1;
    if let [a, b, c, ..] = *places {
        unsorted = 2;
        if follows(items[a], items[b])? {
            unsorted = 3;
            if !follows(items[c], items[b])? {
                items.swap(a, c);
            } else {
                items.swap(a, b);
                if follows(items[b], items[c])? {
                    items.swap(b, c);
                }
            }
        }
    }
    for next in unsorted..places.len() {
        for pair in places[..=next].windows(2).rev() {
            if !follows(items[pair[0]], items[pair[1]])? {
                break;
            }
            items.swap(pair[0], pair[1]);
        }
    }
    Ok(())
}

/// Splits the items around a pivot, and returns where that ends up.
fn partition(items: &mut [usize], follows: Follows) -> Result<usize> {
    let (middle, last) = (items.len() / 2, items.len() - 1);
    if items.len() >= WIDE_SAMPLE {
        sort_places(items, &[0, middle / 2, middle, middle + middle / 2, last], follows)?;
    } else {
        sort_places(items, &[0, middle, last], follows)?;
    }
    items.swap(1, middle);
    let (pivot, mut low, mut high) = (items[1], 2, last);
    while low < high {
        if !follows(pivot, items[low])? {
            high -= 1;
            while low < high && follows(items[high], pivot)? {
                high -= 1;
            }
            if low == high {
                break;
            }
            items.swap(low, high);
        }
        low += 1;
    }
    items.swap(1, low - 1);
    Ok(low - 1)
}
