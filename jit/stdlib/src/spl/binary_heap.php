<?php

namespace Howdah;

// What SplHeap and SplPriorityQueue have in common. Each says how it orders two entries, in `__order`.
trait BinaryHeap
{
    public $__heap = [];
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

    private function __add($entry)
    {
        $this->__check(true);
        $this->__is_changing = true;
        $at = \count($this->__heap);
        try {
            for (; $at > 0 && $this->__order($this->__heap[$parent = ($at - 1) >> 1], $entry) < 0; $at = $parent) {
                $this->__heap[$at] = $this->__heap[$parent];
            }
        } catch (\Throwable $exception) {
            $this->__is_corrupted = true;
            throw $exception;
        } finally {
            $this->__heap[$at] = $entry;
            $this->__is_changing = false;
        }
    }

    private function __remove()
    {
        $this->__check(true);
        $top = $this->__heap ? $this->__heap[0] : throw new \RuntimeException("Can't extract from an empty heap");
        $last = \count($this->__heap) - 1;
        $entry = $this->__heap[$last];
        $this->__is_changing = true;
        try {
            for ($at = 0; $at < $last >> 1; $at = $child) {
                $child = 2 * $at + 1;
                if ($this->__order($this->__heap[$child + 1], $this->__heap[$child]) > 0) {
                    $child++;
                }
                if ($this->__order($entry, $this->__heap[$child]) >= 0) {
                    break;
                }
                $this->__heap[$at] = $this->__heap[$child];
            }
        } catch (\Throwable $exception) {
            $this->__is_corrupted = true;
            throw $exception;
        } finally {
            $this->__heap[$at] = $entry;
            \array_pop($this->__heap);
            $this->__is_changing = false;
        }
        return $top;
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
