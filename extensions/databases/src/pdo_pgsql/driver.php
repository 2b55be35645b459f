<?php

namespace Pdo;

class Pgsql extends \PDO
{
    public const int ATTR_DISABLE_PREPARES = 1000;

    public function escapeIdentifier(string $input): string
    {
        return '"' . \str_replace('"', '""', $input) . '"';
    }

    public function getPid(): int
    {
        return \Howdah\db_fact($this, "process");
    }
}

namespace Howdah;

// See `SqliteDriver`.
final class PgsqlDriver
{
    public const NAME = "pgsql", TITLE = "PostgreSQL", FACE = "Pdo\\Pgsql";

    // No statement is kept on the server, so it makes no difference whether that is allowed.
    public $attributes = [\PDO::ATTR_EMULATE_PREPARES => false, \Pdo\Pgsql::ATTR_DISABLE_PREPARES => false];
    public $begin = "BEGIN";
    public $hasExtendedCodes = true;

    public function connect(\PDO $pdo, string $source, ?string $username, ?string $password, array $options): void
    {
        \preg_match_all('/(\w+)\s*=\s*(?|\'((?:[^\'\\\\]|\\\\.)*)\'|([^\s;]*))/s', $source, $pairs);
        $settings = \array_combine($pairs[1], \array_map(\stripslashes(...), $pairs[2]));
        $given = ["user" => $username, "password" => $password, "connect_timeout" => $options[\PDO::ATTR_TIMEOUT] ?? 30];
        db_connect($pdo, self::NAME, $settings + $given);
    }

    public function setAttribute(\PDO $pdo, int $attribute, mixed $value): bool
    {
        $isKnown = isset($this->attributes[$attribute]);
        if ($isKnown) {
            $this->attributes[$attribute] = (bool) $value;
        }
        return $isKnown;
    }

    public function integer(mixed $value): mixed
    {
        return \is_bool($value) || $this->attributes[\PDO::ATTR_EMULATE_PREPARES] ? (int) $value : (string) $value;
    }

    private static function ask(\PDO $pdo, string $sql, mixed ...$values): mixed
    {
        $statement = new \stdClass();
        db_prepare($statement, $pdo, $sql, "server");
        db_run($statement, $values ? [1 => $values[0]] : []);
        return db_fetch($statement)[0] ?? null;
    }

    public function insertId(\PDO $pdo, ?string $name): int
    {
        return $name === null ? self::ask($pdo, "SELECT LASTVAL()") : self::ask($pdo, "SELECT CURRVAL(?)", $name);
    }

    public function describe(\PDO $pdo, array $column, string $name): array
    {
        $table = $column["table"] ? ["table" => self::ask($pdo, "SELECT relname FROM pg_catalog.pg_class WHERE oid = ?", $column["table"])] : [];
        $native = self::ask($pdo, "SELECT typname FROM pg_catalog.pg_type WHERE oid = ?", $column["type"]);
        $type = match ($native) {
            "bool" => \PDO::PARAM_BOOL,
            "int2", "int4", "int8" => \PDO::PARAM_INT,
            "oid", "bytea" => \PDO::PARAM_LOB,
            default => \PDO::PARAM_STR,
        };
        return [
            "pgsql:oid" => $column["type"], "pgsql:table_oid" => $column["table"], ...$table, "native_type" => $native,
            "pdo_type" => $type, "name" => $name, "len" => $column["length"], "precision" => $column["modifier"],
        ];
    }
}
