<?php

interface Throwable extends Stringable
{
    public function getMessage(): string;
    public function getCode();
    public function getFile(): string;
    public function getLine(): int;
    public function getTrace(): array;
    public function getPrevious(): ?Throwable;
    public function getTraceAsString(): string;
}

class Exception implements Throwable
{
    use Howdah\ThrowableMembers;
}

class Error implements Throwable
{
    use Howdah\ThrowableMembers;
}

class ErrorException extends Exception
{
    protected int $severity = E_ERROR;

    public function __construct(
        string $message = "",
        int $code = 0,
        int $severity = E_ERROR,
        ?string $filename = null,
        ?int $line = null,
        ?Throwable $previous = null,
    ) {
        parent::__construct($message, $code, $previous);
        $this->severity = $severity;
        $this->file = $filename ?? $this->file;
        $this->line = $line ?? ($filename === null ? $this->line : 0);
    }

    final public function getSeverity(): int
    {
        return $this->severity;
    }
}

class ClosedGeneratorException extends Exception {}
class CompileError extends Error {}
class ParseError extends CompileError {}
class TypeError extends Error {}
class ArgumentCountError extends TypeError {}
class ValueError extends Error {}
class ArithmeticError extends Error {}
class DivisionByZeroError extends ArithmeticError {}
class AssertionError extends Error {}
class UnhandledMatchError extends Error {}

final class FiberError extends Error
{
    public function __construct(...$args)
    {
        throw new Error('The "FiberError" class is reserved for internal use and cannot be manually instantiated');
    }
}
