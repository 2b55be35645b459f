<?php
// The ways that older applications share state.
function bump() { global $count, $log; $count++; $log['last'] = $count % 3; }
function read($name) { return isset($GLOBALS['options'][$name]) ? $GLOBALS['options'][$name] : $GLOBALS['fallback'] ?? '-'; }
function forget() { unset($GLOBALS['count']); }
function replace($value) { $GLOBALS['options']['size'] = $value; }
function &branch(array &$tree, string $key) { $node = &$tree[$key]; $node['visits'] ??= 0; $node['visits']++; return $node; }
function swap(&$a, &$b) { [$a, $b] = [$b, $a]; }

class Registry {
    protected static $items = [];
    const KIND = 'base';
    public static function put($item) { static::$items[static::KIND] = $item; return static::describe(); }
    public static function describe() { return static::class . count(static::$items); }
    public static function make() { return new static; }
}
class Own extends Registry { protected static $items = ['x' => 1]; const KIND = 'own'; }
class Sharing extends Registry { const KIND = 'sharing'; public static function describe() { return 'S' . parent::describe(); } }

$options = ['size' => 1];
$counter = function () { static $calls = 0; return ++$calls; };
$tree = $seen = [];
for ($i = 0; $i < 400; $i++) {
    bump();
    if ($i % 50 == 49) forget();
    if ($i == 200) $fallback = 'late';
    replace($i % 2 ? 'wide' : 2.5);
    $copy = $tree;
    $node = &branch($tree, 'k' . $i % 2);
    $node['flag'] = $i > 300;
    $pair = ['a' => 1, 'b' => "s$i"];
    swap($pair['a'], $pair['b']);
    $class = [Registry::class, Own::class, Sharing::class][$i % 3];
    $made = $class::make();
    $seen[implode(' ', [
        read('size'), read('other'), $class::put($i), $class::KIND, get_class(clone $made), (int) ($made instanceof $class),
        $pair['b'], @$pair['none'], error_reporting(),
    ])] = true;
    $counter();
}
echo implode("\n", array_keys($seen)), "\n", json_encode([$count ?? null, $log, $tree, $copy, $counter()]), "\n";
