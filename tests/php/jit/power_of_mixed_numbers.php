<?php
// pow() starts on inline code, and then finds that it has none for two integers. What it had begun is taken back.

foreach ([PHP_INT_MAX, PHP_INT_MIN, 2147483647, -2147483648, 5, 7] as $base) {
    foreach ([0, 1, -1, 7, 9, 65, -44] as $exponent) {
        var_dump(pow($base, $exponent));
    }
}
