<?php
// With ARRAY_AS_PROPS, a name stands for an element only while the flag is set and no property has the name.

class Shouting extends ArrayObject
{
    public $declared = 'property';

    public function offsetGet(mixed $key): mixed
    {
        return strtoupper(parent::offsetGet($key));
    }
}

function touch_name($bag, $value)
{
    $bag->name = $value;
    return $bag->name;
}

$bag = new ArrayObject([], ArrayObject::ARRAY_AS_PROPS);
$shouting = new Shouting([], ArrayObject::ARRAY_AS_PROPS);
for ($i = 0; $i < 500; $i++) {
    $last = touch_name($bag, "bag $i") . touch_name($shouting, "loud $i") . $shouting->declared;
}
echo $last, json_encode([$bag, $shouting]), "\n";

$bag->setFlags(0);
echo @touch_name($bag, 'dynamic'), ' ', $bag['name'], "\n";
$bag->setFlags(ArrayObject::ARRAY_AS_PROPS);
echo touch_name($bag, 'still dynamic'), ' ', $bag['name'], "\n";
