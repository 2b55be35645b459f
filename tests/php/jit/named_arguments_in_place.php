<?php
// Named arguments move to their positions, and what they skip gets its default.

function plain($a, float $b = 2, $c = 'c', $d = [1]) { return [$a, $b, $c, $d]; }
function computed($a, $b = new ArrayObject([1]), $c = 0) { return count($b) + $c; }
function by_reference(&$a = 1, $b = 2) { $a += $b; return $a; }
function counted($a = 'a', $b = 'b', $c = 'c') { return func_get_args(); }

for ($i = 0; $i < 200; $i++) {
    $last = [plain(d: $i, a: "a$i"), computed($i, c: $i), by_reference(b: $i), counted(b: $i)];
}
echo json_encode($last, JSON_PRESERVE_ZERO_FRACTION), "\n";

foreach ([['a' => 1, 'e' => 2, 3], ['b' => 1.0], [1, 'a' => 2]] as $arguments) {
    try {
        plain(...$arguments);
    } catch (Error $e) {
        echo $e->getMessage(), "\n";
    }
}
