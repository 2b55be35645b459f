<?php

// The elements are under consecutive integer keys from `$__first` on, so both ends are cheap to change.
class SplDoublyLinkedList implements Iterator, Countable, ArrayAccess, Serializable
{
    public const int IT_MODE_LIFO = 2;
    public const int IT_MODE_FIFO = 0;
    public const int IT_MODE_DELETE = 1;
    public const int IT_MODE_KEEP = 0;

    public $__items = [];
    public $__first = 0;
    // Whether the array may have its keys out of order.
    public $__is_shuffled = false;
    // The modes, and 4 if the direction can't be changed.
    public $__flags = 0;
    // The key of the current element, and what `key()` calls it.
    public $__current = null;
    public $__index = 0;
    // For each running `foreach`, the key above the gap between the elements that it has visited and the rest.
    public $__loops = [];

    public function add(int $index, mixed $value): void
    {
        if ($index === count($this->__items)) {
            self::push($value);
            return;
        }
        $key = $this->__key($index);
        if ($this->__is_near_front($key)) {
            $this->__move_front($key, -1);
            $this->__items[$key - 1] = $value;
            $this->__is_shuffled = true;
        } else {
            $this->__splice($key, 0, [$value]);
        }
    }

    public function pop(): mixed
    {
        return $this->__take($this->__first + count($this->__items) - 1, "pop");
    }

    public function shift(): mixed
    {
        $value = $this->__take($this->__first, "shift");
        // Numbering afresh now and then keeps a queue a compact list.
        if (++$this->__first > (count($this->__items) >> 1) + 64) {
            $this->__renumber(self::toArray(), PHP_INT_MAX, 0);
        }
        return $value;
    }

    public function push(mixed $value): void
    {
        $this->__items[$this->__first + count($this->__items)] = $value;
    }

    public function unshift(mixed $value): void
    {
        $this->__items[--$this->__first] = $value;
        $this->__is_shuffled = true;
    }

    public function top(): mixed
    {
        return $this->__peek($this->__first + count($this->__items) - 1);
    }

    public function bottom(): mixed
    {
        return $this->__peek($this->__first);
    }

    public function __debugInfo(): array
    {
        return Howdah\debug_view($this, self::class, ["flags" => $this->__flags, "dllist" => self::toArray()]);
    }

    public function count(): int
    {
        return count($this->__items);
    }

    public function isEmpty(): bool
    {
        return $this->count() === 0;
    }

    public function toArray(): array
    {
        $items = $this->__items;
        if ($this->__is_shuffled) {
            ksort($items);
        }
        return array_values($items);
    }

    public function setIteratorMode(int $mode): int
    {
        if ($this->__flags & 4 && ($this->__flags ^ $mode) & self::IT_MODE_LIFO) {
            throw new RuntimeException("Iterators' LIFO/FIFO modes for SplStack/SplQueue objects are frozen");
        }
        return $this->__flags = $this->__flags & 4 | $mode & 3;
    }

    public function getIteratorMode(): int
    {
        return $this->__flags;
    }

    public function offsetExists($index): bool
    {
        $index = $this->__integer($index);
        return $index >= 0 && $index < count($this->__items);
    }

    public function offsetGet($index): mixed
    {
        return $this->__items[$this->__key($index)];
    }

    public function offsetSet($index, mixed $value): void
    {
        if ($index === null) {
            self::push($value);
        } else {
            $this->__items[$this->__key($index)] = $value;
        }
    }

    public function offsetUnset($index): void
    {
        $key = $this->__key($index);
        if (!$this->__is_near_front($key)) {
            $this->__splice($key, 1, []);
            return;
        }
        // Its destructor must find the list whole.
        $removed = $this->__items[$key];
        if ($this->__current === $key) {
            $this->__current = null;
        }
        $this->__move_front($key, 1);
        unset($this->__items[$this->__first - 1]);
    }

    public function rewind(): void
    {
        $this->__index = $this->__flags & self::IT_MODE_LIFO ? count($this->__items) - 1 : 0;
        $this->__current = $this->__items ? $this->__first + $this->__index : null;
    }

    public function current(): mixed
    {
        return $this->__current === null ? null : $this->__items[$this->__current] ?? null;
    }

    public function key(): int
    {
        return $this->__index;
    }

    public function prev(): void
    {
        $this->__move(!($this->__flags & self::IT_MODE_LIFO));
    }

    public function next(): void
    {
        $this->__move($this->__flags & self::IT_MODE_LIFO);
    }

    public function valid(): bool
    {
        return $this->__current !== null;
    }

    public function unserialize(string $data): void
    {
        if ($data !== "") {
            $offset = 0;
            $this->__items = [];
            $this->__flags = (int) Howdah\unserialize_next($data, $offset, "");
            while ($offset < strlen($data)) {
                self::push(Howdah\unserialize_next($data, $offset, ":"));
            }
        }
    }

