<?php

class EmptyIterator implements Iterator
{
    public function current(): never
    {
        throw new BadMethodCallException("Accessing the value of an EmptyIterator");
    }

    public function next(): void {}

    public function key(): never
    {
        throw new BadMethodCallException("Accessing the key of an EmptyIterator");
    }

    public function valid(): false
    {
        return false;
    }

    public function rewind(): void {}
}

// It keeps a copy of the inner iterator's current element, which its subclasses choose when to fetch.
class IteratorIterator implements OuterIterator
{
    public $__inner = null;
    public $__is_constructed = false;
    public $__is_valid = false;
    public $__current = null;
    public $__key = null;
    public $__position = 0;

    public function __construct(Traversable $iterator, ?string $class = null)
    {
        $this->__wrap(Howdah\iterator_of($iterator), self::class);
    }

    public function getInnerIterator(): ?Iterator
    {
        return $this->__checked()->__inner;
    }

    public function rewind(): void
    {
        $this->__rewind();
        $this->__fetch();
    }

    public function valid(): bool
    {
        return $this->__checked()->__is_valid;
    }

    public function key(): mixed
    {
        return $this->__checked()->__key;
    }

    public function current(): mixed
    {
        return $this->__checked()->__current;
    }

    public function next(): void
    {
        $this->__advance();
        $this->__fetch();
    }

    // The VM calls this in place of `__call`.
    private function __forward($name, $arguments)
    {
        return Howdah\forward_call($this, $this->__inner, $name, $arguments);
    }

    protected function __wrap($iterator, $class)
    {
        if ($this->__is_constructed) {
            throw new BadMethodCallException("$class::getIterator() must be called exactly once per instance");
        }
        $this->__inner = $iterator;
        $this->__is_constructed = true;
    }

    protected function __checked()
    {
        return $this->__is_constructed ? $this : Howdah\unconstructed();
    }

    protected function __forget()
    {
        $this->__checked()->__is_valid = false;
        $this->__current = $this->__key = null;
    }

    protected function __rewind()
    {
        $this->__forget();
        $this->__position = 0;
        $this->__inner?->rewind();
    }

    protected function __advance()
    {
        $this->__forget();
        $this->__inner->next();
        $this->__position++;
    }

    protected function __fetch($checks = true)
    {
        $this->__forget();
        if ($checks && !$this->__inner?->valid()) {
            return false;
        }
        $this->__current = $this->__inner->current();
        $this->__is_valid = true;
        $this->__key = $this->__inner->key();
        return true;
    }
}

abstract class FilterIterator extends IteratorIterator
{
    abstract public function accept(): bool;

    public function __construct(Iterator $iterator)
    {
        $this->__wrap($iterator, self::class);
    }

    public function rewind(): void
    {
        $this->__rewind();
        $this->__fetch_accepted();
    }

    public function next(): void
    {
        $this->__advance();
        $this->__fetch_accepted();
    }

    private function __fetch_accepted()
    {
        while ($this->__fetch() && !$this->accept()) {
            $this->__inner->next();
        }
    }
}

class CallbackFilterIterator extends FilterIterator
{
    public $__callback = null;
    // Whether calling it directly does what `call_user_func` would.
    public $__is_plain = false;

    public function __construct(Iterator $iterator, callable $callback)
    {
        $this->__wrap($iterator, self::class);
        $this->__callback = $callback;
        $this->__is_plain = $callback instanceof Closure && !Howdah\takes_references($callback);
    }

    public function accept(): bool
    {
        if (!$this->__checked()->__is_valid) {
            return false;
        }
        return (bool) ($this->__is_plain
            ? ($this->__callback)($this->__current, $this->__key, $this->__inner)
            : call_user_func($this->__callback, $this->__current, $this->__key, $this->__inner));
    }
}

class RecursiveCallbackFilterIterator extends CallbackFilterIterator implements RecursiveIterator
{
    public function __construct(RecursiveIterator $iterator, callable $callback)
    {
        parent::__construct($iterator, $callback);
    }

    public function hasChildren(): bool
    {
        return $this->__checked()->__inner->hasChildren();
    }

    public function getChildren(): RecursiveCallbackFilterIterator
    {
        return new static($this->__checked()->__inner->getChildren(), $this->__callback);
    }
}

abstract class RecursiveFilterIterator extends FilterIterator implements RecursiveIterator
{
    public function __construct(RecursiveIterator $iterator)
    {
        $this->__wrap($iterator, self::class);
    }

    public function hasChildren(): bool
    {
        return $this->__checked()->__inner->hasChildren();
    }

