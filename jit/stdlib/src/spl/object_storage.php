<?php

// Each entry is an object and its data, under the object's hash.
class SplObjectStorage implements Countable, SeekableIterator, Serializable, ArrayAccess
{
    public $__entries = [];
    public $__position = 0;
    public $__index = 0;

    #[Deprecated(since: "8.5", message: "use method SplObjectStorage::offsetSet() instead")]
    public function attach(object $object, mixed $info = null): void
    {
        self::offsetSet($object, $info);
    }

    #[Deprecated(since: "8.5", message: "use method SplObjectStorage::offsetUnset() instead")]
    public function detach(object $object): void
    {
        self::offsetUnset($object);
    }

    #[Deprecated(since: "8.5", message: "use method SplObjectStorage::offsetExists() instead")]
    public function contains(object $object): bool
    {
        return self::offsetExists($object);
    }

    public function addAll(SplObjectStorage $storage): int
    {
        foreach ($storage->__entries as [$object, $info]) {
            self::offsetSet($object, $info);
        }
        return count($this->__entries);
    }

    public function removeAll(SplObjectStorage $storage): int
    {
        foreach ($storage->__entries as [$object]) {
            self::offsetUnset($object);
        }
        return count($this->__entries);
    }

    public function removeAllExcept(SplObjectStorage $storage): int
    {
        foreach ($this->__entries as [$object]) {
            if (!isset($storage->__entries[$storage->__hash($object)])) {
                self::offsetUnset($object);
            }
        }
        return count($this->__entries);
    }

    public function getInfo(): mixed
    {
        return Howdah\value_from($this->__entries, $this->__position)[1] ?? null;
    }

    public function setInfo(mixed $info): void
    {
        if (self::valid()) {
            $this->__entries[Howdah\key_from($this->__entries, $this->__position)][1] = $info;
        }
    }

    public function count(int $mode = COUNT_NORMAL): int
    {
        return count($this->__entries);
    }

    public function rewind(): void
    {
        $this->__position = $this->__index = 0;
    }

    public function valid(): bool
    {
        return Howdah\key_from($this->__entries, $this->__position) !== null;
    }

    public function key(): int
    {
        return $this->__index;
    }

    public function current(): object
    {
        return Howdah\value_from($this->__entries, $this->__position)[0]
            ?? throw new RuntimeException("Called current() on invalid iterator");
    }

    public function next(): void
    {
        $this->__position = Howdah\position_after($this->__entries, $this->__position);
        $this->__index++;
    }

    public function seek(int $offset): void
    {
        if ($offset < 0 || $offset >= count($this->__entries)) {
            throw new OutOfBoundsException("Seek position $offset is out of range");
        }
        for (self::rewind(); $offset > 0; $offset--) {
            self::next();
        }
    }

    public function unserialize(string $data): void
    {
        if ($data === "") {
            return;
        }
        $offset = 0;
        for ($left = Howdah\unserialize_next($data, $offset, "x:"); $left > 0; $left--) {
            $object = Howdah\unserialize_next($data, $offset, "");
            $info = ($data[$offset] ?? "") === "," ? Howdah\unserialize_next($data, $offset, ",") : null;
            if (!is_object($object)) {
                throw new UnexpectedValueException("Error at offset $offset of " . strlen($data) . " bytes");
            }
            self::offsetSet($object, $info);
            $offset++;
        }
        Howdah\restore_properties($this, (array) Howdah\unserialize_next($data, $offset, "m:"));
    }

    public function serialize(): string
    {
        $text = "x:" . serialize(count($this->__entries));
        foreach ($this->__entries as [$object, $info]) {
            $text .= serialize($object) . "," . serialize($info) . ";";
        }
        return $text . "m:" . serialize(get_mangled_object_vars($this));
    }

    public function offsetExists($object): bool
    {
        return isset($this->__entries[$this->__hash($object)]);
    }

    public function offsetGet($object): mixed
    {
        return ($this->__entries[$this->__hash($object)] ?? throw new UnexpectedValueException("Object not found"))[1];
    }

    public function offsetSet($object = null, mixed $info = null): void
    {
        $hash = $this->__hash($object);
        $this->__entries[$hash] = [$this->__entries[$hash][0] ?? $object, $info];
    }

    public function offsetUnset($object): void
    {
        unset($this->__entries[$this->__hash($object)]);
        $this->__position = $this->__index = 0;
    }

