<?php
// What the scripts here share. Each is slow for one ordinary cause, on the line that is marked "slow", and does other
// work in between. It times itself, and prints the share of the slow part, in percent.

function other_work(int $steps): int
{
    $x = 1;
    for ($i = 0; $i < $steps; $i++) {
        $x = ($x * 31 + $i) % 1000003;
    }
    return $x;
}

/** Calls both in turn for about a second, with about a third of the time for the other work. */
function time_beside_other_work(callable $slow): void
{
    $start = hrtime(true);
    $inSlow = 0;
    do {
        $before = hrtime(true);
        $slow();
        $took = hrtime(true) - $before;
        $inSlow += $took;
        for ($until = hrtime(true) + $took / 2; hrtime(true) < $until;) {
            other_work(20000);
        }
    } while (hrtime(true) - $start < 1.5e9);
    echo round(100 * $inSlow / (hrtime(true) - $start)), "\n";
}
