<?php
// Float arithmetic becomes plain WebAssembly.
// Click line 9 to find its code: there are no
// tags to test, and no helpers to call.

function escape(float $x, float $y): int {
    $re = $im = 0.0;
    for ($n = 0; $n < 2000; $n++) {
        $next = $re * $re - $im * $im + $x;
        $im = 2.0 * $re * $im + $y;
        $re = $next;
        if ($re * $re + $im * $im > 4.0) {
            break;
        }
    }
    return $n;
}

for ($y = -1.0; $y <= 1.0; $y += 0.25) {
    for ($x = -2.0; $x < 0.6; $x += 0.055) {
        echo escape($x, $y) === 2000 ? '#' : '.';
    }
    echo "\n";
}
