<?php
// What every generated program starts with.

gc_disable();
set_time_limit(120);
set_error_handler(function ($level, $message, $file, $line) { echo "[$message@$line]"; });

class Box
{
    public static $total = 0;
    public float $weight = 1.0;
    public $any;
    public $items = [1, 2];
    public ?Box $next = null;
    protected ?string $name = null;

    public function __construct(public int $count) {}
    public function bump($by) { return $this->count = ($this->count + $by) % 1000; }
    public function kind() { return static::class; }
    public function me() { return $this; }
    public function label() { return $this->name ?? 'anonymous'; }
    public function hasName() { return isset($this->name); }
    public function lacksName() { return empty($this->name); }
    public function rename($name) { $this->name = $name; }
    public function forget() { unset($this->name); }
    public function link($other) { $other->next = $this->next; $this->any = $other->next; }
}

class Loud extends Box
{
    // PHP destructs the members of cycles in another order.
    public static $isQuiet = false;

    public function __destruct() { if (!self::$isQuiet) { echo "~$this->count"; Box::$total = $this->count & 7; } }
    public function __get($name) { return $this->count; }
    public function bump($by) { return parent::bump($by) + 1; }
}

class Hooked extends Box
{
    public float $weight = 2.0 { get => $this->weight + 1; }
}

class Shelf implements ArrayAccess
{
    private $items = [1, 2, 3];
    public $size { get => count($this->items); }

    public function offsetExists($key): bool { return isset($this->items[$key]); }
    public function offsetGet($key): mixed { return $key === 3 ? fail(3) : $this->items[$key]; }
    public function offsetSet($key, $value): void { $this->items[$key ?? 2] = $value; }
    public function offsetUnset($key): void {}
    public function __invoke($x) { return $x; }
}

// The argument is in microseconds, and gives a compiler in the background time to finish.
function pause() { if (isset($_SERVER['argv'][1])) usleep($_SERVER['argv'][1]); }
function spread($a, int $b = 2, $c = 'c') { return $b > 30 ? fail($b) : [$a, $b, $c]; }
function global_count() { global $count; return ++$count; }
function make($n) { return $n & 1 ? new Box($n & 15) : new Loud($n & 15); }
function pass($x) { return $x; }
function counted($x, $y = 0) { return func_num_args() > 1 ? $y : $x; }
function typed(int|float $x): int { return $x > 100 || $x < -100 ? 0 : 1; }
function half($x): float { return $x / 2; }
function tick() { static $n = 0; return $n++; }
function change(&$x, $by) { $x = $by; }
function fail($n) { throw new RuntimeException("failed $n"); }
function pairs($n) { try { yield 1 => $n; yield 0.5; yield 3 => [$n]; } finally { echo '.'; } }
function counting($n) { for ($i = 0; $i < 4; $i++) { $sent = [$n, yield $i]; if ($i === $n) fail($i); } }
function short($x) { if ($x === 2) return 'early'; yield $x; yield from $x === 3 ? pairs(3) : [1]; return $x; }
function rest($x, ...$rest) { return $x === 7 ? fail(7) : $rest; }
function total(int ...$all) { return count($all) + $all[0] % 7; }
function echoes() { for ($x = 0;; $x = yield $x); }

function show($x, $depth)
{
    if ($x instanceof Generator) return 'generator';
    if (is_object($x)) return $x::class . $x->count;
    if (!is_array($x)) return var_export($x, true);
    $parts = '';
    if ($depth < 3) foreach ($x as $key => $item) $parts .= "$key:" . show($item, $depth + 1) . ',';
    return "[$parts]";
}

// It prints before it calls, so that a destructor that the caller has left due shows as late.
function note($x) { echo ' ', show($x, 0); }

function report(Throwable $e)
{
    echo '!', $e->getMessage(), '@', $e->getLine();
    foreach ($e->getTrace() as $frame) echo '<', $frame['function'], $frame['line'] ?? '', show($frame['args'] ?? [], 2);
}
