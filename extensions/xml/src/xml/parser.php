<?php

final class XMLParser
{
    public $__options = [XML_OPTION_CASE_FOLDING => true, XML_OPTION_TARGET_ENCODING => "UTF-8", XML_OPTION_SKIP_TAGSTART => 0, XML_OPTION_SKIP_WHITE => false, XML_OPTION_PARSE_HUGE => false];
    public $__separator = null;
    public $__object = null;
    public $__handlers = [];
    // The names of the open elements.
    public $__open = [];
    public $__error = 0;
    public $__line = 1;
    public $__column = 1;
    public $__offset = 0;

    public function __construct()
    {
        throw new Error("Cannot directly construct XMLParser, use xml_parser_create() or xml_parser_create_ns() instead");
    }

    public function __setHandler(string $kind, mixed $handler, string $argument): true
    {
        $isMethod = is_string($handler) && $handler !== "" && !is_callable($handler);
        if ($isMethod && ($this->__object === null || !method_exists($this->__object, $handler))) {
            throw new ValueError("$argument an object must be set via xml_set_object() to be able to lookup method");
        }
        if ($isMethod || $handler === "") {
            Howdah\raise(E_DEPRECATED, strstr($argument, " ", true) . " Passing non-callable strings is deprecated since 8.4");
        }
        $this->__handlers[$kind] = $isMethod ? new ReflectionMethod($this->__object, $handler)->getClosure($this->__object) : ($handler ?: null);
        return true;
    }

    private function __text(string $text): string
    {
        $encoding = $this->__options[XML_OPTION_TARGET_ENCODING];
        return $encoding === "UTF-8" ? $text : mb_convert_encoding($text, $encoding, "UTF-8");
    }

    private function __name(string $name): string
    {
        return $this->__text($this->__options[XML_OPTION_CASE_FOLDING] ? strtoupper($name) : $name);
    }

    // Gives whether there was a handler.
    private function __tell(string $kind, mixed ...$arguments): bool
    {
        $handler = $this->__handlers[$kind] ?? null;
        $handler && $handler($this, ...$arguments);
        return $handler !== null;
    }

    private function __start(string $spelled, array $given, array $declared): void
    {
        foreach ($this->__separator === null ? [] : $declared as $prefix => $uri) {
            $this->__tell("namespace", $prefix === "" ? false : $prefix, $uri);
        }
        [$attributes, $markup] = [[], "<$spelled"];
        foreach ($given as $name => $value) {
            $attributes[$this->__name($name)] = $this->__text($value);
            $markup .= " $name=\"$value\"";
        }
        $this->__open[] = $spelled;
        $name = substr($this->__name($spelled), $this->__options[XML_OPTION_SKIP_TAGSTART]);
        $this->__tell("start", $name, $attributes) || $this->__tell("default", "$markup>");
    }

    private function __end(string $spelled): void
    {
        $name = substr($this->__name($spelled), $this->__options[XML_OPTION_SKIP_TAGSTART]);
        $this->__tell("end", $name) || $this->__tell("default", "</$spelled>");
    }

    public function __parse(string $data, bool $isFinal): int
    {
        $events = $this->__error ? [] : Howdah\xml_feed($this, $data, $isFinal, $this->__options[XML_OPTION_PARSE_HUGE], $this->__separator);
        foreach ($events as [$this->__line, $this->__offset, $event]) {
            match ($event[0]) {
                "start" => $this->__start($event[1], $event[2], $event[3]),
                "end" => $this->__end(array_pop($this->__open)),
                "text" => $this->__tell("text", $this->__text($event[1])) || $this->__tell("default", $this->__text($event[1])),
                "instruction" => $this->__tell("instruction", $event[1], $this->__text($event[2])) || $this->__tell("default", "<?$event[1] $event[2]?>"),
                "other" => $this->__tell("default", $this->__text($event[1])),
                "error" => [, $this->__error, $this->__column] = $event,
            };
        }
        return $this->__error ? 0 : 1;
    }
}

function xml_parser_create(?string $encoding = null): XMLParser
{
    $parser = Howdah\instantiate("XMLParser");
    if ($encoding && !in_array(strtoupper($encoding), ["UTF-8", "ISO-8859-1", "US-ASCII"], true)) {
        throw new ValueError('xml_parser_create(): Argument #1 ($encoding) is not a supported source encoding');
    }
    $parser->__options[XML_OPTION_TARGET_ENCODING] = strtoupper($encoding ?: "UTF-8");
    return $parser;
}

function xml_parser_create_ns(?string $encoding = null, string $separator = ":"): XMLParser
{
    $parser = xml_parser_create($encoding);
    $parser->__separator = substr($separator, 0, 1);
    return $parser;
}

#[Deprecated(since: "8.5", message: "as it has no effect since PHP 8.0")]
function xml_parser_free(XMLParser $parser): bool
{
    return true;
}

#[Deprecated(since: "8.4", message: "provide a proper method callable to xml_set_*_handler() functions")]
function xml_set_object(XMLParser $parser, object $object): true
{
    $parser->__object = $object;
    return true;
}

function xml_set_element_handler(XMLParser $parser, callable|string|null $start_handler, callable|string|null $end_handler): true
{
    $parser->__setHandler("start", $start_handler, 'xml_set_element_handler(): Argument #2 ($start_handler)');
    return $parser->__setHandler("end", $end_handler, 'xml_set_element_handler(): Argument #3 ($end_handler)');
}

