<?php
// A suspended generator's surplus arguments and variables by name can be in a cycle too.

class Owner
{
    public $generator;

    public function __construct(public $name) {}

    public function __destruct()
    {
        echo "$this->name is collected\n";
    }
}

function takes_none()
{
    yield;
}

function keeps_by_name()
{
    $name = 'kept';
    $$name = yield;
    yield;
}

$owner = new Owner('The argument');
$owner->generator = takes_none($owner);
$owner = new Owner('The variable');
$owner->generator = keeps_by_name();
$owner->generator->send($owner);
gc_collect_cycles();
echo "One is left\n";
$owner = null;
gc_collect_cycles();
echo "None is left\n";
