<?php
// One element is looked up again and again.

function total($rows, $rounds)
{
    for ($i = $sum = 0; $i < $rounds; $i++) {
        $id = $i & 1;
        $sum = ($sum & 255) + $rows[$id]['size'] * $rows[$id]['size'] - $rows[$id]['size'];
    }
    return $sum;
}

echo total([['size' => 2], ['size' => 3]], (int) (30_000_000 * ($argv[1] ?? 1))), "\n";
