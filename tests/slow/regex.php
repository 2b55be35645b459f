<?php
require __DIR__ . "/timing.php";

$words = str_repeat("a", 16) . "!";
time_beside_other_work(function () use ($words) {
    for ($i = 0; $i < 5; $i++) {
        $isSentence = preg_match("/^(\\w+\\s?)+$/", $words); // slow: takes long to match its regex
    }
});
