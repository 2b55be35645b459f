<?php
// Functions that collect or look at their arguments, called in every way.
function listed($a, $b = 'b') { $a .= '!'; return implode(',', func_get_args()) . '/' . func_num_args(); }
function second() { return func_num_args() > 1 ? func_get_arg(1) : 'none'; }
function rest($first, ...$rest) { $rest[] = $first; return json_encode($rest); }
function typed(int ...$numbers) { return array_sum($numbers); }
function both($a, ...$more) { return json_encode([func_get_args(), $more, func_num_args()]); }
function doubled(&...$places) { foreach ($places as &$place) $place *= 2; }
function traced($a) { return json_encode(debug_backtrace()[0]['args']) . func_num_args(); }
function yielded($a) { yield func_get_args(); yield func_num_args(); }

class Hook {
    private array $callbacks = [];
    public function add(callable $callback, int $accepted) { $this->callbacks[] = [$callback, $accepted]; }
    public function apply($value, ...$args) {
        array_unshift($args, $value);
        foreach ($this->callbacks as [$callback, $accepted]) {
            $args[0] = $value;
            $value = $accepted ? call_user_func_array($callback, array_slice($args, 0, $accepted)) : call_user_func($callback);
        }
        return $value;
    }
    public function wrap($text, $tag = 'p') { return "<$tag>$text</$tag>"; }
    public static function twice($text) { return $text . $text; }
    public function __call($name, $args) { return $name . count($args); }
    public static function __callStatic($name, $args) { return "::$name" . implode($args); }
}

$hook = new Hook;
$hook->add(fn() => 'x', 0);
$hook->add('strtoupper', 1);
$hook->add([$hook, 'wrap'], 2);
$hook->add('Hook::twice', 1);
$hook->add('listed', 3);
$hook->add([Hook::class, 'absent'], 2);

$seen = [];
for ($i = 0; $i < 300; $i++) {
    $n = $i % 3;
    [$x, $y] = [$n, 5];
    doubled($x, $y);
    $results = [
        listed($n), listed($n, 'c'), listed($n, 'c', "d$n", 4.5), listed(b: 1, a: 2),
        second(), second($n, "two$n"), rest($n), rest($n, "a$n", [$n]), rest($n, key: 1),
        typed(), typed($n, 2), typed("7", $n), both($n), both($n, 1, 2), "$x $y", traced($n, "more$n"),
        json_encode(iterator_to_array(yielded($n, 2))), $hook->apply('', 'b', $n), $hook->missing($n, 2), Hook::gone($n),
        call_user_func('call_user_func', 'rest', 1, $n), call_user_func_array('rest', ['first' => $n, 'z' => 1]),
    ];
    try { $results[] = typed($n, "x$n"); } catch (TypeError $error) { $results[] = substr($error->getMessage(), 0, 54); }
    try { $results[] = call_user_func_array('rest', []); } catch (Error $error) { $results[] = get_class($error); }
    $seen[implode(' ', $results)] = true;
}
echo implode("\n", array_keys($seen)), "\n";
