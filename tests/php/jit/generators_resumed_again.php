<?php
// Compiled code resumes a generator as it did the last time, until it stands somewhere else.

function numbers($count)
{
    for ($i = 0; $i < $count; $i++) {
        $pair = [$i, yield $i];
        if ($i === 150) yield from [-1, -2];
        if ($i === 180) yield count($pair) + 0.5;
    }
    throw new LogicException('over');
}

function doubled($numbers)
{
    foreach ($numbers as $number) yield $number * 2;
}

$sum = 0;
$inner = numbers(200);
try {
    foreach (doubled($inner) as $key => $number) {
        $sum += $number;
        if ($key === 100) echo $inner->send('skip'), "\n";
    }
} catch (LogicException $e) {
    echo $sum, ' ', implode(' ', array_column($e->getTrace(), 'function')), "\n";
}
