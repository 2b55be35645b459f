<?php
// Untyped static properties are copied to locals, and only later used as integers. One test does for both.

class Limits
{
    public static $a = 1, $b = 2, $c = 4, $d = 8, $e = 16, $f = 32, $g = 64, $h = 128;
    public static $last = [];
}

function descend($depth, $label)
{
    $a = Limits::$a;
    $b = Limits::$b;
    $c = Limits::$c;
    $d = Limits::$d;
    $e = Limits::$e;
    $f = Limits::$f;
    $g = Limits::$g;
    $h = Limits::$h;
    Limits::$last = $label;
    $bits = $a ^ $b ^ $c ^ $d ^ $e ^ $f ^ $g ^ $h;
    return $depth === 0 ? $bits : $bits + descend($depth - 1, $label);
}

for ($i = $sum = 0; $i < 4_000_000 * ($argv[1] ?? 1); $i++) {
    $sum += descend(10, ['label']);
}
echo $sum, "\n";
