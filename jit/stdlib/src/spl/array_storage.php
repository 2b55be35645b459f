<?php

namespace Howdah;

// What ArrayObject and ArrayIterator have in common. The storage is an array, an object whose
// properties are the elements, another of these two classes, or null for the object's own properties.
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
        if (!\is_array($holder->__storage)) {
            $name = $key === null ? \count($this->__entries()) : $this->__key($key);
            store_property($holder->__storage ?? $holder, (string) $name, $value);
        } elseif ($key === null) {
            $holder->__storage[] = $value;
        } else {
            $holder->__storage[$this->__key($key)] = $value;
        }
    }

    public function offsetUnset(mixed $key): void
    {
        $holder = $this->__writable();
        $key = $this->__key($key, "Cannot unset offset of type %s on %s");
        if (!\is_array($holder->__storage)) {
            remove_property($holder->__storage ?? $holder, (string) $key);
        } else {
            unset($holder->__storage[$key]);
        }
    }

    public function append(mixed $value): void
    {
        if (!\is_array($this->__holder()->__storage)) {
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
            $is_own = \is_int($flags) && $flags & 0x1000000;
            $storage = $is_own ? null : unserialize_next($data, $offset, "");
            $this->__restore([$flags, $storage, unserialize_next($data, $offset, $is_own ? "m:" : ";m:")], __FUNCTION__);
        }
    }

    public function serialize(): string
    {
        $members = \serialize(\get_mangled_object_vars($this));
        $storage = $this->__storage === null ? "" : \serialize($this->__storage) . ";";
        return "x:i:{$this->__serial_flags()};{$storage}m:$members";
    }

    public function __serialize(): array
    {
        $class = $this->__iterator_class ?? \ArrayIterator::class;
        return [
            $this->__serial_flags(),
            $this->__storage,
            \get_mangled_object_vars($this),
            $class === \ArrayIterator::class ? null : $class,
        ];
    }

    public function __unserialize(array $data): void
    {
        $this->__restore($data, __FUNCTION__);
    }

    public function __debugInfo(): array
    {
        return $this->__storage === null
            ? \get_mangled_object_vars($this)
            : debug_view($this, self::class, ["storage" => $this->__storage]);
    }

    // A high bit says that the object's own properties are the storage.
    private function __serial_flags()
    {
        return $this->__flags | ($this->__storage === null ? 0x1000000 : 0);
    }

    private function __restore($data, $method)
    {
        check_serialized($data, "int", "mixed", "array");
        $class = $data[3] ?? null;
        if ($class !== null && !\is_string($class)) {
            throw new \UnexpectedValueException("Incomplete or ill-typed serialization data");
        }
        $this->__flags = $data[0] & 0xffff;
        if ($data[0] & 0x1000000) {
            $this->__storage = null;
        } elseif (\is_array($data[1]) || \is_object($data[1])) {
            $this->__adopt($data[1], $method);
        } else {
            throw new \InvalidArgumentException("Passed variable is not an array or object");
        }
        restore_properties($this, $data[2]);
        if ($class === null || !$this instanceof \ArrayObject) {
            return;
        }
        if (!\is_a($class, \ArrayIterator::class, true)) {
            $problem = \class_exists($class, false)
                ? "this class does not implement the Iterator interface"
                : "no such class exists";
            throw new \InvalidArgumentException("Cannot deserialize ArrayObject with iterator class '$class'; $problem");
        }
        $this->__iterator_class = $class;
    }

    // A clone of an ArrayObject gets a copy of the elements, whatever held them.
    private function __detach($original)
    {
        if (\is_object($this->__storage) && $this instanceof \ArrayObject) {
            $this->__storage = $original->__entries();
        }
    }

    // These three are what `??`, a write within, and `isset` or `empty` do to a property that stands for an element.
    private function __find($name)
    {
        return $this[$name] ?? null;
    }

    private function &__reach($name)
    {
        return $this[$name];
    }

    private function __has($name, $checks_empty)
    {
        return $checks_empty ? !empty($this[$name]) : isset($this[$name]);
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
        if (!\is_array($holder->__storage)) {
            $boxed = stored_reference($holder->__storage ?? $holder, (string) $this->__key($key));
            return $boxed[0];
        }
        if ($key === null) {
            return $holder->__storage[];
        }
        return $holder->__storage[$this->__key($key)];
    }

    // The flags that a constructor gives it: those of another of these classes, unless the call has some.
    private function __initial_flags($storage, $flags, $argument_count)
    {
        $is_kin = $storage instanceof \ArrayObject || $storage instanceof \ArrayIterator;
        return $is_kin && $argument_count === 1 ? $storage->__flags : $flags & 0xffff;
    }

    private function __adopt($storage, $method)
    {
        if (\is_object($storage)) {
            raise(\E_DEPRECATED, self::class . "::$method(): Using an object as a backing array for " . self::class
                . " is deprecated, as it allows violating class constraints and invariants");
            if ($storage instanceof \UnitEnum) {
                throw new \InvalidArgumentException("Enums are not compatible with " . self::class);
            }
            if (is_overloaded($storage)) {
                $type = $storage::class;
                throw new \InvalidArgumentException(
                    "Overloaded object of type $type is not compatible with " . static::class
                );
            }
        }
        $this->__storage = $storage === $this ? null : $storage;
    }

    private function __holder()
    {
        $holder = $this;
        while (
            ($inner = $holder->__storage) !== $this
            && ($inner instanceof \ArrayObject || $inner instanceof \ArrayIterator)
        ) {
            $holder = $inner;
        }
        return $holder;
    }

    private function __writable()
    {
        $holder = \is_array($this->__storage) ? $this : $this->__holder();
        if ($holder->__is_sorting) {
            throw new \Error("Modification of ArrayObject during sorting is prohibited");
        }
        return $holder;
    }

    private function __entries()
    {
        if (\is_array($this->__storage)) {
            return $this->__storage;
        }
        // An ArrayObject's own iterator has just one step to go.
        if ($this->__storage instanceof \ArrayObject && \is_array($this->__storage->__storage)) {
            return $this->__storage->__storage;
        }
        $holder = $this->__holder();
        return \is_array($holder->__storage) ? $holder->__storage : stored_properties($holder->__storage ?? $holder);
    }

    private function __key($key, $complaint = "Cannot access offset of type %s on %s")
    {
        if (\is_array($key) || \is_object($key)) {
            throw new \TypeError(\sprintf($complaint, \get_debug_type($key), self::class));
        }
        return $key ?? "";
    }

    private function __sort($function, ...$arguments)
    {
        if (!\function_exists($function)) {
            throw new \Error("Cannot call method $function when function $function is disabled");
        }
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
            remove_property($holder->__storage ?? $holder, (string) $key);
            store_property($holder->__storage ?? $holder, (string) $key, $value);
        }
        return true;
    }
}
