<?php

final class DOMException extends Exception
{
    public $code;
}

interface DOMParentNode
{
    public function append(...$nodes): void;
    public function prepend(...$nodes): void;
    public function replaceChildren(...$nodes): void;
}

interface DOMChildNode
{
    public function remove(): void;
    public function before(...$nodes): void;
    public function after(...$nodes): void;
    public function replaceWith(...$nodes): void;
}

class DOMImplementation
{
    public function hasFeature(string $feature, string $version): bool
    {
        return strtolower($feature) === "xml" ? in_array($version, ["1.0", "2.0", ""], true) : strtolower($feature) === "core" && $version === "1.0";
    }
}

class DOMNode
{
    public const int DOCUMENT_POSITION_DISCONNECTED = 1, DOCUMENT_POSITION_PRECEDING = 2, DOCUMENT_POSITION_FOLLOWING = 4;
    public const int DOCUMENT_POSITION_CONTAINS = 8, DOCUMENT_POSITION_CONTAINED_BY = 16, DOCUMENT_POSITION_IMPLEMENTATION_SPECIFIC = 32;

    public string $nodeName;
    public ?string $nodeValue;
    public int $nodeType;
    public ?DOMNode $parentNode;
    public ?DOMElement $parentElement;
    public DOMNodeList $childNodes;
    public ?DOMNode $firstChild;
    public ?DOMNode $lastChild;
    public ?DOMNode $previousSibling;
    public ?DOMNode $nextSibling;
    public ?DOMNamedNodeMap $attributes;
    public bool $isConnected;
    public ?DOMDocument $ownerDocument;
    public ?string $namespaceURI;
    public string $prefix;
    public ?string $localName;
    public ?string $baseURI;
    public string $textContent;

    public function C14NFile(string $uri, bool $exclusive = false, bool $withComments = false, ?array $xpath = null, ?array $nsPrefixes = null): int|false
    {
        return Howdah\xml_write_file($uri, self::C14N($exclusive, $withComments, $xpath, $nsPrefixes));
    }

    public function isSupported(string $feature, string $version): bool
    {
        return new DOMImplementation()->hasFeature($feature, $version);
    }

    public function __sleep(): array
    {
        throw new Exception("Serialization of '" . static::class . "' is not allowed, unless serialization methods are implemented in a subclass");
    }

    public function __wakeup(): void
    {
        throw new Exception("Unserialization of '" . static::class . "' is not allowed, unless unserialization methods are implemented in a subclass");
    }

    protected function __dump(): array
    {
        return Howdah\dom_dump($this);
    }
}

class DOMNameSpaceNode
{
    public string $nodeName;
    public ?string $nodeValue;
    public int $nodeType;
    public string $prefix;
    public ?string $localName;
    public ?string $namespaceURI;
    public bool $isConnected;
    public ?DOMDocument $ownerDocument;
    public ?DOMNode $parentNode;
    public ?DOMElement $parentElement;

    protected function __dump(): array
    {
        return Howdah\dom_dump($this);
    }
}

class DOMDocumentFragment extends DOMNode implements DOMParentNode
{
    public ?DOMElement $firstElementChild;
    public ?DOMElement $lastElementChild;
    public int $childElementCount;
}

class DOMDocument extends DOMNode implements DOMParentNode
{
    public ?DOMDocumentType $doctype;
    public DOMImplementation $implementation;
    public ?DOMElement $documentElement;
    public ?string $actualEncoding;
    public ?string $encoding;
    public ?string $xmlEncoding;
    public bool $standalone;
    public bool $xmlStandalone;
    public ?string $version;
    public ?string $xmlVersion;
    public bool $strictErrorChecking;
    public ?string $documentURI;
    public mixed $config;
    public bool $formatOutput;
    public bool $validateOnParse;
    public bool $resolveExternals;
    public bool $preserveWhiteSpace;
    public bool $recover;
    public bool $substituteEntities;
    public ?DOMElement $firstElementChild;
    public ?DOMElement $lastElementChild;
    public int $childElementCount;

    // An included document's own inclusions are followed only so deep, which also ends a loop of them.
    public function xinclude(int $options = 0): int|false
    {
        $inclusions = $this->getElementsByTagNameNS("http://www.w3.org/2001/XInclude", "include");
        for ($count = 0; $inclusion = $inclusions->item(0); $count++) {
            $path = $inclusion->getAttribute("href");
            $path = preg_match('~^(/|\w+://)~', $path) ? $path : dirname(($inclusion->baseURI ?? "./") . "x") . "/$path";
            if ($inclusion->hasAttribute("xpointer") || $count === 1000) {
                throw new Error("Howdah does not support XPointer, or more than 1,000 inclusions");
            }
            $part = new DOMDocument();
            $isText = $inclusion->getAttribute("parse") === "text";
            $fallback = $inclusion->getElementsByTagNameNS($inclusion->namespaceURI, "fallback")->item(0);
            if ($fallback && !file_exists($path)) {
                $inclusion->replaceWith(...iterator_to_array($fallback->childNodes));
            } elseif ($isText ? ($text = file_get_contents($path)) !== false : $part->load($path, $options)) {
                $inclusion->replaceWith($isText ? $text : $this->importNode($part->documentElement, true));
            } else {
                return -1;
            }
        }
        return $count ?: false;
    }
}

class DOMNodeList implements IteratorAggregate, Countable, Howdah\Indexed
{
    public int $length;

    public function getIterator(): Iterator
    {
        $followsSiblings = Howdah\dom_lists_children($this);
        for ($index = 0, $node = self::item(0); $node; $node = $followsSiblings ? $node->nextSibling : self::item($index)) {
            yield $index++ => $node;
        }
    }

    public function offsetExists(mixed $offset): bool
    {
        return is_numeric($offset) && self::item((int) $offset);
    }

