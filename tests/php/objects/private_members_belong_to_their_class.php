<?php

require "_attempt.php";

class Base
{
    private $name = 'base';
    protected $shared = 1;
    private function who() { return 'base'; }
    function report() { return [$this->name, $this->who(), get_object_vars($this)]; }
}
class Derived extends Base
{
    public $name = 'derived';
    function who() { return 'derived'; }
    private static function hidden() {}
}
$object = new Derived;
attempt($object->report(...));
attempt(fn () => [$object->name, $object->who(), array_keys((array) $object)]);
attempt(fn () => $object->shared);
attempt(fn () => Derived::hidden());
attempt(fn () => array_map([$object, 'hidden'], [1]));
