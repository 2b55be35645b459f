<?php
// A method call inlines behind a guard on the class.
// With three classes the guards form a chain, and
// the rarest class fails the most of them.

class Square {
    function area() { return 4.0; }
}
class Circle {
    function area() { return 3.14; }
}
class Line {
    function area() { return 0.0; }
}

function cover($shapes) {
    $area = 0.0;
    foreach ($shapes as $shape) {
        $area += $shape->area();
    }
    return $area;
}

$shapes = [
    ...array_fill(0, 30, new Square),
    ...array_fill(0, 15, new Circle),
    ...array_fill(0, 5, new Line),
];
for ($i = 0; $i < 8000; $i++) {
    $area = cover($shapes);
}
echo round($area, 2), "\n";
