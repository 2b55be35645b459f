<?php
// A long expression has many intermediate values, which nothing reads from the frame.

function mix($rounds)
{
    for ($i = $a = $b = 0; $i < $rounds; $i++) {
        $a = ($i << 3 ^ $i >> 2) & ($i << 5 | $i >> 7) ^ ($i & 85) ^ ($i | 170) ^ $b;
        $b = ($i >> 1 ^ $i << 2) | ($i >> 4 & $i << 6);
    }
    return $a;
}

echo mix((int) (60_000_000 * ($argv[1] ?? 1))), "\n";
