<?php

require "_attempt.php";

class Point
{
    function __construct(public readonly int $x, public readonly array $tags = [], public private(set) int $moves = 0) {}
    function __clone() { $this->tags = ['copy']; attempt(fn () => $this->tags = ['again']); }
    function withX(int $x) { return clone($this, ['x' => $x, 'moves' => $this->moves + 1]); }
}
$point = new Point(1);
attempt(fn () => $point->x++);
attempt(fn () => $point->tags[] = 1);
attempt(fn () => $point->moves = 1);
attempt(fn () => $point->withX(2));
attempt(fn () => clone($point, ['x' => 3]));
