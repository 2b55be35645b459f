<?php

#[AllowDynamicProperties]
class stdClass {}

interface Traversable {}

interface Iterator extends Traversable
{
    public function current(): mixed;
    public function next(): void;
    public function key(): mixed;
    public function valid(): bool;
    public function rewind(): void;
}

interface IteratorAggregate extends Traversable
{
    public function getIterator(): Traversable;
}

interface ArrayAccess
{
    public function offsetExists(mixed $offset): bool;
    public function offsetGet(mixed $offset): mixed;
    public function offsetSet(mixed $offset, mixed $value): void;
    public function offsetUnset(mixed $offset): void;
}

interface Countable
{
    public function count(): int;
}

interface Serializable
{
    public function serialize();
    public function unserialize(string $data);
}

interface Stringable
{
    public function __toString(): string;
}

interface UnitEnum
{
    public static function cases(): array;
}

interface BackedEnum extends UnitEnum
{
    public static function from(int|string $value): static;
    public static function tryFrom(int|string $value): ?static;
}

final class Closure
{
    private function __construct() {}
}

// Compiled code can inline these, and so run a generator as directly as `foreach` does.
final class Generator implements Iterator
{
    public function rewind(): void
    {
        \Howdah\start($this);
        \Howdah\check_rewindable($this);
    }

    public function valid(): bool
    {
        \Howdah\start($this);
        return \Howdah\is_unfinished($this);
    }

    public function current(): mixed
    {
        \Howdah\start($this);
        return \Howdah\yielded_value($this);
    }

    public function key(): mixed
    {
        \Howdah\start($this);
        return \Howdah\yielded_key($this);
    }

    public function next(): void
    {
        \Howdah\start($this);
        \Howdah\resume($this, null);
    }

    public function send(mixed $value): mixed
    {
        \Howdah\start($this);
        \Howdah\resume($this, $value);
        return \Howdah\yielded_value($this);
    }
}

final class Fiber {}
