<?php
// Writes that create an array, an element or a property, and the cases in which they may not.

class Typed { public ?ArrayObject $list = null; }

function group(&$into, $key, $value) { $into[$key][] = $value; }
function tag($object, $name) { $object->$name = 1; $object->$name++; return $object; }
function double($list) { foreach ($list as $key => &$item) $item = $item * 2 + strlen($key); return $list; }

for ($i = 0; $i < 300; $i++) {
    [$groups, $list] = [null, [1, 2]];
    group($groups, $i & 1, $i);
    $list[count($list)] = $i;
    $last = [$groups, double($list), $list, tag(new stdClass, "p$i")];
}
echo json_encode($last), json_encode(double(['ab' => 1, 7 => 0.5])), "\n";

$typed = new Typed;
try {
    group($typed->list, 0, 1);
} catch (TypeError $e) {
    echo $e->getMessage(), "\n";
}
tag($typed, 'extra');
