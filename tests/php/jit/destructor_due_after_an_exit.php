<?php
// A callee that leaves compiled code must still have its locals destructed before its caller goes on.

class Loud { public function __destruct() { echo '~'; } }

function callee($i)
{
    $local = new Loud;
    // `compact` keeps this from being inlined, and the late branch makes it exit.
    if ($i % 100 === 99) compact('i');
    return $i;
}

function run()
{
    for ($i = 0; $i < 300; $i++) {
        echo callee($i) % 10;
        if ($i % 50 === 49) echo "\n";
    }
}

run();
