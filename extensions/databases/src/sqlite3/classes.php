<?php

class SQLite3Exception extends Exception
{
}

class SQLite3
{
    public const int OK = 0, DENY = 1, IGNORE = 2, COPY = 0, CREATE_INDEX = 1, CREATE_TABLE = 2, CREATE_TEMP_INDEX = 3;
    public const int CREATE_TEMP_TABLE = 4, CREATE_TEMP_TRIGGER = 5, CREATE_TEMP_VIEW = 6, CREATE_TRIGGER = 7, CREATE_VIEW = 8;
    public const int DELETE = 9, DROP_INDEX = 10, DROP_TABLE = 11, DROP_TEMP_INDEX = 12, DROP_TEMP_TABLE = 13;
    public const int DROP_TEMP_TRIGGER = 14, DROP_TEMP_VIEW = 15, DROP_TRIGGER = 16, DROP_VIEW = 17, INSERT = 18, PRAGMA = 19;
    public const int READ = 20, SELECT = 21, TRANSACTION = 22, UPDATE = 23, ATTACH = 24, DETACH = 25, ALTER_TABLE = 26;
    public const int REINDEX = 27, ANALYZE = 28, CREATE_VTABLE = 29, DROP_VTABLE = 30, FUNCTION = 31, SAVEPOINT = 32, RECURSIVE = 33;

    public $__throws = false;
    public $__hasExtendedCodes = false;
    // Its statements, which closing it closes too.
    public $__statements = null;

    public function __construct(string $filename, int $flags = SQLITE3_OPEN_READWRITE | SQLITE3_OPEN_CREATE, string $encryptionKey = "")
    {
        self::open($filename, $flags, $encryptionKey);
    }

    public function open(string $filename, int $flags = SQLITE3_OPEN_READWRITE | SQLITE3_OPEN_CREATE, string $encryptionKey = ""): void
    {
        if (Howdah\db_is_open($this)) {
            throw new Exception("Already initialised DB Object");
        }
        if ($encryptionKey !== "") {
            throw new Exception("Howdah does not support encrypted databases");
        }
        try {
            Howdah\db_connect($this, "sqlite", ["path" => $filename, "flags" => $flags]);
        } catch (Howdah\SqlError $error) {
            throw new Exception("Unable to open database: {$error->getMessage()}");
        }
    }

    public function close(): bool
    {
        foreach ($this->__statements ?? [] as $statement => $_) {
            Howdah\db_close($statement);
        }
        Howdah\db_close($this);
        return true;
    }

    public function __fail(Howdah\SqlError $error, string $method, string $prefix = ""): false
    {
        if ($this->__throws) {
            throw new SQLite3Exception($prefix . $error->getMessage(), $this->__hasExtendedCodes ? $error->getCode() : $error->getCode() & 255);
        }
        Howdah\raise(E_WARNING, "$method(): $prefix{$error->getMessage()}");
        return false;
    }

    public static function version(): array
    {
        return Howdah\sqlite_version();
    }

    public function lastInsertRowID(): int
    {
        return Howdah\db_fact($this, "insert_id");
    }

    public function lastErrorCode(): int
    {
        return self::lastExtendedErrorCode() & ($this->__hasExtendedCodes ? -1 : 255);
    }

    public function lastExtendedErrorCode(): int
    {
        return Howdah\db_is_open($this) ? Howdah\db_fact($this, "error_code") : 0;
    }

    public function lastErrorMsg(): string
    {
        return Howdah\db_is_open($this) ? Howdah\db_fact($this, "error") : "";
    }

    public function changes(): int
    {
        return Howdah\db_fact($this, "changes");
    }

    public function busyTimeout(int $milliseconds): bool
    {
        Howdah\sqlite_busy_timeout($this, $milliseconds);
        return true;
    }

    public function backup(SQLite3 $destination, string $sourceDatabase = "main", string $destinationDatabase = "main"): bool
    {
        try {
            Howdah\sqlite_backup($this, $sourceDatabase, $destination, $destinationDatabase);
            return true;
        } catch (Howdah\SqlError $error) {
            return $this->__fail($error, "SQLite3::backup", "Backup failed: ");
        }
    }

