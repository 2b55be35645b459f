<?php

function iterator_to_array(Traversable|array $iterator, bool $preserve_keys = true): array
{
    $result = [];
    if ($preserve_keys) {
        foreach ($iterator as $key => $value) {
            $result[$key] = $value;
        }
    } else {
        foreach ($iterator as $value) {
            $result[] = $value;
        }
    }
    return $result;
}

function iterator_count(Traversable|array $iterator): int
{
    if (is_array($iterator)) {
        return count($iterator);
    }
    $iterator = Howdah\iterator_of($iterator);
    $count = 0;
    for ($iterator->rewind(); $iterator->valid(); $iterator->next()) {
        $count++;
    }
    return $count;
}

function iterator_apply(Traversable $iterator, callable $callback, ?array $args = null): int
{
    $iterator = Howdah\iterator_of($iterator);
    $count = 0;
    for ($iterator->rewind(); $iterator->valid(); $iterator->next()) {
        $count++;
        if (!$callback(...array_values($args ?? []))) {
            break;
        }
    }
    return $count;
}

function spl_autoload(string $class, ?string $file_extensions = null): void
{
    $stem = strtr(strtolower($class), "\\", "/");
    foreach (explode(",", $file_extensions ?? spl_autoload_extensions()) as $extension) {
        $path = stream_resolve_include_path($stem . $extension);
        if ($path !== false && is_file($path)) {
            Howdah\include_file($path);
            if (class_exists($class, false) || interface_exists($class, false) || trait_exists($class, false)) {
                return;
            }
        }
    }
}
