<?php
// Compiled code compares keys a word at a time. These differ only at a word's edge, or stand for integers.

function key_of($length, $last)
{
    return str_repeat("k", $length) . $last;
}

$counts = ["" => 0];
$missing = $same = 0;
for ($i = 0; $i < 2000; $i++) {
    $key = $i % 7 ? key_of($i % 18, chr(97 + $i % 3)) : substr("-12", $i % 4);
    $missing += (int) !isset($counts[$key]);
    $counts[$key] = ($counts[$key] ?? 0) + 1;
    $same += (int) ($key === key_of($i % 18, "b"));
}
echo $missing, " ", $same, " ", md5(serialize($counts)), "\n";
