<?php

namespace Howdah;

// What Exception and Error have in common. Their constructor and `__toString` are native.
trait ThrowableMembers
{
    protected $message = "";
    private string $string = "";
    protected $code = 0;
    protected string $file = "";
    protected int $line = 0;
    private array $trace = [];
    private ?\Throwable $previous = null;

    private function __clone(): void {}

    public function __wakeup() {}

    final public function getMessage(): string
    {
        return (string) $this->message;
    }

    final public function getCode()
    {
        return $this->code;
    }

    final public function getFile(): string
    {
        return $this->file;
    }

    final public function getLine(): int
    {
        return $this->line;
    }

    final public function getTrace(): array
    {
        return $this->trace;
    }

    final public function getPrevious(): ?\Throwable
    {
        return $this->previous;
    }

    final public function getTraceAsString(): string
    {
        return format_trace($this->trace);
    }
}
