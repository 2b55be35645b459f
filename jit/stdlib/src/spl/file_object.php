<?php

class SplFileObject extends SplFileInfo implements RecursiveIterator, SeekableIterator
{
    public const int DROP_NEW_LINE = 1;
    public const int READ_AHEAD = 2;
    public const int SKIP_EMPTY = 4;
    public const int READ_CSV = 8;

    public $__stream = null;
    public $__mode = "r";
    public $__flags = 0;
    public $__max_length = 0;
    // The separator, the enclosure and the escape, which is null until it has been chosen.
    public $__csv = [",", "\"", null];
    public $__line = null;
    public $__number = 0;

    public function __construct(string $filename, string $mode = "r", bool $useIncludePath = false, $context = null)
    {
        if ($this->__stream) {
            throw new Error("Cannot call constructor twice");
        }
        if (is_dir($filename)) {
            throw new LogicException("Cannot use SplFileObject with directories");
        }
        $this->__stream = Howdah\throwing_warnings(
            RuntimeException::class, __METHOD__, "fopen", $filename, $mode, $useIncludePath
        );
        [$this->__name, $this->__mode] = [$filename, $mode];
    }

    public function rewind(): void
    {
        if (!@rewind($this->__open())) {
            throw new RuntimeException("Cannot rewind file $this->__name");
        }
        [$this->__line, $this->__number] = [null, 0];
        if ($this->__flags & self::READ_AHEAD) {
            $this->__read_element();
        }
    }

    public function eof(): bool
    {
        return feof($this->__open());
    }

    public function valid(): bool
    {
        return $this->__flags & self::READ_AHEAD ? $this->__line !== null : $this->__stream && !feof($this->__stream);
    }

    public function fgets(): string
    {
        if (!$this->__read_line(1)) {
            throw new RuntimeException("Cannot read from file $this->__name");
        }
        return $this->__line;
    }

    public function fread(int $length): string|false
    {
        return $length > 0
            ? fread($this->__open(), $length)
            : Howdah\refuse_argument('#1 ($length)', "must be greater than 0");
    }

    public function fgetcsv(string $separator = ",", string $enclosure = "\"", string $escape = "\\"): array|false
    {
        $given = array_slice([$separator, $enclosure, $escape], 0, func_num_args());
        return $this->__read_row($this->__dialect(1, __METHOD__, $given)) ? $this->__line : false;
    }

    public function fputcsv(
        array $fields,
        string $separator = ",",
        string $enclosure = "\"",
        string $escape = "\\",
        string $eol = "\n",
    ): int|false {
        $given = array_slice([$separator, $enclosure, $escape], 0, func_num_args() - 1);
        return fputcsv($this->__open(), $fields, ...$this->__dialect(2, __METHOD__, $given), eol: $eol);
    }

    public function setCsvControl(string $separator = ",", string $enclosure = "\"", string $escape = "\\"): void
    {
        $given = array_slice([$separator, $enclosure, $escape], 0, max(2, func_num_args()));
        $this->__csv = $this->__dialect(1, __METHOD__, $given);
    }

    public function getCsvControl(): array
    {
        return [$this->__csv[0], $this->__csv[1], $this->__csv[2] ?? "\\"];
    }

    public function flock(int $operation, &$wouldBlock = null): bool
    {
        return flock($this->__open(), $operation, $wouldBlock);
    }

    public function fflush(): bool
    {
        return fflush($this->__open());
    }

    public function ftell(): int|false
    {
        return ftell($this->__open());
    }

    public function fseek(int $offset, int $whence = SEEK_SET): int
    {
        $this->__line = null;
        return fseek($this->__open(), $offset, $whence);
    }

    public function fgetc(): string|false
    {
        $this->__line = null;
        $byte = fgetc($this->__open());
        $this->__number += $byte === "\n" ? 1 : 0;
        return $byte;
    }

    public function fpassthru(): int
    {
        return fpassthru($this->__open());
    }

    public function fscanf(string $format, mixed &...$vars): array|int|null
    {
        if (!$this->__read_line($this->__line === null ? 0 : 1)) {
            throw new RuntimeException("Cannot read from file $this->__name");
        }
        return sscanf($this->__line, $format, ...$vars);
    }

    public function fwrite(string $data, ?int $length = null): int|false
    {
        return fwrite($this->__open(), $data, $length);
    }

    public function fstat(): array
    {
        return fstat($this->__open());
    }

    public function ftruncate(int $size): bool
    {
        $refusal = "Can't truncate file $this->__name";
        set_error_handler(static fn() => throw new LogicException($refusal), E_WARNING);
        try {
            return ftruncate($this->__open(), $size);
        } finally {
            restore_error_handler();
        }
    }

    public function current(): string|array|false
    {
        if ($this->__line === null) {
            $this->__read_element();
        }
        return $this->__line ?? false;
    }

    public function key(): int
    {
        return $this->__number;
    }

    public function next(): void
    {
        $this->__line = null;
        if ($this->__flags & self::READ_AHEAD) {
            $this->__read_element();
        }
        $this->__number++;
    }

