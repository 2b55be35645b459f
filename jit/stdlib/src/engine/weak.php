<?php

final class WeakReference
{
    public function __construct()
    {
        throw new Error('Direct instantiation of WeakReference is not allowed, use WeakReference::create instead');
    }
}

final class WeakMap implements ArrayAccess, IteratorAggregate, Countable
{
    public function &getIterator(): Iterator
    {
        foreach (Howdah\weak_keys($this) as $reference) {
            if ($reference->get() && Howdah\weak_has($this, $reference->get())) {
                yield $reference->get() => $this[$reference->get()];
            }
        }
    }
}
