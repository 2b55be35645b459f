<?php

require "_attempt.php";

class Box { public int $int = 1; public ?string $text = null; public int|string $either = 1; }
$box = new Box;
$alias = &$box->int;
attempt(function () use (&$alias) { return $alias = '42'; });
attempt(function () use (&$alias) { $alias = []; });
attempt(function () use (&$alias) { $alias = PHP_INT_MAX; $alias++; });
attempt(function () use (&$alias, $box) { $box->text = &$alias; });
$box->either = &$alias;
attempt(function () use (&$alias) { $alias = '1'; });
$copy = clone $box;
unset($box);
attempt(function () use (&$alias) { $alias = []; });
unset($copy);
attempt(function () use (&$alias) { return $alias = []; });
