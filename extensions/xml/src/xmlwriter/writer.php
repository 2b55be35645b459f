<?php

class XMLWriter
{
    // Null until it is opened.
    public $__buffer = null;
    public $__stream = null;
    // How many bytes the stream has been given since it was flushed.
    public $__unflushed = 0;
    public $__encoding = null;
    public $__indents = false;
    public $__indentation = " ";
    // Whether an end tag would be on a line of its own.
    public $__endsOnNewLine = true;
    // What is open, innermost last: its kind, its name, and whether its content has begun.
    public $__open = [];
    // The declarations of namespaces that the open start tag is yet to get.
    public $__declarations = [];

    public function openMemory(): bool
    {
        [$this->__buffer, $this->__stream, $this->__open] = ["", null, []];
        return true;
    }

    public function openUri(string $uri): bool
    {
        if ($uri === "") {
            throw new ValueError('XMLWriter::openUri(): Argument #1 ($uri) must not be empty');
        }
        $stream = @fopen($uri, "wb");
        if (!$stream) {
            Howdah\raise(E_WARNING, "XMLWriter::openUri(): Unable to resolve file path");
            return false;
        }
        [$this->__buffer, $this->__stream, $this->__open] = ["", $stream, []];
        return true;
    }

    public static function toMemory(): static
    {
        $writer = new static();
        $writer->openMemory();
        return $writer;
    }

    public static function toStream($stream): static
    {
        $writer = self::toMemory();
        $writer->__stream = $stream;
        return $writer;
    }

    public static function toUri(string $uri): static
    {
        return self::toStream(@fopen($uri, "wb") ?: throw new ValueError('XMLWriter::toUri(): Argument #1 ($uri) must resolve to a valid file path'));
    }

    // A stream gets everything at once, so nothing is lost if the writer is never flushed.
    private function __put(string $text): true
    {
        $this->__buffer ?? throw new Error("Invalid or uninitialized XMLWriter object");
        $text = $this->__encoding ? Howdah\xml_encode($text, $this->__encoding) : $text;
        $this->__stream ? $this->__unflushed += fwrite($this->__stream, $text) : $this->__buffer .= $text;
        return true;
    }

    public function flush(bool $empty = true): string|int
    {
        $this->__put("");
        if ($this->__stream) {
            fflush($this->__stream);
            [$count, $this->__unflushed] = [$this->__unflushed, 0];
            return $count;
        }
        [$text, $this->__buffer] = [$this->__buffer, $empty ? "" : $this->__buffer];
        return $text;
    }

    public function outputMemory(bool $flush = true): string
    {
        return $this->__stream ? "" : self::flush($flush);
    }

    public function setIndent(bool $enable): bool
    {
        [$this->__indents, $this->__endsOnNewLine] = [$enable, true];
        return true;
    }

    public function setIndentString(string $indentation): bool
    {
        $this->__indentation = $indentation;
        return true;
    }

    private function __kind(): ?string
    {
        return array_last($this->__open)[0] ?? null;
    }

    private function __newLine(): true
    {
        return $this->__put($this->__indents ? "\n" : "");
    }

    private function __indent(): true
    {
        return $this->__put($this->__indents ? str_repeat($this->__indentation, count($this->__open) - 1) : "");
    }

    private static function __checkName(string $name, string $argument, string $what): string
    {
        if (!preg_match('/^[\pL_:][\pL\pN\pM_:.\x{b7}-]*$/uD', $name)) {
            throw new ValueError("XMLWriter::$argument must be a valid $what, \"$name\" given");
        }
        return $name;
    }

    private function __escape(string $text, bool $isAttribute): string
    {
        $text = strtr($text, ["&" => "&amp;", "<" => "&lt;", ">" => "&gt;", '"' => "&quot;", "\r" => "&#13;"]);
        if (!$isAttribute) {
            return $text;
        }
        $text = strtr($text, ["\n" => "&#10;", "\t" => "&#9;"]);
        return $this->__encoding ? $text : mb_encode_numericentity($text, [0x80, 0x10ffff, 0, 0x1fffff], "UTF-8", true);
    }

    // Ends the attributes of a start tag.
    private function __finishAttributes(): void
    {
        self::endAttribute();
        foreach (array_reverse($this->__declarations) as $name => $uri) {
            $this->__put(" $name=\"{$this->__escape($uri, true)}\"");
        }
        $this->__declarations = [];
    }

