<?php
// An inlined function returns a pair, which its caller takes apart at once.

function divide($dividend, $divisor)
{
    return [intdiv($dividend, $divisor), $dividend % $divisor];
}

function total($rounds)
{
    for ($i = $sum = 0; $i < $rounds; $i++) {
        [$quotient, $remainder] = divide($i, 8);
        $sum = ($sum & 255) + $quotient + $remainder;
    }
    return $sum;
}

echo total((int) (40_000_000 * ($argv[1] ?? 1))), "\n";
