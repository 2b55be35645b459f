<?php
// Floats print and round as in PHP.

foreach ([0.1 + 0.2, 1e14, 1e15, 1e17, -1.5e-7, 0.0001, 5e-324, -0.0, 1234567.891] as $float) {
    echo $float, " ", var_export($float, true), " ", sprintf("%.2f %e %g", $float, $float, $float), "\n";
}
printf("%.0f %.0f %.1f %.2f %.20f %.0e\n", 0.5, 2.5, 0.25, 1.005, 0.1, 25);
echo round(0.285, 2), " ", round(1955, -2), " ", round(2.5, 0, RoundingMode::HalfEven), "\n";
echo number_format(-1234567.891, 2), " ", number_format(-0.01), "\n";
