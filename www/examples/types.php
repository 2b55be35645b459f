<?php
// Code is compiled for the types that it meets.
// $total starts as an int and turns into a float,
// so the loop has a chain of blocks, one for each.
// Start it at 0.0, run again, and compare.

function price($item) {
    return $item['cents'];
}

function total($items) {
    $total = 0;
    foreach ($items as $item) {
        $total += price($item);
    }
    return $total;
}

$items = array_fill(0, 100, ['cents' => 250]);
$items[50] = ['cents' => 99.5];

for ($day = 0; $day < 8000; $day++) {
    $sum = total($items);
}
echo "The total is $sum\n";
