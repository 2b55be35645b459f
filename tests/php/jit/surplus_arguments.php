<?php
// A call that meets many closures gives each what it takes of the arguments, and keeps the rest for it.

function each_of($items, $callback)
{
    $results = [];
    foreach ($items as $key => $item) {
        $results[] = $callback($item, $key, [$key]);
    }
    return $results;
}

function bump_all(&$items, $callback)
{
    foreach ($items as $key => &$item) {
        $callback($item, $key);
    }
}

$callbacks = [
    fn() => 0,
    fn($item) => $item,
    fn($item, $key) => "$key=$item",
    fn($item, $key, $list) => $list,
    fn($item, $key, $list, $more = 'default') => $more,
    fn($item, ...$rest) => $rest,
    function ($item) { return func_get_args(); },
    function () { return debug_backtrace(0, 1)[0]['args']; },
];
$bumpers = [function (&$item) { $item++; }, function (&$item, $key) { $item += strlen($key); }, function ($item) { $item++; }];
$items = ['a' => 1, 'bc' => 2];
for ($i = 0; $i < 300; $i++) {
    $last = array_map(fn($callback) => each_of($items, $callback), $callbacks);
    bump_all($items, $bumpers[$i % 3]);
}
echo json_encode($last), "\n", json_encode($items), "\n";
