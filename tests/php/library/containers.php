<?php
// The SPL's containers keep their own state out of sight.

$object = new ArrayObject(["b" => 2]);
$object["list"][] = 1;
$queue = new SplQueue();
$queue[] = "first";
$queue->unshift("zeroth");
$heap = new SplMinHeap();
array_map($heap->insert(...), [3, 1, 2]);
print_r([$object, $queue, get_object_vars($heap), iterator_to_array($heap, false)]);

var_export([[1], (object) ["a" => [2]], $object]);

$tree = new RecursiveTreeIterator(new RecursiveArrayIterator(["a" => ["b" => 1, "c" => 2], "d" => 3]));
echo implode("\n", iterator_to_array($tree, false)), "\n";
