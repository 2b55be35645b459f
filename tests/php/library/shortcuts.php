<?php
// Built-ins and calls that have a short way for their usual case, on each side of where it ends.

echo "-- what follows from a setting changes with it\n";
foreach (['UTF-8', 'ISO-8859-1', 'UTF-8'] as $charset) {
    ini_set('default_charset', $charset);
    echo bin2hex(htmlentities("\xe9", ENT_QUOTES)), ' ', mb_strlen("\xc3\xa9"), ' ', mb_internal_encoding(), "\n";
}

echo "-- arguments that are collected\n";
function rest(int $first, ...$rest) { $rest[] = $first; return $rest; }
function all(...$all) { $all[0] = 'changed'; return func_get_args(); }
function none() { return func_get_args(); }
function through(&...$all) { $copy = func_get_args(); $all[0]++; return $copy; }
for ($i = 0; $i < 3; $i++) {
    $n = 5;
    echo json_encode([rest(1), rest(1, 2, 3), rest('4', $i), all(1, 2), none(), none($i, [$i]), through($n), $n]), "\n";
}

echo "-- a type that has let one class through still stops others\n";
interface Shape {}
class Square implements Shape {}
class Circle implements Shape {}
function same(Shape $shape, int $times): Shape { return $shape; }
foreach ([new Square, new Square, new Square, new Circle, new stdClass, new Square] as $shape) {
    try {
        echo same($shape, 1)::class, "\n";
    } catch (TypeError) {
        echo "refused\n";
    }
}

echo "-- reflected properties\n";
class Account
{
    private int $balance = 1;
    public readonly int $id;
    public int $later;
    public int $doubled = 1 { get => $this->doubled * 2; }
    public function __construct() { $this->id = 7; }
}
$account = new Account;
foreach (['balance', 'id', 'later', 'doubled'] as $name) {
    $property = new ReflectionProperty(Account::class, $name);
    echo "$property->class::$property->name:";
    foreach ([null, '3', 'three'] as $value) {
        try {
            $value === null or $property->setValue($account, $value);
            echo ' ', json_encode($property->getValue($account));
        } catch (Error $error) {
            echo ' ', $error::class;
        }
    }
    echo "\n";
}

echo "-- cycles that hold objects which hold nothing\n";
class Leaf
{
    public function __construct(public string $name) {}
    public function __destruct() { echo "freed $this->name\n"; }
}
$kept = new Leaf('kept');
$cycle = new stdClass;
$cycle->members = [$cycle, $kept, new Leaf('lost')];
unset($cycle);
gc_collect_cycles();
echo "collected\n";
unset($kept);

echo "-- cutting text between the bytes of a character\n";
foreach ([3, 4, 5] as $width) {
    echo mb_strimwidth('a' . str_repeat('語', 20), 0, $width, '…'), "\n";
}

echo "-- a constant's namespace has no case\n";
var_dump(define('Shop\Tax\RATE', 20), constant('shop\tax\RATE'), defined('Shop\Tax\rate'));
