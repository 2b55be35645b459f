<?php

require "_attempt.php";

class Noisy
{
    function __construct(public $name) {}
    function __destruct() { echo "destruct $this->name\n"; }
}
attempt(fn () => new Noisy(throw new Exception('in an argument')));

$fiber = new Fiber(function () {
    [$held, $self] = [new Noisy('in a fiber'), Fiber::getCurrent()];
    Fiber::suspend();
});
$fiber->start();
unset($fiber);
gc_collect_cycles();
echo "collected\n";

$last = new Noisy('after an uncaught exception');
throw new Exception;
