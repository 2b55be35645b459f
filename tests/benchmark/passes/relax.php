<?php
// Values whose types follow no pattern are only copied, so one block serves for all of them.

function copy_all($values, $rounds)
{
    for ($round = 0; $round < $rounds; $round++) {
        $last = null;
        foreach ($values as $value) {
            $before = $last;
            $last = $value;
        }
    }
    return [$before, $last];
}

for ($i = 0, $seed = 1; $i < 20_000; $i++) {
    $seed = $seed * 48271 % 2147483647;
    $values[] = [$i, $i / 3, true, null][$seed >> 9 & 3];
}
echo json_encode(copy_all($values, (int) (1_000 * ($argv[1] ?? 1)))), "\n";
