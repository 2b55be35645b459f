<?php
// Lists, objects and closures that compiled code does without are there all the same when it leaves, with the ids,
// contents and lifetimes that they would have had.

final class Point
{
    public function __construct(public $x, public $y) {}

    public function plus(Point $other): Point
    {
        return new Point($this->x + $other->x, $this->y + $other->y);
    }
}

class Dying
{
    public function __construct(public string $name) {}

    public function __destruct()
    {
        echo "$this->name dies\n";
    }
}

function divide($a, $b) { return [intdiv($a, $b), $a % $b]; }
function digits($number) { [$high, $low] = divide($number, 10); return $high * $number + $low; }

function sum($a, $b)
{
    $point = new Point($a, $b);
    $same = $point;
    $total = $point->x + $same->y;
    if (!is_int($total)) {
        $same->x = 'changed';
        var_dump($point, $point === $same);
    }
    return $total;
}

function chain(Point $start, $step) { return $start->plus(new Point($step, 1))->plus(new Point(1, $step)); }
function scaled($value, $factor) { $scale = fn($x) => $x * $factor; return $scale($value); }
function noisy($name) { return $name === '' ? 0 : new Dying($name); }

function held($first, $second)
{
    $pair = new Point(noisy($first), noisy($second));
    $both = $pair->x !== 0 && $pair->y !== 0;
    $pair = null;
    echo $both ? "both are gone\n" : '';
}

function fail($should) { if ($should) { throw new Exception('failed'); } }

function across_call($a, $should)
{
    $point = new Point($a, [$a]);
    try {
        fail($should);
    } catch (Exception $exception) {
        echo spl_object_id($exception) - spl_object_id($point), ' ', json_encode($point), "\n";
    }
    return $point->x;
}

function suspended($a, $should)
{
    $point = new Point($a, "text $a");
    if ($should) {
        Fiber::suspend();
    }
    return $point->y;
}

$total = 0;
$ids = 0;
$start = new Point(0, 0);
for ($i = 0; $i < 2000; $i++) {
    $total += digits($i) + sum($i, 1) + scaled($i, 2) + across_call($i, false) + strlen(suspended($i, false));
    $kept = chain($start, $i);
    $ids = ($ids * 31 + spl_object_id($kept)) % 1000003;
    held('', '');
}
echo $total, ' ', $ids, "\n";

var_dump(digits(PHP_INT_MAX), sum(PHP_INT_MAX, 1), sum(1.5, 1), scaled(PHP_INT_MAX, 2), scaled('3', 0.5));
var_dump(chain($start, PHP_INT_MAX), chain($start, 0.5));
across_call(7, true);
$fiber = new Fiber(fn() => suspended(7, true));
$fiber->start();
$fiber->resume();
echo $fiber->getReturn(), ' ', spl_object_id(new stdClass()), "\n";
held('first', 'second');
