<?php
// Heaps give equal and unlike values in PHP's order, whether they compare natively or by a subclass's method.

class ByLength extends SplMinHeap
{
    protected function compare($a, $b): int { return strlen($b) <=> strlen($a); }
}

class Fussy extends SplMaxHeap
{
    protected function compare($a, $b): int { return $a === 13 || $b === 13 ? throw new Exception("unlucky") : $a <=> $b; }
}

function drain(SplHeap $heap, array $values): void
{
    foreach ($values as $value) {
        $heap->insert($value);
    }
    echo json_encode(iterator_to_array($heap, false)), "\n";
}

mt_srand(7);
$numbers = array_map(fn() => mt_rand(0, 9) + (mt_rand(0, 1) ? 0 : 0.5), range(1, 30));
$pairs = array_map(fn($i) => [$i % 3, "n" . $i % 4], range(1, 12));
foreach ([$numbers, $pairs, ["b", "10", "9", 9.5, "a", null, true, [1], [1, 0]]] as $values) {
    drain(new SplMinHeap, $values);
    drain(new SplMaxHeap, $values);
}
drain(new ByLength, ["ccc", "a", "bb", "d", "ee", "f"]);

$queue = new SplPriorityQueue;
foreach (range("a", "l") as $index => $letter) {
    $queue->insert($letter, [$index % 2, $index % 3]);
}
echo implode(iterator_to_array($queue)), "\n";

$heap = new Fussy;
foreach ([1, 20, 13, 5] as $value) {
    try {
        $heap->insert($value);
    } catch (Exception $e) {
        echo $e->getMessage(), "\n";
    }
}
var_dump(count($heap), $heap->isCorrupted());
