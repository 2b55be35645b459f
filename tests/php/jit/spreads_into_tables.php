<?php
// A spread goes into a literal that has names already, until the literal's indexes run out.

function combined($key, $first, $second)
{
    return [$key => 'key', ...$first, 'name' => 'mine', ...$second];
}

for ($i = 0; $i < 500; $i++) {
    $last = combined($i % 2 ? 'text' : $i - 490, ['name' => 1, 2], ['other' => $i, 'name' => 3, 4]);
}
echo json_encode([$last, combined(-5, [1], [2]), combined(PHP_INT_MAX, ['only' => 'names'], [])]), "\n";

try {
    combined(PHP_INT_MAX - 1, [1], [2]);
} catch (Error $error) {
    echo $error->getMessage(), "\n";
}
