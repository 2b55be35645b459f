<?php
// A closure takes a count of each value that it has captured, before it is known to be an integer.

function mask($a, $b, $c, $d, $e, $f, $g)
{
    return function ($x, $seen) use ($a, $b, $c, $d, $e, $f, $g) {
        $bits = $a ^ $b ^ $c ^ $d ^ $e ^ $f ^ $g;
        $seen->last = $seen->first;
        return $x & $bits;
    };
}

class Seen
{
    public $first = [1];
    public $last = [2];
}

function total($mask, $rounds)
{
    $seen = new Seen();
    for ($i = $sum = 0; $i < $rounds; $i++) {
        $sum += $mask($i, $seen);
    }
    return $sum;
}

echo total(mask(1, 2, 4, 8, 16, 32, 64), (int) (60_000_000 * ($argv[1] ?? 1))), "\n";
