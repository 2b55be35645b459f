<?php
// A lazy object is an instance of its final class, and a write initializes it, in code that has only seen plain ones.

final class Point
{
    public int $x;
    public int $y;

    public function __construct() { $this->x = $this->y = 1; }
    public function moveTo(int $x): int { $this->x = $x; return $x; }
}

class Holder { public Point $point; }

function visit(Holder $holder, $any) { return $holder->point->moveTo(5) + ($any instanceof Point ? 10 : 0); }

$lazy = fn() => new ReflectionClass(Point::class)->newLazyGhost(function ($point) { echo "initialized\n"; $point->__construct(); });
$holder = new Holder;
$holder->point = new Point;
for ($i = $sum = 0; $i < 5000; $i++) {
    if ($i === 4990) $holder->point = $lazy();
    $sum += visit($holder, $i < 4995 ? $holder->point : $lazy());
}
echo $sum, ' ', $holder->point->x, ' ', $holder->point->y, "\n";
