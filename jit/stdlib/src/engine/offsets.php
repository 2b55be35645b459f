<?php

namespace Howdah;

// What `$object[$key] ?? null` does with an ArrayAccess.
function offset_or_null($object, $key)
{
    return isset($object[$key]) ? $object[$key] : null;
}
