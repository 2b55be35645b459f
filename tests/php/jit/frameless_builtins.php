<?php
// A built-in that is called without a frame is called again with one if it must warn, throw or run PHP. That happens
// once, with the right line and backtrace.

set_error_handler(function ($level, $message, $file, $line) {
    echo "line $line, in ", debug_backtrace()[1]['function'], ": $message\n";
});

class Loud
{
    public function __toString(): string
    {
        echo "converted\n";
        return 'loud';
    }
}

class Dying
{
    public function __destruct()
    {
        echo "destructed\n";
    }
}

class Typed
{
    public int $count = 0;
}

function position($text, $needle, $offset) { return strpos($text, $needle, $offset); }
function trimmed($text, $characters) { return trim($text, $characters); }
function joined($parts) { return implode(',', $parts); }
function has($needle, $list) { return in_array($needle, $list); }
function replaced($subject) { return str_replace(['a', 'b'], ['1', new Loud()], $subject); }
function groups($pattern, $text, &$groups) { return preg_match($pattern, $text, $groups); }
function over_itself($text) { preg_match('/(b+)/', $text, $text); return $text; }
function first(&$list) { return array_shift($list); }
function merged($list) { $copy = array_merge($list, [0]); $list[0] = 'changed'; return $copy[0]; }
function by_reference($list) { $held = &$list[0]; $copy = array_values($list); $held = 'changed'; return $copy[0]; }

function show(callable $call): void
{
    try {
        echo json_encode($call()), "\n";
    } catch (Throwable $error) {
        echo get_class($error), ' on line ', $error->getLine(), ' in ', $error->getTrace()[0]['function'], "\n";
    }
}

for ($i = 0; $i < 300; $i++) {
    position("abc$i", 'c', 1);
    trimmed(" $i ", ' ');
    joined([$i, 'x']);
    has($i, [1, 'two', null]);
    groups('/(\d)/', "n$i", $found);
    over_itself("abb$i");
    $list = [$i, 2];
    first($list);
    merged([$i]);
    by_reference([$i]);
}

show(fn() => position('abc', 'c', 1));
show(fn() => position('abc', 'c', 9));
show(fn() => position(12345, 3, '1'));
show(fn() => position(null, 'c', 0));
show(fn() => position([], 'c', 0));
show(fn() => trimmed('abcxa', 'a..c'));
show(fn() => trimmed('abc', 'c..a'));
show(fn() => joined([1, new Loud(), 2.5, [3]]));
show(fn() => has('loud', [0, new Loud()]));
show(fn() => has([1], [[2], ['1']]));
show(fn() => replaced('abc'));
show(fn() => [groups('/(/', 'x', $found), $found, preg_last_error()]);
show(fn() => [groups('/(?<letter>[a-z])/', '1x', $found), $found, preg_last_error()]);
show(fn() => over_itself(str_repeat('b', 3) . 'c'));
show(fn() => [merged(['kept']), by_reference(['kept'])]);
show(function () {
    $found = new Dying();
    groups('/(\d)/', 'n1', $found);
    echo "after\n";
    return $found;
});
show(function () {
    $typed = new Typed();
    return groups('/(\d)/', 'n1', $typed->count);
});
show(function () {
    $text = 'no list';
    return first($text);
});
