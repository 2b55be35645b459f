<?php
// A callee that takes an argument by reference accepts `$this` in silence, and `new` with a notice.
function replace(&$subject) { $name = get_class($subject); $subject = null; return $name; }
function plain($subject) { return get_class($subject); }
class Page
{
    public $title = 'home';

    static function fire($first, &$data) { return $data->title; }

    function run(string $callee)
    {
        echo replace($this), ' ', $callee($this), ' ', replace(subject: $this), ' ', self::fire(1, $this), ' ';
        echo (fn() => replace($this))(), ' ', $this->title, "\n";
        array_walk($this, function ($value, $key) { echo "$key=$value\n"; });
    }
}
set_error_handler(function ($level, $message) { echo $message, "\n"; });
foreach (['plain', 'replace', 'plain', 'replace'] as $callee) {
    (new Page)->run($callee);
    echo $callee(new Page), "\n";
    echo $callee(eval('return new Page;')), "\n";
}
