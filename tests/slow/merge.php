<?php
require __DIR__ . "/timing.php";

$rows = range(1, 5000);
time_beside_other_work(function () use ($rows) {
    for ($i = 0; $i < 300; $i++) {
        $rows = array_merge($rows, [$i]); // slow: copies its array
    }
});
