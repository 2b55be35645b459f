<?php
// A fiber that suspends leaves the compiled code that resumed it where it is.

function producer(int $seed, int $depth): int
{
    if ($depth) {
        return producer($seed, $depth - 1) + 1;
    }
    for ($i = 0, $sum = 0; $i < 4000; $i++) {
        try {
            $sum += Fiber::suspend($seed * $i);
        } catch (LengthException) {
            $sum--;
        }
    }
    return $sum;
}

function relay(int $levels): int
{
    $inner = new Fiber(fn() => $levels ? relay($levels - 1) : producer(3, 5));
    for ($value = $inner->start(), $i = 0; !$inner->isTerminated(); $i++) {
        $sent = Fiber::getCurrent() && $i % 3 ? Fiber::suspend($value + 1) : $value % 11;
        $value = $levels || $i % 100 ? $inner->resume($sent) : $inner->throw(new LengthException);
    }
    return $inner->getReturn() + $i;
}
echo relay(0), " ", relay(3), "\n";

function nest(int $depth): int
{
    $fiber = new Fiber(fn() => Fiber::suspend($depth ? nest($depth - 1) + 1 : 0));
    return $fiber->start();
}
echo nest(5000), "\n";

for ($i = $caught = 0; $i < 6000; $i++) {
    $fiber = new Fiber(function () { Fiber::suspend(); throw new Exception; });
    $fiber->start();
    try {
        $fiber->resume();
    } catch (Exception) {
        $caught++;
    }
}
echo $caught, "\n";
