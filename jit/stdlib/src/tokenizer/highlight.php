<?php

function highlight_string(string $string, bool $return = false): string|true
{
    $colors = [];
    foreach (["html", "comment", "string", "default", "keyword"] as $kind) {
        $colors[$kind] = ini_get("highlight.$kind");
    }
    $html = "<pre><code style=\"color: $colors[html]\">";
    $current = "html";
    foreach (PhpToken::tokenize($string) as $token) {
        $kind = match ($token->id) {
            T_WHITESPACE => $current,
            T_INLINE_HTML => "html",
            T_COMMENT, T_DOC_COMMENT => "comment",
            ord('"'), T_ENCAPSED_AND_WHITESPACE, T_CONSTANT_ENCAPSED_STRING => "string",
            T_OPEN_TAG, T_OPEN_TAG_WITH_ECHO, T_CLOSE_TAG => "default",
            default => $token->is([...range(T_LNUMBER, T_NUM_STRING), ...range(T_LINE, T_NS_C)])
                ? "default"
                : "keyword",
        };
        if ($kind !== $current) {
            $html .= ($current === "html" ? "" : "</span>")
                . ($kind === "html" ? "" : "<span style=\"color: $colors[$kind]\">");
            $current = $kind;
        }
        $html .= strtr($token->text, ["<" => "&lt;", ">" => "&gt;", "&" => "&amp;", "\t" => "    "]);
    }
    $html .= ($current === "html" ? "" : "</span>") . "</code></pre>";
    return $return ? $html : (bool) print $html;
}

function highlight_file(string $filename, bool $return = false): string|bool
{
    $source = file_get_contents($filename, true);
    return $source === false ? false : highlight_string($source, $return);
}

function show_source(string $filename, bool $return = false): string|bool
{
    return highlight_file($filename, $return);
}

function php_strip_whitespace(string $filename): string
{
    return Howdah\strip_whitespace((string) file_get_contents($filename));
}

namespace Howdah;

function highlight(string $source): string
{
    return \highlight_string($source, true);
}
