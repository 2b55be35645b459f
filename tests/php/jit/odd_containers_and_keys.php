<?php
// Quiet reads of what is no container, keys that are neither integers nor strings, and .= on what is no string.

set_error_handler(function ($level, $message) { echo "[$message]"; });

class Bag implements ArrayAccess
{
    public $gone = [];
    public function offsetExists($key): bool { return true; }
    public function offsetGet($key): mixed { return $key; }
    public function offsetSet($key, $value): void {}
    public function offsetUnset($key): void { $this->gone[] = $key; }
}

function quiet_properties($a) { return [isset($a->x), empty($a->x), $a->x ?? "none", $a->x->y ?? "none", $a->x["k"] ?? "none"]; }
function quiet_elements($a, $key) { return [isset($a[$key]), empty($a[$key]), $a[$key] ?? "none", $a[$key][0] ?? "none"]; }
function read($a, $key) { return $a[$key]; }
function write($a, $key) { $a[$key] = "w"; return $a; }
function literal($key) { return [$key => 1]; }
function listed($a) { [$p, $q] = $a; return [$p, $q]; }
function appended($a, $b) { $c = $a .= $b; return [$a, $c]; }
function remove($bag, $key) { unset($bag[$key]); return array_pop($bag->gone); }

/** Calls a function until it is hot, and prints each result that differs from the one before. */
function show(string $function, ...$arguments)
{
    $last = null;
    for ($i = 0; $i < 40; $i++) {
        ob_start();
        echo json_encode($function(...$arguments));
        $printed = ob_get_clean();
        if ($printed !== $last) {
            echo "$function: $printed\n";
        }
        $last = $printed;
    }
}

foreach ([null, 1, "text", ["x" => 1], (object) ["x" => 2], null] as $a) show("quiet_properties", $a);
foreach (["name", "1", "1x", "", "-1", " 1", 1] as $key) show("quiet_elements", "text", $key);
foreach ([null, 1.5, [], new Bag] as $key) show("quiet_elements", 7, $key);
foreach ([1.0, -0.0, 1.5, true] as $key) {
    show("read", ["a", "b"], $key);
    show("write", ["a", "b"], $key);
    show("literal", $key);
}
foreach ([true, 1.0] as $key) show("read", "text", $key);
foreach ([null, [1, 2]] as $a) show("listed", $a);
foreach ([null, 12, true, false, 1.5, "s"] as $a) show("appended", $a, "x");
foreach (["k", 1.5, [1]] as $key) show("remove", new Bag, $key);
