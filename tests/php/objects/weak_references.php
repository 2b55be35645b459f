<?php

require "_attempt.php";

class Noisy { function __destruct() { echo "value gone\n"; } }
[$key, $map] = [new stdClass, new WeakMap];
$reference = WeakReference::create($key);
$map[$key] = [new Noisy];
$map[$key][] = 2;
attempt(fn () => [count($map), count($map[$key]), WeakReference::create($key) === $reference]);
unset($key);
$sameId = new stdClass;
attempt(fn () => [count($map), $reference->get(), isset($map[$sameId])]);
attempt(fn () => $map[1]);
