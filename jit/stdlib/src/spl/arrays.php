<?php

class ArrayObject implements IteratorAggregate, ArrayAccess, Serializable, Countable
{
    use Howdah\ArrayStorage;

    public $__iterator_class = ArrayIterator::class;

    public function __construct(array|object $array = [], int $flags = 0, string $iteratorClass = ArrayIterator::class)
    {
        $this->__iterator_class = $this->__checked_class($iteratorClass, "#3");
        $this->__adopt($array, __FUNCTION__);
        $this->__flags = $flags & 0xffff;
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
        $this->__flags = $flags & 0xffff;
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

class SplFixedArray implements IteratorAggregate, ArrayAccess, Countable, JsonSerializable
{
    public $__items = [];

    public function __construct(int $size = 0)
    {
        self::setSize($size);
    }

    public function __serialize(): array
    {
        return self::__properties();
    }

    public function __unserialize(array $data): void
    {
        if (!$this->__items) {
            $this->__items = array_values(array_filter($data, is_int(...), ARRAY_FILTER_USE_KEY));
            Howdah\restore_properties($this, array_filter($data, is_string(...), ARRAY_FILTER_USE_KEY));
        }
    }

    public function count(): int
    {
        return count($this->__items);
    }

    public function toArray(): array
    {
        return $this->__items;
    }

    public static function fromArray(array $array, bool $preserveKeys = true): SplFixedArray
    {
        $fixed = new SplFixedArray();
        if ($array && $preserveKeys) {
            foreach ($array as $key => $value) {
                if (!is_int($key) || $key < 0) {
                    throw new InvalidArgumentException("array must contain only positive integer keys");
                }
            }
            $array = array_replace(array_fill(0, max(array_keys($array)) + 1, null), $array);
        }
        foreach ($array as $value) {
            $fixed->__items[] = $value;
        }
        return $fixed;
    }

    public function getSize(): int
    {
        return count($this->__items);
    }

    public function setSize(int $size): true
    {
        if ($size < 0) {
            Howdah\refuse_argument('#1 ($size)', "must be greater than or equal to 0");
        }
        $this->__items = array_pad(array_slice($this->__items, 0, $size), $size, null);
        return true;
    }

    public function offsetExists($index): bool
    {
        return isset($this->__items[is_int($index) ? $index : $this->__integer($index)]);
    }

    public function offsetGet($index): mixed
    {
        return $this->__items[$this->__index($index)];
    }

    public function offsetSet($index, mixed $value): void
    {
        $this->__items[$this->__index($index)] = $value;
    }

    public function offsetUnset($index): void
    {
        $this->__items[$this->__index($index)] = null;
    }

    public function getIterator(): Iterator
    {
        return new InternalIterator(
            fn($index) => $index < count($this->__items) ? [$index, $this->__items[$index]] : null
        );
    }

    public function jsonSerialize(): array
    {
        return $this->__items;
    }

    private function __properties()
    {
        return $this->__items + get_mangled_object_vars($this);
    }

    private function __integer($index)
    {
        if ($index === null) {
            throw new Error("[] operator not supported for SplFixedArray");
        }
        $key = is_array($index) || is_object($index) ? null : array_key_first([$index => true]);
        return is_int($key)
            ? $key
            : throw new TypeError("Cannot access offset of type " . get_debug_type($index) . " on SplFixedArray");
    }

    private function __index($index)
    {
        if (!is_int($index)) {
            $index = $this->__integer($index);
        }
        if ($index < 0 || $index >= count($this->__items)) {
            throw new OutOfBoundsException("Index invalid or out of range");
        }
        return $index;
    }
}

// Walks a built-in object, given a function from a count of steps to a key and a value, or null at the end.
final class InternalIterator implements Iterator
{
    public $__steps = 0;

    public function __construct(public Closure $__entry) {}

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
}