function xml_set_character_data_handler(XMLParser $parser, callable|string|null $handler): true
{
    return $parser->__setHandler("text", $handler, 'xml_set_character_data_handler(): Argument #2 ($handler)');
}

function xml_set_processing_instruction_handler(XMLParser $parser, callable|string|null $handler): true
{
    return $parser->__setHandler("instruction", $handler, 'xml_set_processing_instruction_handler(): Argument #2 ($handler)');
}

function xml_set_default_handler(XMLParser $parser, callable|string|null $handler): true
{
    return $parser->__setHandler("default", $handler, 'xml_set_default_handler(): Argument #2 ($handler)');
}

function xml_set_start_namespace_decl_handler(XMLParser $parser, callable|string|null $handler): true
{
    return $parser->__setHandler("namespace", $handler, 'xml_set_start_namespace_decl_handler(): Argument #2 ($handler)');
}

// PHP never calls this handler either.
function xml_set_end_namespace_decl_handler(XMLParser $parser, callable|string|null $handler): true
{
    return $parser->__setHandler("end of namespace", $handler, 'xml_set_end_namespace_decl_handler(): Argument #2 ($handler)');
}

function xml_parse(XMLParser $parser, string $data, bool $is_final = false): int
{
    return $parser->__parse($data, $is_final);
}

function xml_parse_into_struct(XMLParser $parser, string $data, &$values, &$index = null): int|false
{
    [$values, $index, $open] = [[], [], []];
    $isFresh = false;
    $parser->__handlers["start"] = function ($parser, $tag, $attributes) use (&$values, &$index, &$open, &$isFresh) {
        [$open[], $index[$tag][], $isFresh] = [$tag, count($values), true];
        $values[] = ["tag" => $tag, "type" => "open", "level" => count($open)] + ($attributes ? ["attributes" => $attributes] : []);
    };
    $parser->__handlers["end"] = function ($parser, $tag) use (&$values, &$index, &$open, &$isFresh) {
        if ($isFresh) {
            $values[count($values) - 1]["type"] = "complete";
        } else {
            $index[$tag][] = count($values);
            $values[] = ["tag" => $tag, "type" => "close", "level" => count($open)];
        }
        array_pop($open);
        $isFresh = false;
    };
    $parser->__handlers["text"] = function ($parser, $text) use (&$values, &$index, &$open, &$isFresh) {
        $last = count($values) - 1;
        $isSkipped = $parser->__options[XML_OPTION_SKIP_WHITE] && trim($text, " \t\n") === "";
        if (isset($values[$last]["value"]) && ($isFresh || $values[$last]["type"] === "cdata")) {
            $values[$last]["value"] .= $text;
        } elseif ($isFresh && !$isSkipped) {
            $values[$last]["value"] = $text;
        } elseif (!$isSkipped) {
            $index[end($open)][] = count($values);
            $values[] = ["tag" => end($open), "value" => $text, "type" => "cdata", "level" => count($open)];
        }
    };
    try {
        return $parser->__parse($data, true);
    } finally {
        $parser->__handlers = [];
    }
}

function xml_get_error_code(XMLParser $parser): int
{
    return $parser->__error;
}

function xml_error_string(int $error_code): ?string
{
    return match ($error_code) {
        0 => "No error",
        4 => "Not well-formed (invalid token)",
        5, 77 => "Invalid document end",
        9 => "Invalid character",
        23 => "EntityRef: expecting ';'",
        26 => "Undeclared entity error",
        39 => "Attribute not started",
        42 => "Attribute redefined",
        45 => "Comment not finished",
        47 => "PI not finished",
        61 => "DOCTYPE not finished",
        62 => "Sequence ']]>' not allowed in content",
        63 => "CDATA not finished",
        64 => "Reserved XML Name",
        65 => "Space required",
        68 => "XML_ERR_NAME_REQUIRED",
        73 => "> required",
        76 => "Mismatched tag",
        default => "Unknown",
    };
}

function xml_get_current_line_number(XMLParser $parser): int
{
    return $parser->__line;
}

function xml_get_current_column_number(XMLParser $parser): int
{
    return $parser->__column;
}

function xml_get_current_byte_index(XMLParser $parser): int
{
    return $parser->__offset;
}

function xml_parser_set_option(XMLParser $parser, int $option, $value): bool
{
    $parser->__options[$option] = match ($option) {
        XML_OPTION_CASE_FOLDING, XML_OPTION_SKIP_WHITE, XML_OPTION_PARSE_HUGE => (bool) $value,
        XML_OPTION_SKIP_TAGSTART => max(0, (int) $value),
        XML_OPTION_TARGET_ENCODING => in_array(strtoupper($value), ["UTF-8", "ISO-8859-1", "US-ASCII"], true)
            ? strtoupper($value)
            : throw new ValueError('xml_parser_set_option(): Argument #3 ($value) is not a supported target encoding'),
        default => throw new ValueError('xml_parser_set_option(): Argument #2 ($option) must be a XML_OPTION_* constant'),
    };
    return true;
}

function xml_parser_get_option(XMLParser $parser, int $option): string|int|bool
{
    return $parser->__options[$option] ?? throw new ValueError('xml_parser_get_option(): Argument #2 ($option) must be a XML_OPTION_* constant');
}
