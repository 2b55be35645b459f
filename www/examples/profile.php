<?php
// A region holds only what was warm in the profile.
// The blocks that it leaves out are faded, and
// reaching one takes an exit. To see what is rare,
// this profiles for longer: jit.window is raised.

function grade($count) {
    $points = 0;
    for ($n = 1; $n <= $count; $n++) {
        if ($n % 1000 === 0) {
            $points -= 100;
        } elseif ($n % 10 === 0) {
            $points += 2;
        } else {
            $points += 1;
        }
    }
    return $points;
}

echo grade(600_000), " points\n";
