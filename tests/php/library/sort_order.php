<?php
// Sorting compares the same pairs as PHP, which shows when the order isn't a total one.

mt_srand(7);
foreach ([2, 3, 4, 5, 6, 9, 16, 17, 100, 1500] as $count) {
    $values = [];
    for ($index = 0; $index < $count; $index++) {
        $values[] = [mt_rand(0, 20), mt_rand(0, 20) . "a", (string) mt_rand(0, 20), (bool) mt_rand(0, 1)][mt_rand(0, 3)];
    }
    $pairs = "";
    $by_callback = $values;
    uasort($by_callback, function ($a, $b) use (&$pairs) {
        $pairs .= "$a,$b;";
        return $a <=> $b;
    });
    asort($values);
    echo $count, " ", md5($pairs), " ", md5(json_encode($values)), " ", (int) ($values === $by_callback), "\n";
}
