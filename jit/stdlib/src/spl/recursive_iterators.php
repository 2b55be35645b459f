<?php

class RecursiveIteratorIterator implements OuterIterator
{
    public const int LEAVES_ONLY = 0;
    public const int SELF_FIRST = 1;
    public const int CHILD_FIRST = 2;
    public const int CATCH_GET_CHILD = 16;

    // For each level, outermost first, its iterator and what is to be done with it next.
    public $__levels = [];
    public $__steps = [];
    // The last of the levels.
    public $__inner = null;
    public $__mode = 0;
    public $__flags = 0;
    public $__max_depth = false;
    public $__is_iterating = false;

    public function __construct(
        Traversable $iterator,
        int $mode = RecursiveIteratorIterator::LEAVES_ONLY,
        int $flags = 0,
    ) {
        $iterator = Howdah\iterator_of($iterator);
        if (!$iterator instanceof RecursiveIterator) {
            throw new InvalidArgumentException(
                "An instance of RecursiveIterator or IteratorAggregate creating it is required"
            );
        }
        $this->__levels = [$this->__inner = $iterator];
        $this->__steps = ["check"];
        $this->__mode = $mode;
        $this->__flags = $flags;
    }

    public function rewind(): void
    {
        while (count($this->__levels) > 1) {
            array_pop($this->__levels);
            $this->__inner = array_last($this->__levels);
            $this->endChildren();
        }
        $this->__steps = ["check"];
        $this->__innermost()->rewind();
        if (!$this->__is_iterating) {
            $this->beginIteration();
        }
        $this->__is_iterating = true;
        self::next();
    }

    public function valid(): bool
    {
        if ($this->__innermost()->valid()) {
            return true;
        }
        for ($depth = count($this->__levels) - 2; $depth >= 0; $depth--) {
            if (($this->__levels[$depth] ?? null)?->valid()) {
                return true;
            }
        }
        if ($this->__is_iterating) {
            $this->endIteration();
        }
        return $this->__is_iterating = false;
    }

    public function key(): mixed
    {
        return $this->__innermost()->key();
    }

    public function current(): mixed
    {
        return $this->__innermost()->current();
    }

    public function next(): void
    {
        while (true) {
            $iterator = $this->__innermost();
            $depth = count($this->__levels) - 1;
            switch ($this->__steps[$depth]) {
                case "advance":
                    $this->__guarded($iterator, "next");
                    // Falls through.
                case "check":
                    if (!$iterator->valid()) {
                        if ($depth === 0) {
                            return;
                        }
                        $this->__leave();
                        break;
                    }
                    $this->__steps[$depth] = "advance";
                    if ($this->__guarded($this, "callHasChildren")) {
                        if ($this->__max_depth === false || $this->__max_depth > $depth) {
                            $this->__steps[$depth] = $this->__mode === self::SELF_FIRST ? "show" : "descend";
                            break;
                        }
                        if ($this->__mode === self::LEAVES_ONLY) {
                            break;
                        }
                    }
                    $this->__guarded($this, "nextElement");
                    return;
                case "show":
                    $this->nextElement();
                    $this->__steps[$depth] = $this->__mode === self::SELF_FIRST ? "descend" : "advance";
                    return;
                case "descend":
                    $this->__descend($depth);
            }
        }
    }

    public function getDepth(): int
    {
        return max(0, count($this->__levels) - 1);
    }

    public function getSubIterator(?int $level = null): ?RecursiveIterator
    {
        $innermost = $this->__innermost();
        return $level === null ? $innermost : $this->__levels[$level] ?? null;
    }

    public function getInnerIterator(): RecursiveIterator
    {
        return $this->__innermost();
    }

    public function beginIteration(): void {}

    public function endIteration(): void {}

    public function callHasChildren(): bool
    {
        return $this->__levels && $this->__innermost()->hasChildren();
    }

    public function callGetChildren(): ?RecursiveIterator
    {
        $children = $this->__innermost()->getChildren();
        return $children instanceof RecursiveIterator ? $children : null;
    }

    public function beginChildren(): void {}

    public function endChildren(): void {}

    public function nextElement(): void {}

