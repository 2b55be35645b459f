<?php
// The passes turn naive IR into a tight loop.
// Step through them: `loads` keeps $sum out of
// memory, `licm` lifts $scale * 2 above the loop,
// and `stores` leaves the writes to the exits.

function weigh($values, $scale) {
    $sum = 0;
    foreach ($values as $value) {
        $sum += $value * ($scale * 2);
    }
    return $sum;
}

$values = range(1, 200);
for ($i = 0; $i < 5000; $i++) {
    $sum = weigh($values, 3);
}
echo "$sum\n";
