<?php
// An inlined function's unused local lies where an earlier call's cells were. After an exit, it must
// hold something that a variable can.

class A { static function id($x) { return count([$x]) + func_num_args(); } static function via($x) { return self::id($x); } }

function fail($i) { if ($i % 3 === 2) throw new Exception; return 1; }

function guarded($i)
{
    try { return fail($i); } catch (Exception) { $a = 1; $b = 2; $c = 3; $d = 4; return $a + $b + $c + $d; }
}

function drive()
{
    for ($i = $sum = 0; $i < 300; $i++) {
        $sum += 1 + A::via($i);
        $sum += guarded($i);
    }
    return $sum;
}
echo drive(), "\n";
