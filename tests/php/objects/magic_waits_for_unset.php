<?php

require "_attempt.php";

class Deferred
{
    public int $never;
    public int $later;
    function __construct() { unset($this->later); }
    function __get($name) { echo "get $name\n"; return $name === 'later' ? $this->later = 7 : $this->$name ?? 'none'; }
    function __isset($name) { echo "isset $name\n"; return false; }
}
$object = new Deferred;
attempt(fn () => $object->never);
attempt(fn () => [$object->later, $object->later]);
attempt(fn () => $object->other);
attempt(fn () => [isset($object->never), empty($object->other)]);
