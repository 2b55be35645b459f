<?php
// Compiled code notices when a destructor, an error handler or __toString makes its object lazy.

class Counter { public $count = 0; }

class Trigger
{
    public static $counter, $round;
    public static function fire()
    {
        if (self::$round !== 80) return;
        new ReflectionClass(Counter::class)->resetAsLazyGhost(self::$counter, function () { echo "initializing\n"; });
    }
}
class Destructor { public function __destruct() { Trigger::fire(); } }
class Text { public function __toString() { Trigger::fire(); return ''; } }
set_error_handler(fn() => Trigger::fire() ?? true);

foreach (['new Destructor;', '$text = "" . new Text;', '$sum = $i + "1 apple";'] as $statement) {
    Trigger::$counter = new Counter;
    $run = eval('return function ($counter) {
        for ($i = 0; $i < 82; $i++) {
            Trigger::$round = $i;
            $counter->count = 1;
            ' . $statement . '
            $counter->count = 2;
            if ($i >= 79) echo $i, "\n";
        }
    };');
    $run(Trigger::$counter);
}
