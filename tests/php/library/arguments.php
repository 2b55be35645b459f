<?php
// Built-ins coerce, default and refuse their arguments as PHP's do.

function attempt(callable $call): void
{
    try {
        var_dump($call());
    } catch (Throwable $error) {
        echo $error::class, ": ", $error->getMessage(), "\n";
    }
}

attempt(fn() => substr(12345, "1", 2.0));
attempt(fn() => str_pad(pad_type: STR_PAD_LEFT, length: 4, string: "x"));
attempt(fn() => strlen(null));
attempt(fn() => strlen([]));
attempt(fn() => str_repeat("x", -1));
attempt(fn() => array_merge([], 1));
attempt(fn() => count("x"));
attempt(fn() => array_map("missing", []));
attempt(fn() => fclose("x"));
attempt(fn() => sqrt());
