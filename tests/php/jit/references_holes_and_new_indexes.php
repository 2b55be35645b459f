<?php
// Instructions that have met a reference, a hole or the end of a list get code for that, which suits the plain case too.

class Hooks
{
    public $levels = [];
    public $table = ['on' => [1, 2]];
    public int $typed = 0;

    public function enter($level)
    {
        $this->levels[$level] = $level;
        $this->table['on'][$level % 3] = count($this->levels);
        $this->table['on'][0]++;
        return $this->table['on'][1];
    }
}

function total($list)
{
    $sum = 0;
    foreach ($list as $key => $value) {
        $sum += $key * $value;
    }
    return $sum;
}

function put(&$array, $key, $value)
{
    $array[$key] = $value;
    return $array[$key] ?? 'none';
}

for ($i = $sum = 0; $i < 400; $i++) {
    $hooks = new Hooks();
    if ($i % 3 === 0) {
        $alias = &$hooks->table;
    } elseif ($i % 3 === 1) {
        $alias = &$hooks->table['on'];
    }
    foreach ([0, 1, 2, $i % 7, -$i % 2 + 1] as $level) {
        $sum += $hooks->enter($level);
    }
    $sum += strlen(json_encode([$hooks, $alias]));
}
echo $sum, json_encode([$hooks, $alias]), "\n";

for ($i = $sum = 0; $i < 400; $i++) {
    $list = range(1, 6);
    $element = &$list[$i % 6];
    unset($list[$i % 5], $list[$i % 11]);
    $element = $i;
    $sum += total($list);
}
echo $sum, "\n";

$hooks = new Hooks();
for ($i = $errors = 0; $i < 400; $i++) {
    $array = $i % 2 ? [0, &$hooks->typed] : ['x' => 0];
    foreach ([2, 'x', 1, '3', 'y', 100] as $key) {
        try {
            $last = put($array, $key, $i % 50 === 49 ? 'text' : "$i");
        } catch (TypeError) {
            $errors++;
        }
    }
}
echo $errors, json_encode([$array, $hooks->typed, $last]), "\n";
