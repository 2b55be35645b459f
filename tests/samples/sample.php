<?php
function price($item) {
    return $item['cents'];
}

function total($items) {
    $total = 0;
    foreach ($items as $item) {
        $total += price($item);
        if ($total < 0) {
            echo "never";
        }
    }
    return $total;
}

$items = array_fill(0, 40, ['cents' => 2]);
$items[20] = ['cents' => 0.5];
for ($day = 0; $day < 2000; $day++) {
    $sum = total($items);
}
echo "sum $sum\n";
