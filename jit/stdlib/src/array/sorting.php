<?php

namespace Howdah;

// Sorting with a callback. It is the algorithm of `hybrid_sort.rs`, on a list of indexes into `$values`.
// Nothing here is passed by reference, so that compiled code can keep every array in a local.

function sorted_order($values, $callback)
{
    if (!$callback instanceof \Closure) {
        $callback = \Closure::fromCallable($callback);
    }
    begin_sort();
    $items = \array_keys($values);
    $ranges = [[0, \count($items)]];
    while ($ranges) {
        [$start, $end] = \array_pop($ranges);
        $count = $end - $start;
        if ($count <= 16) {
            $run = \array_slice($items, $start, $count);
            $run = $count > 5 ? sorted_run($run, $values, $callback) : sorted_few($run, $values, $callback);
            foreach ($run as $item) {
                $items[$start++] = $item;
            }
            continue;
        }

        $middle = $start + ($count >> 1);
        $high = $end - 1;
        $places = $count >= 1024
            ? [$start, $start + ($count >> 2), $middle, $middle + ($count >> 2), $high]
            : [$start, $middle, $high];
        $sample = [];
        foreach ($places as $place) {
            $sample[] = $items[$place];
        }
        foreach (sorted_few($sample, $values, $callback) as $index => $item) {
            $items[$places[$index]] = $item;
        }
        $pivot = $items[$middle];
        $items[$middle] = $items[$start + 1];

        for ($low = $start + 2; $low < $high; $low++) {
            $item = $items[$low];
            if (!follows($pivot, $item, $values, $callback)) {
                do {
                    $high--;
                } while ($low < $high && follows($items[$high], $pivot, $values, $callback));
                if ($low === $high) {
                    break;
                }
                $items[$low] = $items[$high];
                $items[$high] = $item;
            }
        }
        $items[$start + 1] = $items[$low - 1];
        $items[$low - 1] = $pivot;

        // The shorter side is sorted first.
        $is_left_shorter = $low - 1 - $start < $end - $low;
        $ranges[] = $is_left_shorter ? [$low, $end] : [$start, $low - 1];
        $ranges[] = $is_left_shorter ? [$start, $low - 1] : [$low, $end];
    }
    return $items;
}

// Whether the value at one index belongs after that at another. Equal values keep their order.
function follows($a, $b, $values, $callback)
{
    $left = $values[$a];
    $right = $values[$b];
    $order = $callback($left, $right);
    if (!\is_int($order)) {
        $order = integer_order($order, $left, $right, $callback);
    }
    return $order > 0 || $order === 0 && $a > $b;
}

function integer_order($order, $left, $right, $callback)
{
    if (\is_bool($order)) {
        deprecate_bool_order();
    }
    // False may mean either less or equal.
    return $order === false ? 0 <=> (int) $callback($right, $left) : (int) $order;
}

// Insertion sort, which looks back in strides of two once it has sorted six items.
function sorted_run($items, $values, $callback)
{
    for ($next = 1, $count = \count($items); $next < $count; $next++) {
        $item = $items[$next];
        $place = $next - 1;
        if (!follows($items[$place], $item, $values, $callback)) {
            continue;
        }
        $stride = $next > 5 ? 2 : 1;
        while ($place >= $stride && follows($items[$place - $stride], $item, $values, $callback)) {
            $place -= $stride;
        }
        if ($stride === 2 && $place > 0) {
            $goes_before = $place === 1
                ? !follows($item, $items[0], $values, $callback)
                : follows($items[$place - 1], $item, $values, $callback);
            if ($goes_before) {
                $place--;
            }
        }
        for ($to = $next; $to > $place; $to--) {
            $items[$to] = $items[$to - 1];
        }
        $items[$place] = $item;
    }
    return $items;
}

// Sorts up to five items.
function sorted_few($items, $values, $callback)
{
    $count = \count($items);
    $next = 2;
    if ($count > 1 && follows($a = $items[0], $b = $items[1], $values, $callback)) {
        $items[0] = $b;
        $items[1] = $a;
        if ($count > 2 && !follows($items[2], $b, $values, $callback)) {
            [$items[0], $items[1], $items[2]] = [$items[2], $b, $a];
        } elseif ($count > 2 && follows($a, $items[2], $values, $callback)) {
            [$items[1], $items[2]] = [$items[2], $a];
        }
        $next = 3;
    }
    for (; $next < $count; $next++) {
        $item = $items[$next];
        for ($place = $next; $place > 0 && follows($items[$place - 1], $item, $values, $callback); $place--) {
            $items[$place] = $items[$place - 1];
        }
        $items[$place] = $item;
    }
    return $items;
}
