<?php

class ArrayObject implements IteratorAggregate, ArrayAccess, Serializable, Countable
{
    use Howdah\ArrayStorage;

    public $__iterator_class = ArrayIterator::class;

    public function __construct(array|object $array = [], int $flags = 0, string $iteratorClass = ArrayIterator::class)
    {
        $this->__iterator_class = $this->__checked_class($iteratorClass, "#3");
        $this->__adopt($array, __FUNCTION__);
        $this->__flags = is_array($array) ? $flags & 0xffff : $this->__initial_flags($array, $flags, func_num_args());
    }

    public function getIterator(): Iterator
    {
        $iterator = Howdah\instantiate($this->__iterator_class);
        $iterator->__storage = $this;
        $iterator->__flags = $this->__flags;
        return $iterator;
    }

    public function exchangeArray(object|array $array): array
    {
        $old = $this->__writable()->getArrayCopy();
        $this->__adopt($array, __FUNCTION__);
        return $old;
    }

    public function setIteratorClass(string $iteratorClass): void
    {
        $this->__iterator_class = $this->__checked_class($iteratorClass, "#1");
    }

    public function getIteratorClass(): string
    {
        return $this->__iterator_class;
    }

    private function __checked_class($class, $number)
    {
        if ($class !== ArrayIterator::class && !is_a($class, ArrayIterator::class, true)) {
            $problem = "must be a class name derived from ArrayIterator, $class given";
            Howdah\refuse_argument("$number (\$iteratorClass)", $problem, TypeError::class);
        }
        return $class;
    }
}

class ArrayIterator implements SeekableIterator, ArrayAccess, Serializable, Countable
{
    use Howdah\ArrayStorage;

    public $__position = 0;

    public function __construct(array|object $array = [], int $flags = 0)
    {
        $this->__adopt($array, __FUNCTION__);
        $this->__flags = is_array($array) ? $flags & 0xffff : $this->__initial_flags($array, $flags, func_num_args());
    }

    public function rewind(): void
    {
        $this->__position = 0;
    }

    public function current(): mixed
    {
        return Howdah\value_from($this->__entries(), $this->__position);
    }

    public function key(): string|int|null
    {
        return Howdah\key_from($this->__entries(), $this->__position);
    }

    public function next(): void
    {
        $this->__position = Howdah\position_after($this->__entries(), $this->__position);
    }

    public function valid(): bool
    {
        return Howdah\key_from($this->__entries(), $this->__position) !== null;
    }

    public function seek(int $offset): void
    {
        if ($offset < 0 || $offset >= self::count()) {
            throw new OutOfBoundsException("Seek position $offset is out of range");
        }
        for ($this->__position = 0; $offset > 0; $offset--) {
            self::next();
        }
    }

    // What `foreach` by reference walks.
    private function &__references()
    {
        for ($this->rewind(); $this->valid(); $this->next()) {
            $element = &$this->__offsetReference(self::key());
            yield $this->key() => $element;
            unset($element);
        }
    }
}

class RecursiveArrayIterator extends ArrayIterator implements RecursiveIterator
{
    public const int CHILD_ARRAYS_ONLY = 4;

    public function hasChildren(): bool
    {
        $current = parent::current();
        return is_array($current) || is_object($current) && !($this->__flags & self::CHILD_ARRAYS_ONLY);
    }

    public function getChildren(): ?RecursiveArrayIterator
    {
        $current = parent::current();
        if (!parent::valid() || is_object($current) && $this->__flags & self::CHILD_ARRAYS_ONLY) {
            return null;
        }
        return $current instanceof static ? $current : new static($current, $this->__flags);
    }
}
