<?php

function entries(...$pairs)
{
    foreach ($pairs as [$key, $value]) {
        yield $key => $value;
    }
}

for ($round = 0; $round < 3; $round++) {
    echo json_encode([5 => 'a', 'b' => 0, ...entries([9, 1], ['b', 2], ['7', 3], ['07', 4], ['-0', 5], ['b', 6])]), "\n";
    echo json_encode([0, ...SplFixedArray::fromArray([1, 2]), ...new ArrayObject(['k' => 3])]), "\n";
    try {
        [...entries([0, 1], [1.5, 2])];
    } catch (Error $error) {
        echo $error->getMessage(), ' on line ', $error->getLine(), ', ', count($error->getTrace()), " calls\n";
    }
}

class Doubled extends SplFixedArray
{
    public function getIterator(): Iterator
    {
        yield from [$this[0] * 2];
    }
}
$doubled = new Doubled(1);
$doubled[0] = 21;
echo json_encode([...$doubled]), "\n";

$growing = SplFixedArray::fromArray([1]);
foreach ($growing as $index => $value) {
    echo "$index ";
    $growing->setSize(min($index + 2, 3));
}
