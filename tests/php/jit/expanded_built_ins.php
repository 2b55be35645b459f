<?php
// Built-ins that compiled code expands, on the cases beside their fast paths.

function classes($text)
{
    return (int) ctype_alnum($text) . (int) ctype_alpha($text) . (int) ctype_cntrl($text) . (int) ctype_digit($text)
        . (int) ctype_graph($text) . (int) ctype_lower($text) . (int) ctype_print($text) . (int) ctype_punct($text)
        . (int) ctype_space($text) . (int) ctype_upper($text) . (int) ctype_xdigit($text);
}

function restack($list)
{
    next($list);
    $last = array_pop($list);
    return [$last, key($list), array_push($list, $list), $list];
}

function member($x) { return [in_array($x, ['1', 'a', 2], true), in_array($x, ['1e1', 'a'])]; }

$all = '';
for ($i = 0; $i < 512; $i++) {
    $all .= classes(chr($i & 255)) . classes(chr($i & 255) . '1');
    restack([1, 2, $i]);
    member("$i");
}
echo md5($all), ' ', classes(''), "\n";

[$shared, $holed] = [3, [1, 2, 3, 4]];
unset($holed[3]);
echo json_encode(array_map(restack(...), [[1, 2, 3], [], [1, &$shared], $holed, ['a' => 1, 5 => 2]])), "\n";
echo json_encode(array_map(member(...), ['1', '10', 'a', '2', 2, 1, 10, null])), "\n";
