<?php
// A foreach by reference keeps its place whatever its body does to the array.

function walk(array $list, callable $change)
{
    $seen = [];
    foreach ($list as &$item) {
        $seen[] = $item;
        if (count($seen) < 6) $change($list, $item);
    }
    return implode('', $seen);
}

$changes = [
    'pop and append' => function (&$list, $item) { array_pop($list); $list[] = $item + 1; },
    'shift' => function (&$list) { array_shift($list); },
    'unshift' => function (&$list) { array_unshift($list, 0); },
    'splice' => function (&$list) { array_splice($list, 1, 1); },
    'unset' => function (&$list) { unset($list[1]); },
    'replace' => function (&$list, $item) { if ($item === 2) $list = [7, 8, 9]; },
    'copy' => function (&$list) { $copy = $list; $list[] = count($copy); },
];
foreach ($changes as $name => $change) {
    for ($seen = [], $i = 0; $i < 30; $i++) $seen[walk([1, 2, 3], $change) . ' ' . walk([3], $change)] = true;
    echo $name, ': ', implode(',', array_keys($seen)), "\n";
}
