<?php

namespace Howdah;

// The iterator that a Traversable stands for.
function iterator_of($traversable)
{
    while ($traversable instanceof \IteratorAggregate) {
        $inner = $traversable->getIterator();
        if (!$inner instanceof \Traversable || $inner === $traversable) {
            $class = $traversable::class;
            throw new \Exception(
                "Objects returned by $class::getIterator() must be traversable or implement interface Iterator"
            );
        }
        $traversable = $inner;
    }
    return $traversable;
}

// `foreach` walks these in place of an object, so that the object's methods are ordinary calls.
// Nothing can tell how far an ArrayIterator has got if the loop is all that holds it.
function iterate_values($iterator, $is_unshared)
{
    if ($is_unshared && \get_class($iterator) === \ArrayIterator::class && \is_array($iterator->__storage)) {
        foreach ($iterator->__storage as $value) {
            yield $value;
        }
        return;
    }
    $iterator = iterator_of($iterator);
    for ($iterator->rewind(); $iterator->valid(); $iterator->next()) {
        yield $iterator->current();
    }
}

function iterate_pairs($iterator, $is_unshared)
{
    if ($is_unshared && \get_class($iterator) === \ArrayIterator::class && \is_array($iterator->__storage)) {
        foreach ($iterator->__storage as $key => $value) {
            yield $key => $value;
        }
        return;
    }
    $iterator = iterator_of($iterator);
    for ($iterator->rewind(); $iterator->valid(); $iterator->next()) {
        $value = $iterator->current();
        yield $iterator->key() => $value;
    }
}

// The array that stands for a Traversable in `[...$traversable]`, or in a call's arguments.
function collect_to_spread($traversable, $is_for_call)
{
    $collected = [];
    foreach ($traversable as $key => $value) {
        if (!\is_int($key) && !\is_string($key)) {
            $target = $is_for_call ? "argument" : "array";
            throw new \Error("Keys must be of type int|string during $target unpacking");
        }
        if (\is_int($key) || (string) (int) $key === $key) {
            $collected[] = $value;
        } elseif ($is_for_call && \array_key_exists($key, $collected)) {
            throw new \Error("Named parameter \$$key overwrites previous argument");
        } else {
            $collected[$key] = $value;
        }
    }
    return $collected;
}

function internal_iterator($entry)
{
    $iterator = instantiate(\InternalIterator::class);
    $iterator->__entry = $entry;
    return $iterator;
}
