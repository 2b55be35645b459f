<?php
// A clone has dynamic properties of its own, except where one is a reference that something else shares.

$original = (object) ['gone' => 0, 'list' => [1], 'lone' => 2, 'shared' => 3, '7' => 4];
unset($original->gone);
$lone = &$original->lone;
unset($lone);
$shared = &$original->shared;

foreach ($original as $name => $value) {
    $copy = clone $original;
    $copy->list[] = $name;
    $copy->lone++;
    $copy->shared++;
    $copy->gone = 'back';
    echo json_encode($copy), ' ', json_encode($original), "\n";
}
$copy = clone $original;
$copy->lone++;
$copy->gone = 'back';
echo json_encode($copy), ' ', json_encode($original), "\n";
