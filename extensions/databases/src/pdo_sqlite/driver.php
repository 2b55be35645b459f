<?php

namespace Pdo;

class Sqlite extends \PDO
{
    public const int DETERMINISTIC = 2048, OPEN_READONLY = 1, OPEN_READWRITE = 2, OPEN_CREATE = 4;
    public const int ATTR_OPEN_FLAGS = 1000, ATTR_READONLY_STATEMENT = 1001, ATTR_EXTENDED_RESULT_CODES = 1002;
    public const int ATTR_BUSY_STATEMENT = 1003, ATTR_TRANSACTION_MODE = 1005;
    public const int TRANSACTION_MODE_DEFERRED = 0, TRANSACTION_MODE_IMMEDIATE = 1, TRANSACTION_MODE_EXCLUSIVE = 2;
    public const int OK = 0, DENY = 1, IGNORE = 2;

    public function createAggregate(string $name, callable $step, callable $finalize, int $numArgs = -1): bool
    {
        return \Howdah\sqlite_function($this, $name, $numArgs, 0, $step, $finalize);
    }

    public function createCollation(string $name, callable $callback): bool
    {
        return \Howdah\sqlite_collation($this, $name, $callback);
    }

    public function createFunction(string $function_name, callable $callback, int $num_args = -1, int $flags = 0): bool
    {
        return \Howdah\sqlite_function($this, $function_name, $num_args, $flags, $callback);
    }

    public function setAuthorizer(?callable $callback): void
    {
        \Howdah\sqlite_authorizer($this, $callback);
    }
}

namespace Howdah;

// What PDO does in its own way for SQLite. The other drivers have the same members.
final class SqliteDriver
{
    public const NAME = "sqlite", TITLE = "SQLite", FACE = "Pdo\\Sqlite";
    private const TRANSACTION_MODE = 1005, EXTENDED_RESULT_CODES = 1002, OPEN_FLAGS = 1000;

    // Those that `getAttribute` answers for.
    public $attributes = [self::TRANSACTION_MODE => 0];
    public $begin = "BEGIN";
    public $hasExtendedCodes = false;

    public function connect(\PDO $pdo, string $source, ?string $username, ?string $password, array $options): void
    {
        $flags = $options[self::OPEN_FLAGS] ?? \SQLITE3_OPEN_READWRITE | \SQLITE3_OPEN_CREATE;
        db_connect($pdo, self::NAME, ["path" => $source, "flags" => (int) $flags]);
        sqlite_busy_timeout($pdo, 60_000);
    }

    public function setAttribute(\PDO $pdo, int $attribute, mixed $value): bool
    {
        if ($attribute === \PDO::ATTR_TIMEOUT) {
            sqlite_busy_timeout($pdo, (int) $value * 1000);
        } elseif ($attribute === self::EXTENDED_RESULT_CODES) {
            $this->hasExtendedCodes = (bool) $value;
        } elseif ($attribute === self::TRANSACTION_MODE && \in_array($value, [0, 1, 2], true)) {
            $this->attributes[$attribute] = $value;
            $this->begin = ["BEGIN", "BEGIN IMMEDIATE", "BEGIN EXCLUSIVE"][$value];
        } else {
            return false;
        }
        return true;
    }

    // What is sent for a parameter that is bound as an integer.
    public function integer(mixed $value): mixed
    {
        return (int) $value;
    }

    public function insertId(\PDO $pdo, ?string $name): int
    {
        return db_fact($pdo, "insert_id");
    }

    public function describe(\PDO $pdo, array $column, string $name): array
    {
        [$native, $type] = match ($column["type"]) {
            \SQLITE3_INTEGER => ["integer", \PDO::PARAM_INT],
            \SQLITE3_FLOAT => ["double", \PDO::PARAM_STR],
            \SQLITE3_TEXT, \SQLITE3_BLOB => ["string", \PDO::PARAM_STR],
            default => ["null", \PDO::PARAM_NULL],
        };
        $meta = ["native_type" => $native, "pdo_type" => $type];
        if (\is_string($column["declared"])) {
            $meta["sqlite:decl_type"] = $column["declared"];
        }
        if (\is_string($column["table"])) {
            $meta["table"] = $column["table"];
        }
        $flags = $column["type"] === \SQLITE3_BLOB ? ["blob"] : [];
        $meta += ["flags" => $flags, "name" => $name, "len" => -1, "precision" => 0];
        return $meta;
    }
}
