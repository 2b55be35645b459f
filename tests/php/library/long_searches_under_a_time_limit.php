<?php

// A time limit makes a long search go by stretches. It must find what a single search does.
set_time_limit(100);
$filler = str_repeat('é ab ', 120_000);
$cases = [
    ['/(?<=ab )needle/u', $filler . 'needle'],
    ['/\bné+dle\b/u', $filler . 'néédle ' . $filler],
    ['/^x.*y$/m', $filler . "\nx" . $filler . "y\n"],
    ['/(?:a|b|é| ){1,40}?!/', $filler . '!'],
    ['/[ab]+c/', $filler],
    ['/$/', $filler],
    ['/\Gé ab /u', $filler],
    ['/ab (*SKIP)(*FAIL)|b x|x/', $filler . 'x'],
    ['/(a+)+[bc]d/', $filler . str_repeat('a', 40) . 'cd'],
];
foreach ($cases as [$pattern, $subject]) {
    $found = preg_match($pattern, $subject, $match, PREG_OFFSET_CAPTURE);
    echo $pattern, ': ', json_encode([$found, $match[0][1] ?? null, strlen($match[0][0] ?? '')]), "\n";
}
echo preg_match_all('/\Bb\b/u', $filler), "\n";
