<?php
require __DIR__ . "/timing.php";

$kept = array_map(fn ($id) => (object) ["id" => $id], range(1, 10000));
time_beside_other_work(function () {
    gc_collect_cycles(); // slow: the cycle collector
});
