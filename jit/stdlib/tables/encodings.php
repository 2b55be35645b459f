<?php

// Finds out how PHP converts each character, and writes that into `src/mbstring/tables/`. Run it with the PHP to match.
// `src/mbstring/table.rs` describes the format.

ini_set("memory_limit", "-1");
mb_substitute_character(0xFFFFD);
const ERROR = 0xFFFFD;
const ASCII_ONLY = "/^(BASE64|UUENCODE|HTML|Quoted|.bit|UCS|UTF|ASCII|ISO-8859-1$|ISO-2022-JP-(2004|MOBILE))/";

// The encodings with shift states: what starts each set, its characters' length, and the bits that its keys have.
const JAPANESE = [
    "\e(B" => [1, 0], "\e(J" => [1, 0x100], "\e(I" => [1, 0x8E80], "\x0e" => [1, 0x8E80],
    "\e\$B" => [2, 0x8080], "\e\$(D" => [2, 0x8F8080], "\e\$(?" => [2, 0x908080],
];
const SHIFTED = [
    "JIS" => JAPANESE, "ISO-2022-JP" => JAPANESE, "ISO-2022-JP-MS" => JAPANESE,
    "CP50220" => JAPANESE, "CP50221" => JAPANESE, "CP50222" => JAPANESE,
    "ISO-2022-KR" => ["\e\$)C\x0e" => [2, 0x8080]], "HZ" => ["~{" => [2, 0x8080]],
];

/** The codes that some bytes stand for, or null if any is malformed. */
function decode(string $bytes, string $encoding): ?array
{
    $text = $encoding === "MacRoman" ? @iconv("MACINTOSH", "UTF-32BE", $bytes) : mb_convert_encoding($bytes, "UTF-32BE", $encoding);
    $codes = array_values(unpack("N*", $text));
    return $codes && !in_array(ERROR, $codes) ? $codes : null;
}

function key_of(string $bytes, string $encoding): ?int
{
    if (isset(SHIFTED[$encoding])) {
        foreach (SHIFTED[$encoding] as $start => [$length, $bits]) {
            if (str_starts_with($bytes, $start) && strlen($bytes) > strlen($start)) {
                $character = substr($bytes, strlen($start), $length);
                return preg_match('/[^\x21-\x7e]/', $character) ? null : hexdec(bin2hex($character)) | $bits;
            }
        }
        return $bytes === "~~" || strlen($bytes) === 1 ? ord($bytes[0]) : null;
    }
    if (strlen($bytes) === 4 && str_starts_with($encoding, "GB18030")) {
        [$a, $b, $c, $d] = array_values(unpack("C*", $bytes));
        return 0x80000000 + ((($a - 0x81) * 10 + $b - 0x30) * 126 + $c - 0x81) * 10 + $d - 0x30;
    }
    return strlen($bytes) <= 4 ? hexdec(bin2hex($bytes)) : null;
}

/** Each string that may be one character. */
function candidates(string $encoding): Generator
{
    $graphic = array_map(chr(...), range(0x21, 0x7e));
    $bytes = array_map(chr(...), range(0, 0xff));
    $high = array_slice($bytes, 0xa1, 94);
    $joined = function (array $starts, array $ends) {
        foreach ($starts as $start) foreach ($ends as $end) yield $start . $end;
    };
    if (isset(SHIFTED[$encoding])) {
        yield from array_diff(array_slice($bytes, 0, 0x80), ["\e", "\x0e", "\x0f"]);
        foreach (SHIFTED[$encoding] as $start => [$length]) {
            $characters = $length === 1 ? $graphic : iterator_to_array($joined($graphic, $graphic), false);
            $isKnown = mb_convert_encoding($start, "UTF-8", $encoding) === "";
            yield from $joined($isKnown ? [$start] : [], $characters);
        }
        return;
    }
    yield from $bytes;
    yield from $joined(array_filter($bytes, fn ($lead) => !decode($lead, $encoding)), $encoding === "MacRoman" ? [] : $bytes);
    $pairs = iterator_to_array($joined($high, $high), false);
    if (preg_match("/^euc-?JP/i", $encoding)) {
        yield from $joined(["\x8f"], $pairs);
    } elseif ($encoding === "EUC-TW") {
        yield from $joined(["\x8e\xa1", "\x8e\xa2", "\x8e\xae"], $pairs);
    } elseif (str_starts_with($encoding, "GB18030")) {
        $starts = iterator_to_array($joined(array_slice($bytes, 0x81, 4), range("0", "9")), false);
        yield from $joined($starts, iterator_to_array($joined(array_slice($bytes, 0x81, 126), range("0", "9")), false));
    }
}

