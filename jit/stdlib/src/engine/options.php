<?php

// The number of colons after an option says whether it takes no value, needs one, or may have one.
function getopt(string $short_options, array $long_options = [], &$rest_index = null): array|false
{
    preg_match_all('/([a-z0-9])(:{0,2})/i', $short_options, $parts);
    $short = array_combine($parts[1], array_map(strlen(...), $parts[2]));
    $long = [];
    foreach ($long_options as $option) {
        $name = rtrim($option, ":");
        $long[$name] = strlen($option) - strlen($name);
    }

    $arguments = $_SERVER["argv"];
    $found = [];
    $index = 1;
    while (strlen($argument = $arguments[$index] ?? "") > 1 && $argument[0] === "-") {
        $index++;
        if ($argument === "--") {
            break;
        }
        $is_long = $argument[1] === "-";
        $rest = substr($argument, $is_long ? 2 : 1);
        while ($rest !== "") {
            $name = substr($rest, 0, $is_long ? strcspn($rest, "=") : 1);
            $rest = substr($rest, strlen($name));
            $colons = ($is_long ? $long : $short)[$name] ?? null;
            $value = match (true) {
                $colons === null => null,
                $colons > 0 && $rest !== "" => $rest[0] === "=" ? substr($rest, 1) : $rest,
                $colons === 1 => $index < count($arguments) ? $arguments[$index++] : null,
                default => false,
            };
            if ($value !== null) {
                $found[$name][] = $value;
            }
            if ($is_long || $colons > 0) {
                break;
            }
        }
    }
    $rest_index = $index;
    return array_map(static fn($values) => count($values) > 1 ? $values : $values[0], $found);
}
