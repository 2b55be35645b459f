<?php

require "_attempt.php";

class Row { public int $id; public array $cells = []; }
$class = new ReflectionClass(Row::class);
function fill(Row $row, int $id) { return $row->id = $id; }
for ($i = 0; $i < 300; $i++) {
    fill(new Row, $i);
}
$ghost = $class->newLazyGhost(function ($row) { echo "fill\n"; $row->cells = [1]; });
var_dump($ghost);
fill($ghost, 1);
var_dump($ghost);

$proxy = $class->newLazyProxy(function () { echo "make\n"; return new Row; });
$class->getProperty('id')->setRawValueWithoutLazyInitialization($proxy, 2);
attempt(fn () => $proxy->id);
$proxy->cells[] = 3;
var_dump($proxy);
