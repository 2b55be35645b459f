<?php

abstract class SplHeap implements Countable, Iterator
{
    use Howdah\BinaryHeap;

    abstract protected function compare(mixed $value1, mixed $value2): int;

    public function extract(): mixed
    {
        return $this->__remove();
    }

    public function insert(mixed $value): true
    {
        $this->__add($value);
        return true;
    }

    public function top(): mixed
    {
        return $this->__peek();
    }

    public function current(): mixed
    {
        return $this->__heap[0] ?? null;
    }

    public function __debugInfo(): array
    {
        return $this->__view(0, $this->__heap);
    }

    public function __serialize(): array
    {
        $this->__check(true);
        return [get_mangled_object_vars($this), ["flags" => 0, "heap_elements" => $this->__heap]];
    }

    public function __unserialize(array $data): void
    {
        foreach ($this->__restore($data) as $value) {
            $this->__add($value);
        }
    }
}

class SplMinHeap extends SplHeap
{
    protected function compare(mixed $value1, mixed $value2): int
    {
        return $value2 <=> $value1;
    }
}

class SplMaxHeap extends SplHeap
{
    protected function compare(mixed $value1, mixed $value2): int
    {
        return $value1 <=> $value2;
    }
}

class SplPriorityQueue implements Countable, Iterator
{
    use Howdah\BinaryHeap;

    public const int EXTR_BOTH = 3;
    public const int EXTR_PRIORITY = 2;
    public const int EXTR_DATA = 1;

    public $__flags = self::EXTR_DATA;

    public function compare(mixed $priority1, mixed $priority2): int
    {
        return $priority1 <=> $priority2;
    }

    public function insert(mixed $value, mixed $priority): true
    {
        $this->__values ??= [];
        $this->__add($priority, $value);
        return true;
    }

    public function setExtractFlags(int $flags): int
    {
        if (!($flags & self::EXTR_BOTH)) {
            throw new RuntimeException("Must specify at least one extract flag");
        }
        return $this->__flags = $flags & self::EXTR_BOTH;
    }

    public function getExtractFlags(): int
    {
        return $this->__flags;
    }

    public function top(): mixed
    {
        $this->__peek();
        return $this->__part(0, $this->__flags);
    }

    public function extract(): mixed
    {
        if ($this->__flags === self::EXTR_DATA || !$this->__heap) {
            return $this->__remove();
        }
        $top = $this->__part(0, $this->__flags);
        $this->__remove();
        return $top;
    }

    public function current(): mixed
    {
        return $this->__heap ? $this->__part(0, $this->__flags) : null;
    }

    public function __debugInfo(): array
    {
        return $this->__view($this->__flags, $this->__entries());
    }

    public function __serialize(): array
    {
        $this->__check(true);
        $entries = $this->__entries();
        return [get_mangled_object_vars($this), ["flags" => $this->__flags, "heap_elements" => $entries]];
    }

    public function __unserialize(array $data): void
    {
        $entries = $this->__restore($data);
        if (!($data[1]["flags"] & self::EXTR_BOTH)) {
            $this->__refuse_data();
        }
        foreach ($entries as $entry) {
            if (!is_array($entry) || count($entry) !== 2 || array_diff(["data", "priority"], array_keys($entry))) {
                $this->__refuse_data();
            }
            self::insert($entry["data"], $entry["priority"]);
        }
        self::setExtractFlags($data[1]["flags"]);
    }

    private function __entries()
    {
        return array_map($this->__part(...), array_keys($this->__heap));
    }

    private function __part($at, $flags = self::EXTR_BOTH)
    {
        return match ($flags) {
            self::EXTR_DATA => $this->__values[$at],
            self::EXTR_PRIORITY => $this->__heap[$at],
            self::EXTR_BOTH => ["data" => $this->__values[$at], "priority" => $this->__heap[$at]],
        };
    }
}