    public function getChildren(): ?RecursiveFilterIterator
    {
        return new static($this->__checked()->__inner->getChildren());
    }
}

class ParentIterator extends RecursiveFilterIterator
{
    public function __construct(RecursiveIterator $iterator)
    {
        $this->__wrap($iterator, self::class);
    }

    public function accept(): bool
    {
        return parent::hasChildren();
    }
}

class LimitIterator extends IteratorIterator
{
    public $__offset = 0;
    public $__limit = -1;

    public function __construct(Iterator $iterator, int $offset = 0, int $limit = -1)
    {
        if ($offset < 0) {
            Howdah\refuse_argument('#2 ($offset)', "must be greater than or equal to 0");
        }
        if ($limit < -1) {
            Howdah\refuse_argument('#3 ($limit)', "must be greater than or equal to -1");
        }
        $this->__wrap($iterator, self::class);
        $this->__offset = $offset;
        $this->__limit = $limit;
    }

    public function rewind(): void
    {
        $this->__rewind();
        self::seek($this->__offset);
    }

    public function valid(): bool
    {
        return $this->__checked()->__is_valid && $this->__is_within($this->__position);
    }

    public function next(): void
    {
        $this->__advance();
        if ($this->__is_within($this->__position)) {
            $this->__fetch();
        }
    }

    public function seek(int $offset): int
    {
        $this->__forget();
        if ($offset < $this->__offset) {
            throw new OutOfBoundsException("Cannot seek to $offset which is below the offset $this->__offset");
        }
        if (!$this->__is_within($offset)) {
            throw new OutOfBoundsException(
                "Cannot seek to $offset which is behind offset $this->__offset plus count $this->__limit"
            );
        }
        if ($offset !== $this->__position && $this->__inner instanceof SeekableIterator) {
            $this->__inner->seek($offset);
            $this->__position = $offset;
            $this->__fetch();
            return $offset;
        }
        if ($offset < $this->__position) {
            $this->__rewind();
        }
        while ($offset > $this->__position && $this->__inner->valid()) {
            $this->__advance();
        }
        if ($this->__inner->valid()) {
            $this->__fetch();
        }
        return $this->__position;
    }

    public function getPosition(): int
    {
        return $this->__checked()->__position;
    }

    private function __is_within($position)
    {
        return $this->__limit === -1 || $position - $this->__offset < $this->__limit;
    }
}

class InfiniteIterator extends IteratorIterator
{
    public function __construct(Iterator $iterator)
    {
        $this->__wrap($iterator, self::class);
    }

    public function next(): void
    {
        $this->__advance();
        if (!$this->__fetch()) {
            parent::rewind();
        }
    }
}

class NoRewindIterator extends IteratorIterator
{
    public function __construct(Iterator $iterator)
    {
        $this->__wrap($iterator, self::class);
    }

    public function rewind(): void {}

    public function valid(): bool
    {
        return $this->__checked()->__inner->valid();
    }

    public function key(): mixed
    {
        return $this->__checked()->__inner->key();
    }

    public function current(): mixed
    {
        return $this->__checked()->__inner->current();
    }

    public function next(): void
    {
        $this->__checked()->__inner->next();
    }
}

class AppendIterator extends IteratorIterator
{
    public $__iterators = null;

    public function __construct()
    {
        $this->__wrap(null, self::class);
        $this->__iterators = new ArrayIterator();
    }

    public function append(Iterator $iterator): void
    {
        $is_spent = !$this->__checked()->__inner?->valid();
        $this->__iterators->append($iterator);
        if ($is_spent) {
            $this->__iterators->seek(count($this->__iterators) - 1);
            $this->__enter();
            $this->__fetch_any();
        }
    }

    public function rewind(): void
    {
        $this->__checked()->__iterators->rewind();
        $this->__enter();
        $this->__fetch_any();
    }

    public function current(): mixed
    {
        $this->__fetch();
        return $this->__current;
    }

    public function next(): void
    {
        if ($this->__checked()->__inner?->valid()) {
            $this->__advance();
        }
        $this->__fetch_any();
    }

    public function getIteratorIndex(): ?int
    {
        return $this->__checked()->__iterators->key();
    }

    public function getArrayIterator(): ArrayIterator
    {
        return $this->__checked()->__iterators;
    }

    private function __enter()
    {
        $this->__inner = $this->__iterators->current();
        $this->__rewind();
    }

    private function __fetch_any()
    {
        while ($this->__inner && !$this->__fetch()) {
            $this->__iterators->next();
            $this->__enter();
        }
    }
}
