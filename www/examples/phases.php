<?php
// A function whose inputs change keeps leaving its
// code. It is then profiled and compiled again.

function largest($values) {
    $best = $values[0];
    foreach ($values as $value) {
        if ($value > $best) {
            $best = $value;
        }
    }
    return $best;
}

$phases = [
    range(1, 300),
    range(0.5, 300),
    str_split(str_repeat('howdah', 50)),
];
foreach ($phases as $values) {
    for ($i = 0; $i < 3000; $i++) {
        $best = largest($values);
    }
    echo "$best\n";
}
