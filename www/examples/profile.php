<?php
// A region holds only what was warm in the profile.
// The blocks that it leaves out are faded, and
// reaching one takes an exit. To see what is rare,
// this profiles for longer: jit.window is raised.

function grade($scores) {
    $points = 0;
    foreach ($scores as $score) {
        if ($score < 0) {
            $points -= 100;
        } elseif ($score > 90) {
            $points += 2;
        } else {
            $points += 1;
        }
    }
    return $points;
}

$scores = array_map(fn($n) => $n % 100, range(1, 600));
$scores[300] = -1;
for ($i = 0; $i < 1000; $i++) {
    $points = grade($scores);
}
echo "$points points\n";
