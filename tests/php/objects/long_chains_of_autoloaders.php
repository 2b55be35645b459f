<?php

// Each loader notes that it was asked. Some declare a class, and one changes the chain while it is being walked.
$asked = [];
function loader(string $label, ?Closure $action = null): Closure
{
    return function ($class) use ($label, $action) {
        $GLOBALS['asked'][] = $label;
        $action && $action($class);
    };
}

function ask(string $class): void
{
    $GLOBALS['asked'] = [];
    try {
        $found = var_export(class_exists($class), true);
    } catch (Throwable $thrown) {
        $found = $thrown->getMessage() . ' through ' . count($thrown->getTrace()) . ' calls';
    }
    echo "$class: $found, after ", implode('', $GLOBALS['asked']), "\n";
}

final class Registry
{
    public static function install(): void
    {
        spl_autoload_register([self::class, 'load']);
    }

    private static function load(string $class): void
    {
        $GLOBALS['asked'][] = 'P';
    }
}

spl_autoload_register(loader('a'));
spl_autoload_register($second = loader('b', fn($class) => match ($class) {
    'Unrelated' => eval('class Bystander {}'),
    'Nested' => class_exists('Missing'),
    'Append' => spl_autoload_register(loader('z')),
    default => null,
}));
spl_autoload_register(loader('c', fn($class) => $class === 'Early' && eval("class $class {}")));
spl_autoload_register(loader('d', fn($class) => $class === 'Alias' && class_alias(Registry::class, $class)));
Registry::install();
spl_autoload_register(loader('e', fn($class) => $class === 'Throwing' && throw new Exception('refused')));
spl_autoload_register(function () {
    $GLOBALS['asked'][] = 'f' . func_num_args();
});
spl_autoload_register(loader('g', fn($class) => $class === 'Where' && print(debug_backtrace()[2]['function'] . "\n")));
spl_autoload_register(loader('h', fn($class) => $class === 'Late' && eval("class $class {}")));

for ($round = 0; $round < 6000; $round++) {
    class_exists('Missing');
    $asked = [];
}
foreach (['Missing', 'Early', 'Late', 'Alias', 'Unrelated', 'Nested', 'Throwing', 'Where', 'Append', 'Missing'] as $class) {
    ask($class);
}
spl_autoload_unregister($second);
ask('Missing');
