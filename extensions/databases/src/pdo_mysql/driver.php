<?php

namespace Pdo;

class Mysql extends \PDO
{
    public const int ATTR_USE_BUFFERED_QUERY = 1000, ATTR_LOCAL_INFILE = 1001, ATTR_INIT_COMMAND = 1002;
    public const int ATTR_COMPRESS = 1003, ATTR_DIRECT_QUERY = 20, ATTR_FOUND_ROWS = 1004, ATTR_IGNORE_SPACE = 1005;
    public const int ATTR_SSL_KEY = 1006, ATTR_SSL_CERT = 1007, ATTR_SSL_CA = 1008, ATTR_SSL_CAPATH = 1009;
    public const int ATTR_SSL_CIPHER = 1010, ATTR_SERVER_PUBLIC_KEY = 1011, ATTR_MULTI_STATEMENTS = 1012;
    public const int ATTR_SSL_VERIFY_SERVER_CERT = 1013, ATTR_LOCAL_INFILE_DIRECTORY = 1014;
}

namespace Howdah;

use Pdo\Mysql;

// See `SqliteDriver`.
final class MysqlDriver
{
    public const NAME = "mysql", TITLE = "MySQL", FACE = "Pdo\\Mysql";
    private const MULTIPLE_STATEMENTS = 0x10000;
    private const TYPES = [
        0 => "DECIMAL", "TINY", "SHORT", "LONG", "FLOAT", "DOUBLE", "NULL", "TIMESTAMP", "LONGLONG", "INT24", "DATE", "TIME",
        "DATETIME", "YEAR", "NEWDATE", "VARCHAR", "BIT", 245 => "JSON", "NEWDECIMAL", "ENUM", "SET", "TINY_BLOB",
        "MEDIUM_BLOB", "LONG_BLOB", "BLOB", "VAR_STRING", "STRING", "GEOMETRY",
    ];

    // Rows are read whole even if they needn't be, which a program can tell only by its memory.
    public $attributes = [\PDO::ATTR_EMULATE_PREPARES => true, \PDO::ATTR_AUTOCOMMIT => true, Mysql::ATTR_USE_BUFFERED_QUERY => true];
    public $begin = "START TRANSACTION";
    public $hasExtendedCodes = true;

    public function connect(\PDO $pdo, string $source, ?string $username, ?string $password, array $options): void
    {
        foreach (["ATTR_LOCAL_INFILE", "ATTR_LOCAL_INFILE_DIRECTORY", "ATTR_COMPRESS", "ATTR_SSL_CIPHER", "ATTR_SERVER_PUBLIC_KEY"] as $name) {
            if (!empty($options[Mysql::{$name}])) {
                throw pdo_error("IM001", "Howdah does not support Pdo\\Mysql::$name");
            }
        }
        \preg_match_all('/\s*([^=;]+)=((?:[^;]|;;)*)/', $source, $pairs);
        $settings = \array_combine($pairs[1], \str_replace(";;", ";", $pairs[2]));
        $files = ["local_pk" => Mysql::ATTR_SSL_KEY, "local_cert" => Mysql::ATTR_SSL_CERT, "cafile" => Mysql::ATTR_SSL_CA, "capath" => Mysql::ATTR_SSL_CAPATH];
        $tls = \array_filter(\array_map(fn (int $attribute) => $options[$attribute] ?? null, $files));
        $verifies = $options[Mysql::ATTR_SSL_VERIFY_SERVER_CERT] ?? true;
        $flags = empty($options[Mysql::ATTR_FOUND_ROWS]) ? 0 : \MYSQLI_CLIENT_FOUND_ROWS;
        $flags |= empty($options[Mysql::ATTR_IGNORE_SPACE]) ? 0 : \MYSQLI_CLIENT_IGNORE_SPACE;
        $flags |= ($options[Mysql::ATTR_MULTI_STATEMENTS] ?? true) ? self::MULTIPLE_STATEMENTS : 0;
        db_connect($pdo, self::NAME, [
            "user" => $username ?? $settings["user"] ?? null,
            "password" => $password ?? $settings["password"] ?? null,
            "timeout" => (int) ($options[\PDO::ATTR_TIMEOUT] ?? 30),
            "flags" => $flags,
            "ssl" => $tls ? $tls + ["verify_peer" => $verifies, "verify_peer_name" => $verifies] : null,
        ] + $settings + ["unix_socket" => \ini_get("pdo_mysql.default_socket")]);
        if (isset($settings["charset"])) {
            set_mysql_charset($pdo, $settings["charset"]);
        }
        if (isset($options[Mysql::ATTR_INIT_COMMAND])) {
            db_execute($pdo, $options[Mysql::ATTR_INIT_COMMAND]);
        }
    }

    public function setAttribute(\PDO $pdo, int $attribute, mixed $value): bool
    {
        if (!isset($this->attributes[$attribute])) {
            return false;
        }
        if ($attribute === \PDO::ATTR_AUTOCOMMIT) {
            db_execute($pdo, "SET AUTOCOMMIT = " . (int) (bool) $value);
        }
        $this->attributes[$attribute] = (bool) $value;
        return true;
    }

    public function integer(mixed $value): mixed
    {
        return $this->attributes[\PDO::ATTR_EMULATE_PREPARES] || !\is_scalar($value) ? (int) $value : $value;
    }

    public function insertId(\PDO $pdo, ?string $name): string
    {
        return \sprintf("%u", db_fact($pdo, "insert_id"));
    }

    public function describe(\PDO $pdo, array $column, string $name): array
    {
        $flags = [1 => "not_null", 2 => "primary_key", 8 => "multiple_key", 4 => "unique_key", 16 => "blob"];
        return [
            "native_type" => self::TYPES[$column["type"]] ?? "UNKNOWN",
            "pdo_type" => \in_array($column["type"], [1, 2, 3, 8, 9, 13, 16], true) ? \PDO::PARAM_INT : \PDO::PARAM_STR,
            "flags" => \array_values(\array_filter($flags, fn (int $bit) => $column["flags"] & $bit, \ARRAY_FILTER_USE_KEY)),
            "table" => $column["table"],
            "name" => $name,
            "len" => $column["length"],
            "precision" => $column["decimals"],
        ];
    }
}
