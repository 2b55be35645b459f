<?php
// Compiled code compares strings a word at a time, so every length and every place of a difference is tried.

function differing(string $text, int $at): string
{
    $text[$at] = '#';
    return $text;
}

$alphabet = 'abcdefghijklmnopqrstuvwxyz';
for ($round = 0; $round < 20; $round++) {
    $found = ['starts' => 0, 'same' => 0, 'keys' => 0];
    for ($length = 0; $length <= 26; $length++) {
        $start = substr($alphabet . '.', 0, $length);
        $found['starts'] += str_starts_with($alphabet, $start) + str_starts_with($start, $alphabet);
        $found['same'] += $start === substr($alphabet . '!', 0, $length);
        $found['keys'] += isset([$start => 1][substr($alphabet . '?', 0, $length)]);
        for ($at = 0; $at < $length; $at++) {
            $other = differing($start, $at);
            $found['starts'] += str_starts_with($alphabet, $other);
            $found['same'] += $start === $other;
        }
    }
    $trimmed = [];
    foreach (['', ' ', 'a', ' a', "a\n", "\0\t a b \x0b\r", "\x0ca\x01", "\xa0a\xff", '!'] as $text) {
        $trimmed[] = bin2hex(trim($text)) . '/' . bin2hex(trim($text . $text));
    }
}
echo json_encode($found), "\n", implode(' ', $trimmed), "\n";