    public function getHash(object $object): string
    {
        return spl_object_hash($object);
    }

    public function __serialize(): array
    {
        return [array_merge(...array_values($this->__entries)), get_mangled_object_vars($this)];
    }

    public function __unserialize(array $data): void
    {
        Howdah\check_serialized($data, "array", "array");
        if (count($data[0]) % 2) {
            throw new UnexpectedValueException("Odd number of elements");
        }
        foreach (array_chunk($data[0], 2) as [$object, $info]) {
            self::offsetSet(is_object($object) ? $object : throw new UnexpectedValueException("Non-object key"), $info);
        }
        Howdah\restore_properties($this, $data[1]);
    }

    public function __debugInfo(): array
    {
        return Howdah\debug_view($this, self::class, ["storage" => Howdah\labelled_entries($this->__entries)]);
    }

    private function __hash($object)
    {
        if (!is_object($object)) {
            Howdah\refuse_argument(
                '#1 ($object)', "must be of type object, " . Howdah\type_name($object) . " given", TypeError::class
            );
        }
        if (static::class === self::class) {
            return spl_object_id($object);
        }
        $hash = $this->getHash($object);
        return is_string($hash)
            ? $hash
            : throw new TypeError(
                static::class . "::getHash(): Return value must be of type string, " . get_debug_type($hash)
                    . " returned"
            );
    }
}

class MultipleIterator implements Iterator
{
    public const int MIT_NEED_ANY = 0;
    public const int MIT_NEED_ALL = 1;
    public const int MIT_KEYS_NUMERIC = 0;
    public const int MIT_KEYS_ASSOC = 2;

    public $__entries = [];
    public $__flags = 0;

    public function __construct(int $flags = MultipleIterator::MIT_NEED_ALL | MultipleIterator::MIT_KEYS_NUMERIC)
    {
        $this->__flags = $flags;
    }

    public function getFlags(): int
    {
        return $this->__flags;
    }

    public function setFlags(int $flags): void
    {
        $this->__flags = $flags;
    }

    public function attachIterator(Iterator $iterator, string|int|null $info = null): void
    {
        if ($info !== null && in_array($info, array_column($this->__entries, 1), true)) {
            throw new InvalidArgumentException("Key duplication error");
        }
        $this->__entries[spl_object_id($iterator)] = [$iterator, $info];
    }

    public function detachIterator(Iterator $iterator): void
    {
        unset($this->__entries[spl_object_id($iterator)]);
    }

    public function containsIterator(Iterator $iterator): bool
    {
        return isset($this->__entries[spl_object_id($iterator)]);
    }

    public function countIterators(): int
    {
        return count($this->__entries);
    }

    public function rewind(): void
    {
        foreach ($this->__entries as [$iterator]) {
            $iterator->rewind();
        }
    }

    public function valid(): bool
    {
        $needs_all = (bool) ($this->__flags & self::MIT_NEED_ALL);
        foreach ($this->__entries as [$iterator]) {
            if (($iterator->valid() === true) !== $needs_all) {
                return !$needs_all;
            }
        }
        return $needs_all && $this->__entries;
    }

    public function key(): array
    {
        return $this->__gather("key");
    }

    public function current(): array
    {
        return $this->__gather("current");
    }

    public function next(): void
    {
        foreach ($this->__entries as [$iterator]) {
            $iterator->next();
        }
    }

    public function __debugInfo(): array
    {
        return Howdah\debug_view(
            $this, SplObjectStorage::class, ["storage" => Howdah\labelled_entries($this->__entries)]
        );
    }

    private function __gather($method)
    {
        if (!$this->__entries) {
            throw new RuntimeException("Called $method() on invalid iterator");
        }
        $gathered = [];
        foreach ($this->__entries as [$iterator, $info]) {
            $is_valid = $iterator->valid() === true;
            if (!$is_valid && $this->__flags & self::MIT_NEED_ALL) {
                throw new RuntimeException("Called $method() with non valid sub iterator");
            }
            $key = $this->__flags & self::MIT_KEYS_ASSOC ? $info : count($gathered);
            $gathered[$key ?? throw new InvalidArgumentException("Sub-Iterator is associated with NULL")] = $is_valid
                ? $iterator->$method()
                : null;
        }
        return $gathered;
    }
}
