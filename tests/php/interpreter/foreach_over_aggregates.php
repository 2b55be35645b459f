<?php

class Wrapper implements IteratorAggregate
{
    public function __construct(private $inner)
    {
    }

    #[ReturnTypeWillChange]
    public function getIterator()
    {
        return ($this->inner)();
    }
}

$kept = new ArrayIterator(["a" => 1, "b" => 2, "c" => 3]);
$sources = [
    fn() => new ArrayIterator(["x" => 1, "y" => 2]),
    fn() => $kept,
    fn() => yield from [5 => "five", 6 => "six"],
    fn() => new Wrapper(fn() => new ArrayIterator([7, 8])),
    fn() => [1],
];
foreach ($sources as $source) {
    try {
        foreach (new Wrapper($source) as $key => $value) {
            echo "$key => $value, with the kept one at ", $kept->key(), "\n";
        }
    } catch (Exception $exception) {
        echo $exception->getMessage(), "\n";
    }
}
