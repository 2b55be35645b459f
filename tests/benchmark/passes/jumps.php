<?php
// A loop tests options that have always been off. As guards, the tests can leave the loop.

function total($options, $rounds)
{
    for ($i = $sum = 0; $i < $rounds; $i++) {
        if ($options['scale'] % $options['step'] !== 0 || $options['mode'] === 'verbose') {
            echo "Round $i\n";
        }
        $sum = ($sum & 255) + $i;
    }
    return $sum;
}

echo total(['scale' => 12, 'step' => 4, 'mode' => strrev('teiuq..')], (int) (80_000_000 * ($argv[1] ?? 1))), "\n";
