<?php

namespace Howdah;

// -m
function show_modules(): void
{
    echo "[PHP Modules]\n", \implode("\n", sorted_extensions()), "\n\n[Zend Modules]\n\n";
}

// --ini
function show_ini_files(string $scan_path): void
{
    $loaded = \php_ini_loaded_file();
    echo "Configuration File (php.ini) Path: \"\"\n";
    echo "Loaded Configuration File:         ", $loaded ? "\"$loaded\"" : "(none)", "\n";
    echo "Scan for additional .ini files in: ", $scan_path ? "\"$scan_path\"" : "(none)", "\n";
    echo "Additional .ini files parsed:      ", \php_ini_scanned_files() ?: "(none)", "\n";
}

// --ini=diff
function show_changed_settings(): void
{
    echo "Non-default INI settings:\n";
    $quote = static fn($value) => $value === null ? "(none)" : "\"$value\"";
    foreach (\ini_get_all(null, false) as $name => $value) {
        if ($value !== default_of_setting($name)) {
            echo "$name: ", $quote(default_of_setting($name)), " -> ", $quote($value), "\n";
        }
    }
}

// --rf, --rc, --re and --rz
function show_reflection(string $reflector, string $name): void
{
    try {
        $is_method = $reflector === "ReflectionFunction" && \str_contains($name, "::");
        echo $is_method ? \ReflectionMethod::createFromMethodName($name) : new $reflector($name), "\n";
    } catch (\ReflectionException $exception) {
        echo "Exception: ", $exception->getMessage(), "\n";
        exit(1);
    }
}

// --ri
function show_extension_by_name(string $name): void
{
    if ($name !== "main" && !\extension_loaded($name)) {
        echo "Extension '$name' not present.\n";
        exit(1);
    }
    new \ReflectionExtension($name === "main" ? "Core" : $name)->info();
}

// -B, -R, -F and -E
function process_lines(string $begin, string $code, string $file, string $end): void
{
    run_code($begin, "Command line begin code");
    for ($number = 1; ($line = \fgets(\STDIN)) !== false; $number++) {
        $GLOBALS["argn"] = \rtrim($line, "\r\n");
        $GLOBALS["argi"] = $number;
        $file === "" ? run_code($code, "Command line run code") : run_file($file);
    }
    run_code($end, "Command line end code");
}

// For -a: the character that the prompt shows for what the code has left open, or null if it can be run.
function open_construct(string $code): ?string
{
    $open = [];
    $last = null;
    foreach (@\PhpToken::tokenize("<?php $code") as $token) {
        $is_in_text = \in_array(\end($open), ['"', "`", ">"], true);
        if ($token->is(\T_COMMENT) && \preg_match('~^/\*(?!.*\*/$)~s', $token->text)) {
            return "*";
        } elseif ($token->is(\T_ENCAPSED_AND_WHITESPACE)) {
            if (!$is_in_text) {
                return "'";
            }
        } elseif ($token->is([")", "}", \T_END_HEREDOC]) || $token->is(['"', "`"]) && $is_in_text) {
            \array_pop($open);
        } elseif ($token->is(["(", "{", '"', "`", \T_DOLLAR_OPEN_CURLY_BRACES, \T_START_HEREDOC])) {
            $open[] = $token->is(\T_START_HEREDOC) ? ">" : $token->text[-1];
        }
        $last = $token->isIgnorable() ? $last : $token;
    }
    return $open ? \end($open) : (!$last || $last->is([";", "}"]) ? null : ">");
}
