<?php
// Each instruction sees so many types that it is compiled for all of them.
class Bag implements ArrayAccess {
    public $name = 'bag';
    public function offsetExists($key): bool { return $key === 0; }
    public function offsetGet($key): mixed { return 'got'; }
    public function offsetSet($key, $value): void {}
    public function offsetUnset($key): void {}
    public function __toString() { return 'Bag'; }
}
class Magic { public function __get($name) { return $name; } public function __isset($name) { return true; } }
function pick($value) {
    switch ($value) {
        case 'alpha': return 1; case 'beta': return 2; case 'gamma': return 3; case 'delta': return 4;
        case 'epsilon': return 5; case 'zeta': return 6; case 'eta': return 7; case 'theta': return 8; case '': return 9;
        default: return 0;
    }
}
function rank($value) {
    return match ($value) { 1 => 'a', 2 => 'b', 3 => 'c', 50 => 'd', 700 => 'e', -4 => 'f', 9000 => 'g', 0 => 'h', default => '?' };
}
function describe($a, $b) {
    $parts = [$a ? 't' : 'f', (int) ($a === $b), (int) empty($a), pick($a), rank($a), (int) isset($a[0]), (int) isset($a->name)];
    $parts[] = gettype($a->name ?? null);
    $parts[] = is_object($a) || is_object($b) ? '' : (int) ($a == $b) . (int) ($a < $b);
    try { $parts[] = json_encode(@($a + $b)); } catch (TypeError $error) { $parts[] = 'E'; }
    try { $parts[] = json_encode(@$a[$b]); } catch (Error $error) { $parts[] = 'E'; }
    try { $parts[] = @substr($a, 1, 2) . @"$b"; } catch (Error $error) { $parts[] = 'E'; }
    return implode(' ', $parts);
}

$values = [0, 1, 700, -4, 2.5, 0.0, '', '0', '1', 'beta', 'theta', null, true, false, [], ['x', 'beta' => 2], new Bag, new Magic];
for ($round = 0; $round < 4; $round++) {
    $lines = [];
    foreach ($values as $a) foreach ($values as $b) $lines[] = describe($a, $b);
    echo md5(implode("\n", $lines)), "\n";
}
foreach ($values as $index => $a) echo describe($a, $values[($index * 5 + 1) % count($values)]), "\n";
