<?php
require __DIR__ . "/timing.php";

time_beside_other_work(function () {
    usleep(20000); // slow: usleep() waits
});
