<?php

namespace Howdah;

// What `$object[$key] ?? null` does with an ArrayAccess.
function offset_or_null($object, $key)
{
    return isset($object[$key]) ? $object[$key] : null;
}

// What `empty($object[$key])` does with one.
function offset_is_empty($object, $key)
{
    return !isset($object[$key]) || !$object[$key];
}

// What `clone` does with an object that has a public __clone method.
function clone_with_hook($object)
{
    $copy = copy_for_hook($object);
    $copy->__clone();
    return $copy;
}
