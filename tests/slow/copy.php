<?php
require __DIR__ . "/timing.php";

function with(array $rows, int $row): array
{
    $rows[] = $row; // slow: is copied again and again
    return $rows;
}

$rows = range(1, 5000);
time_beside_other_work(function () use ($rows) {
    for ($i = 0; $i < 300; $i++) {
        $rows = with($rows, $i);
    }
});
