<?php
// Compiled code calls __call and __callStatic directly, and reads an ArrayAccess with ?? by two calls.

class Service implements ArrayAccess
{
    public $log = "";

    public function __call($name, $arguments)
    {
        return $name === "trace" ? debug_backtrace()[0]["function"] : "$name(" . implode(",", $arguments) . ")";
    }

    public static function __callStatic($name, $arguments)
    {
        return static::class . "::$name/" . count($arguments);
    }

    public function inside()
    {
        return Service::fromMethod(1) . " " . self::fromMethod();
    }

    public static function insideStatic()
    {
        return self::fromStatic(1, 2) . " " . Service::fromStatic();
    }

    private function secret()
    {
        return "not from outside";
    }

    public function offsetExists($key): bool
    {
        $this->log .= "e";
        return $key !== "missing";
    }

    public function offsetGet($key): mixed
    {
        $this->log .= "g";
        return $key === "throws" ? throw new Exception("at line " . debug_backtrace()[0]["line"]) : ($key === "null" ? null : $key);
    }

    public function offsetSet($key, $value): void
    {
    }

    public function offsetUnset($key): void
    {
    }
}

class Child extends Service
{
}

function calls(Service $service, $x)
{
    return [
        $service->none(),
        $service->Three($x, 2, 3),
        $service->many(1, 2, 3, 4, 5, 6, 7, $x),
        $service->secret(),
        $service->trace(),
        Service::make($x),
        Child::make(),
        $service->inside(),
        Child::insideStatic(),
    ];
}

function offsets($container, $key)
{
    try {
        return $container[$key] ?? "default";
    } catch (Exception $exception) {
        return $exception->getMessage();
    }
}

function weakly(WeakMap $map, $key, $value)
{
    $map[$key] = [$value];
    $map[$key][] = isset($map[$key]);
    return $map[$key];
}

function unite(array $row, $flag)
{
    $copy = $row;
    $row += ["b" => 2, "a" => 0];
    $row += $row;
    return [$copy, $row, [10, 20][$flag]];
}

$seen = [];
foreach ([1, "two", 3.5] as $x) {
    for ($i = 0; $i < 60; $i++) {
        $service = $i % 7 ? new Service() : new Child();
        $read = array_map(fn($key) => offsets($service, $key), ["key", "missing", "null", "throws", $x]);
        $read[] = offsets(new ArrayObject(["key" => $i % 2 ? null : 5]), "key");
        $results = [calls($service, $x), $read, $service->log, weakly(new WeakMap(), $service, $x), unite(["a" => $x], $i > 30)];
        $seen[json_encode($results)] = true;
    }
}
echo implode("\n", array_keys($seen)), "\n";
