<?php
// One form stands for several instructions. Each case here is one where its last part needs more than the common case.

class Counter
{
    public int $count = 0;
    public $items = [1, 2];

    public function item($index)
    {
        return $this->items[$index];
    }
}

function assignToTypedReference(Counter $counter, $text)
{
    $alias = &$counter->count;
    $alias = trim($text);
    return $alias;
}

function branchOn($numbers)
{
    return $numbers[0] ? "yes" : "no";
}

function length($value)
{
    return strlen($value);
}

set_error_handler(function ($level, $message, $file, $line) {
    echo "line $line: $message\n";
});
$counter = new Counter();
foreach ([" 1", " 2", " 3"] as $text) {
    var_dump(assignToTypedReference($counter, $text));
}
foreach ([1, 0, 0.5, NAN, "0", [], null] as $value) {
    echo branchOn([$value]), "\n";
}
foreach (["ab", "abc", 1234, null] as $value) {
    var_dump(length($value));
}
foreach ([[7, 8], [7, 8], [7], "xy", new ArrayObject([1 => "boxed"]), [5, 6]] as $items) {
    $counter->items = $items;
    var_dump($counter->item(1));
}
