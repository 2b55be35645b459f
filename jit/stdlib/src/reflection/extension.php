<?php

class ReflectionExtension implements Reflector
{
    public string $name;

    private function __clone(): void {}

    public function getName(): string { return $this->name; }
    public function getVersion(): ?string { return PHP_VERSION; }
    public function getConstants(): array { return get_defined_constants(true)[$this->name] ?? []; }
    public function getINIEntries(): array { return ini_get_all(strtolower($this->name), false); }
    public function getClassNames(): array { return array_keys(self::getClasses()); }
    public function getDependencies(): array { return []; }
    public function info(): void { Howdah\show_extension($this->name); }
    public function isPersistent(): bool { return true; }
    public function isTemporary(): bool { return false; }

    public function __toString(): string
    {
        $number = array_search($this->name, get_loaded_extensions());
        $text = "Extension [ <persistent> extension #$number $this->name version " . PHP_VERSION . " ] {\n";
        $section = static fn($title, $parts) =>
            $parts ? "\n  - $title {\n" . preg_replace('/^(?=.)/m', "    ", implode($parts)) . "  }\n" : "";

        $entries = [];
        foreach (ini_get_all(strtolower($this->name)) as $name => $entry) {
            $places = array_filter([1 => "USER", 2 => "PERDIR", 4 => "SYSTEM"], fn($bit) => $entry["access"] & $bit, 2);
            $access = $entry["access"] === INI_ALL ? "ALL" : implode(",", $places);
            $entries[] = "Entry [ $name <$access> ]\n  Current = '$entry[local_value]'\n}\n";
        }
        $constants = [];
        foreach (self::getConstants() as $name => $value) {
            $constants[] = "Constant [ <persistent> " . get_debug_type($value) . " $name ] { $value }\n";
        }
        $classes = self::getClasses();
        return $text
            . $section("INI", $entries)
            . $section("Constants [" . count($constants) . "]", $constants)
            . $section("Functions", self::getFunctions())
            . $section("Classes [" . count($classes) . "]", $classes ? [implode("\n", $classes)] : [])
            . "}\n";
    }
}

// Howdah has no Zend extensions, so none of these can be made.
class ReflectionZendExtension implements Reflector
{
    public string $name;

    private function __clone(): void {}

    public function __construct(string $name)
    {
        throw new ReflectionException("Zend Extension \"$name\" does not exist");
    }

    public function __toString(): string
    {
        throw new Error("Internal error: Failed to retrieve the reflection object");
    }
}
