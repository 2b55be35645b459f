<?php
// A typed property of a new object is uninitialized, not unset, even if its memory last held an unset one.

class Record
{
    public int $value;

    public function __get($name) { return 1; }
}

for ($i = $magic = $errors = 0; $i < 3000; $i++) {
    $record = new Record;
    try { $magic += $record->value; } catch (Error) { $errors++; }
    unset($record->value);
    $magic += $record->value;
    $record = null;
}
echo "$magic $errors\n";
