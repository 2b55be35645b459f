<?php

// Built-ins that skip over runs of plain bytes, with the odd byte at each place in a run.
foreach ([0, 1, 7, 8, 9, 15, 16, 3071, 3072, 3073] as $length) {
    $run = str_repeat('m', $length);
    echo $length, ': ', strcmp("{$run}a", "{$run}d"), ' ', strcmp("{$run}za", "{$run}az"), ' ';
    echo strcmp($run, "{$run}a"), ' ', strcmp($run, $run), "\n";
    foreach (["\\", "\\\\", "\\\\\\0", "'\0\"x", "é\u{1F418}/\n\x01"] as $odd) {
        $text = "$run$odd$run$odd";
        $results = [stripslashes($text), addslashes($text), quotemeta($text), json_encode($text)];
        echo '  ', addcslashes(str_replace($run, '~', implode(' ', $results)), "\0..\37"), "\n";
    }
}

var_dump(soundex('Tymczak and friends'), soundex('Lee'));
echo json_encode([array_combine(['a', '1', 2, 'a'], [1, 2, 3, 4]), array_fill_keys(['0', '1'], 5), array_fill_keys([], 0)]), "\n";
echo implode(', ', [0, -1, 9, 10, PHP_INT_MIN, PHP_INT_MAX]), '|', implode('', [7]), "\n";
