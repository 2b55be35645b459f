<?php
// isset, empty and ?? on $this reach a subclass's magic methods, and a lazy object's initializer.

class User
{
    protected $name;
    public function describe() { return ($this->name ?? 'anonymous') . isset($this->name) . empty($this->name); }
    public function rename($name) { $this->name = $name; }
}

class Proxy extends User
{
    public function __construct() { unset($this->name); }
    public function __isset($property) { return true; }
    public function __get($property) { return 'loaded'; }
}

$ghost = fn() => new ReflectionClass(User::class)->newLazyGhost(fn($user) => $user->rename('initialized'));
foreach ([fn() => new User, fn() => new Proxy, $ghost] as $make) {
    for ($seen = [], $i = 0; $i < 100; $i++) $seen[$make()->describe()] = true;
    echo implode(',', array_keys($seen)), "\n";
}
