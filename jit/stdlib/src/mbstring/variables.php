<?php

function mb_convert_variables(
    string $to_encoding,
    array|string $from_encoding,
    mixed &$var,
    mixed &...$vars,
): string|false {
    $all = [&$var, &$vars];
    $strings = [];
    $collect = static function ($string) use (&$strings) {
        return $strings[] = $string;
    };
    if (!Howdah\change_strings($all, $collect)) {
        Howdah\raise(E_WARNING, "mb_convert_variables(): Cannot handle recursive references");
        return false;
    }
    $from = Howdah\source_encoding($to_encoding, $from_encoding, $strings);
    if ($from !== false) {
        Howdah\change_strings($all, static fn ($string) => mb_convert_encoding($string, $to_encoding, $from));
    }
    return $from;
}

namespace Howdah;

// Changes each string within an array or an object. False if that contains itself.
function change_strings(array|object &$container, \Closure $change, int $depth = 0): bool
{
    $isFinite = $depth < 256;
    array_walk($container, static function (&$value) use ($change, $depth, &$isFinite) {
        if (is_string($value)) {
            $value = $change($value);
        } elseif ($isFinite && (is_array($value) || is_object($value) && !$value instanceof \UnitEnum)) {
            $isFinite = change_strings($value, $change, $depth + 1);
        }
    });
    return $isFinite;
}
