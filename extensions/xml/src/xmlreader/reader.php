<?php

// It parses the whole document at the first read, and then walks the tree.
class XMLReader
{
    public const int NONE = 0, ELEMENT = 1, ATTRIBUTE = 2, TEXT = 3, CDATA = 4, ENTITY_REF = 5, ENTITY = 6, PI = 7, COMMENT = 8;
    public const int DOC = 9, DOC_TYPE = 10, DOC_FRAGMENT = 11, NOTATION = 12, WHITESPACE = 13, SIGNIFICANT_WHITESPACE = 14;
    public const int END_ELEMENT = 15, END_ENTITY = 16, XML_DECLARATION = 17;
    public const int LOADDTD = 1, DEFAULTATTRS = 2, VALIDATE = 3, SUBST_ENTITIES = 4;

    public int $attributeCount { get => $this->__attribute === null ? count($this->__attributes()) : 0; }
    public string $baseURI { get => $this->__uri; }
    public int $depth { get => $this->__depth + (int) ($this->__attribute !== null); }
    public bool $hasAttributes { get => $this->attributeCount > 0; }
    public bool $hasValue { get => $this->__here()?->nodeValue !== null && !$this->__here() instanceof DOMElement; }
    public bool $isDefault { get => false; }
    public bool $isEmptyElement { get => $this->nodeType === self::ELEMENT && Howdah\xml_is_empty_tag($this->__node); }
    public string $localName { get => $this->__here()?->localName ?? $this->name; }
    public string $name { get => $this->__here()?->nodeName ?? ""; }
    public string $namespaceURI { get => $this->__here() instanceof DOMNameSpaceNode ? "http://www.w3.org/2000/xmlns/" : $this->__here()?->namespaceURI ?? ""; }
    public int $nodeType { get => $this->__type(); }
    public string $prefix { get => strstr($this->name, ":", true) ?: ""; }
    public string $value { get => $this->hasValue ? $this->__here()->nodeValue : ""; }
    public string $xmlLang { get => $this->__node ? new DOMXPath($this->__document)->evaluate("string(ancestor-or-self::*[@xml:lang][1]/@xml:lang)", $this->__node) : ""; }

    public $__source = null;
    public $__uri = "";
    public $__options = 0;
    // Checks the document, once that is parsed.
    public $__validator = null;
    public $__isValid = true;
    public $__document = null;
    public $__node = null;
    public $__depth = 0;
    // Whether it is on the end tag of its node.
    public $__isAtEnd = false;
    // The position of the attribute that it is on.
    public $__attribute = null;

    // Declarations of namespaces come first.
    private function __attributes(): array
    {
        return $this->__node instanceof DOMElement ? array_map($this->__node->getAttributeNode(...), $this->__node->getAttributeNames()) : [];
    }

    private function __here(): ?object
    {
        return $this->__attribute === null ? $this->__node : $this->__attributes()[$this->__attribute];
    }

    private function __type(): int
    {
        $type = $this->__node?->nodeType ?? self::NONE;
        return match (true) {
            $this->__attribute !== null => self::ATTRIBUTE,
            $this->__isAtEnd => self::END_ELEMENT,
            $type === self::TEXT && $this->__node->isElementContentWhitespace() => self::SIGNIFICANT_WHITESPACE,
            default => $type,
        };
    }

    public function __begin(string $source, string $uri, ?string $encoding, int $flags): static
    {
        self::close();
        $this->__source = $encoding ? mb_convert_encoding(preg_replace('/^<\?xml.*?\?>/s', "", $source), "UTF-8", $encoding) : $source;
        [$this->__uri, $this->__options] = [$uri, $flags];
        return $this;
    }

    // `open` and `XML` can be called both on the class and on an object, which only these two can tell apart.
    public function __call(string $name, array $arguments): mixed
    {
        return self::__load($this, $name, ...$arguments) !== null;
    }

    public static function __callStatic(string $name, array $arguments): mixed
    {
        return self::__load(Howdah\instantiate(static::class), $name, ...$arguments) ?? false;
    }

