<?php
// Both sides of this branch are hot. hotcfg puts
// them in one region, with the loop. hottrace takes
// one path, and leaves by an exit for the other.

function steps($n) {
    $steps = 0;
    while ($n !== 1) {
        if ($n & 1) {
            $n = 3 * $n + 1;
        } else {
            $n >>= 1;
        }
        $steps++;
    }
    return $steps;
}

$longest = 0;
for ($n = 1; $n < 10_000; $n++) {
    $longest = max($longest, steps($n * 1_000_003));
}
echo "The longest walk has $longest steps\n";
