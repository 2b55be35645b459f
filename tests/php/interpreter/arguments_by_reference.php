<?php
// One call site, whose callee takes its arguments by value or by reference.

function byValue($a, $b)
{
    $a++;
    return "$a $b";
}

function byReference(&$a, $b)
{
    $a++;
    return "$a $b";
}

class Box
{
    public static function both(&$a, &$b)
    {
        $a .= "x";
        $b .= "y";
    }
}

foreach (["byValue", "byReference", "byValue", "byReference"] as $name) {
    $callee = $name(...);
    $number = 1;
    echo $callee($number, $number), " $number\n";
    try {
        echo $callee(5, $number), "\n";
    } catch (Error $error) {
        echo $error->getMessage(), "\n";
    }
    unset($fresh);
    Box::both($fresh, $fresh);
    echo $fresh, " ", preg_match("/(y)/", $fresh, $matches), " $matches[1]\n";
}
