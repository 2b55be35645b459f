<?php

// It runs one element ahead of what it shows.
class CachingIterator extends IteratorIterator implements ArrayAccess, Countable, Stringable
{
    public const int CALL_TOSTRING = 1;
    public const int CATCH_GET_CHILD = 16;
    public const int TOSTRING_USE_KEY = 2;
    public const int TOSTRING_USE_CURRENT = 4;
    public const int TOSTRING_USE_INNER = 8;
    public const int FULL_CACHE = 256;

    public $__flags = 0;
    public $__cache = [];
    public $__string = "";

    public function __construct(Iterator $iterator, int $flags = CachingIterator::CALL_TOSTRING)
    {
        $this->__flags = $this->__checked_flags($flags, "#2");
        $this->__wrap($iterator, self::class);
    }

    public function rewind(): void
    {
        $this->__rewind();
        $this->__cache = [];
        self::next();
    }

    public function next(): void
    {
        $this->__string = "";
        if (!$this->__fetch()) {
            return;
        }
        if ($this->__flags & self::FULL_CACHE) {
            $this->__cache[$this->__key] = $this->__current;
        }
        $this->__fetched();
        if ($this->__flags & (self::TOSTRING_USE_INNER | self::CALL_TOSTRING)) {
            $this->__string = (string) ($this->__flags & self::TOSTRING_USE_INNER ? $this->__inner : $this->__current);
        }
        $this->__inner->next();
    }

    public function hasNext(): bool
    {
        return $this->__checked()->__inner->valid();
    }

    public function __toString(): string
    {
        return (string) match ($this->__checked()->__flags & 15) {
            0 => throw new BadMethodCallException(
                static::class . " does not fetch string value (see CachingIterator::__construct)"
            ),
            self::TOSTRING_USE_KEY => $this->__key,
            self::TOSTRING_USE_CURRENT => $this->__current,
            default => $this->__string,
        };
    }

    public function getFlags(): int
    {
        return $this->__checked()->__flags;
    }

    public function setFlags(int $flags): void
    {
        $dropped = $this->__checked()->__flags & ~$this->__checked_flags($flags, "#1");
        if ($dropped & self::CALL_TOSTRING) {
            throw new InvalidArgumentException("Unsetting flag CALL_TO_STRING is not possible");
        }
        if ($dropped & self::TOSTRING_USE_INNER) {
            throw new InvalidArgumentException("Unsetting flag TOSTRING_USE_INNER is not possible");
        }
        if ($flags & ~$this->__flags & self::FULL_CACHE) {
            $this->__cache = [];
        }
        $this->__flags = $flags & 0xffff;
    }

    public function getCache(): array
    {
        return $this->__caching()->__cache;
    }

    public function offsetGet($key): mixed
    {
        $key = $this->__cache_key($key);
        if (!array_key_exists($key, $this->__cache)) {
            Howdah\raise(E_WARNING, "Undefined array key \"$key\"");
        }
        return $this->__cache[$key] ?? null;
    }

    public function offsetSet($key, mixed $value): void
    {
        $this->__cache[$this->__cache_key($key)] = $value;
    }

    public function offsetUnset($key): void
    {
        unset($this->__cache[$this->__cache_key($key)]);
    }

    public function offsetExists($key): bool
    {
        return isset($this->__cache[$this->__cache_key($key)]);
    }

    public function count(): int
    {
        return count($this->__caching()->__cache);
    }

    protected function __fetched() {}

    private function __cache_key($key)
    {
        if ($key === null) {
            $method = "CachingIterator::" . debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS, 1)[0]["function"];
            Howdah\raise(E_DEPRECATED, "$method(): Passing null to parameter #1 (\$key) of type string is deprecated");
        } elseif (!is_scalar($key) && !$key instanceof Stringable) {
            $problem = "must be of type string, " . Howdah\type_name($key) . " given";
            Howdah\refuse_argument('#1 ($key)', $problem, TypeError::class);
        }
        $this->__caching();
        return (string) $key;
    }

    private function __caching()
    {
        if (!($this->__checked()->__flags & self::FULL_CACHE)) {
            throw new BadMethodCallException(
                static::class . " does not use a full cache (see CachingIterator::__construct)"
            );
        }
        return $this;
    }

    private function __checked_flags($flags, $number)
    {
        if (!in_array($flags & 15, [0, 1, 2, 4, 8])) {
            Howdah\refuse_argument("$number (\$flags)", "must contain only one of CachingIterator::CALL_TOSTRING, "
                . "CachingIterator::TOSTRING_USE_KEY, CachingIterator::TOSTRING_USE_CURRENT, "
                . "or CachingIterator::TOSTRING_USE_INNER");
        }
        return $flags & 0xffff;
    }
}

class RecursiveCachingIterator extends CachingIterator implements RecursiveIterator
{
    public $__children = null;

    public function __construct(RecursiveIterator $iterator, int $flags = RecursiveCachingIterator::CALL_TOSTRING)
    {
        parent::__construct($iterator, $flags);
    }

    public function hasChildren(): bool
    {
        return self::getChildren() !== null;
    }

    public function getChildren(): ?RecursiveCachingIterator
    {
        return $this->__checked()->__is_valid ? $this->__children : null;
    }

    protected function __fetched()
    {
        $this->__children = null;
        try {
            if ($this->__inner->hasChildren()) {
                $this->__children = new self($this->__inner->getChildren(), $this->__flags);
            }
        } catch (Throwable $exception) {
            if (!($this->__flags & self::CATCH_GET_CHILD)) {
                throw $exception;
            }
        }
    }
}
