<?php

final class Directory
{
    public readonly string $path;
    public readonly mixed $handle;

    public function close(): void
    {
        closedir($this->handle);
    }

    public function rewind(): void
    {
        rewinddir($this->handle);
    }

    public function read(): string|false
    {
        return readdir($this->handle);
    }
}
