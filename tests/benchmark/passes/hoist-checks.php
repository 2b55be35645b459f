<?php
// Untyped static properties are copied to locals, and only then used as integers.

class Limits
{
    public static $least = 1;
    public static $most = 200;
    public static $mask = 127;
    public static $step = 3;
    public static $last = [];
}

function total($rounds, $label)
{
    for ($i = $sum = 0; $i < $rounds; $i++) {
        $least = Limits::$least;
        $most = Limits::$most;
        $mask = Limits::$mask;
        $step = Limits::$step;
        Limits::$last = $label;
        $sum ^= $i & $mask ^ $least ^ $most ^ $step;
    }
    return $sum;
}

echo total((int) (40_000_000 * ($argv[1] ?? 1)) + 1, ['total']), "\n";
