<?php

function mb_convert_variables(
    string $to_encoding,
    array|string $from_encoding,
    mixed &$var,
    mixed &...$vars,
): string|false {
    $all = [&$var, &$vars];
    $text = "";
    array_walk_recursive($all, static function ($value) use (&$text) {
        $text .= is_string($value) ? $value : "";
    });
    $from = mb_detect_encoding($text, $from_encoding);
    if ($from === false) {
        Howdah\raise(E_WARNING, "mb_convert_variables(): Unable to detect encoding");
        return false;
    }
    $convert = static function (&$value) use (&$convert, $to_encoding, $from) {
        if (is_string($value)) {
            $value = mb_convert_encoding($value, $to_encoding, $from);
        } elseif (is_object($value)) {
            array_walk_recursive($value, $convert);
        }
    };
    array_walk_recursive($all, $convert);
    return $from;
}

function mb_parse_str(string $string, &$result): bool
{
    parse_str($string, $result);
    return $string !== "";
}
