<?php
// The same sums, each with its test for overflow, are spelled out several times.

function total($rounds, $width)
{
    for ($i = $sum = 0; $i < $rounds; $i++) {
        $sum ^= (int) (1000 * sin($i * $width + 1) * sin($i * $width + 1) * sin($i * $width + 1));
    }
    return $sum;
}

echo total((int) (3_000_000 * ($argv[1] ?? 1)), 3), "\n";
