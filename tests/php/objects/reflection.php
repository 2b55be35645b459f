<?php

require "_attempt.php";

/** A shape. */
abstract class Shape implements Countable
{
    final protected const int SIDES = 3;
    private static ?int $made = null;
    function __construct(public readonly string $name = 'shape', int|float ...$lengths) {}
    abstract protected function area(array &$cache = [1, 'a' => true], $unit = PHP_EOL): static;
    function count(): int { return self::SIDES; }
}
echo new ReflectionClass('Shape');
foreach (new ReflectionMethod('Shape', 'area')->getParameters() as $param) {
    attempt(fn () => [$param->name, (string) $param->getType(), $param->getDefaultValue(), $param->getDefaultValueConstantName()]);
}
attempt(fn () => new ReflectionClass('Shape')->getMethod('missing'));
attempt(fn () => new ReflectionFunction('str_pad')->getParameters()[3]->getDefaultValue());
