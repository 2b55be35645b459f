<?php
// References and cycles survive serializing.

class Node
{
    public $next;
    protected int $weight = 1;
    private $tags = ["a" => 1.5];
}

$node = new Node();
$node->next = $node;
$shared = "x";
$text = serialize([$node, &$shared, &$shared, new ArrayObject([1])]);
echo strtr($text, "\0", "~"), "\n";
$copy = unserialize($text);
$copy[1] = "y";
var_dump($copy[0]->next === $copy[0], $copy[2], $copy[3][0], unserialize("a:1:{i:0;"));
