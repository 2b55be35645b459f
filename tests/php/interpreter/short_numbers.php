<?php
// Short decimals are read and printed by a quicker way than the rest. These lie on either side of its limits.

$texts = ["0", "007", "1.", "1.50", ".5", "0.1", "0.3", "999999999999999999", "9999999999999999999", "1.0000000000001",
    "1.00000000000001", "123456789.12345", "1.2.3", "1e3", "12 ", "-4.25"];
foreach ($texts as $text) {
    var_dump(is_numeric($text) ? $text + 0 : "no number");
}
foreach ([0.0, 0.000001, 0.0000001, 0.1 + 0.2, 1.5, 100.0, 999999999.999999, 1e9, 123456.789012, 0.00001234, -2.5] as $float) {
    echo $float, " ", var_export($float, true), "\n";
}
