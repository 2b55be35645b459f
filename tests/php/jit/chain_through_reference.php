<?php
// Compiled code steps through an element that is a reference, and the interpreter does the chain's last step.

function mark(array $row, int $digit)
{
    $alias = &$row['text'];
    for ($i = 0; $i < 3; $i++) {
        $row['text'][$i] = $digit;
    }
    return $alias;
}

for ($round = 0, $seen = []; $round < 200; $round++) {
    $seen[mark(['text' => 'abcd'], $round % 2)] = true;
}
echo implode(' ', array_keys($seen)), "\n";
