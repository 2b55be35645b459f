<?php

class PhpToken implements Stringable
{
    public int $id;
    public string $text;
    public int $line;
    public int $pos;

    final public function __construct(int $id, string $text, int $line = -1, int $pos = -1)
    {
        $this->id = $id;
        $this->text = $text;
        $this->line = $line;
        $this->pos = $pos;
    }

    public function is($kind): bool
    {
        if (is_int($kind)) {
            return $kind === $this->id;
        }
        foreach (is_array($kind) ? $kind : [$kind] as $one) {
            if (!is_int($one) && !is_string($one)) {
                $expected = is_array($kind)
                    ? "only have elements of type string or int"
                    : "be of type string|int|array";
                throw new TypeError("PhpToken::is(): Argument #1 (\$kind) must $expected");
            }
            if ($one === (is_int($one) ? $this->id : $this->text)) {
                return true;
            }
        }
        return false;
    }

    public function isIgnorable(): bool
    {
        return $this->is([T_WHITESPACE, T_COMMENT, T_DOC_COMMENT, T_OPEN_TAG]);
    }

    public function getTokenName(): ?string
    {
        $name = $this->id < 256 ? chr($this->id & 255) : token_name($this->id);
        return $name === "UNKNOWN" ? null : $name;
    }

    public function __toString(): string
    {
        return $this->text;
    }
}
