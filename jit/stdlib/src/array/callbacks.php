<?php

// A callback that isn't a closure is made one first, so that its name is looked up only once.

function array_map(?callable $callback, array $array, array ...$arrays): array
{
    if ($arrays) {
        return Howdah\map_rows($callback, [$array, ...$arrays]);
    }
    if (!$callback instanceof Closure) {
        if ($callback === null) {
            return $array;
        }
        $callback = Closure::fromCallable($callback);
    }
    $result = [];
    foreach ($array as $key => $value) {
        $result[$key] = $callback($value);
    }
    return $result;
}

function array_filter(array $array, ?callable $callback = null, int $mode = 0): array
{
    if (!$callback instanceof Closure) {
        if ($callback === null) {
            return Howdah\truthy_entries($array);
        }
        $callback = Closure::fromCallable($callback);
    }
    $result = [];
    foreach ($array as $key => $value) {
        $is_kept = $mode === 0
            ? $callback($value)
            : ($mode === ARRAY_FILTER_USE_KEY ? $callback($key) : $callback($value, $key));
        if ($is_kept) {
            $result[$key] = $value;
        }
    }
    return $result;
}

function array_reduce(array $array, callable $callback, mixed $initial = null): mixed
{
    if (!$callback instanceof Closure) {
        $callback = Closure::fromCallable($callback);
    }
    $callback = Howdah\by_value($callback);
    foreach ($array as $value) {
        $initial = $callback($initial, $value);
    }
    return $initial;
}

function array_find(array $array, callable $callback): mixed
{
    foreach ($array as $key => $value) {
        if ($callback($value, $key)) {
            return $value;
        }
    }
    return null;
}

function array_find_key(array $array, callable $callback): mixed
{
    foreach ($array as $key => $value) {
        if ($callback($value, $key)) {
            return $key;
        }
    }
    return null;
}

function array_any(array $array, callable $callback): bool
{
    foreach ($array as $key => $value) {
        if ($callback($value, $key)) {
            return true;
        }
    }
    return false;
}

function array_all(array $array, callable $callback): bool
{
    foreach ($array as $key => $value) {
        if (!$callback($value, $key)) {
            return false;
        }
    }
    return true;
}

function array_walk(&$array, callable $callback, mixed $arg = null): true
{
    Howdah\check_walk(__FUNCTION__, $array);
    Howdah\walk($array, $callback, func_num_args() > 2 ? [$arg] : [], null);
    return true;
}

function array_walk_recursive(&$array, callable $callback, mixed $arg = null): true
{
    Howdah\check_walk(__FUNCTION__, $array);
    Howdah\walk($array, $callback, func_num_args() > 2 ? [$arg] : [], 0);
    return true;
}

function usort(array &$array, callable $callback): true
{
    $unsorted = $array;
    $order = Howdah\sorted_order(array_values($unsorted), Howdah\by_value($callback));
    $array = Howdah\rearrange($unsorted, $order, false);
    return true;
}

function uasort(array &$array, callable $callback): true
{
    $unsorted = $array;
    $order = Howdah\sorted_order(array_values($unsorted), Howdah\by_value($callback));
    $array = Howdah\rearrange($unsorted, $order, true);
    return true;
}

function uksort(array &$array, callable $callback): true
{
    $unsorted = $array;
    $order = Howdah\sorted_order(array_keys($unsorted), Howdah\by_value($callback));
    $array = Howdah\rearrange($unsorted, $order, true);
    return true;
}
