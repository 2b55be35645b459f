<?php
// Compiled code copies a short list itself. The copy keeps its holes, its cursor and the key that appending takes.

function appended(array $list, $value): array
{
    $list[] = $value;
    $list[] = 'end';
    return $list;
}

function overwritten(array $list): array
{
    $list[1] = 'second';
    return $list;
}

function lists(): array
{
    $holes = [1, 'two' . mt_rand(2, 2), [3], 4.5];
    unset($holes[0], $holes[3]);
    $moved = ['a', 'b', 'c'];
    next($moved);
    $lone = [1, 2];
    $alias = &$lone[0];
    unset($alias);
    $shared = [1, 2];
    $shared[] = &$shared[0];
    $emptied = [1];
    unset($emptied[0]);
    return [[], $holes, $moved, $lone, $shared, $emptied, [new stdClass()], range(1, 16), range(1, 17), range(1, 21), ['k' => 1]];
}

for ($round = 0; $round < 300; $round++) {
    $lines = [];
    foreach (lists() as $list) {
        foreach ([appended($list, $round >= 0), overwritten($list)] as $copy) {
            $cursor = json_encode(key($copy));
            $copy[0] = 'first';
            $lines[] = $cursor . ' ' . json_encode($copy) . ' from ' . json_encode($list);
        }
    }
    if ($round === 299 || $lines !== ($first ??= $lines)) {
        echo implode("\n", $lines), "\n";
    }
}
