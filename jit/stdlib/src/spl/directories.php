<?php

class DirectoryIterator extends SplFileInfo implements SeekableIterator
{
    public $__directory = null;
    public $__entries = [];
    public $__index = 0;

    public function __construct(string $directory)
    {
        $this->__start($directory, __METHOD__);
    }

    public function getPath(): string
    {
        return $this->__directory ?? "";
    }

    public function getFilename(): string
    {
        $this->__path();
        return basename($this->__entries[$this->__index] ?? "");
    }

    public function isDir(): bool
    {
        // Past the end, PHP has an entry with an empty name.
        return is_dir($this->__path() === "" ? $this->__directory : $this->__path());
    }

    public function isDot(): bool
    {
        return in_array(self::getFilename(), [".", ".."], true);
    }

    public function rewind(): void
    {
        $this->__path();
        $this->__move_to(0);
    }

    public function valid(): bool
    {
        return $this->__path() !== "";
    }

    public function key(): mixed
    {
        $this->__path();
        return $this->__index;
    }

    public function current(): mixed
    {
        $this->__path();
        return $this;
    }

    public function next(): void
    {
        $this->__path();
        $this->__move_to($this->__index + 1);
    }

    public function seek(int $offset): void
    {
        $this->__path();
        if ($this->__index > $offset) {
            $this->rewind();
        }
        while ($this->__index < $offset) {
            $this->valid() ? $this->next() : throw new OutOfBoundsException("Seek position $offset is out of range");
        }
    }

    public function __toString(): string
    {
        return self::getFilename();
    }

    protected function __start($directory, $method, $skips_dots = false)
    {
        if ($directory === "") {
            Howdah\refuse_argument('#1 ($directory)', "must not be empty");
        }
        if (str_contains($directory, "\0")) {
            Howdah\refuse_argument('#1 ($directory)', "must not contain any null bytes");
        }
        if ($this->__directory !== null) {
            throw new Error("Directory object is already initialized");
        }
        if (str_starts_with($directory, "glob://")) {
            $this->__directory = dirname(substr($directory, 7));
            $this->__entries = glob(substr($directory, 7)) ?: [];
            return $this->__move_to(0);
        }
        $names = Howdah\throwing_warnings(
            UnexpectedValueException::class, $method, "scandir", $directory, SCANDIR_SORT_NONE
        );
        $this->__directory = strlen($directory) > 1 && $directory[-1] === "/" ? substr($directory, 0, -1) : $directory;
        foreach ($skips_dots ? array_diff($names, [".", ".."]) : $names as $name) {
            $this->__entries[] = "$this->__directory/$name";
        }
        $this->__move_to(0);
    }

    protected function __move_to($index)
    {
        $this->__index = $index;
        $this->__name = $this->__entries[$index] ?? "";
    }
}

class FilesystemIterator extends DirectoryIterator
{
    public const int CURRENT_MODE_MASK = 240;
    public const int CURRENT_AS_PATHNAME = 32;
    public const int CURRENT_AS_FILEINFO = 0;
    public const int CURRENT_AS_SELF = 16;
    public const int KEY_MODE_MASK = 3840;
    public const int KEY_AS_PATHNAME = 0;
    public const int FOLLOW_SYMLINKS = 16384;
    public const int KEY_AS_FILENAME = 256;
    public const int NEW_CURRENT_AND_KEY = 256;
    public const int OTHER_MODE_MASK = 28672;
    public const int SKIP_DOTS = 4096;
    public const int UNIX_PATHS = 8192;

    public $__flags = 0;

    public function __construct(string $directory, int $flags = FilesystemIterator::SKIP_DOTS)
    {
        $this->__flags = $flags;
        $this->__start($directory, __METHOD__, $flags & self::SKIP_DOTS);
    }

    public function current(): string|SplFileInfo|FilesystemIterator
    {
        return match ($this->__flags & self::CURRENT_MODE_MASK) {
            self::CURRENT_AS_FILEINFO => parent::getFileInfo(),
            self::CURRENT_AS_PATHNAME => $this->__path(),
            default => $this,
        };
    }

    public function key(): string
    {
        return $this->__flags & self::KEY_AS_FILENAME ? parent::getFilename() : $this->__path();
    }

    public function getFlags(): int
    {
        return $this->__flags & (self::CURRENT_MODE_MASK | self::KEY_MODE_MASK | self::OTHER_MODE_MASK);
    }

    public function setFlags(int $flags): void
    {
        $this->__flags = $flags;
    }
}

class RecursiveDirectoryIterator extends FilesystemIterator implements RecursiveIterator
{
    public $__sub_path = "";

    public function __construct(string $directory, int $flags = 0)
    {
        $this->__flags = $flags;
        $this->__start($directory, __METHOD__, $flags & self::SKIP_DOTS);
    }

    public function hasChildren(bool $allowLinks = false): bool
    {
        $follows = $allowLinks || $this->__flags & self::FOLLOW_SYMLINKS;
        return !parent::isDot() && is_dir($this->__name) && ($follows || !is_link($this->__name));
    }

    public function getChildren(): RecursiveDirectoryIterator
    {
        $children = new static($this->__path(), $this->__flags);
        $children->__sub_path = self::getSubPathname();
        [$children->__info_class, $children->__file_class] = [$this->__info_class, $this->__file_class];
        return $children;
    }

    public function getSubPath(): string
    {
        return $this->__sub_path;
    }

    public function getSubPathname(): string
    {
        return ($this->__sub_path === "" ? "" : "$this->__sub_path/") . parent::getFilename();
    }
}

class GlobIterator extends FilesystemIterator implements Countable
{
    public function __construct(string $pattern, int $flags = 0)
    {
        $this->__flags = $flags;
        $this->__start(str_starts_with($pattern, "glob://") ? $pattern : "glob://$pattern", __METHOD__);
    }

    public function getPath(): string
    {
        return SplFileInfo::getPath();
    }

    public function count(): int
    {
        return $this->__name === null ? throw new Error("GlobIterator is not initialized") : count($this->__entries);
    }
}