    public function setFlags(int $flags): void
    {
        $this->__flags = $flags & 15;
    }

    public function getFlags(): int
    {
        return $this->__flags;
    }

    public function setMaxLineLen(int $maxLength): void
    {
        $this->__max_length = $maxLength >= 0
            ? $maxLength
            : Howdah\refuse_argument('#1 ($maxLength)', "must be greater than or equal to 0");
    }

    public function getMaxLineLen(): int
    {
        return $this->__max_length;
    }

    public function hasChildren(): false
    {
        return false;
    }

    public function getChildren(): null
    {
        return null;
    }

    public function seek(int $line): void
    {
        if ($line < 0) {
            Howdah\refuse_argument('#1 ($line)', "must be greater than or equal to 0");
        }
        self::rewind();
        for ($left = $line; $left > 0; $left--) {
            if (!$this->__read_element()) {
                return;
            }
        }
        if ($line > 0 && !($this->__flags & self::READ_AHEAD)) {
            self::next();
        }
    }

    public function getCurrentLine(): string
    {
        return self::fgets();
    }

    public function __toString(): string
    {
        return is_string($this->__line) ? $this->__line : ($this->__read_line(0) ? $this->__line : self::fgets());
    }

    public function __debugInfo(): array
    {
        $state = ["openMode" => $this->__mode, "delimiter" => $this->__csv[0], "enclosure" => $this->__csv[1]];
        return parent::__debugInfo() + Howdah\debug_view($this, self::class, $state);
    }

    private function __open()
    {
        return $this->__stream ?? throw new Error("Object not initialized");
    }

    private function __read_line($advance)
    {
        $this->__line = null;
        if (feof($this->__open())) {
            return false;
        }
        $line = (string) fgets($this->__stream, $this->__max_length ? $this->__max_length + 1 : null);
        if ($this->__flags & self::DROP_NEW_LINE && str_ends_with($line, "\n")) {
            $line = substr($line, 0, str_ends_with($line, "\r\n") ? -2 : -1);
        }
        $this->__line = $line;
        $this->__number += $advance;
        return true;
    }

    private function __read_row($dialect)
    {
        $skips_blank = $this->__flags & self::SKIP_EMPTY;
        $drops_line_end = $this->__flags & self::READ_CSV && $this->__flags & self::DROP_NEW_LINE;
        do {
            $advance = $this->__line === null ? 0 : 1;
            $this->__line = null;
            if (feof($this->__open())) {
                return false;
            }
            $row = fgetcsv($this->__stream, null, ...$dialect);
            $this->__line = $row ?: [null];
            $this->__number += $advance;
        } while ($skips_blank && (!$row || $row === [null] && $drops_line_end));
        return true;
    }

    private function __read_element()
    {
        if ($this->__flags & self::READ_CSV) {
            return $this->__read_row(self::getCsvControl());
        }
        $is_read = $this->__read_own_line($this->__line === null ? 0 : 1);
        while ($is_read && $this->__flags & self::SKIP_EMPTY && $this->__line === "") {
            $is_read = $this->__read_own_line(0);
        }
        return $is_read;
    }

    // A subclass may supply the lines, by overriding `getCurrentLine`.
    private function __read_own_line($advance)
    {
        if (!Howdah\is_overridden($this, "getcurrentline")) {
            return $this->__read_line($advance);
        }
        $this->__line = null;
        if (feof($this->__open())) {
            return false;
        }
        $line = $this->getCurrentLine();
        if (!is_string($line)) {
            $problem = "Return value must be of type string, " . Howdah\type_name($line) . " returned";
            throw new TypeError(static::class . "::getCurrentLine(): $problem");
        }
        $this->__number += $this->__line === null ? 0 : 1;
        $this->__line = $line;
        return true;
    }

    private function __dialect($number, $method, $given)
    {
        $dialect = $given + $this->__csv;
        foreach (["separator", "enclosure"] as $index => $name) {
            if (strlen($dialect[$index]) !== 1) {
                Howdah\refuse_argument("#" . $number + $index . " (\$$name)", "must be a single character");
            }
        }
        if (strlen($dialect[2] ?? "") > 1) {
            Howdah\refuse_argument("#" . $number + 2 . ' ($escape)', "must be empty or a single character");
        }
        if ($dialect[2] === null) {
            $advice = str_ends_with($method, "Control") ? " as its default value will change"
                : ", as its default value will change, either explicitly or via SplFileObject::setCsvControl()";
            Howdah\raise(E_DEPRECATED, "$method(): the \$escape parameter must be provided$advice");
            $dialect[2] = "\\";
        }
        return $dialect;
    }
}

class SplTempFileObject extends SplFileObject
{
    public function __construct(int $maxMemory = 2 * 1024 * 1024)
    {
        $limit = func_num_args() ? "/maxmemory:$maxMemory" : "";
        parent::__construct($maxMemory < 0 ? "php://memory" : "php://temp$limit", "wb");
    }

    public function getFilename(): string
    {
        return $this->__path();
    }

    public function getPath(): string
    {
        return "";
    }
}
