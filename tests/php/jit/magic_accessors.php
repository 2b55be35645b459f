<?php
// Compiled code calls and inlines __get, __set and __isset. Each must still not run again for the same property.

class Bag
{
    private $values = ["a" => 1, "nothing" => null];
    private $hidden = "private";
    public $calls = 0;

    public function __get($name)
    {
        $this->calls++;
        return match ($name) {
            "again" => $this->again ?? "not twice",
            "other" => $this->a + 1,
            "throws" => throw new LogicException($name),
            "cached" => $this->cached = "made once",
            "pauses" => Fiber::suspend($name),
            default => $this->values[$name] ?? "no $name",
        };
    }

    public function __set($name, $value)
    {
        $this->calls++;
        if ($name === "cached" || $name === "kept") {
            $this->$name = $value;
        } else {
            $this->values[$name] = $value;
        }
    }

    public function __isset($name)
    {
        $this->calls++;
        if ($name === "throws") {
            throw new RuntimeException($name);
        }
        return $name === "again" || $name === "other" ? "yes" : $this->values[$name] ?? 0;
    }
}

#[AllowDynamicProperties]
class OpenBag extends Bag
{
}

function read(Bag $bag)
{
    return [$bag->a, $bag->b, $bag->hidden, $bag->again, $bag->other, $bag->cached];
}

function test(Bag $bag)
{
    return [isset($bag->a), isset($bag->b), $bag->a ?? "unset", $bag->b ?? "unset", $bag->nothing ?? "unset", $bag->again ?? 0];
}

function write(Bag $bag, $value)
{
    $bag->b = $value;
    $bag->kept = $value;
    return $bag->kept;
}

function fail(Bag $bag, $quietly)
{
    try {
        return $quietly ? $bag->throws ?? 0 : $bag->throws;
    } catch (Exception $exception) {
        return $exception::class . " at " . $exception->getTrace()[0]["function"];
    }
}

function pause(Bag $bag)
{
    return $bag->pauses;
}

$seen = [];
foreach ([1, 2, 0, "text", 2.5, null, [3]] as $value) {
    for ($i = 0; $i < 60; $i++) {
        $bag = $i % 20 === 0 ? new OpenBag() : $bag;
        $fiber = new Fiber(pause(...));
        $results = [write($bag, $value), read($bag), test($bag), fail($bag, false), fail($bag, true), $fiber->start($bag)];
        // The fiber is in __get, so this is a plain missing property.
        $results[] = @pause($bag);
        $fiber->resume("resumed");
        $results[] = $fiber->getReturn();
        $seen[json_encode($results)] = $bag->calls;
    }
}
print_r($seen);

class Chain
{
    public function __construct(public ?Chain $next)
    {
    }

    public function __get($name)
    {
        return $this->next === null ? 0 : $this->next->length + 1;
    }
}

for ($chain = null, $i = 0; $i < 100; $i++) {
    $chain = new Chain($chain);
}
for ($sum = $i = 0; $i < 100; $i++) {
    $sum += $chain->length;
}
echo $sum, "\n";

class Mortal
{
    public function __get($name)
    {
        $GLOBALS["mortal"] = null;
        return $name;
    }

    public function __isset($name)
    {
        $GLOBALS["mortal"] = null;
        return true;
    }

    public function __destruct()
    {
        $GLOBALS["log"] .= "d";
    }
}

function outlive()
{
    global $mortal, $log;
    $mortal = new Mortal();
    $log .= $mortal->x;
    $mortal = new Mortal();
    $log .= $mortal->y ?? "unset";
}

for ($i = 0; $i < 100; $i++) {
    $log = "";
    outlive();
}
echo $log, "\n";
