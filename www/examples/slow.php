<?php
// Why is this slow? The findings say, line by line.
// Make the ids the keys of $banned, with array_flip(),
// test them with isset(), and run it again.

function allowed($ids, $banned) {
    $kept = [];
    foreach ($ids as $id) {
        if (!in_array($id, $banned)) {
            $kept[] = $id;
        }
    }
    return $kept;
}

function checksum($rows) {
    $sum = 0;
    foreach ($rows as $row) {
        $sum = ($sum * 31 + $row) % 1_000_003;
    }
    return $sum;
}

$ids = allowed(range(1, 12_000), range(1, 24_000, 3));
$rows = array_map('strval', $ids);
for ($i = 0; $i < 100; $i++) {
    $sum = checksum($rows);
}
echo "$sum\n";
