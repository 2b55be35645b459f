<?php
require __DIR__ . "/timing.php";

time_beside_other_work(function () {
    $text = str_repeat("x", 300000);
    for ($i = 0; $i < 1000; $i++) {
        $text = "line\n" . $text; // slow: is copied again and again
    }
});
