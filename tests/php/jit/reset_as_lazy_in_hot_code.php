<?php
// Code that has checked an object's class must notice when a call makes the object lazy.

class Counter { public $count = 0; }

function reset_at($i, $counter)
{
    if ($i !== 250) return;
    new ReflectionClass($counter)->resetAsLazyGhost($counter, function ($counter) { echo "initializing\n"; });
}

function run($counter, $reset)
{
    for ($i = 0; $i < 300; $i++) {
        $counter->count = 1;
        $reset($i, $counter);
        $counter->count = 2;
        if ($i % 50 === 0) echo $i, "\n";
    }
}

run(new Counter, reset_at(...));
