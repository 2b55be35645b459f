<?php
// Assigning to an offset of a string changes no other holder of it, whichever way the interpreter takes.

class Buffer
{
    public string $text = 'abc';

    public function put($offset, $byte) { return $this->text[$offset] = $byte; }
}

set_error_handler(function ($level, $message) { echo "[$message]"; });
$buffer = new Buffer;
foreach ([[0, 'x'], [2, 'y'], [-1, 'z'], [1, 'long'], [1, 7], [5, 'p'], [-9, 'q'], ['0', 'r']] as [$offset, $byte]) {
    $before = $text = $buffer->text;
    $nested = [$text];
    $keyed = [$text => true];
    $text[$offset] = $byte;
    $nested[0][$offset] = $byte;
    echo json_encode([$buffer->put($offset, $byte), $before, $text, $nested, $buffer, isset($keyed[$text])]), "\n";
}

$itself = 'a';
var_dump($itself[0] = $itself, $itself);
