<?php

class SplFileInfo implements Stringable
{
    public $__name = null;
    public $__info_class = SplFileInfo::class;
    public $__file_class = SplFileObject::class;

    public function __construct(string $filename)
    {
        if (str_contains($filename, "\0")) {
            Howdah\refuse_argument('#1 ($filename)', "must not contain any null bytes");
        }
        $this->__name = strlen($filename) > 1 ? (rtrim($filename, "/") ?: "/") : $filename;
    }

    public function getPath(): string
    {
        return substr($this->__name ?? "", 0, (int) strrpos($this->__name ?? "", "/"));
    }

    public function getFilename(): string
    {
        $slash = strrpos($this->__path(), "/");
        return $slash ? substr($this->__name, $slash + 1) : $this->__name;
    }

    public function getExtension(): string
    {
        return pathinfo($this->__path(), PATHINFO_EXTENSION);
    }

    public function getBasename(string $suffix = ""): string
    {
        return basename($this->__path(), $suffix);
    }

    public function getPathname(): string
    {
        return $this->__name ?? "";
    }

    public function getPerms(): int|false
    {
        return $this->__status("mode", __METHOD__);
    }

    public function getInode(): int|false
    {
        return $this->__status("ino", __METHOD__);
    }

    public function getSize(): int|false
    {
        return $this->__status("size", __METHOD__);
    }

    public function getOwner(): int|false
    {
        return $this->__status("uid", __METHOD__);
    }

    public function getGroup(): int|false
    {
        return $this->__status("gid", __METHOD__);
    }

    public function getATime(): int|false
    {
        return $this->__status("atime", __METHOD__);
    }

    public function getMTime(): int|false
    {
        return $this->__status("mtime", __METHOD__);
    }

    public function getCTime(): int|false
    {
        return $this->__status("ctime", __METHOD__);
    }

    public function getType(): string|false
    {
        return Howdah\throwing_warnings(RuntimeException::class, __METHOD__, "filetype", $this->__path());
    }

    public function isWritable(): bool
    {
        return is_writable($this->__path());
    }

    public function isReadable(): bool
    {
        return is_readable($this->__path());
    }

    public function isExecutable(): bool
    {
        return is_executable($this->__path());
    }

    public function isFile(): bool
    {
        return is_file($this->__path());
    }

    public function isDir(): bool
    {
        return is_dir($this->__path());
    }

    public function isLink(): bool
    {
        return is_link($this->__path());
    }

    public function getLinkTarget(): string|false
    {
        return Howdah\throwing_warnings(RuntimeException::class, __METHOD__, "readlink", $this->__path());
    }

    public function getRealPath(): string|false
    {
        return realpath($this->__path());
    }

    public function getFileInfo(?string $class = null): SplFileInfo
    {
        return $this->__info($class, $this->__path());
    }

    public function getPathInfo(?string $class = null): ?SplFileInfo
    {
        return $this->__name ? $this->__info($class, dirname($this->__name)) : null;
    }

    public function openFile(string $mode = "r", bool $useIncludePath = false, $context = null): SplFileObject
    {
        return new $this->__file_class($this->__path(), $mode);
    }

    public function setFileClass(string $class = SplFileObject::class): void
    {
        $this->__file_class = $this->__derived($class, SplFileObject::class);
    }

    public function setInfoClass(string $class = SplFileInfo::class): void
    {
        $this->__info_class = $this->__derived($class, SplFileInfo::class);
    }

    public function __toString(): string
    {
        return self::getPathname();
    }

    public function __debugInfo(): array
    {
        $state = ["pathName" => $this->__name ?? false];
        if ($this->__name !== null) {
            $state["fileName"] = $this instanceof SplTempFileObject ? $this->__name : self::getFilename();
        }
        return Howdah\debug_view($this, self::class, $state);
    }

    protected function __path()
    {
        return $this->__name ?? throw new Error("Object not initialized");
    }

    private function __status($field, $method)
    {
        return Howdah\throwing_warnings(RuntimeException::class, $method, "stat", $this->__path())[$field] ?? false;
    }

    private function __derived($class, $base, $or_null = "")
    {
        if (!is_a($class, $base, true)) {
            Howdah\refuse_argument(
                '#1 ($class)', "must be a class name derived from $base$or_null, $class given", TypeError::class
            );
        }
        return $class;
    }

    private function __info($class, $path)
    {
        $info = new ($this->__derived($class ?? $this->__info_class, self::class, " or null"))($path);
        [$info->__info_class, $info->__file_class] = [$this->__info_class, $this->__file_class];
        return $info;
    }
}
