<?php
// Small callees become part of their caller.
// describe() needs a real frame for compact(),
// and gcd() can go into itself only once.

function square($x) {
    return $x * $x;
}

function distance($x, $y) {
    return square($x) + square($y);
}

function gcd($a, $b) {
    return $b === 0 ? $a : gcd($b, $a % $b);
}

function describe($n) {
    return count(compact('n'));
}

function score($limit) {
    $score = 0;
    for ($n = 1; $n <= $limit; $n++) {
        $score += distance($n, 7) % 10;
        $score += gcd($n, 12) + describe($n);
    }
    return $score;
}

echo score(200_000), "\n";
