<?php
// strtolower keeps its last result. Changing that result or the name afterwards changes no later one.

function fold($name)
{
    return strtolower($name);
}

for ($i = 0, $seen = ''; $i < 500; $i++) {
    $name = "Name$i";
    $first = fold($name);
    $first .= 'X';
    $second = fold($name);
    $name .= 'Y';
    $name[0] = 'G';
    $seen = md5($seen . $first . $second . fold($name) . fold(fold($name)) . fold(str_repeat('Long', $i)) . fold(''));
}
echo "$first $second $name $seen\n";