/** What each key stands for, in hexadecimal with commas between. */
function mappings(string $encoding): array
{
    $mappings = [];
    foreach (candidates($encoding) as $bytes) {
        if ($codes = decode($bytes, $encoding)) {
            $mappings[key_of($bytes, $encoding)] = implode(",", array_map(dechex(...), $codes));
        }
    }
    ksort($mappings);
    return $mappings;
}

/** The lines that say what some keys stand for. */
function mapping_lines(array $mappings): string
{
    $text = "";
    $nextInText = null;
    $end = 0;
    foreach ($mappings as $key => $codes) {
        if ($key < $end) {
            continue;
        }
        $code = str_contains($codes, ",") ? null : hexdec($codes);
        for ($end = $key + 1; $code !== null && ($mappings[$end] ?? null) === dechex($code + $end - $key); $end++);
        if ($end - $key >= 12 || $code < 0xa1) {
            $text .= sprintf("\n%x=%s", $key, $codes) . ($end - $key > 1 ? sprintf("+%x", $end - $key) : "");
            $nextInText = null;
        } else {
            $text .= ($key === $nextInText ? "" : sprintf("\n%x ", $key)) . mb_chr($code);
            $nextInText = $end = $key + 1;
        }
    }
    return $text;
}

function removal_lines(array $removed): string
{
    $text = "";
    foreach (array_keys($removed) as $key) {
        if (!isset($removed[$key - 1])) {
            for ($count = 1; isset($removed[$key + $count]); $count++);
            $text .= sprintf("\n%x-%x", $key, $count);
        }
    }
    return $text;
}

/** The lines for what is not encoded as the lowest key that stands for it. */
function exception_lines(string $encoding, array $mappings): string
{
    $lacksSupplement = isset($mappings[0x8fb0a1]) && mb_convert_encoding("丂", $encoding) === "?";
    $encoded = array_filter($mappings, fn ($key) => !$lacksSupplement || $key < 0x8f0000, ARRAY_FILTER_USE_KEY);
    $expected = array_flip(array_reverse($encoded, true));
    $sequences = preg_grep("/,/", $mappings);
    $last = str_starts_with($encoding, "GB18030") ? 0xffff : 0x2ffff;
    $text = $lacksSupplement ? "\n!8f0000" : "";
    foreach ([...array_map(dechex(...), range(0, $last)), ...array_unique($sequences)] as $codes) {
        $source = pack("N*", ...array_map(hexdec(...), explode(",", $codes)));
        $errors = mb_get_info("illegal_chars");
        $bytes = mb_convert_encoding($source, $encoding, "UTF-32BE");
        $key = $errors === mb_get_info("illegal_chars") && $bytes !== "" ? key_of($bytes, $encoding) : null;
        // PHP writes what only UHC has as if it were in KS X 1001, which makes other characters of it.
        $key = $encoding === "ISO-2022-KR" && !isset($expected[$codes]) ? null : $key;
        if ($key !== ($expected[$codes] ?? null)) {
            $text .= "\n<$codes=" . ($key === null ? "" : dechex($key));
        }
    }
    return $text;
}

/** The line that says how many bytes a malformed character takes up, by its first byte. */
function length_line(string $encoding): string
{
    $length = fn ($lead) => 5 - substr_count(mb_convert_encoding(chr($lead) . "    ", "UTF-8", $encoding), " ");
    $lengths = implode(array_map($length, range(0x80, 0xff)));
    return trim($lengths, "1") === "" ? "" : "\n*$lengths";
}

$tables = [];
$text = "";
foreach ([...preg_grep(ASCII_ONLY, mb_list_encodings(), PREG_GREP_INVERT), "MacRoman"] as $encoding) {
    $mappings = mappings($encoding);
    $shortest = mapping_lines($mappings);
    foreach ($tables as $name => $base) {
        $lines = " $name" . removal_lines(array_diff_key($base, $mappings)) . mapping_lines(array_diff_assoc($mappings, $base));
        $shortest = strlen($lines) < strlen($shortest) - 300 ? $lines : $shortest;
    }
    $tables[$encoding] = $mappings;
    $text .= "\n[$encoding]$shortest";
    if ($encoding !== "MacRoman") {
        $text .= (isset(SHIFTED[$encoding]) ? "" : length_line($encoding)) . exception_lines($encoding, $mappings);
    }
}
$folder = __DIR__ . "/../src/mbstring/tables";
file_put_contents("$folder/encodings.txt", "$text\n");

// A bit for each character that detection takes for a common one. Read the other way round, any would be rare.
$bits = str_repeat("\0", 0x2000);
for ($code = 1; $code <= 0xffff; $code++) {
    if (mb_detect_encoding(pack("NV", $code, ord("a")), ["UCS-4BE", "UCS-4LE"]) === "UCS-4BE") {
        $bits[$code >> 3] = chr(ord($bits[$code >> 3]) | 1 << ($code & 7));
    }
}
file_put_contents("$folder/common.bin", $bits);
