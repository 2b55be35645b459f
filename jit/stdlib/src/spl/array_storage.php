<?php

namespace Howdah;

// What ArrayObject and ArrayIterator have in common. The storage is an array, an object whose
// properties are the elements, or another of these two classes.
trait ArrayStorage
{
    public const int STD_PROP_LIST = 1;
    public const int ARRAY_AS_PROPS = 2;

    public $__storage = [];
    public $__flags = 0;
    public $__is_sorting = false;

    public function offsetExists(mixed $key): bool
    {
        return \array_key_exists(
            $this->__key($key, "Cannot access offset of type %s in isset or empty"), $this->__entries()
        );
    }

    public function offsetGet(mixed $key): mixed
    {
        return $this->__entries()[$this->__key($key)];
    }

    public function offsetSet(mixed $key, mixed $value): void
    {
        $holder = $this->__writable();
        if (\is_object($holder->__storage)) {
            $holder->__storage->{$key === null ? \count($this->__entries()) : $this->__key($key)} = $value;
        } elseif ($key === null) {
            $holder->__storage[] = $value;
        } else {
            $holder->__storage[$this->__key($key)] = $value;
        }
    }

    public function offsetUnset(mixed $key): void
    {
        $holder = $this->__writable();
        $key = $this->__key($key, "Cannot unset offset of type %s on " . self::class);
        if (\is_object($holder->__storage)) {
            unset($holder->__storage->$key);
        } else {
            unset($holder->__storage[$key]);
        }
    }

    public function append(mixed $value): void
    {
        if (\is_object($this->__holder()->__storage)) {
            throw new \Error("Cannot append properties to objects, use " . self::class . "::offsetSet() instead");
        }
        $this->offsetSet(null, $value);
    }

    public function getArrayCopy(): array
    {
        return $this->__entries();
    }

    public function count(): int
    {
        return \count($this->__entries());
    }

    public function getFlags(): int
    {
        return $this->__flags;
    }

    public function setFlags(int $flags): void
    {
        $this->__flags = $flags & 0xffff;
    }

    public function asort(int $flags = \SORT_REGULAR): true
    {
        return $this->__sort("asort", $flags);
    }

    public function ksort(int $flags = \SORT_REGULAR): true
    {
        return $this->__sort("ksort", $flags);
    }

    public function uasort(callable $callback): true
    {
        return $this->__sort("uasort", $callback);
    }

    public function uksort(callable $callback): true
    {
        return $this->__sort("uksort", $callback);
    }

    public function natsort(): true
    {
        return $this->__sort("natsort");
    }

    public function natcasesort(): true
    {
        return $this->__sort("natcasesort");
    }

    public function unserialize(string $data): void
    {
        if ($data !== "") {
            $offset = 0;
            $flags = unserialize_next($data, $offset, "x:");
            $storage = unserialize_next($data, $offset, "");
            self::__unserialize([$flags, $storage, unserialize_next($data, $offset, ";m:")]);
        }
    }

    public function serialize(): string
    {
        $members = \serialize(\get_mangled_object_vars($this));
        return "x:i:$this->__flags;" . \serialize($this->__storage) . ";m:$members";
    }

    public function __serialize(): array
    {
        $class = $this->__iterator_class ?? \ArrayIterator::class;
        return [
            $this->__flags,
            $this->__storage,
            \get_mangled_object_vars($this),
            $class === \ArrayIterator::class ? null : $class,
        ];
    }

    public function __unserialize(array $data): void
    {
        check_serialized($data, "int", "mixed", "array");
        if (!\is_array($data[1]) && !\is_object($data[1])) {
            throw new \InvalidArgumentException("Passed variable is not an array or object");
        }
        $this->__flags = $data[0] & 0xffff;
        $this->__adopt($data[1], __FUNCTION__);
        restore_properties($this, $data[2]);
        if (isset($data[3]) && $this instanceof \ArrayObject) {
            $this->setIteratorClass($data[3]);
        }
    }

    public function __debugInfo(): array
    {
        return $this->__storage === $this
            ? \get_mangled_object_vars($this)
            : debug_view($this, self::class, ["storage" => $this->__storage]);
    }

    // Without ARRAY_AS_PROPS these only repeat the access, which then doesn't come back to them.
    public function __get(string $name)
    {
        return $this->__flags & self::ARRAY_AS_PROPS ? $this[$name] : $this->$name;
    }

    public function __set(string $name, mixed $value)
    {
        $this->__flags & self::ARRAY_AS_PROPS ? $this[$name] = $value : $this->$name = $value;
    }

    public function __isset(string $name)
    {
        return $this->__flags & self::ARRAY_AS_PROPS && isset($this[$name]);
    }

    public function __unset(string $name)
    {
        if ($this->__flags & self::ARRAY_AS_PROPS) {
            unset($this[$name]);
        }
    }

    private function __properties()
    {
        return $this->__flags & self::STD_PROP_LIST ? \get_mangled_object_vars($this) : $this->__entries();
    }

    // The VM calls these two for `isset($object[$key])` and for writing inside an element.
    private function __offsetIsSet($key): bool
    {
        return self::offsetExists($key) && self::offsetGet($key) !== null;
    }

    private function &__offsetReference($key)
    {
        $holder = $this->__writable();
        if (\is_object($holder->__storage)) {
            return $holder->__storage->{$this->__key($key)};
        }
        if ($key === null) {
            return $holder->__storage[];
        }
        return $holder->__storage[$this->__key($key)];
    }

    private function __adopt($storage, $method)
    {
        if (\is_object($storage)) {
            raise(\E_DEPRECATED, self::class . "::$method(): Using an object as a backing array for " . self::class
                . " is deprecated, as it allows violating class constraints and invariants");
            if ($storage instanceof \UnitEnum) {
                throw new \InvalidArgumentException("Enums are not compatible with " . self::class);
            }
        }
        $this->__storage = $storage;
    }

    private function __holder()
    {
        $holder = $this;
        while (
            ($inner = $holder->__storage) !== $holder
            && $inner !== $this
            && ($inner instanceof \ArrayObject || $inner instanceof \ArrayIterator)
        ) {
            $holder = $inner;
        }
        return $holder;
    }

    private function __writable()
    {
        $holder = $this->__holder();
        if ($holder->__is_sorting) {
            throw new \Error("Modification of ArrayObject during sorting is prohibited");
        }
        return $holder;
    }

    private function __entries()
    {
        $storage = \is_array($this->__storage) ? $this->__storage : $this->__holder()->__storage;
        return \is_array($storage) ? $storage : public_properties($storage);
    }

    private function __key($key, $complaint = "Cannot access offset of type %s on " . self::class)
    {
        if (\is_array($key) || \is_object($key)) {
            throw new \TypeError(\sprintf($complaint, \get_debug_type($key)));
        }
        return $key ?? "";
    }

    private function __sort($function, ...$arguments)
    {
        $holder = $this->__writable();
        $entries = $this->__entries();
        $holder->__is_sorting = true;
        try {
            $function($entries, ...$arguments);
        } finally {
            $holder->__is_sorting = false;
        }
        if (\is_array($holder->__storage)) {
            $holder->__storage = $entries;
            return true;
        }
        foreach ($entries as $key => $value) {
            unset($holder->__storage->$key);
            $holder->__storage->$key = $value;
        }
        return true;
    }
}
