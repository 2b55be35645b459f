<?php

namespace Howdah;

// Sorting with a callback. It is the algorithm of `hybrid_sort.rs`, on a list of indexes into `$values`.
//
// `$caller` names the built-in for the one deprecation that a sort can raise, and is null after it.

function sorted_order($values, $callback, $caller)
{
    if (!$callback instanceof \Closure) {
        $callback = \Closure::fromCallable($callback);
    }
    $items = \array_keys($values);
    sort_range($items, 0, \count($items), $values, $callback, $caller);
    return $items;
}

// Whether the value at one index belongs after that at another. Equal values keep their order.
function follows($a, $b, $values, $callback, &$caller)
{
    $order = $callback($values[$a], $values[$b]);
    if (!\is_int($order)) {
        $order = integer_order($order, $values[$a], $values[$b], $callback, $caller);
    }
    return $order > 0 || $order === 0 && $a > $b;
}

function integer_order($order, $a, $b, $callback, &$caller)
{
    if (\is_bool($order) && $caller !== null) {
        raise(\E_DEPRECATED, "$caller(): Returning bool from comparison function is deprecated, "
            . "return an integer less than, equal to, or greater than zero");
        $caller = null;
    }
    // False may mean either less or equal.
    return $order === false ? 0 <=> (int) $callback($b, $a) : (int) $order;
}

function sort_range(&$items, $start, $end, $values, $callback, &$caller)
{
    while ($end - $start > 16) {
        $pivot = partition($items, $start, $end, $values, $callback, $caller);
        if ($pivot - $start < $end - $pivot - 1) {
            sort_range($items, $start, $pivot, $values, $callback, $caller);
            $start = $pivot + 1;
        } else {
            sort_range($items, $pivot + 1, $end, $values, $callback, $caller);
            $end = $pivot;
        }
    }
    if ($end - $start > 5) {
        insertion_sort($items, $start, $end, $values, $callback, $caller);
    } elseif ($end - $start > 1) {
        sort_places($items, \range($start, $end - 1), $values, $callback, $caller);
    }
}

function insertion_sort(&$items, $start, $end, $values, $callback, &$caller)
{
    for ($next = $start + 1; $next < $end; $next++) {
        $item = $items[$next];
        if (!follows($items[$next - 1], $item, $values, $callback, $caller)) {
            continue;
        }
        $place = $next - 1;
        $stride = $next - $start > 5 ? 2 : 1;
        while ($place - $stride >= $start && follows($items[$place - $stride], $item, $values, $callback, $caller)) {
            $place -= $stride;
        }
        if ($stride === 2 && $place > $start) {
            $goes_before = $place === $start + 1
                ? !follows($item, $items[$start], $values, $callback, $caller)
                : follows($items[$place - 1], $item, $values, $callback, $caller);
            if ($goes_before) {
                $place--;
            }
        }
        for ($to = $next; $to > $place; $to--) {
            $items[$to] = $items[$to - 1];
        }
        $items[$place] = $item;
    }
}

function swap(&$items, $a, $b)
{
    $item = $items[$a];
    $items[$a] = $items[$b];
    $items[$b] = $item;
}

// Sorts the items at two to five places among themselves.
function sort_places(&$items, $places, $values, $callback, &$caller)
{
    $count = \count($places);
    [$a, $b] = $places;
    $next = 2;
    if (follows($items[$a], $items[$b], $values, $callback, $caller)) {
        if ($count > 2 && !follows($items[$places[2]], $items[$b], $values, $callback, $caller)) {
            swap($items, $a, $places[2]);
        } else {
            swap($items, $a, $b);
            if ($count > 2 && follows($items[$b], $items[$places[2]], $values, $callback, $caller)) {
                swap($items, $b, $places[2]);
            }
        }
        $next = 3;
    }
    for (; $next < $count; $next++) {
        for ($at = $next; $at > 0; $at--) {
            if (!follows($items[$places[$at - 1]], $items[$places[$at]], $values, $callback, $caller)) {
                break;
            }
            swap($items, $places[$at - 1], $places[$at]);
        }
    }
}

function partition(&$items, $start, $end, $values, $callback, &$caller)
{
    $half = ($end - $start) >> 1;
    $middle = $start + $half;
    $high = $end - 1;
    $sample = $end - $start >= 1024
        ? [$start, $start + ($half >> 1), $middle, $middle + ($half >> 1), $high]
        : [$start, $middle, $high];
    sort_places($items, $sample, $values, $callback, $caller);
    swap($items, $start + 1, $middle);
    $pivot = $items[$start + 1];
    for ($low = $start + 2; $low < $high; $low++) {
        if (!follows($pivot, $items[$low], $values, $callback, $caller)) {
            do {
                $high--;
            } while ($low < $high && follows($items[$high], $pivot, $values, $callback, $caller));
            if ($low === $high) {
                break;
            }
            swap($items, $low, $high);
        }
    }
    swap($items, $start + 1, $low - 1);
    return $low - 1;
}
