<?php
require __DIR__ . "/timing.php";

$known = range(1, 20000);
time_beside_other_work(function () use ($known) {
    for ($id = 19800; $id < 20100; $id++) {
        $isKnown = in_array($id, $known); // slow: does a linear search
    }
});
