<?php
// Compiled code lowers and restores the error level for `@` by itself.

function level($wanted = null)
{
    return $wanted === null ? error_reporting() : error_reporting($wanted);
}

function levels($wanted)
{
    error_reporting(E_ALL & ~E_NOTICE);
    $inside = @[level(), @level(), level($wanted)];
    return [...$inside, level()];
}

for ($i = 0; $i < 500; $i++) {
    $last = [levels(null), levels(E_WARNING), levels(E_ERROR)];
}
echo json_encode($last), "\n";
