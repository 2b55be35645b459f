<?php
// The frames that a helper pushes lie where a callee that is inlined has its cells, so what
// memory held there before the helper can't be relied on after it.

function real(...$args) { $a = $b = $c = $d = $e = $f = $g = $h = $j = $k = $l = $m = 0.5; return count($args); }

function inlined($i, $p, $q, $r, $s, $t, $u) { return real() + ($i === 9000 ? print(implode(',', [$p, $q, $r, $s, $t, $u]) . "\n") : 0); }

function outer($i) { return inlined($i, 1, 2, 3, 4, 5, 6); }

class Text { function __toString() { return (string) real(); } }

function drive($text)
{
    for ($i = $sum = 0; $i < 9010; $i++) {
        $sum += outer(-1);
        $sum += strlen((string) $text);
        $sum += outer($i);
    }
    return $sum;
}
echo drive(new Text), "\n";