    public function serialize(): string
    {
        return implode(":", array_map(serialize(...), [$this->__flags, ...self::toArray()]));
    }

    public function __serialize(): array
    {
        return [$this->__flags, self::toArray(), get_mangled_object_vars($this)];
    }

    public function __unserialize(array $data): void
    {
        Howdah\check_serialized($data, "int", "array", "array");
        [$this->__flags, $this->__first, $this->__items] = [$data[0], 0, array_values($data[1])];
        Howdah\restore_properties($this, $data[2]);
    }

    private function __peek($key)
    {
        return $this->__items
            ? $this->__items[$key]
            : throw new RuntimeException("Can't peek at an empty datastructure");
    }

    private function __take($key, $verb)
    {
        $value = $this->__items
            ? $this->__items[$key]
            : throw new RuntimeException("Can't $verb from an empty datastructure");
        unset($this->__items[$key]);
        return $value;
    }

    private function __integer($index)
    {
        if (!is_numeric($index) && !is_bool($index) && $index !== null) {
            Howdah\refuse_argument(
                '#1 ($index)', "must be of type int, " . Howdah\type_name($index) . " given", TypeError::class
            );
        }
        return (int) $index;
    }

    private function __key($index)
    {
        $index = $this->__integer($index);
        if ($index < 0 || $index >= count($this->__items)) {
            Howdah\refuse_argument('#1 ($index)', "is out of range", OutOfRangeException::class);
        }
        return $this->__first + ($this->__flags & self::IT_MODE_LIFO ? count($this->__items) - 1 - $index : $index);
    }

    private function __is_near_front($key)
    {
        return $key - $this->__first < 16;
    }

    // Moves the elements before a key one place down or up, which takes no longer for a longer list.
    private function __move_front($key, $shift)
    {
        $first = $this->__first;
        for ($moved = 0; $moved < $key - $first; $moved++) {
            $from = $shift < 0 ? $first + $moved : $key - 1 - $moved;
            $this->__items[$from + $shift] = $this->__items[$from];
        }
        $this->__first += $shift;
        if ($this->__current !== null && $this->__current < $key) {
            $this->__current += $shift;
        }
        foreach ($this->__loops as $loop => $gap) {
            $this->__loops[$loop] += $gap <= $key ? $shift : 0;
        }
    }

    private function __splice($key, $removed, $added)
    {
        $items = $this->__is_shuffled ? self::toArray() : $this->__items;
        // With one owner, the array is changed where it is.
        $this->__items = [];
        array_splice($items, $key - $this->__first, $removed, $added);
        if ($removed && $this->__current === $key) {
            $this->__current = null;
        }
        $this->__renumber($items, $key, count($added) - $removed);
    }

    // Takes a list for the elements, in which those from an old key on have moved.
    private function __renumber($items, $from, $shift)
    {
        if ($this->__current !== null) {
            $this->__current += ($this->__current >= $from ? $shift : 0) - $this->__first;
        }
        foreach ($this->__loops as $loop => $gap) {
            $this->__loops[$loop] += ($gap > $from ? $shift : 0) - $this->__first;
        }
        $this->__first = 0;
        $this->__is_shuffled = false;
        $this->__items = $items;
    }

    // What `foreach` walks. It keeps the modes that it started with.
    private function __traverse()
    {
        $is_backward = $this->__flags & self::IT_MODE_LIFO;
        $deletes = $this->__flags & self::IT_MODE_DELETE;
        $index = $is_backward ? count($this->__items) - 1 : 0;
        $this->__loops[] = $this->__first + ($is_backward ? $index + 1 : 0);
        $loop = array_key_last($this->__loops);
        try {
            while (true) {
                $key = $is_backward ? --$this->__loops[$loop] : $this->__loops[$loop]++;
                if (!array_key_exists($key, $this->__items)) {
                    return;
                }
                yield $index => $this->__items[$key];
                if ($deletes && $this->__items) {
                    $is_backward ? self::pop() : self::shift();
                }
                $index += $is_backward ? -1 : ($deletes ? 0 : 1);
            }
        } finally {
            unset($this->__loops[$loop]);
        }
    }

    private function __move($is_backward)
    {
        if ($this->__current === null) {
            return;
        }
        $next = $this->__current + ($is_backward ? -1 : 1);
        $deletes = $this->__flags & self::IT_MODE_DELETE && $this->__items;
        if ($deletes) {
            $is_backward ? self::pop() : self::shift();
        }
        $this->__index += $is_backward ? -1 : ($deletes ? 0 : 1);
        $this->__current = array_key_exists($next, $this->__items) ? $next : null;
    }
}

class SplQueue extends SplDoublyLinkedList
{
    public $__flags = 4;

    public function enqueue(mixed $value): void
    {
        parent::push($value);
    }

    public function dequeue(): mixed
    {
        return parent::shift();
    }
}

class SplStack extends SplDoublyLinkedList
{
    public $__flags = 6;
}
