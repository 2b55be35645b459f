<?php

class PharException extends Exception
{
}

class Phar extends RecursiveDirectoryIterator implements Countable, ArrayAccess
{
    public const int BZ2 = 8192;
    public const int GZ = 4096;
    public const int NONE = 0;
    public const int PHAR = 1;
    public const int TAR = 2;
    public const int ZIP = 3;
    public const int COMPRESSED = 61440;
    public const int MD5 = 1;
    public const int SHA1 = 2;
    public const int SHA256 = 3;
    public const int SHA512 = 4;
    public const int OPENSSL = 16;

    public $__manifest;

    public function __construct(string $filename, int $flags = FilesystemIterator::SKIP_DOTS | FilesystemIterator::UNIX_PATHS, ?string $alias = null)
    {
        $this->__manifest = Howdah\phar_manifest($filename, $alias);
        parent::__construct(str_starts_with($filename, "phar://") ? $filename : $this->__url(""), $flags);
        $this->setInfoClass(PharFileInfo::class);
    }

    private function __url(string $name): string
    {
        return rtrim("phar://{$this->__manifest["path"]}/$name", "/");
    }

    final public static function apiVersion(): string
    {
        return "1.1.1";
    }

    final public static function canWrite(): bool
    {
        return false;
    }

    final public static function canCompress(int $compression = 0): bool
    {
        return $compression !== self::BZ2;
    }

    final public static function getSupportedCompression(): array
    {
        return ["GZ"];
    }

    final public static function getSupportedSignatures(): array
    {
        return ["MD5", "SHA-1", "SHA-256", "SHA-512"];
    }

    final public static function isValidPharFilename(string $filename, bool $executable = true): bool
    {
        return $executable === (bool) preg_match('~[^/]\.phar(\.[^/]+)?$~', $filename);
    }

    public function count(int $mode = COUNT_NORMAL): int
    {
        return count($this->__manifest["entries"]);
    }

    public function getAlias(): ?string
    {
        return $this->__manifest["alias"] === "" ? null : $this->__manifest["alias"];
    }

    public function getPath(): string
    {
        return $this->__manifest["path"];
    }

    public function getStub(): string
    {
        return $this->__manifest["stub"];
    }

    public function getSignature(): array|false
    {
        return $this->__manifest["signature"] ?? false;
    }

    public function getVersion(): string
    {
        return "1.1.0";
    }

    public function hasMetadata(): bool
    {
        return $this->__manifest["metadata"] !== "";
    }

    public function getMetadata(array $unserializeOptions = []): mixed
    {
        return $this->hasMetadata() ? unserialize($this->__manifest["metadata"], $unserializeOptions) : null;
    }

    public function isFileFormat(int $format): bool
    {
        return $format === self::PHAR;
    }

    public function isWritable(): bool
    {
        return false;
    }

    public function extractTo(string $directory, array|string|null $files = null, bool $overwrite = false): bool
    {
        foreach ((array) ($files ?? array_keys($this->__manifest["entries"])) as $name) {
            $target = "$directory/$name";
            if (in_array("..", explode("/", $name), true) || !$this->offsetExists($name)) {
                throw new PharException("Phar Error: attempted to extract non-existent file or directory \"$name\" from phar \"{$this->getPath()}\"");
            }
            $folder = str_ends_with($name, "/") ? $target : dirname($target);
            if (!is_dir($folder)) {
                mkdir($folder, 0777, true);
            }
            if ($folder !== $target && (!$overwrite && file_exists($target) || !copy($this->__url($name), $target))) {
                throw new PharException("Extraction from phar \"{$this->getPath()}\" failed: Cannot extract \"$name\" to \"$target\"");
            }
        }
        return true;
    }

    public function offsetExists($localName): bool
    {
        return file_exists($this->__url($localName));
    }

    public function offsetGet($localName): SplFileInfo
    {
        if (!$this->offsetExists($localName)) {
            throw new BadMethodCallException("Entry $localName does not exist");
        }
        return new PharFileInfo($this->__url($localName));
    }

    public function offsetSet($localName, $value): void
    {
        throw new BadMethodCallException("Write operations disabled by the php.ini setting phar.readonly");
    }

    public function offsetUnset($localName): void
    {
        throw new BadMethodCallException("Write operations disabled by the php.ini setting phar.readonly");
    }
}

class PharFileInfo extends SplFileInfo
{
    private function __entry(): ?array
    {
        $manifest = Howdah\phar_manifest($this->getPathname());
        return $manifest["entries"][substr($this->getPathname(), strlen("phar://{$manifest["path"]}/"))] ?? null;
    }

    public function getContent(): string
    {
        return file_get_contents($this->getPathname());
    }

    public function getCRC32(): int
    {
        return $this->__entry()["checksum"] ?? throw new BadMethodCallException("Phar entry is a directory, does not have a CRC");
    }

    public function isCompressed(int $compression = Phar::COMPRESSED): bool
    {
        return (($this->__entry()["flags"] ?? 0) & $compression) !== 0;
    }

    public function hasMetadata(): bool
    {
        return ($this->__entry()["metadata"] ?? "") !== "";
    }

    public function getMetadata(array $unserializeOptions = []): mixed
    {
        return $this->hasMetadata() ? unserialize($this->__entry()["metadata"], $unserializeOptions) : null;
    }
}
