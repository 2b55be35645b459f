<?php
// Compiled code calls a public __clone by itself, and gives the copy whatever the hook does.

class Node
{
    public static $destroyed = 0;
    public $copies = 0;

    public function __construct(public ?Node $next = null, public $fails = false) {}

    public function __clone()
    {
        if ($this->fails) {
            throw new LogicException('no copy');
        }
        $this->copies++;
        $this->next = $this->next ? clone $this->next : null;
    }

    public function __destruct()
    {
        self::$destroyed++;
    }
}

class Stamp extends DateTime
{
    public $copies = 0;

    public function __clone()
    {
        $this->copies++;
    }
}

class Frozen
{
    public function __construct(public readonly int $version) {}

    public function __clone()
    {
        $this->version = $this->version + 1;
    }
}

class Single
{
    private function __clone() {}
}

function copy_of($object)
{
    return clone $object;
}

$list = new Node(new Node(new Node()));
for ($i = 0; $i < 500; $i++) {
    $list = copy_of($list);
}
echo $list->next->next->copies, ' ', Node::$destroyed, "\n";

try {
    $list->next->fails = true;
    copy_of($list);
} catch (LogicException $exception) {
    echo json_encode(array_map(fn($call) => [$call['function'], $call['line']], $exception->getTrace())), "\n";
}

[$stamp, $frozen] = [new Stamp('2020-01-01 UTC'), new Frozen(0)];
for ($i = 0; $i < 500; $i++) {
    [$stamp, $frozen] = [clone $stamp, copy_of($frozen)];
}
echo $stamp->format('Y-m-d'), ' ', $stamp->copies, ' ', $frozen->version, "\n";

try {
    copy_of(new Single());
} catch (Error $error) {
    echo $error->getMessage(), "\n";
}
