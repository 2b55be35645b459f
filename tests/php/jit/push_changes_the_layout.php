<?php
// An append can turn a sparse list into a hash, so code after it must not take the array for a list.

function extend(array $row) { $row[] = 'new'; $row[2] = 'changed'; return $row; }
function push(array $row) { array_push($row, 'new'); $row[2] = 'changed'; return $row; }

$sparse = range('a', 'h');
unset($sparse[0], $sparse[1], $sparse[3], $sparse[4], $sparse[5]);
foreach (['extend', 'push'] as $change) {
    foreach ([...array_fill(0, 100, range('a', 'h')), $sparse] as $row) $last = $change($row);
    echo json_encode($last), "\n";
}

function churn(array $queue)
{
    for ($head = 0; $head < 600; $head += 2) {
        unset($queue[$head], $queue[$head + 1]);
        $queue[] = "left $head";
        $queue[] = "right $head";
    }
    return $queue;
}
$queue = churn(array_fill(0, 200, 'start'));
echo count($queue), ' ', array_key_first($queue), ' ', array_key_last($queue), ' ', md5(serialize($queue)), "\n";
