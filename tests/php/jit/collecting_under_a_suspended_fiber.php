<?php
// The collector walks a fiber that was suspended from compiled code, perhaps from a frame that was inlined.

function pass($value) { $held = new stdClass; $held->self = $held; return Fiber::suspend($value); }

$fiber = new Fiber(function () {
    for ($i = 0; $i < 200; $i++) {
        Fiber::suspend($i);
        pass($i);
    }
});
for ($sum = $fiber->start(); !$fiber->isTerminated(); gc_collect_cycles()) $sum += $fiber->resume();
echo $sum, "\n";
