<?php
require __DIR__ . "/timing.php";

$kept = array_map(fn () => new stdClass, range(1, 30000));
time_beside_other_work(function () {
    gc_collect_cycles(); // slow: the cycle collector
});
