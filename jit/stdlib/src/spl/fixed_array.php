<?php

class SplFixedArray implements IteratorAggregate, ArrayAccess, Countable, JsonSerializable
{
    public $__items = [];

    public function __construct(int $size = 0)
    {
        if (!$this->__items) {
            $this->__resize($size);
        }
    }

    public function __serialize(): array
    {
        return $this->__properties();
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
        if ($preserveKeys && !array_is_list($array)) {
            foreach ($array as $key => $value) {
                if (!is_int($key) || $key < 0) {
                    throw new InvalidArgumentException("array must contain only positive integer keys");
                }
            }
            $last = max(array_keys($array));
            if ($last === PHP_INT_MAX) {
                throw new InvalidArgumentException("integer overflow detected");
            }
            $array = array_replace(Howdah\resized_list([], $last + 1), $array);
        }
        $items = [];
        foreach ($array as $value) {
            $items[] = $value;
        }
        $fixed->__items = $items;
        return $fixed;
    }

    public function getSize(): int
    {
        return count($this->__items);
    }

    public function setSize(int $size): true
    {
        $this->__resize($size);
        return true;
    }

    public function offsetExists($index): bool
    {
        return isset($this->__items[is_int($index) ? $index : $this->__integer($index)]);
    }

    public function offsetGet($index): mixed
    {
        if (is_int($index) && isset($this->__items[$index])) {
            return $this->__items[$index];
        }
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
        return Howdah\internal_iterator(
            fn($index) => $index < count($this->__items) ? [$index, $this->__items[$index]] : null
        );
    }

    public function jsonSerialize(): array
    {
        return $this->__items;
    }

    // What `foreach` walks.
    private function __traverse()
    {
        for ($index = 0; $index < count($this->__items); $index++) {
            yield $index => $this->__items[$index];
        }
    }

    private function __resize($size)
    {
        if ($size < 0) {
            Howdah\refuse_argument('#1 ($size)', "must be greater than or equal to 0");
        }
        // Copying the list for each small step would make growing it quadratic.
        $count = count($this->__items);
        if ($size > $count && $size - $count <= $count) {
            for (; $count < $size; $count++) {
                $this->__items[] = null;
            }
        } else {
            $this->__items = Howdah\resized_list($this->__items, $size);
        }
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
