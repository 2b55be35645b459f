<?php
// Which of two values that don't compare `min` and `max` give.

foreach ([1.5, 1, '1', PHP_INT_MAX] as $other) {
    foreach ([max(NAN, $other), max($other, NAN), min(NAN, $other), min($other, NAN), max([NAN, $other])] as $extreme) {
        echo var_export($extreme, true), ' ';
    }
    echo "\n";
}
