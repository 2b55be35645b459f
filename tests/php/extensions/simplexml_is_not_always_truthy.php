<?php
// Compiled code takes objects to be truthy until SimpleXML is loaded, even in the middle of a loop.
function count_truthy(Closure $make): int
{
    $count = 0;
    for ($turn = 0; $turn < 3000; $turn++) {
        $object = $make($turn);
        $count += $object ? 1 : 0;
    }
    return $count;
}

echo count_truthy(fn ($turn) => $turn < 2000 ? new stdClass() : simplexml_load_string("<a/>")->missing), "\n";

// The same object changes its mind.
$root = simplexml_load_string("<a/>");
$child = $root->b;
for ($count = $turn = 0; $turn < 3000; $turn++) {
    $count += empty($child) ? 0 : 1;
    if ($turn === 2500) {
        $root->addChild("b", "text");
    }
}
echo $count, "\n";
