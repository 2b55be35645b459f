<?php

namespace Howdah;

// `array_map` over several arrays.
function map_rows($callback, $arrays)
{
    $columns = [];
    $count = 0;
    foreach ($arrays as $array) {
        $columns[] = \array_values($array);
        $count = \max($count, \count($array));
    }
    $result = [];
    // Two arrays are most often the values and the keys of one.
    if ($callback !== null && \count($columns) === 2) {
        [$left, $right] = $columns;
        for ($index = 0; $index < $count; $index++) {
            $first = $left[$index] ?? null;
            $second = $right[$index] ?? null;
            $result[] = $callback($first, $second);
            unset($first, $second);
        }
        return $result;
    }
    for ($index = 0; $index < $count; $index++) {
        $row = [];
        foreach ($columns as $column) {
            $row[] = $column[$index] ?? null;
        }
        $result[] = $callback === null ? $row : $callback(...$row);
    }
    return $result;
}

// A callback that takes references is given copies, with a warning.
function by_value($callback)
{
    return takes_references($callback) ? static fn(...$args) => \call_user_func_array($callback, $args) : $callback;
}

function check_walk($function, $subject)
{
    if (!\is_array($subject) && !\is_object($subject)) {
        throw new \TypeError(
            "$function(): Argument #1 (\$array) must be of type array, " . type_name($subject) . " given"
        );
    }
}

// A depth of null leaves nested arrays to the callback.
function walk(&$subject, $callback, $extra, $depth)
{
    if (\is_object($subject)) {
        $properties = property_references($subject);
        return walk($properties, $callback, $extra, $depth);
    }
    // Only an array that contains itself is likely to be this deep, so only then is that looked for.
    if ($depth === 64 && contains_itself($subject)) {
        throw new \Error("Recursion detected");
    }
    foreach ($subject as $key => &$value) {
        if ($depth !== null && \is_array($value)) {
            walk($value, $callback, $extra, $depth + 1);
        } elseif ($extra) {
            $callback($value, $key, \array_first($extra));
        } else {
            $callback($value, $key);
        }
    }
}
