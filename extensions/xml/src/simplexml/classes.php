<?php

class SimpleXMLElement implements Stringable, Countable, RecursiveIterator, Howdah\Indexed
{
    public function __debugInfo(): ?array
    {
        return (array) $this;
    }
}

class SimpleXMLIterator extends SimpleXMLElement
{
}
