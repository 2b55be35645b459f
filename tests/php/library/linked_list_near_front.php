<?php
// Adding and removing near the front of a list and further in, while it is being walked.

mt_srand(7);
$list = new SplDoublyLinkedList;
$hash = "";
for ($i = 0; $i < 3000; $i++) {
    $count = count($list);
    match ($count < 30 ? mt_rand(0, 2) : mt_rand(0, 5)) {
        0 => $list->add(mt_rand(0, $count), $i),
        1 => $list->push($i),
        2 => $list->unshift($i),
        3, 4 => $list->offsetUnset(mt_rand(0, $count - 1)),
        5 => $list->shift(),
    };
    $hash = md5($hash . implode(",", iterator_to_array($list)) . $list->bottom());
}
echo $hash, "\n";

$list = new SplDoublyLinkedList;
array_map($list->push(...), range("a", "h"));
foreach ($list as $letter) {
    echo $letter;
    match ($letter) {
        "b" => $list->add(0, "x"),
        "c" => $list->add(5, "y"),
        "d" => $list->offsetUnset(1),
        "e" => $list->offsetUnset(6),
        default => null,
    };
}
$list->rewind();
$list->next();
$list->add(3, "z");
$list->offsetUnset(0);
echo " ", $list->current(), " ", implode(iterator_to_array($list)), "\n";