    public static function escapeString(string $string): string
    {
        return str_replace("'", "''", explode("\0", $string, 2)[0]);
    }

    private function __statement(string $query, string $method): SQLite3Stmt|false
    {
        $statement = Howdah\instantiate("SQLite3Stmt");
        try {
            Howdah\db_prepare($statement, $this, $query, "server");
        } catch (Howdah\SqlError $error) {
            return $this->__fail($error, "SQLite3::$method", "Unable to prepare statement: ");
        }
        $statement->__database = $this;
        $this->__statements ??= new WeakMap();
        $this->__statements[$statement] = true;
        return $query === "" ? false : $statement;
    }

    public function prepare(string $query): SQLite3Stmt|false
    {
        return $this->__statement($query, "prepare");
    }

    public function exec(string $query): bool
    {
        try {
            Howdah\db_execute($this, $query);
            return true;
        } catch (Howdah\SqlError $error) {
            return $this->__fail($error, "SQLite3::exec");
        }
    }

    public function query(string $query): SQLite3Result|false
    {
        return ($this->__statement($query, "query") ?: null)?->__result("SQLite3::query") ?? false;
    }

    public function querySingle(string $query, bool $entireRow = false): mixed
    {
        $result = ($this->__statement($query, "querySingle") ?: null)?->__result("SQLite3::querySingle");
        if (!$result) {
            return false;
        }
        return $entireRow ? ($result->fetchArray(SQLITE3_ASSOC) ?: []) : $result->fetchArray(SQLITE3_NUM)[0] ?? null;
    }

    public function createFunction(string $name, callable $callback, int $argCount = -1, int $flags = 0): bool
    {
        return $name !== "" && Howdah\sqlite_function($this, $name, $argCount, $flags, $callback);
    }

    public function createAggregate(string $name, callable $stepCallback, callable $finalCallback, int $argCount = -1): bool
    {
        return $name !== "" && Howdah\sqlite_function($this, $name, $argCount, 0, $stepCallback, $finalCallback);
    }

    public function createCollation(string $name, callable $callback): bool
    {
        return $name !== "" && Howdah\sqlite_collation($this, $name, $callback);
    }

    public function enableExceptions(bool $enable = false): bool
    {
        if (!$enable) {
            Howdah\raise(E_DEPRECATED, "SQLite3::enableExceptions(): Use of warnings for SQLite3 is deprecated");
        }
        [$threw, $this->__throws] = [$this->__throws, $enable];
        return $threw;
    }

    public function enableExtendedResultCodes(bool $enable = true): bool
    {
        $this->__hasExtendedCodes = $enable;
        return Howdah\db_is_open($this);
    }

    public function setAuthorizer(?callable $callback): bool
    {
        Howdah\sqlite_authorizer($this, $callback);
        return true;
    }
}

class SQLite3Stmt
{
    public $__database = null;
    // By position: a value or a reference, and a type.
    public $__parameters = [];

    private function __construct(SQLite3 $sqlite3, string $query) {}

    private function __position(string|int $param): int
    {
        $names = Howdah\db_fact($this, "parameters");
        if (is_int($param)) {
            return $param;
        }
        $position = array_search(strspn($param, ":@", 0, 1) ? $param : ":$param", $names, true);
        return $position === false ? 0 : $position + 1;
    }

    private static function __typeOf(mixed $value): int
    {
        return is_int($value) || is_bool($value) ? SQLITE3_INTEGER : (is_float($value) ? SQLITE3_FLOAT : SQLITE3_TEXT);
    }

    public function bindParam(string|int $param, mixed &$var, int $type = SQLITE3_TEXT): bool
    {
        $position = $this->__position($param);
        if ($position > 0) {
            $this->__parameters[$position] = [&$var, func_num_args() > 2 ? $type : self::__typeOf($var)];
        }
        return $position > 0;
    }

    public function bindValue(string|int $param, mixed $value, int $type = SQLITE3_TEXT): bool
    {
        return self::bindParam($param, $value, func_num_args() > 2 ? $type : self::__typeOf($value));
    }

