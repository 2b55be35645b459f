<?php

require "_attempt.php";

spl_autoload_register(function ($class) {
    echo "load $class\n";
    if ($class === 'A') {
        class A { function make(): B { return new B; } }
    } elseif ($class === 'B') {
        class B extends A { function make(): C { return new C; } }
    } else {
        class C extends B {}
    }
});
attempt(fn () => new C()->make()::class);
ini_set('fatal_error_backtraces', 0);
if (true) {
    class D extends A { function make(int $size = 1, string $name = 'a long default'): ?A {} }
}
