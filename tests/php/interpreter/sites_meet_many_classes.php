<?php
// What a site has cached for one class must not serve another.

class Base
{
    protected $value = "base";
    public ?Base $next = null;
    private $secret = "base's";

    public function value()
    {
        return $this->value . " " . $this->secret;
    }

    public function set($value)
    {
        $this->value = $value;
    }

    public static function create()
    {
        return static::class;
    }

    public function viaSelf()
    {
        return self::create();
    }

    public static function link($from, $to)
    {
        $from->next = $to;
    }
}

class Shadowing extends Base
{
    private $secret = "child's";
}

class Hooked extends Base
{
    protected $value = "unused" {
        get => "hooked";
        set {
            echo "hook got $value\n";
        }
    }
}

class Stranger
{
    public $padding = 0;
    public ?int $next = null;

    public function value()
    {
        return "stranger";
    }

    private function set($value)
    {
    }

    public function __call($name, $arguments)
    {
        echo "__call $name\n";
    }
}

$objects = [new Base(), new Shadowing(), new Hooked(), new Stranger()];
$objects[] = new ReflectionClass(Base::class)->newLazyGhost(function () {
    echo "initialized\n";
});
for ($round = 0; $round < 3; $round++) {
    foreach ($objects as $object) {
        $object->set("round $round");
        $method = $round % 2 ? "VALUE" : "value";
        echo $object->$method(), ", ", $object->value(), ", ", $object->viaSelf(), "\n";
        foreach ([$objects[1], 5, $objects[3]] as $next) {
            try {
                Base::link($object, $next);
            } catch (TypeError $error) {
                echo $error->getMessage(), "\n";
            }
        }
    }
}
Base::link($objects[1], null);
