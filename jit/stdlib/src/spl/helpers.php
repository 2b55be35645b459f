<?php

namespace Howdah;

function include_file($path)
{
    include_once $path;
}

// The properties that a container shows in a dump: its own, and then its state as private ones.
function debug_view($object, $class, $state)
{
    $view = \get_mangled_object_vars($object);
    foreach ($state as $name => $value) {
        $view["\0$class\0$name"] = $value;
    }
    return $view;
}

// Checks the types in what `__unserialize` is given.
function check_serialized($data, ...$types)
{
    foreach ($types as $index => $type) {
        if (!\array_key_exists($index, $data) || $type !== "mixed" && \get_debug_type($data[$index]) !== $type) {
            throw new \UnexpectedValueException("Incomplete or ill-typed serialization data");
        }
    }
}

// Throws for an argument of the built-in that is running.
function refuse_argument($argument, $problem, $class = \ValueError::class)
{
    $call = \debug_backtrace(\DEBUG_BACKTRACE_IGNORE_ARGS, 1)[0];
    $name = isset($call["class"]) ? "$call[class]::$call[function]" : $call["function"];
    throw new $class("$name(): Argument $argument $problem");
}

function labelled_entries($entries)
{
    $labelled = [];
    foreach ($entries as [$object, $info]) {
        $labelled[] = ["obj" => $object, "inf" => $info];
    }
    return $labelled;
}

function unconstructed()
{
    throw new \Error("The object is in an invalid state as the parent constructor was not called");
}

// Calls a function for a method, and turns a warning into an exception that names the method.
function throwing_warnings($class, $method, $function, ...$arguments)
{
    $warning = null;
    \set_error_handler(static function ($level, $message) use (&$warning) {
        $warning ??= $message;
    });
    try {
        $result = $function(...$arguments);
    } finally {
        \restore_error_handler();
    }
    return $warning === null ? $result : throw new $class($method . \strstr($warning, "("));
}

// An iterator that wraps another passes on the calls that it has no method for.
function forward_call($outer, $inner, $name, $arguments)
{
    if ($inner === null || !\is_callable([$inner, $name])) {
        throw new \Error("Call to undefined method " . $outer::class . "::$name()");
    }
    return $inner->$name(...$arguments);
}

// Calls autoloaders in turn until one has caused an event, or the next is null. Gives the position of the last.
function ask_autoloaders($loaders, $position, $class, &$events)
{
    $before = $events;
    while (true) {
        $loaders[$position]($class);
        if ($events !== $before || !isset($loaders[$position + 1])) {
            return $position;
        }
        $position++;
    }
}
