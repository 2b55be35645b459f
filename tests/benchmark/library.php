<?php

// Times each statement of library.txt on inputs of one size. Prints the nanoseconds that one run of it takes.

/** What the statements have to work on. */
function inputs(int $n): array
{
    $ints = array_map(fn($i) => $i * 7919 % $n, range(0, $n - 1));
    $words = array_map(fn($i) => "Word$i", $ints);
    $text = substr(str_repeat("The quick brown fox, <b>it's</b> 42 & lazy.\n", $n), 0, $n * 8);
    return [
        'n' => $n,
        'ints' => $ints,
        'floats' => array_map(fn($i) => $i / 7, $ints),
        'words' => $words,
        'map' => array_flip($words),
        'rows' => array_map(fn($i, $word) => ['id' => $i, 'name' => $word], $ints, $words),
        'text' => $text,
        'other' => $text . '.',
        'unicode' => str_repeat('é ü 日本 ', intdiv($n, 2)),
        'line' => implode(',', $words),
        'json' => json_encode(array_flip($words)),
        'serialized' => serialize(array_flip($words)),
        'query' => http_build_query(array_flip(array_slice($words, 0, 900))),
        'hex' => bin2hex($text),
        'escaped' => htmlspecialchars($text),
        'encoded' => urlencode($text),
    ];
}

function processor_nanoseconds(): float
{
    $usage = getrusage();
    return ($usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']) * 1e9
        + ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) * 1e3;
}

function time_statement(string $statement, array $inputs): float
{
    $parameters = '$' . implode(', $', array_keys($inputs));
    $run = eval("return function (\$times, $parameters) { while (\$times--) { $statement; } };");
    for ($times = 1; true; $times *= 4) {
        $started = processor_nanoseconds();
        $run($times, ...$inputs);
        $taken = processor_nanoseconds() - $started;
        if ($taken > 20e6) {
            return $taken / $times;
        }
    }
}

$inputs = inputs((int) $argv[1]);
foreach (file(__DIR__ . '/library.txt', FILE_IGNORE_NEW_LINES | FILE_SKIP_EMPTY_LINES) as $statement) {
    echo round(time_statement($statement, $inputs)), "\t$statement\n";
}
