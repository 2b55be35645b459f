<?php
// Run where: generated code is refused
require __DIR__ . "/timing.php";

function checksum(int $steps): int
{
    for ($i = $x = 0; $i < $steps; $i++) $x = ($x * 33 + $i) % 65521; // slow: the compiler failed on checksum
    return $x;
}

time_beside_other_work(fn() => checksum(200000));