    private function __values(): array
    {
        return array_map(fn (array $bound) => match ($bound[0] === null ? SQLITE3_NULL : $bound[1]) {
            SQLITE3_NULL => null,
            SQLITE3_INTEGER => (int) $bound[0],
            SQLITE3_FLOAT => (float) $bound[0],
            SQLITE3_BLOB => Howdah\binary_parameter($bound[0]),
            default => (string) $bound[0],
        }, $this->__parameters);
    }

    public function __run(string $method): bool
    {
        try {
            Howdah\db_run($this, $this->__values());
            return true;
        } catch (Howdah\SqlError $error) {
            return $this->__database->__fail($error, $method, "Unable to execute statement: ");
        }
    }

    public function __result(string $method): SQLite3Result|false
    {
        if (!$this->__run($method)) {
            return false;
        }
        $result = Howdah\instantiate("SQLite3Result");
        $result->__statement = $this;
        return $result;
    }

    public function execute(): SQLite3Result|false
    {
        return $this->__result("SQLite3Stmt::execute");
    }

    public function clear(): bool
    {
        $this->__parameters = [];
        return true;
    }

    public function close(): true
    {
        Howdah\db_reset($this);
        Howdah\db_close($this);
        return true;
    }

    public function getSQL(bool $expand = false): string|false
    {
        Howdah\db_reset($this);
        Howdah\db_bind($this, $this->__values());
        return Howdah\db_fact($this, $expand ? "expanded_sql" : "sql") ?? false;
    }

    public function paramCount(): int
    {
        return count(Howdah\db_fact($this, "parameters"));
    }

    public function readOnly(): bool
    {
        return Howdah\db_fact($this, "is_read_only");
    }

    public function busy(): bool
    {
        return Howdah\db_fact($this, "is_busy");
    }

    public function reset(): bool
    {
        Howdah\db_reset($this);
        return true;
    }
}

class SQLite3Result
{
    public $__statement = null;
    // Whether the next fetch starts the statement again.
    public $__isAtEnd = false;
    public $__hasRow = false;

    private function __construct() {}

    private function __open(): SQLite3Stmt
    {
        $isOpen = $this->__statement && Howdah\db_is_open($this->__statement);
        return $isOpen ? $this->__statement : throw new Error("The SQLite3Result object has not been correctly initialised or is already closed");
    }

    public function numColumns(): int
    {
        return count(Howdah\db_columns($this->__open()));
    }

    public function columnName(int $column): string|false
    {
        return Howdah\db_column($this->__open(), $column)["name"] ?? false;
    }

    public function columnType(int $column): int|false
    {
        $columns = Howdah\db_columns($this->__open());
        return $this->__hasRow ? $columns[$column]["type"] ?? SQLITE3_NULL : false;
    }

    public function fetchArray(int $mode = SQLITE3_BOTH): array|false
    {
        $statement = $this->__open();
        if ($this->__isAtEnd && self::numColumns() > 0 && !$statement->__run("SQLite3Result::fetchArray")) {
            return false;
        }
        try {
            $row = Howdah\db_fetch($statement);
        } catch (Howdah\SqlError $error) {
            return $statement->__database->__fail($error, "SQLite3Result::fetchArray", "Unable to execute statement: ");
        }
        [$this->__isAtEnd, $this->__hasRow] = [$row === null, $row !== null];
        if ($row === null || $mode === SQLITE3_NUM) {
            return $row ?? false;
        }
        $shaped = [];
        foreach (Howdah\db_columns($statement) as $position => $column) {
            if ($mode & SQLITE3_NUM) {
                $shaped[$position] = $row[$position];
            }
            $shaped[$column["name"]] = $row[$position];
        }
        return $shaped;
    }

    public function fetchAll(int $mode = SQLITE3_BOTH): array|false
    {
        for ($all = []; $row = self::fetchArray($mode);) {
            $all[] = $row;
        }
        return $all;
    }

    public function reset(): bool
    {
        Howdah\db_reset($this->__open());
        [$this->__isAtEnd, $this->__hasRow] = [true, false];
        return true;
    }

    public function finalize(): true
    {
        self::reset();
        $this->__statement = null;
        return true;
    }
}
