<?php
// Variables, arguments, methods and files that are only named as the code runs.

class Gone
{
    public function __construct(public string $name) {}
    public function __destruct() { echo $this->name; }
}

class Typed { public int $n = 0; }

function by_name(string $name, int $i): string
{
    $known = 1;
    $bound = &$GLOBALS["typed"]->n;
    $$name = $i % 2 ? "$i" : $i;
    $GLOBALS[$name] = $i;
    $missing = "no$i";
    return json_encode([$$name, $known, $bound, isset($$missing), $$missing ?? 7, $GLOBALS[$name], isset($GLOBALS[$name])]);
}

function extracts(bool $is_last): int
{
    $local = $is_last ? new Gone("local ") : null;
    extract(["further" => $is_last ? new Gone("further ") : 1]);
    return count(compact("local", "further"));
}

function named($a, $b = 2, $c = 3, $d = PHP_INT_SIZE, $e = 5)
{
    return json_encode(func_get_args());
}

function plain($a, $b = 2, $c = 3, $d = 4, $e = 5)
{
    return "$a$b$c$d$e:" . count(debug_backtrace()[0]["args"]);
}

class Magic implements Countable
{
    public function __call($name, $args) { return $name . count($args); }
    public function count(): int { return count(debug_backtrace()); }
    public function __toString() { return "magic"; }
    public static function made($n) { return static::class . $n; }
    public function inside() { return call_user_func("Magic::made", 1); }
}

class More extends Magic {}

$typed = new Typed;
$sets = [["b" => 9], ["c" => 9, "b" => 8], ["e" => 9], [7, "c" => 9], ["a" => 1], ["x" => 1], [], [7, 8]];
$narrow = fn($value) => $value . count(debug_backtrace()[0]["args"]);
$sneaky = function () { $name = "func_get_args"; return $name(); };
$hash = "";
for ($i = 0; $i < 12000; $i++) {
    $seen = [by_name(["known", "bound", "other"][$i % 3], $i), extracts($i === 11999)];
    foreach (["named", "plain"] as $function) {
        try {
            $seen[] = $function(1, ...$sets[$i % 8]);
        } catch (Error $thrown) {
            $seen[] = $thrown->getMessage();
        }
    }
    try {
        $sneaky(1);
    } catch (Error $thrown) {
        $seen[] = $thrown->getMessage();
    }
    $seen[] = objects($i % 5 ? new Magic : new More, ["up", "UP", "n$i"][$i % 3]) . $narrow(1, 2, 3) . $narrow(4);
    $seen[] = require_once __FILE__;
    $hash = md5($hash . json_encode($seen));
}
echo "\n", json_encode($seen), "\n$hash\n";

function objects(Magic $object, string $method): string
{
    $text = $object->$method(1, 2) . count($object);
    $text .= $object;
    return $text . call_user_func(["More", "made"], 2) . call_user_func("Magic::made", 3) . $object->inside();
}
