<?php
// Prints what a closure gives, or what it throws.
function attempt(Closure $action): void
{
    try {
        echo json_encode($action(), JSON_INVALID_UTF8_SUBSTITUTE | JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE), "\n";
    } catch (Throwable $error) {
        echo $error::class, " ", $error->getCode(), ": ", $error->getMessage(), "\n";
    }
}
