<?php
// One call meets closures, names and pairs, and lists of arguments of every length.

class Greeter
{
    public function __construct(public $word = 'hello') {}

    public function greet(...$names)
    {
        return $this->word . count($names);
    }

    public static function named($first = 'nobody')
    {
        return static::class . $first;
    }

    public function __call($name, $args)
    {
        return $name . count($args);
    }

    public function __invoke()
    {
        return 'invoked';
    }
}

class Child extends Greeter {}

function call_one(callable $callback)
{
    return $callback(1);
}

function call_all($callback, $args)
{
    return $callback(0, ...$args);
}

$callbacks = [
    [new Greeter(), 'greet'], ['Greeter', 'named'], [Child::class, 'named'], [new Child(), 'named'], 'Child::named',
    [new Greeter('hi'), 'missing'], new Greeter(), fn(...$all) => array_sum($all),
];
for ($i = 0, $seen = ''; $i < 300; $i++) {
    $args = array_slice(range(1, 20), 0, $i % 21);
    foreach ($callbacks as $callback) {
        $seen = md5($seen . call_one($callback) . call_all($callback, $args));
    }
    $alias = &$args[0];
    unset($args[2]);
    $seen .= call_all('max', [...$args, 1]) . call_all($callbacks[7], $args) . call_all([new Greeter("new $i"), 'greet'], $args);
    unset($alias);
}
echo $seen, "\n";

foreach ([['Greeter', 'greet'], ['Nowhere', 'named'], [1, 2], 'nothing', 5] as $callback) {
    try {
        call_all($callback, []);
    } catch (Error $error) {
        echo $error->getMessage(), "\n";
    }
}
