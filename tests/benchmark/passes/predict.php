<?php
// A closure takes a count of each value that it has captured, before that is known to be an integer.

function mask($a, $b, $c, $d, $e, $f, $g, $h)
{
    return function ($x) use ($a, $b, $c, $d, $e, $f, $g, $h) {
        return $x & ($a ^ $b ^ $c ^ $d ^ $e ^ $f ^ $g ^ $h);
    };
}

function total($masks, $rounds)
{
    for ($i = $sum = 0; $i < $rounds; $i++) {
        foreach ($masks as $mask) {
            $sum += $mask($i);
        }
    }
    return $sum;
}

$masks = array_map(fn($first) => mask(...range($first, $first + 7)), range(1, 50));
echo total($masks, (int) (1_500_000 * ($argv[1] ?? 1))), "\n";
