<?php
// empty() asks whether a member is there, and only then for its value, wherever compiled code leaves off in between.

class Bag implements ArrayAccess
{
    public $calls = '';

    public function __construct(private array $values) {}

    public function __isset($name)
    {
        $this->calls .= 'i';
        return array_key_exists($name, $this->values);
    }

    public function __get($name)
    {
        // While empty() is asking, this isset() calls nothing.
        $this->calls .= isset($this->$name) ? 'G' : 'g';
        $value = $this->values[$name];
        return $value instanceof Exception ? throw $value : $value;
    }

    public function offsetExists(mixed $key): bool
    {
        $this->calls .= 'e';
        return array_key_exists($key, $this->values);
    }

    public function offsetGet(mixed $key): mixed
    {
        $this->calls .= 'o';
        return $this->values[$key];
    }

    public function offsetSet(mixed $key, mixed $value): void {}

    public function offsetUnset(mixed $key): void {}
}

function ask(array $values)
{
    $bag = new Bag($values);
    try {
        return (int) empty($bag->member) . (int) empty($bag['member']) . $bag->calls;
    } catch (Exception) {
        return "thrown $bag->calls " . (int) isset($bag->member);
    }
}

for ($i = 0; $i < 500; $i++) {
    $last = [ask([]), ask(['member' => $i & 1])];
}
foreach ([null, '0', 'text', 0.0, -0.0, 0.5, [], [0], new stdClass(), new Exception()] as $value) {
    $last[] = ask(['member' => $value]);
}
echo implode(', ', $last), "\n";
