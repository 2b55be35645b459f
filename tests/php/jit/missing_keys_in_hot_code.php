<?php
// A read that often misses warns from compiled code, and the handler may do anything.

function read($array, $key)
{
    return $array[$key];
}

function pair($list)
{
    [$first, $second] = $list;
    return $first + $second;
}

$map = ['a' => 1, 7 => 2];
for ($i = $sum = 0; $i < 600; $i++) {
    $sum += @read($map, ['a', 'b', 7, 8, '7', '9'][$i % 6]) ?? 100;
    $sum += @pair($i % 2 ? [1, 2] : [1]);
}
echo $sum, ' ', error_get_last()['message'], ' ', error_get_last()['line'], "\n";

$counts = [];
set_error_handler(function ($level, $message, $file, $line) use (&$counts, &$map) {
    $counts["$message, line $line"] ??= 0;
    if (++$counts["$message, line $line"] === 250) {
        throw new ErrorException($message);
    }
    $map = ['a' => count($counts)];
});
try {
    for ($i = $sum = 0; ; $i++) {
        $sum += $map['a'] + $map["key " . $i % 2] + read([$i], $i % 3);
    }
} catch (ErrorException $exception) {
    echo "$i $sum {$exception->getMessage()}\n", json_encode($counts), "\n";
}
