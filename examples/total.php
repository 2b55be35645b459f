<?php
// The function that docs/jit.md follows.

function total($prices)
{
    $sum = 0;
    foreach ($prices as $price) {
        $sum += $price;
    }
    return $sum;
}

for ($round = 0; $round < 10_000; $round++) {
    total([3, 5, 8, 13]);
}
