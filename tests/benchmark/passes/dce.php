<?php
// An inlined function works out more than its caller uses.

function measure($text, $names, $at, $wantsAll)
{
    $isKnown = isset($names[$text]);
    $isSame = $text === $names['last'];
    return $wantsAll ? $isKnown && $isSame : $at & 3;
}

function total($rounds)
{
    $names = ['alpha' => 1, 'gamma' => 2, 'last' => str_repeat('gamma', 1) . 's'];
    $words = explode(' ', 'alphas betas gammas deltas');
    for ($i = $sum = 0; $i < $rounds; $i++) {
        $sum += measure($words[$i & 3], $names, $i, false);
    }
    return $sum;
}

echo total((int) (30_000_000 * ($argv[1] ?? 1))), "\n";
