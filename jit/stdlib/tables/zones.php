<?php

// Writes what PHP knows about time zones beyond their rules into `src/date/tables/`. Run it with the PHP to match.

$folder = __DIR__ . "/../src/date/tables";

// An abbreviation a line, with what it has stood for: `offset`, `d` or `s` for daylight saving, and the zones.
$lines = [];
foreach (timezone_abbreviations_list() as $abbreviation => $uses) {
    $line = strtoupper($abbreviation);
    $previous = null;
    foreach ($uses as $use) {
        $meaning = $use["offset"] . ($use["dst"] ? " d" : " s");
        $line .= ($meaning === $previous ? "" : ",$meaning") . " " . ($use["timezone_id"] ?? "-");
        $previous = $meaning;
    }
    $lines[] = "$line\n";
}
file_put_contents("$folder/abbreviations.txt", $lines);

// The zone that stands for each offset.
$lines = [];
foreach (range(-13 * 3600, 15 * 3600, 900) as $offset) {
    foreach (["s", "d"] as $is_dst => $letter) {
        if ($zone = timezone_name_from_abbr("", $offset, $is_dst)) {
            $lines[] = "$offset $letter $zone\n";
        }
    }
}
file_put_contents("$folder/offsets.txt", $lines);

// The zones in present use: country, place in 100,000ths of a degree from 90° south and 180° west, and comment.
$lines = [];
foreach (timezone_identifiers_list() as $zone) {
    $place = new DateTimeZone($zone)->getLocation();
    $north = round(($place["latitude"] + 90) * 100000);
    $east = round(($place["longitude"] + 180) * 100000);
    $lines[] = rtrim("$zone $place[country_code] $north $east $place[comments]") . "\n";
}
file_put_contents("$folder/locations.txt", $lines);
