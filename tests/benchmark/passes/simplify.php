<?php
// Bytes pass through strings of one character, and their sums are too small to overflow.

function byte_at($word, $shift)
{
    return chr($word >> $shift & 255);
}

function total($rounds)
{
    for ($i = $sum = 0; $i < $rounds; $i++) {
        $sum ^= ord(byte_at($i, 0)) * ord(byte_at($i, 8)) + ord(byte_at($i, 16));
    }
    return $sum;
}

echo total((int) (60_000_000 * ($argv[1] ?? 1))), "\n";
