<?php
// Indexing an object and reading a hooked property are calls. They exit, throw and suspend as calls do.

class Shelf implements ArrayAccess
{
    private $items = [1, 2, 3];
    public $size { get => count($this->items) > 5 ? 'many' : count($this->items); }

    public function offsetExists($key): bool { return isset($this->items[$key]); }
    public function offsetSet($key, $value): void { $this->items[$key ?? count($this->items)] = $value; }
    public function offsetUnset($key): void {}

    public function offsetGet($key): mixed
    {
        return match ($key) {
            'throw' => throw new RuntimeException(),
            'suspend' => Fiber::suspend('suspended'),
            default => $this->items[$key],
        };
    }

    public function __invoke($x) { return $x + 1; }
}

function visit($shelf, $key)
{
    return [10, $shelf[$key], isset($shelf[$key]), $shelf->size, $shelf(1)];
}

$shelf = new Shelf;
for ($i = 0; $i < 300; $i++) {
    $shelf[$i % 3] = $i;
    $last = visit($shelf, $i % 3);
}
echo json_encode($last), "\n";

$shelf[] = $shelf[] = $shelf[] = 0.5;
echo json_encode(visit($shelf, 4)), "\n";

try {
    visit($shelf, 'throw');
} catch (RuntimeException $e) {
    foreach ($e->getTrace() as $frame) echo $frame['function'], ':', $frame['line'], "\n";
}

$fiber = new Fiber(visit(...));
echo $fiber->start($shelf, 'suspend'), "\n";
$fiber->resume('resumed');
echo json_encode($fiber->getReturn()), "\n";
