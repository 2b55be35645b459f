<?php
// An object that a collection has found to hold nothing can still come to be in a cycle.

#[AllowDynamicProperties]
class Amount
{
    public function __construct(public int $cents = 0) {}
}

class Noted extends Amount
{
    public function __destruct() { echo "destructed $this->cents\n"; }
}

function collect($what) { echo "$what: ", gc_collect_cycles(), "\n"; }

$plain = [new stdClass(), new Amount(1), new Noted(2)];
collect('nothing');
foreach ($plain as $object) {
    $object->own = $object;
}
unset($plain, $object);
collect('dynamic properties');

$plain = new Amount();
$id = spl_object_id($plain);
collect('nothing');
unset($plain);
$cycle = new class { public $own; };
$cycle->own = $cycle;
var_dump(spl_object_id($cycle) === $id);
unset($cycle);
collect('a number that is used again');

$cycle = new stdClass();
$cycle->own = $cycle;
$cycle->held = new Noted(3);
collect('nothing');
unset($cycle);
gc_collect_cycles();
echo "held by a cycle\n";

$key = new Amount();
collect('nothing');
$map = new WeakMap();
$map[$key] = [$key];
unset($key);
gc_collect_cycles();
echo 'a weak key: ', count($map), "\n";