    // Has what is open go on to its content, and gives whether it hadn't.
    private function __beginContent(): bool
    {
        $last = array_key_last($this->__open);
        if ($last === null || $this->__open[$last][2]) {
            return false;
        }
        $this->__open[$last][2] = true;
        $kind = $this->__kind();
        if ($kind === "element") {
            $this->__finishAttributes();
        }
        return $this->__put(["element" => ">", "pi" => " ", "dtd" => " [", "declaration" => " ", "entity" => ' "'][$kind] ?? "");
    }

    // `$parents` are the kinds that it may be in. An element, a comment and a declaration start on a line of their own.
    private function __start(string $kind, string $name, string $markup, array $parents, bool $isOnNewLine): bool
    {
        self::endAttribute();
        if (!in_array($this->__kind(), $parents, true)) {
            return false;
        }
        $this->__beginContent() && $isOnNewLine && $this->__newLine();
        $this->__open[] = [$kind, $name, false];
        $isOnNewLine && $this->__indent();
        return $this->__put($markup);
    }

    private function __end(string $kind, string $markup): bool
    {
        return $this->__kind() === $kind && array_pop($this->__open) && $this->__put($markup) && ($kind === "cdata" || $this->__newLine());
    }

    public function writeRaw(string $content): bool
    {
        $this->__beginContent();
        $this->__endsOnNewLine = false;
        return $this->__put($content);
    }

    public function text(string $content): bool
    {
        return match ($this->__kind()) {
            "attribute" => $this->__put($this->__escape($content, true)),
            "element" => self::writeRaw($this->__escape($content, false)),
            default => self::writeRaw($content),
        };
    }

    public function startDocument(?string $version = "1.0", ?string $encoding = null, ?string $standalone = null): bool
    {
        if ($this->__open || $encoding && Howdah\xml_encode("", $encoding) === false) {
            return false;
        }
        $this->__encoding = $encoding ?: null;
        $name = $encoding ? ' encoding="' . strtoupper($encoding) . '"' : "";
        return $this->__put('<?xml version="' . ($version ?? "1.0") . "\"$name" . ($standalone ? " standalone=\"$standalone\"" : "") . "?>\n");
    }

    public function endDocument(): bool
    {
        while (self::endElement() || self::endPi() || self::endCdata() || self::endComment() || self::endDtd());
        return $this->__put($this->__indents ? "" : "\n");
    }

    public function startElement(string $name): bool
    {
        return $this->__start("element", self::__checkName($name, 'startElement(): Argument #2', "element name"), "<$name", [null, "element"], true);
    }

    public function startElementNs(?string $prefix, string $name, ?string $namespace): bool
    {
        return self::startElement($prefix === null ? $name : "$prefix:$name") && $this->__declare($prefix, $namespace);
    }

    private function __declare(?string $prefix, ?string $namespace): true
    {
        if ($namespace !== null) {
            $this->__declarations[$prefix === null ? "xmlns" : "xmlns:$prefix"] = $namespace;
        }
        return true;
    }

    private function __endElement(bool $isFull): bool
    {
        self::endAttribute();
        if ($this->__kind() !== "element") {
            return false;
        }
        [, $name, $hasContent] = array_last($this->__open);
        if (!$hasContent && !$isFull) {
            $this->__finishAttributes();
        } elseif (!$this->__beginContent() && $this->__endsOnNewLine) {
            $this->__indent();
        }
        $this->__endsOnNewLine = true;
        return $this->__end("element", $hasContent || $isFull ? "</$name>" : "/>");
    }

    public function endElement(): bool
    {
        return $this->__endElement(false);
    }

    public function fullEndElement(): bool
    {
        return $this->__endElement(true);
    }

    public function writeElement(string $name, ?string $content = null): bool
    {
        return self::writeElementNs(null, $name, null, $content);
    }

    public function writeElementNs(?string $prefix, string $name, ?string $namespace, ?string $content = null): bool
    {
        return self::startElementNs($prefix, $name, $namespace) && ($content === null || self::text($content)) && self::endElement();
    }

    public function startAttribute(string $name): bool
    {
        self::__checkName($name, 'startAttribute(): Argument #2', "attribute name");
        self::endAttribute();
        if ($this->__kind() !== "element" || array_last($this->__open)[2]) {
            return false;
        }
        $this->__open[] = ["attribute", $name, true];
        return $this->__put(" $name=\"");
    }

    public function startAttributeNs(?string $prefix, string $name, ?string $namespace): bool
    {
        return self::startAttribute($prefix === null ? $name : "$prefix:$name") && $this->__declare($prefix, $namespace);
    }

