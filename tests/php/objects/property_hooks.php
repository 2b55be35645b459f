<?php

require "_attempt.php";

interface Named { public string $name { get; } }
class Person implements Named
{
    public string $name { set => ucfirst($value); }
    public int $length { get => strlen($this->name); }
    public array $tags = [] { get => $this->tags; }
}
class Loud extends Person { public string $name { get => parent::$name::get() . '!'; } }
$person = new Loud;
$person->name = 'ada';
$person->name .= '?';
attempt(fn () => get_object_vars($person));
attempt(fn () => $person->length = 1);
attempt(fn () => $person->tags[] = 1);
attempt(function () use ($person) { unset($person->name); });
