<?php
// Large constant tables are searched through a filter, which their copies must not rely on.

const COLOURS = [
    'red' => 1, 'orange' => 2, 'yellow' => 3, 'green' => 4, 'blue' => 5, 'indigo' => 6, 'violet' => 7, 'black' => null,
    'white' => 9,
];

function count_known($table, $names)
{
    $known = 0;
    foreach ($names as $name) {
        $known += (int) array_key_exists($name, $table);
    }
    return $known;
}

$names = array_map(strtolower(...), [...array_map(ucfirst(...), array_keys(COLOURS)), ...range('A', 'Z'), '12']);
for ($round = 0; $round < 8; $round++) {
    $more = COLOURS;
    foreach (range('a', chr(ord('c') + $round * 3)) as $letter) {
        $more[$letter] = 0;
    }
    $more[12] = 0;
    $fewer = COLOURS;
    unset($fewer['red']);
    foreach ([COLOURS, $more, $fewer, array_merge(COLOURS), COLOURS + ['a' => 0], [...COLOURS, 'b' => 0]] as $table) {
        echo count_known($table, $names), ' ';
    }
    echo "\n";
}