    private static function __load(self $reader, string $method, string $given = "", ?string $encoding = null, int $flags = 0): ?self
    {
        $argument = ["open" => "uri", "xml" => "source"][strtolower($method)] ?? throw new Error("Call to undefined method " . $reader::class . "::$method()");
        if ($given === "") {
            throw new ValueError("XMLReader::$method(): Argument #1 (\$$argument) must not be empty");
        }
        $source = $argument === "uri" ? @file_get_contents($given) : $given;
        if ($source === false) {
            Howdah\raise(E_WARNING, "XMLReader::open(): Unable to open source data");
            return null;
        }
        return $reader->__begin($source, $argument === "uri" ? (realpath($given) ?: $given) : "", $encoding, $flags);
    }

    public static function fromString(string $source, ?string $encoding = null, int $flags = 0): static
    {
        return new static()->__begin($source, "", $encoding, $flags);
    }

    public static function fromStream($stream, ?string $encoding = null, int $flags = 0, ?string $documentUri = null): static
    {
        return new static()->__begin(stream_get_contents($stream), $documentUri ?? "", $encoding, $flags);
    }

    public static function fromUri(string $uri, ?string $encoding = null, int $flags = 0): static
    {
        return @self::__load(new static(), "open", $uri, $encoding, $flags) ?? throw new Error("Unable to open source data");
    }

    public function close(): true
    {
        [$this->__source, $this->__document, $this->__node, $this->__attribute, $this->__validator] = [null, null, null, null, null];
        [$this->__depth, $this->__isAtEnd, $this->__isValid] = [0, false, true];
        return true;
    }

    private function __advance(bool $enters): bool
    {
        $node = $this->__node;
        $this->__attribute = null;
        if ($this->__document === null) {
            $source = $this->__source ?? throw new Error("Data must be loaded before reading");
            [$this->__document, $this->__isValid] = Howdah\xml_load_for_reader($source, $this->__options, $this->__uri);
            $this->__isValid = $this->__isValid && (!($this->__options & LIBXML_DTDVALID) || $this->__document->validate());
            $this->__isValid = $this->__isValid && (!$this->__validator || ($this->__validator)($this->__document));
            $this->__node = $this->__document->firstChild;
        } elseif ($enters && !$this->__isAtEnd && $node instanceof DOMElement && !Howdah\xml_is_empty_tag($node)) {
            $this->__isAtEnd = $node->firstChild === null;
            $this->__node = $node->firstChild ?? $node;
            $this->__depth += (int) !$this->__isAtEnd;
        } elseif ($node !== null) {
            $this->__node = $node->nextSibling ?? $node->parentElement;
            $this->__isAtEnd = $node->nextSibling === null && $this->__node !== null;
            $this->__depth -= (int) $this->__isAtEnd;
        }
        return $this->__node !== null;
    }

    public function read(): bool
    {
        return $this->__advance(true);
    }

    public function next(?string $name = null): bool
    {
        while (($hasMore = $this->__advance(false)) && $name !== null && $this->localName !== $name);
        return $hasMore;
    }

    private function __find(Closure $isWanted): ?int
    {
        return array_find_key($this->__attributes(), $isWanted);
    }

    private function __moveTo(?int $position): bool
    {
        $isThere = $position !== null && isset($this->__attributes()[$position]);
        $this->__attribute = $isThere ? $position : $this->__attribute;
        return $isThere;
    }

    private static function __notEmpty(string $text, string $argument): string
    {
        return $text !== "" ? $text : throw new ValueError("XMLReader::$argument must not be empty");
    }

    public function getAttribute(string $name): ?string
    {
        self::__notEmpty($name, 'getAttribute(): Argument #1 ($name)');
        return $this->__here() instanceof DOMElement && $this->__node->hasAttribute($name) ? $this->__node->getAttribute($name) : null;
    }

    public function getAttributeNo(int $index): ?string
    {
        return $this->__attribute === null ? $this->__attributes()[$index]->nodeValue ?? null : null;
    }

    public function getAttributeNs(string $name, string $namespace): ?string
    {
        self::__notEmpty($name, 'getAttributeNs(): Argument #1 ($name)');
        self::__notEmpty($namespace, 'getAttributeNs(): Argument #2 ($namespace)');
        return $this->__node instanceof DOMElement ? $this->__node->getAttributeNodeNS($namespace, $name)?->nodeValue : null;
    }

