<?php
// Operations that change a string or an array where it is must leave its copies alone.
class Plain { public function __toString() { return 'plain'; } }
class Holder { public string $text = 'a'; public array $map = ['x' => 1]; }

$holder = new Holder;
$copy = clone $holder;
for ($i = 0; $i < 3; $i++) {
    $before = $holder->text;
    $holder->text .= new Plain;
    $holder->text .= 1.5;
    $holder->map += ["k$i" => $i, 'x' => 9, $i => null];
}
$self = [1, 2];
$self += $self;
echo json_encode([$holder, $copy, $before, $self]), "\n";

$stack = range(0, 40);
for ($i = 0; $i < 30; $i++) {
    unset($stack[array_key_last($stack)]);
    $kept = $stack;
}
echo end($stack), ' ', array_last($stack), ' ';
$stack[] = 'pushed';
echo array_key_last($stack), ' ', array_key_last($kept), ' ', array_pop($stack), ' ', end($stack), "\n";
$short = range(0, 9);
unset($short[9], $short[8], $short[7]);
echo end($short), ' ';
$short[8] = 'refilled';
echo end($short), ' ', array_pop($short), ' ', array_pop($short), ' ', array_key_last($short), "\n";

$names = ['a' => 1, 'b' => 2, 'c' => 3];
$all = $names;
next($names);
echo array_shift($names), key($names), ' ';
$names[] = 'appended';
$names[7] = 'seven';
echo array_shift($names), json_encode([$names, $all]), "\n";

next($all);
$merged = array_merge($all, [], ['b' => 'new', 5 => 'five']);
$alone = array_merge([], $all);
$alone[] = 'end';
unset($short[0]);
echo key($merged), json_encode([$merged, $alone, $all, array_merge($short, $short), [...$short, ...['k' => 1], 2]]), "\n";

$fixed = new SplFixedArray(1);
for ($i = 1; $i < 6; $i++) {
    $fixed->setSize($i + 1);
    $fixed[$i] = $i;
}
echo json_encode($fixed), "\n";

$list = $original = range(1, 5);
$shared = 'shared';
$list[] = &$shared;
next($list);
foreach ([[1, 2, []], [1, 0, range(10, 40)], [-3, 1, ['k' => 'x']], [0, 30, $list], [99, 0, 'last']] as [$offset, $length, $new]) {
    echo count(array_splice($list, $offset, $length, $new)), ':', key($list), ' ';
}
$shared = 'changed';
$list[] = 'pushed';
echo json_encode([$list, $original]), "\n";
foreach (['x', '1e1', 10, ''] as $needle) {
    $haystack = ['y', 10.0, '10', &$shared, 0, null, 10, true, 'x', '1e1', ''];
    echo json_encode([array_search($needle, $haystack), array_search($needle, $haystack, true)]);
}
echo array_search('changed', $haystack, true), preg_quote("a.b/c\0#é~", '~'), "\n";
