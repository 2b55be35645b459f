<?php
// Run with: --jit eager
require __DIR__ . "/timing.php";

$describe = static function (array $order): string { // slow: didn't repay itself
    $total = $order["price"] * $order["count"] + $order["postage"];
    $tax = intdiv($total * ($order["name"] === "tea" ? 5 : 20), 100);
    $parts = ["{$order["count"]} of {$order["name"]}", "at {$order["price"]}", "for $total"];
    $parts[] = $tax > 0 ? "with $tax of tax" : "free of tax";
    $parts[] = strtoupper($order["name"]) . "-" . strlen($order["name"]) . "-" . $order["count"] % 7;
    $parts[] = $order["postage"] > $order["price"] ? "mostly postage" : "postage: {$order["postage"]}";
    $parts[0] = ucfirst($parts[0]) . ($order["count"] % 2 ? ";" : ",");
    return implode(" ", $parts);
};
$made = 0;
time_beside_other_work(function () use ($describe, &$made) {
    // A closure is compiled again for each class that it is bound to.
    $class = "Scope" . $made++;
    eval("class $class {}");
    $bound = Closure::bind($describe, null, $class);
    for ($i = 0; $i < 20; $i++) {
        $bound(["name" => "tea", "price" => 3, "count" => $i, "postage" => 2]);
    }
});
