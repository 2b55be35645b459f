<?php
class Declared { public $shown = 1; private $hidden = 2; }
function listed($object, $change = null) {
    $text = '';
    foreach ($object as $name => $value) {
        $text .= var_export($name, true) . '=' . json_encode($value) . ' ';
        if ($change) $change($object, $name);
    }
    return $text;
}
$seen = [];
for ($i = 0; $i < 300; $i++) {
    $shared = $i % 2;
    $record = (object) ['a' => 1, 5 => "s$shared", 'gone' => null, 'r' => &$shared];
    $copy = (array) $record;
    $seen[listed($record) . listed(new stdClass)] = true;
    $seen[listed($record, function ($object, $name) {
        unset($object->gone);
        if ($name === 'a') for ($k = 0; $k < 9; $k++) $object->{"n$k"} = $k;
    }) . count($copy)] = true;
    if ($i > 250) $seen[listed(new Declared)] = true;
}
echo implode("\n", array_keys($seen)), "\n";
