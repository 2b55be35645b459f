<?php
// A destructor runs before the next instruction, and what it throws belongs to the one that released it.

class Loud
{
    public function __construct(public $name, public $throws = false)
    {
    }

    public function __destruct()
    {
        echo "destroyed $this->name\n";
        if ($this->throws) {
            throw new Exception($this->name);
        }
    }

    public function is($name)
    {
        return $this->name === $name;
    }
}

function overwrite($round)
{
    $held = new Loud("old $round", $round % 2 === 1);
    if ($round >= 0) {
        try {
            $held = strlen("four");
        } catch (Exception $exception) {
            echo "caught ", $exception->getMessage(), "\n";
        }
    } else {
        echo "never\n";
    }
    echo "now $held\n";
}

for ($round = 0; $round < 4; $round++) {
    overwrite($round);
    if ((new Loud("tested $round"))->is("tested 2")) {
        echo "matched\n";
    }
    if (is_object(new Loud("passed $round"))) {
        echo "an object\n";
    }
}
