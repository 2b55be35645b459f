<?php
// A name that has fallen back to the global one keeps to it. One that is first used later takes the namespace's.
namespace App;

function early() { return ucfirst('real') . PHP_INT_SIZE; }
function late() { return ucfirst('real') . PHP_INT_SIZE; }

$seen = [early() => true];
if (true) {
    function ucfirst($text) { return 'mock'; }
    define('App\PHP_INT_SIZE', 3);
}
for ($i = 0; $i < 100; $i++) $seen[early()] = $seen[late()] = true;
echo implode(',', array_keys($seen)), "\n";