    public function offsetGet(mixed $offset): mixed
    {
        return is_numeric($offset) ? self::item((int) $offset) : null;
    }

    protected function __dump(): array
    {
        return ["length" => $this->length];
    }
}

class DOMNamedNodeMap implements IteratorAggregate, Countable, Howdah\Indexed
{
    public int $length;

    public function getIterator(): Iterator
    {
        for ($index = 0; $node = self::item($index); $index++) {
            yield $node->localName ?? $node->nodeName => $node;
        }
    }

    public function offsetExists(mixed $offset): bool
    {
        return self::offsetGet($offset) !== null;
    }

    public function offsetGet(mixed $offset): mixed
    {
        return is_numeric($offset) ? self::item((int) $offset) : self::getNamedItem((string) $offset);
    }

    protected function __dump(): array
    {
        return ["length" => $this->length];
    }
}

class DOMCharacterData extends DOMNode implements DOMChildNode
{
    public string $data;
    public int $length;
    public ?DOMElement $previousElementSibling;
    public ?DOMElement $nextElementSibling;
}

class DOMAttr extends DOMNode
{
    public string $name;
    public bool $specified;
    public string $value;
    public ?DOMElement $ownerElement;
    public mixed $schemaTypeInfo;
}

class DOMElement extends DOMNode implements DOMParentNode, DOMChildNode
{
    public string $tagName;
    public string $className;
    public string $id;
    public mixed $schemaTypeInfo;
    public ?DOMElement $firstElementChild;
    public ?DOMElement $lastElementChild;
    public int $childElementCount;
    public ?DOMElement $previousElementSibling;
    public ?DOMElement $nextElementSibling;
}

class DOMText extends DOMCharacterData
{
    public string $wholeText;
}

class DOMComment extends DOMCharacterData
{
}

class DOMCdataSection extends DOMText
{
}

class DOMDocumentType extends DOMNode
{
    public string $name;
    public DOMNamedNodeMap $entities;
    public DOMNamedNodeMap $notations;
    public string $publicId;
    public string $systemId;
    public ?string $internalSubset;
}

class DOMNotation extends DOMNode
{
    public string $publicId;
    public string $systemId;
}

class DOMEntity extends DOMNode
{
    public ?string $publicId;
    public ?string $systemId;
    public ?string $notationName;
    public ?string $actualEncoding;
    public ?string $encoding;
    public ?string $version;
}

class DOMEntityReference extends DOMNode
{
}

class DOMProcessingInstruction extends DOMNode
{
    public string $target;
    public string $data;
}

class DOMXPath
{
    public DOMDocument $document;
    public bool $registerNodeNamespaces = true;

    public $__namespaces = [];
    // Those that `php:function` may call, by name. True allows any, and null none.
    public $__allowed = null;
    // By namespace and name.
    public $__functions = [];

    public function __construct(DOMDocument $document, bool $registerNodeNS = true)
    {
        $this->document = $document;
        $this->registerNodeNamespaces = $registerNodeNS;
    }

    public function evaluate(string $expression, ?DOMNode $contextNode = null, bool $registerNodeNS = true): mixed
    {
        $registers = func_num_args() > 2 ? $registerNodeNS : $this->registerNodeNamespaces;
        return Howdah\xpath_evaluate($this, $this->document, $expression, $contextNode, $this->__namespaces, $registers, false);
    }

    public function query(string $expression, ?DOMNode $contextNode = null, bool $registerNodeNS = true): mixed
    {
        $registers = func_num_args() > 2 ? $registerNodeNS : $this->registerNodeNamespaces;
        return Howdah\xpath_evaluate($this, $this->document, $expression, $contextNode, $this->__namespaces, $registers, true);
    }

    public function registerNamespace(string $prefix, string $namespace): bool
    {
        $this->__namespaces[$prefix] = $namespace;
        return $prefix !== "";
    }

    public function registerPhpFunctions(array|string|null $restrict = null): void
    {
        $allowed = is_array($this->__allowed) ? $this->__allowed : [];
        foreach ((array) $restrict as $name => $callback) {
            $allowed[is_int($name) ? $callback : $name] = $callback;
        }
        $this->__allowed = $restrict === null ? true : $allowed;
    }

    public function registerPhpFunctionNS(string $namespaceURI, string $name, callable $callable): void
    {
        $this->__functions[$namespaceURI][$name] = $callable;
    }

    // The result in a list, which is empty if there is no such function.
    protected function __callFunction(string $namespace, string $name, array $arguments): array
    {
        if ($namespace !== "http://php.net/xpath" || !in_array($name, ["function", "functionString"], true)) {
            return isset($this->__functions[$namespace][$name]) ? [$this->__functions[$namespace][$name](...$arguments)] : [];
        }
        $name = array_shift($arguments);
        if ($this->__allowed === null || !is_string($name)) {
            throw $this->__allowed === null ? new Error("No callbacks were registered") : new TypeError("Handler name must be a string");
        }
        $callback = $this->__allowed === true ? $name : $this->__allowed[$name] ?? throw new Error("No callback handler \"$name\" registered");
        return [$callback(...$arguments)];
    }

    protected function __dump(): array
    {
        return ["document" => "(object value omitted)", "registerNodeNamespaces" => $this->registerNodeNamespaces];
    }

    public static function quote(string $str): string
    {
        return match (false) {
            str_contains($str, "'") => "'$str'",
            str_contains($str, '"') => "\"$str\"",
            default => "concat('" . str_replace("'", "',\"'\",'", $str) . "')",
        };
    }
}

namespace Howdah;

// Has `$object[...]` call `offsetGet` and its kin, for a class that in PHP does that without being an `ArrayAccess`.
interface Indexed
{
}
