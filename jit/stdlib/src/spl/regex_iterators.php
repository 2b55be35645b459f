<?php

class RegexIterator extends FilterIterator
{
    public const int USE_KEY = 1;
    public const int INVERT_MATCH = 2;
    public const int MATCH = 0;
    public const int GET_MATCH = 1;
    public const int ALL_MATCHES = 2;
    public const int SPLIT = 3;
    public const int REPLACE = 4;

    public ?string $replacement = null;
    public $__pattern = "";
    public $__mode = 0;
    public $__flags = 0;
    public $__preg_flags = 0;

    public function __construct(
        Iterator $iterator,
        string $pattern,
        int $mode = RegexIterator::MATCH,
        int $flags = 0,
        int $pregFlags = 0,
    ) {
        $this->__mode = $this->__checked_mode($mode, "#3");
        [$this->__pattern, $this->__flags, $this->__preg_flags] = [$pattern, $flags, $pregFlags];
        $this->__wrap($iterator, self::class);
    }

    public function accept(): bool
    {
        $uses_key = $this->__checked()->__flags & self::USE_KEY;
        if (!$this->__is_valid || !$uses_key && is_array($this->__current)) {
            return false;
        }
        $subject = (string) ($uses_key ? $this->__key : $this->__current);
        $result = $this->__current;
        $is_match = match ($this->__mode) {
            self::MATCH => preg_match($this->__pattern, $subject),
            self::GET_MATCH => preg_match($this->__pattern, $subject, $result, $this->__preg_flags),
            self::ALL_MATCHES => preg_match_all($this->__pattern, $subject, $result, $this->__preg_flags) > 0,
            self::SPLIT => count($result = preg_split($this->__pattern, $subject, -1, $this->__preg_flags)) > 1,
            self::REPLACE => ($result = preg_filter($this->__pattern, $this->replacement ?? "", $subject)) !== null,
        };
        if ($this->__mode === self::REPLACE && $uses_key) {
            $this->__key = $result ?? $subject;
        } else {
            $this->__current = $this->__mode === self::REPLACE ? $result ?? $subject : $result;
        }
        return $is_match xor $this->__flags & self::INVERT_MATCH;
    }

    public function getMode(): int
    {
        return $this->__checked()->__mode;
    }

    public function setMode(int $mode): void
    {
        $this->__checked()->__mode = $this->__checked_mode($mode, "#1");
    }

    public function getFlags(): int
    {
        return $this->__checked()->__flags;
    }

    public function setFlags(int $flags): void
    {
        $this->__checked()->__flags = $flags;
    }

    public function getPregFlags(): int
    {
        return $this->__checked()->__preg_flags;
    }

    public function setPregFlags(int $pregFlags): void
    {
        $this->__checked()->__preg_flags = $pregFlags;
    }

    public function getRegex(): string
    {
        return $this->__checked()->__pattern;
    }

    private function __checked_mode($mode, $number)
    {
        if ($mode < self::MATCH || $mode > self::REPLACE) {
            Howdah\refuse_argument("$number (\$mode)", "must be RegexIterator::MATCH, RegexIterator::GET_MATCH, "
                . "RegexIterator::ALL_MATCHES, RegexIterator::SPLIT, or RegexIterator::REPLACE");
        }
        return $mode;
    }
}

class RecursiveRegexIterator extends RegexIterator implements RecursiveIterator
{
    public function __construct(
        RecursiveIterator $iterator,
        string $pattern,
        int $mode = RecursiveRegexIterator::MATCH,
        int $flags = 0,
        int $pregFlags = 0,
    ) {
        parent::__construct($iterator, $pattern, $mode, $flags, $pregFlags);
    }

    public function accept(): bool
    {
        return is_array($this->__current) ? (bool) $this->__current : parent::accept();
    }

    public function hasChildren(): bool
    {
        return $this->__checked()->__inner->hasChildren();
    }

    public function getChildren(): RecursiveRegexIterator
    {
        $children = $this->__checked()->__inner->getChildren();
        return new static($children, $this->__pattern, $this->__mode, $this->__flags, $this->__preg_flags);
    }
}