    public function endAttribute(): bool
    {
        return $this->__kind() === "attribute" && array_pop($this->__open) && $this->__put('"');
    }

    public function writeAttribute(string $name, string $value): bool
    {
        return self::writeAttributeNs(null, $name, null, $value);
    }

    public function writeAttributeNs(?string $prefix, string $name, ?string $namespace, string $value): bool
    {
        return self::startAttributeNs($prefix, $name, $namespace) && self::text($value) && self::endAttribute();
    }

    public function startComment(): bool
    {
        return $this->__start("comment", "", "<!--", [null, "element"], true);
    }

    public function endComment(): bool
    {
        return $this->__end("comment", "-->");
    }

    public function writeComment(string $content): bool
    {
        return self::startComment() && self::text($content) && self::endComment();
    }

    public function startPi(string $target): bool
    {
        return $this->__start("pi", self::__checkName($target, 'startPi(): Argument #2', "PI target"), "<?$target", [null, "element", "dtd"], false);
    }

    public function endPi(): bool
    {
        return $this->__end("pi", "?>");
    }

    public function writePi(string $target, string $content): bool
    {
        return self::startPi($target) && self::text($content) && self::endPi();
    }

    public function startCdata(): bool
    {
        return $this->__start("cdata", "", "<![CDATA[", [null, "element"], false);
    }

    public function endCdata(): bool
    {
        return $this->__end("cdata", "]]>");
    }

    public function writeCdata(string $content): bool
    {
        return self::startCdata() && self::text($content) && self::endCdata();
    }

    public function startDtd(string $qualifiedName, ?string $publicId = null, ?string $systemId = null): bool
    {
        $gap = $this->__indents ? "\n" : " ";
        $ids = match (true) {
            $publicId !== null => "{$gap}PUBLIC \"$publicId\"" . ($this->__indents ? "\n       " : " ") . "\"$systemId\"",
            default => $systemId === null ? "" : "{$gap}SYSTEM \"$systemId\"",
        };
        return ($publicId === null || $systemId !== null) && $this->__start("dtd", "", "<!DOCTYPE $qualifiedName$ids", [null], false);
    }

    public function endDtd(): bool
    {
        self::endDtdElement() || self::endDtdEntity();
        return $this->__end("dtd", array_last($this->__open)[2] ?? false ? "]>" : ">");
    }

    public function writeDtd(string $name, ?string $publicId = null, ?string $systemId = null, ?string $content = null): bool
    {
        return self::startDtd($name, $publicId, $systemId) && ($content === null || self::text($content)) && self::endDtd();
    }

    private function __startDeclaration(string $kind, string $keyword, string $name): bool
    {
        return $this->__start($kind, self::__checkName($name, "startDtdElement(): Argument #2", "element name"), "<!$keyword $name", [null, "dtd"], true);
    }

    public function startDtdElement(string $qualifiedName): bool
    {
        return $this->__startDeclaration("declaration", "ELEMENT", $qualifiedName);
    }

    public function endDtdElement(): bool
    {
        return $this->__end("declaration", ">");
    }

    public function writeDtdElement(string $name, string $content): bool
    {
        return self::startDtdElement($name) && self::text($content) && self::endDtdElement();
    }

    public function startDtdAttlist(string $name): bool
    {
        return $this->__startDeclaration("declaration", "ATTLIST", $name);
    }

    public function endDtdAttlist(): bool
    {
        return self::endDtdElement();
    }

    public function writeDtdAttlist(string $name, string $content): bool
    {
        return self::startDtdAttlist($name) && self::text($content) && self::endDtdAttlist();
    }

    public function startDtdEntity(string $name, bool $isParam): bool
    {
        return $this->__startDeclaration("entity", $isParam ? "ENTITY %" : "ENTITY", $name);
    }

    public function endDtdEntity(): bool
    {
        return $this->__end("entity", array_last($this->__open)[2] ?? false ? '">' : ">");
    }

    public function writeDtdEntity(string $name, string $content, bool $isParam = false, ?string $publicId = null, ?string $systemId = null, ?string $notationData = null): bool
    {
        $ids = ($publicId === null ? " SYSTEM" : " PUBLIC \"$publicId\"") . " \"$systemId\"" . ($notationData === null ? "" : " NDATA $notationData");
        return self::startDtdEntity($name, $isParam) && ($systemId === null ? self::text($content) : $this->__put($ids)) && self::endDtdEntity();
    }
}
