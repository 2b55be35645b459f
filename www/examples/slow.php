<?php
// Why is this slow? The findings say, line by line.
// Put explode() inside array_map('intval', ...),
// and run it again.

function checksum($rows) {
    $sum = 0;
    foreach ($rows as $row) {
        $sum = ($sum * 31 + $row) % 1_000_003;
        $sum += $row % 7;
    }
    return $sum;
}

$rows = explode(',', implode(',', range(1, 500)));
for ($i = 0; $i < 600; $i++) {
    $sum = checksum($rows);
}
echo "$sum\n";
