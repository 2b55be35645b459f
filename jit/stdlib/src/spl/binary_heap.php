<?php

namespace Howdah;

// What SplHeap and SplPriorityQueue have in common. The heap holds the keys that are compared. A priority queue has
// its values in a second list, at the same positions.
trait BinaryHeap
{
    public $__heap = [];
    public $__values = null;
    // 1 or -1 if `compare` is the built-in one with the greatest or the least on top, and 0 if it isn't.
    public $__sign = null;
    public $__is_corrupted = false;
    public $__is_changing = false;

    public function count(): int
    {
        return \count($this->__heap);
    }

    public function isEmpty(): bool
    {
        return !$this->__heap;
    }

    public function rewind(): void {}

    public function key(): int
    {
        return \count($this->__heap) - 1;
    }

    public function next(): void
    {
        if ($this->__heap) {
            $this->__remove();
        }
    }

    public function valid(): bool
    {
        return (bool) $this->__heap;
    }

    public function recoverFromCorruption(): true
    {
        $this->__is_corrupted = false;
        return true;
    }

    public function isCorrupted(): bool
    {
        return $this->__is_corrupted;
    }

    private function __check($changes)
    {
        if ($this->__is_corrupted) {
            throw new \RuntimeException("Heap is corrupted, heap properties are no longer ensured.");
        }
        if ($changes && $this->__is_changing) {
            throw new \RuntimeException("Heap cannot be changed when it is already being modified.");
        }
    }

    private function __peek()
    {
        $this->__check(false);
        return $this->__heap ? $this->__heap[0] : throw new \RuntimeException("Can't peek at an empty heap");
    }

    private function __sign()
    {
        return $this->__sign = is_overridden($this, "compare") ? 0 : ($this instanceof \SplMinHeap ? -1 : 1);
    }

    private function __add($key, $value = null)
    {
        if ($this->__is_corrupted || $this->__is_changing) {
            $this->__check(true);
        }
        $sign = $this->__sign ?? $this->__sign();
        $at = $sign === 0 ? false : heap_rise($this->__heap, $key, $sign);
        try {
            if ($at === false) {
                $this->__is_changing = true;
                $at = \count($this->__heap);
                while ($at > 0 && $this->compare($this->__heap[$parent = ($at - 1) >> 1], $key) < 0) {
                    $at = $parent;
                }
            }
        } catch (\Throwable $exception) {
            $this->__is_corrupted = true;
        }
        $this->__is_changing = false;
        heap_insert($this->__heap, $at, $key);
        if ($this->__values !== null) {
            heap_insert($this->__values, $at, $value);
        }
        if ($this->__is_corrupted) {
            throw $exception;
        }
    }

    // Gives the top's value if there are values, and otherwise its key.
    private function __remove()
    {
        if ($this->__is_corrupted || $this->__is_changing) {
            $this->__check(true);
        }
        $last = \count($this->__heap) - 1;
        if ($last < 0) {
            throw new \RuntimeException("Can't extract from an empty heap");
        }
        $sign = $this->__sign ?? $this->__sign();
        $at = $sign === 0 ? false : heap_sink($this->__heap, $sign);
        try {
            if ($at === false) {
                $this->__is_changing = true;
                for ($at = 0; $at < $last >> 1; $at = $child) {
                    $child = 2 * $at + 1;
                    if ($this->compare($this->__heap[$child + 1], $this->__heap[$child]) > 0) {
                        $child++;
                    }
                    if ($this->compare($this->__heap[$last], $this->__heap[$child]) >= 0) {
                        break;
                    }
                }
            }
        } catch (\Throwable $exception) {
            $this->__is_corrupted = true;
        }
        $this->__is_changing = false;
        $top = heap_extract($this->__heap, $at);
        if ($this->__values !== null) {
            $top = heap_extract($this->__values, $at);
        }
        return $this->__is_corrupted ? throw $exception : $top;
    }

    private function __view($flags, $entries)
    {
        return debug_view(
            $this, self::class, ["flags" => $flags, "isCorrupted" => $this->__is_corrupted, "heap" => $entries]
        );
    }

    private function __refuse_data()
    {
        throw new \Exception("Invalid serialization data for " . static::class . " object");
    }

    private function __restore($data)
    {
        $this->__check(true);
        if (
            \count($data) !== 2
            || !\is_array($data[0] ?? null)
            || !\is_int($data[1]["flags"] ?? null)
            || !\is_array($data[1]["heap_elements"] ?? null)
        ) {
            $this->__refuse_data();
        }
        restore_properties($this, $data[0]);
        return $data[1]["heap_elements"];
    }
}