    public function setMaxDepth(int $maxDepth = -1): void
    {
        if ($maxDepth < -1) {
            Howdah\refuse_argument('#1 ($maxDepth)', "must be greater than or equal to -1");
        }
        $this->__max_depth = $maxDepth === -1 ? false : min($maxDepth, 0x7fffffff);
    }

    public function getMaxDepth(): int|false
    {
        return $this->__max_depth;
    }

    // The VM calls this in place of `__call`.
    private function __forward($name, $arguments)
    {
        return Howdah\forward_call($this, $this->__innermost(), $name, $arguments);
    }

    protected function __innermost()
    {
        return $this->__inner ?? Howdah\unconstructed();
    }

    private function __guarded($object, $method, $otherwise = null)
    {
        try {
            return $object->$method();
        } catch (Throwable $exception) {
            return $this->__flags & self::CATCH_GET_CHILD ? $otherwise : throw $exception;
        }
    }

    private function __descend($depth)
    {
        $children = $this->__guarded($this, "callGetChildren", $this);
        if ($children === $this) {
            $this->__steps[$depth] = "advance";
            return;
        }
        if (!$children instanceof RecursiveIterator) {
            throw new UnexpectedValueException(
                "Objects returned by RecursiveIterator::getChildren() must implement RecursiveIterator"
            );
        }
        $this->__steps[$depth] = $this->__mode === self::CHILD_FIRST ? "show" : "advance";
        $this->__steps[$depth + 1] = "check";
        $this->__levels[] = $this->__inner = $children;
        $children->rewind();
        $this->__guarded($this, "beginChildren");
    }

    private function __leave()
    {
        $this->__guarded($this, "endChildren");
        if (count($this->__levels) > 1) {
            array_pop($this->__levels);
            $this->__inner = array_last($this->__levels);
        }
    }
}

class RecursiveTreeIterator extends RecursiveIteratorIterator
{
    public const int BYPASS_CURRENT = 4;
    public const int BYPASS_KEY = 8;
    public const int PREFIX_LEFT = 0;
    public const int PREFIX_MID_HAS_NEXT = 1;
    public const int PREFIX_MID_LAST = 2;
    public const int PREFIX_END_HAS_NEXT = 3;
    public const int PREFIX_END_LAST = 4;
    public const int PREFIX_RIGHT = 5;

    public $__prefixes = ["", "| ", "  ", "|-", "\\-", ""];
    public $__postfix = "";

    public function __construct(
        $iterator,
        int $flags = self::BYPASS_KEY,
        int $cachingIteratorFlags = CachingIterator::CATCH_GET_CHILD,
        int $mode = self::SELF_FIRST,
    ) {
        parent::__construct(
            new RecursiveCachingIterator(Howdah\iterator_of($iterator), $cachingIteratorFlags), $mode, $flags
        );
    }

    public function key(): mixed
    {
        return $this->__flags & self::BYPASS_KEY ? parent::key() : self::getPrefix() . parent::key() . $this->__postfix;
    }

    public function current(): mixed
    {
        return $this->__flags & self::BYPASS_CURRENT
            ? parent::current()
            : self::getPrefix() . self::getEntry() . $this->__postfix;
    }

    public function getPrefix(): string
    {
        $innermost = $this->__innermost();
        $prefix = $this->__prefixes[self::PREFIX_LEFT];
        foreach ($this->__levels as $iterator) {
            $part = $iterator === $innermost ? self::PREFIX_END_HAS_NEXT : self::PREFIX_MID_HAS_NEXT;
            $prefix .= $this->__prefixes[$iterator->hasNext() ? $part : $part + 1];
        }
        return $prefix . $this->__prefixes[self::PREFIX_RIGHT];
    }

    public function setPostfix(string $postfix): void
    {
        $this->__postfix = $postfix;
    }

    public function setPrefixPart(int $part, string $value): void
    {
        if (!isset($this->__prefixes[$part])) {
            Howdah\refuse_argument('#1 ($part)', "must be a RecursiveTreeIterator::PREFIX_* constant");
        }
        $this->__prefixes[$part] = $value;
    }

    public function getEntry(): string
    {
        $entry = parent::current();
        return is_array($entry) ? "Array" : (string) $entry;
    }

    public function getPostfix(): string
    {
        $this->__innermost();
        return $this->__postfix;
    }
}
