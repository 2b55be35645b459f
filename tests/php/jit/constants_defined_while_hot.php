<?php
// defined() on a literal is a look at the name's cell, which each kind of definition fills.

function survey()
{
    return [defined('LATE'), defined('\Space\LATE'), defined('OLD'), defined('PHP_SAPI'), defined('E_ALL'), defined('null')];
}

for ($i = 0; $i < 900; $i++) {
    match ($i) {
        500 => define('LATE', null),
        600 => define('SPACE\LATE', 0),
        700 => eval('#[Deprecated] const OLD = 1;'),
        default => null,
    };
    $seen[json_encode(survey())] ??= $i;
}
print_r($seen);
