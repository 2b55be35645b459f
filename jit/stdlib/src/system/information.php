<?php

function phpinfo(int $flags = INFO_ALL): true
{
    $is_html = PHP_SAPI !== "cli";
    if ($is_html) {
        echo "<!DOCTYPE html>\n<title>PHP ", PHP_VERSION, " - phpinfo()</title>\n<pre>";
        ob_start(static fn($text) => htmlspecialchars($text));
    }
    echo "phpinfo()\n";
    if ($flags & INFO_GENERAL) {
        echo "PHP Version => ", PHP_VERSION, "\n\n";
        Howdah\show_rows([
            "System" => php_uname(),
            "Engine" => "Howdah",
            "Server API" => $is_html ? "Built-in HTTP server" : "Command Line Interface",
            "Loaded Configuration File" => php_ini_loaded_file() ?: "(none)",
            "Additional .ini files parsed" => rtrim(php_ini_scanned_files() ?: "(none)"),
            "PHP Integer Size" => "64 bits",
            "Debug Build" => "no",
            "Thread Safety" => "disabled",
            "Registered PHP Streams" => implode(", ", stream_get_wrappers()),
            "Registered Stream Filters" => implode(", ", stream_get_filters()),
        ]);
    }
    if ($flags & (INFO_CONFIGURATION | INFO_MODULES)) {
        echo "\nConfiguration\n";
        foreach ($flags & INFO_MODULES ? Howdah\sorted_extensions() : ["Core"] as $extension) {
            Howdah\show_extension($extension);
        }
    }
    if ($flags & INFO_ENVIRONMENT) {
        echo "\nEnvironment\n\nVariable => Value\n";
        Howdah\show_rows(getenv());
    }
    if ($flags & INFO_VARIABLES) {
        echo "\nPHP Variables\n\nVariable => Value\n";
        foreach (["_REQUEST", "_GET", "_POST", "_FILES", "_COOKIE", "_SERVER", "_ENV"] as $variable) {
            foreach ($GLOBALS[$variable] ?? [] as $key => $value) {
                echo "\$", $variable, "['$key'] => ", print_r($value, true), "\n";
            }
        }
    }
    if ($flags & INFO_LICENSE) {
        echo "\nLicense\nHowdah is under the MIT licence or the Apache License 2.0, as you choose.\n";
    }
    if ($is_html) {
        ob_end_flush();
        echo "</pre>\n";
    }
    return true;
}

namespace Howdah;

function show_rows(array $rows): void
{
    foreach ($rows as $name => $value) {
        echo "$name => $value\n";
    }
}

function sorted_extensions(): array
{
    $extensions = \get_loaded_extensions();
    \natcasesort($extensions);
    return $extensions;
}

function show_extension(string $name): void
{
    echo "\n$name\n\n", $name === "Core" ? "PHP Version => " . \PHP_VERSION : "$name support => enabled", "\n";
    $settings = \ini_get_all(\strtolower($name));
    echo $settings ? "\nDirective => Local Value => Master Value\n" : "";
    foreach ($settings as $setting => ["local_value" => $local, "global_value" => $master]) {
        echo "$setting => ", $local == "" ? "no value" : $local, " => ", $master == "" ? "no value" : $master, "\n";
    }
}
