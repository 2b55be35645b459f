<?php
// What the statements in statements.txt work on.

const LIMIT = 7;

enum Suit: string
{
    case Hearts = "H";
}

class Base
{
    const KIND = "base";
    public static $shared = 0;
    public $plain = 0;
    public $list = [1, 2];
    public int|float|string|null $typed = 0;
    public $hooked = 0 {
        get => $this->hooked;
        set => $value;
    }

    public function __construct(public $given = null) {}
    public function method($x) { return $x; }
    public function isBound() { return isset($this) && self::make($this) && (new Derived)->hooked; }
    public static function make($x = null) { return $x; }
    public function __invoke($x) { return $x; }
    public function __toString(): string { return "text"; }
}

class Derived extends Base
{
    public $hooked = 1 {
        get => parent::$hooked::get();
    }
}

class Magic
{
    private $values = ["plain" => 1];

    public function __get($name) { return $this->values[$name] ?? null; }
    public function __set($name, $value) { $this->values[$name] = $value; }
    public function __isset($name) { return isset($this->values[$name]); }
    public function __unset($name) { unset($this->values[$name]); }
    public function __call($name, $arguments) { return $name; }
}

class Collection implements ArrayAccess, Countable, IteratorAggregate
{
    private $items = [1, 2];

    public function offsetExists($key): bool { return true; }
    public function offsetGet($key): mixed { return 1; }
    public function offsetSet($key, $value): void {}
    public function offsetUnset($key): void {}
    public function count(): int { return 2; }
    public function getIterator(): Iterator { yield from $this->items; }
}

function same($x = null, $y = null) { return $x; }
function by_reference(&$x) { return $x; }
function &reference_to(&$x) { return $x; }
function variadic(...$xs) { return $xs; }
function takes_int(int $x): int { return $x; }
function takes_float(float $x): float { return $x; }
function takes_string(string $x): string { return $x; }
function takes_iterable(iterable $x): iterable { return $x; }
function takes_callable(callable $x): callable { return $x; }
function takes_base(?Base $x): ?Base { return $x; }
function pairs($key, $value) { yield $key => $value; }
function delegating($values) { yield from $values; }

/** A value of each type, and of each kind that has rules of its own. */
function operands(): array
{
    return [
        "null" => null,
        "bool" => true,
        "int" => 1,
        "float" => 2.0,
        "string:numeric" => "1",
        "string:name" => "plain",
        "string:function" => "same",
        "string:class" => "Base",
        "array:list" => [1, 2],
        "array:hash" => ["x" => 1, "plain" => 2],
        "object:plain" => new Base,
        "object:record" => (object) ["plain" => 1, "list" => [1, 2]],
        "object:magic" => new Magic,
        "object:collection" => new Collection,
        "object:closure" => fn($x) => $x,
        "object:enum" => Suit::Hearts,
    ];
}

/** Whether a function runs without an error or a warning. */
function is_valid(string $function): bool
{
    set_error_handler(fn() => throw new Exception);
    try {
        $function();
        $function();
        return true;
    } catch (Throwable) {
        return false;
    } finally {
        restore_error_handler();
    }
}