    public function moveToAttribute(string $name): bool
    {
        self::__notEmpty($name, 'moveToAttribute(): Argument #1 ($name)');
        return $this->__moveTo($this->__find(fn (object $attribute) => $attribute->nodeName === $name));
    }

    public function moveToAttributeNo(int $index): bool
    {
        return $this->__moveTo($index);
    }

    public function moveToAttributeNs(string $name, string $namespace): bool
    {
        self::__notEmpty($name, 'moveToAttributeNs(): Argument #1 ($name)');
        self::__notEmpty($namespace, 'moveToAttributeNs(): Argument #2 ($namespace)');
        return $this->__moveTo($this->__find(fn (object $attribute) => $attribute->localName === $name && $attribute->namespaceURI === $namespace));
    }

    public function moveToFirstAttribute(): bool
    {
        return $this->__moveTo(0);
    }

    public function moveToNextAttribute(): bool
    {
        return $this->__moveTo(($this->__attribute ?? -1) + 1);
    }

    public function moveToElement(): bool
    {
        [$wasOnAttribute, $this->__attribute] = [$this->__attribute !== null, null];
        return $wasOnAttribute;
    }

    public function lookupNamespace(string $prefix): ?string
    {
        return $this->__node?->lookupNamespaceURI(self::__notEmpty($prefix, 'lookupNamespace(): Argument #1 ($prefix)'));
    }

    public function readString(): string
    {
        return $this->__node instanceof DOMElement || $this->__node instanceof DOMText ? $this->__node->textContent : "";
    }

    public function readInnerXml(): string
    {
        $children = iterator_to_array($this->__node->childNodes ?? []);
        return implode(array_map(fn (DOMNode $child) => $this->__document->saveXML($child->cloneNode(true)), $children));
    }

    public function readOuterXml(): string
    {
        return $this->__node ? $this->__document->saveXML($this->__node->cloneNode(true)) : "";
    }

    public function expand(?DOMNode $baseNode = null): DOMNode|false
    {
        if ($this->__node === null) {
            $this->__source ?? throw new Error("Data must be loaded before expanding");
            Howdah\raise(E_WARNING, "XMLReader::expand(): An Error Occurred while expanding");
            return false;
        }
        return ($baseNode?->ownerDocument ?? $baseNode ?? new DOMDocument())->importNode($this->__node, true);
    }

    private static function __optionOf(int $property, string $method): int
    {
        $options = [self::LOADDTD => LIBXML_DTDLOAD, LIBXML_DTDATTR, LIBXML_DTDVALID, LIBXML_NOENT];
        return $options[$property] ?? throw new ValueError("XMLReader::$method(): Argument #1 (\$property) must be a valid parser property");
    }

    public function getParserProperty(int $property): bool
    {
        $this->__source ?? throw new Error("Cannot access parser properties before loading data");
        return ($this->__options & self::__optionOf($property, "getParserProperty")) !== 0;
    }

    public function setParserProperty(int $property, bool $value): bool
    {
        $this->__source ?? throw new Error("Cannot access parser properties before loading data");
        $option = self::__optionOf($property, "setParserProperty");
        $this->__options = $value ? $this->__options | $option : $this->__options & ~$option;
        return true;
    }

    public function isValid(): bool
    {
        return $this->__isValid && ($this->__validator || $this->__options & LIBXML_DTDVALID);
    }

    private function __validateBy(string $method, ?string $schema): bool
    {
        if ($this->__source === null || $this->__document !== null) {
            throw new Error("Schema must be set prior to reading");
        }
        $this->__validator = $schema === null ? null : static fn (DOMDocument $document) => $document->$method($schema);
        return true;
    }

    public function setSchema(?string $filename): bool
    {
        return $this->__validateBy("schemaValidate", $filename === null ? null : self::__notEmpty($filename, 'setSchema(): Argument #1 ($filename)'));
    }

    public function setRelaxNGSchema(?string $filename): bool
    {
        return $this->__validateBy("relaxNGValidate", $filename === null ? null : self::__notEmpty($filename, 'setRelaxNGSchema(): Argument #1 ($filename)'));
    }

    public function setRelaxNGSchemaSource(?string $source): bool
    {
        return $this->__validateBy("relaxNGValidateSource", $source === null ? null : self::__notEmpty($source, 'setRelaxNGSchemaSource(): Argument #1 ($source)'));
    }
}
