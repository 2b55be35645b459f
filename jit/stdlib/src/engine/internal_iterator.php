<?php

// Walks a built-in object, given a function from a count of steps to a key and a value, or null at the end.
final class InternalIterator implements Iterator
{
    public $__entry = null;
    public $__steps = 0;

    private function __construct() {}

    public function current(): mixed
    {
        return ($this->__entry)($this->__steps)[1] ?? null;
    }

    public function key(): mixed
    {
        return ($this->__entry)($this->__steps)[0] ?? null;
    }

    public function next(): void
    {
        $this->__steps++;
    }

    public function valid(): bool
    {
        return ($this->__entry)($this->__steps) !== null;
    }

    public function rewind(): void
    {
        $this->__steps = 0;
    }

    // What `foreach` walks. It asks for each entry only once.
    private function __traverse()
    {
        for ($this->__steps = 0; $entry = ($this->__entry)($this->__steps); $this->__steps++) {
            yield $entry[0] => $entry[1];
        }
    }
}
