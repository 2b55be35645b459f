<?php

class PDO
{
    public const int PARAM_NULL = 0, PARAM_BOOL = 5, PARAM_INT = 1, PARAM_STR = 2, PARAM_LOB = 3, PARAM_STMT = 4;
    public const int PARAM_INPUT_OUTPUT = 2147483648, PARAM_STR_NATL = 1073741824, PARAM_STR_CHAR = 536870912;
    public const int FETCH_DEFAULT = 0, FETCH_LAZY = 1, FETCH_ASSOC = 2, FETCH_NUM = 3, FETCH_BOTH = 4, FETCH_OBJ = 5;
    public const int FETCH_BOUND = 6, FETCH_COLUMN = 7, FETCH_CLASS = 8, FETCH_INTO = 9, FETCH_FUNC = 10;
    public const int FETCH_NAMED = 11, FETCH_KEY_PAIR = 12, FETCH_GROUP = 32, FETCH_UNIQUE = 64, FETCH_CLASSTYPE = 128;
    public const int FETCH_PROPS_LATE = 256, FETCH_SERIALIZE = 512;
    public const int ATTR_AUTOCOMMIT = 0, ATTR_PREFETCH = 1, ATTR_TIMEOUT = 2, ATTR_ERRMODE = 3, ATTR_SERVER_VERSION = 4;
    public const int ATTR_CLIENT_VERSION = 5, ATTR_SERVER_INFO = 6, ATTR_CONNECTION_STATUS = 7, ATTR_CASE = 8;
    public const int ATTR_CURSOR_NAME = 9, ATTR_CURSOR = 10, ATTR_ORACLE_NULLS = 11, ATTR_PERSISTENT = 12;
    public const int ATTR_STATEMENT_CLASS = 13, ATTR_FETCH_TABLE_NAMES = 14, ATTR_FETCH_CATALOG_NAMES = 15;
    public const int ATTR_DRIVER_NAME = 16, ATTR_STRINGIFY_FETCHES = 17, ATTR_MAX_COLUMN_LEN = 18;
    public const int ATTR_DEFAULT_FETCH_MODE = 19, ATTR_EMULATE_PREPARES = 20, ATTR_DEFAULT_STR_PARAM = 21;
    public const int ERRMODE_SILENT = 0, ERRMODE_WARNING = 1, ERRMODE_EXCEPTION = 2;
    public const int CASE_NATURAL = 0, CASE_LOWER = 2, CASE_UPPER = 1;
    public const int NULL_NATURAL = 0, NULL_EMPTY_STRING = 1, NULL_TO_STRING = 2;
    public const string ERR_NONE = "00000";
    public const int FETCH_ORI_NEXT = 0, FETCH_ORI_PRIOR = 1, FETCH_ORI_FIRST = 2, FETCH_ORI_LAST = 3, FETCH_ORI_ABS = 4;
    public const int FETCH_ORI_REL = 5, CURSOR_FWDONLY = 0, CURSOR_SCROLL = 1;
    #[Deprecated(since: "8.5", message: "use Pdo\\Sqlite::DETERMINISTIC instead")]
    public const int SQLITE_DETERMINISTIC = 2048;
    #[Deprecated(since: "8.5", message: "use Pdo\\Sqlite::ATTR_OPEN_FLAGS instead")]
    public const int SQLITE_ATTR_OPEN_FLAGS = 1000;
    #[Deprecated(since: "8.5", message: "use Pdo\\Sqlite::OPEN_READONLY instead")]
    public const int SQLITE_OPEN_READONLY = 1;
    #[Deprecated(since: "8.5", message: "use Pdo\\Sqlite::OPEN_READWRITE instead")]
    public const int SQLITE_OPEN_READWRITE = 2;
    #[Deprecated(since: "8.5", message: "use Pdo\\Sqlite::OPEN_CREATE instead")]
    public const int SQLITE_OPEN_CREATE = 4;
    #[Deprecated(since: "8.5", message: "use Pdo\\Sqlite::ATTR_READONLY_STATEMENT instead")]
    public const int SQLITE_ATTR_READONLY_STATEMENT = 1001;
    #[Deprecated(since: "8.5", message: "use Pdo\\Sqlite::ATTR_EXTENDED_RESULT_CODES instead")]
    public const int SQLITE_ATTR_EXTENDED_RESULT_CODES = 1002;
    #[Deprecated(since: "8.5", message: "use Pdo\\Mysql::ATTR_USE_BUFFERED_QUERY instead")]
    public const int MYSQL_ATTR_USE_BUFFERED_QUERY = 1000;
    #[Deprecated(since: "8.5", message: "use Pdo\\Mysql::ATTR_LOCAL_INFILE instead")]
    public const int MYSQL_ATTR_LOCAL_INFILE = 1001;
    #[Deprecated(since: "8.5", message: "use Pdo\\Mysql::ATTR_INIT_COMMAND instead")]
    public const int MYSQL_ATTR_INIT_COMMAND = 1002;
    #[Deprecated(since: "8.5", message: "use Pdo\\Mysql::ATTR_COMPRESS instead")]
    public const int MYSQL_ATTR_COMPRESS = 1003;
    #[Deprecated(since: "8.5", message: "use Pdo\\Mysql::ATTR_DIRECT_QUERY instead")]
    public const int MYSQL_ATTR_DIRECT_QUERY = 20;
    #[Deprecated(since: "8.5", message: "use Pdo\\Mysql::ATTR_FOUND_ROWS instead")]
    public const int MYSQL_ATTR_FOUND_ROWS = 1004;
    #[Deprecated(since: "8.5", message: "use Pdo\\Mysql::ATTR_IGNORE_SPACE instead")]
    public const int MYSQL_ATTR_IGNORE_SPACE = 1005;
    #[Deprecated(since: "8.5", message: "use Pdo\\Mysql::ATTR_SSL_KEY instead")]
    public const int MYSQL_ATTR_SSL_KEY = 1006;
    #[Deprecated(since: "8.5", message: "use Pdo\\Mysql::ATTR_SSL_CERT instead")]
    public const int MYSQL_ATTR_SSL_CERT = 1007;
    #[Deprecated(since: "8.5", message: "use Pdo\\Mysql::ATTR_SSL_CA instead")]
    public const int MYSQL_ATTR_SSL_CA = 1008;
    #[Deprecated(since: "8.5", message: "use Pdo\\Mysql::ATTR_SSL_CAPATH instead")]
    public const int MYSQL_ATTR_SSL_CAPATH = 1009;
    #[Deprecated(since: "8.5", message: "use Pdo\\Mysql::ATTR_SSL_CIPHER instead")]
    public const int MYSQL_ATTR_SSL_CIPHER = 1010;
    #[Deprecated(since: "8.5", message: "use Pdo\\Mysql::ATTR_MULTI_STATEMENTS instead")]
    public const int MYSQL_ATTR_MULTI_STATEMENTS = 1012;
    #[Deprecated(since: "8.5", message: "use Pdo\\Mysql::ATTR_SSL_VERIFY_SERVER_CERT instead")]
    public const int MYSQL_ATTR_SSL_VERIFY_SERVER_CERT = 1013;
    #[Deprecated(since: "8.5", message: "use Pdo\\Pgsql::ATTR_DISABLE_PREPARES instead")]
    public const int PGSQL_ATTR_DISABLE_PREPARES = 1000;

    public $__driver = null;
    public $__error = null;
    public $__attributes = [
        self::ATTR_ERRMODE => self::ERRMODE_EXCEPTION,
        self::ATTR_CASE => self::CASE_NATURAL,
        self::ATTR_ORACLE_NULLS => self::NULL_NATURAL,
        self::ATTR_PERSISTENT => false,
        self::ATTR_STATEMENT_CLASS => ["PDOStatement"],
        self::ATTR_STRINGIFY_FETCHES => false,
        self::ATTR_DEFAULT_FETCH_MODE => self::FETCH_BOTH,
    ];

    public function __construct(string $dsn, ?string $username = null, #[SensitiveParameter] ?string $password = null, ?array $options = null)
    {
        $this->__open($dsn, $username, $password, $options ?? []);
    }

    public static function connect(string $dsn, ?string $username = null, #[SensitiveParameter] ?string $password = null, ?array $options = null): static
    {
        $pdo = Howdah\instantiate(static::class === self::class ? self::__driverOf($dsn)::FACE : static::class);
        $pdo->__open($dsn, $username, $password, $options ?? []);
        return $pdo;
    }

    private static function __driverOf(string $dsn): string
    {
        return match (strstr($dsn, ":", true)) {
            "sqlite" => Howdah\SqliteDriver::class,
            "mysql" => Howdah\MysqlDriver::class,
            "pgsql" => Howdah\PgsqlDriver::class,
            false => throw new PDOException('PDO::__construct(): Argument #1 ($dsn) must be a valid data source name'),
            default => throw new PDOException("could not find driver"),
        };
    }

    // A persistent connection lasts only as long as its request, as any other does.
    protected function __open(string $dsn, ?string $username, ?string $password, array $options): void
    {
        $driver = new (self::__driverOf($dsn))();
        foreach (["Pdo\\Sqlite", "Pdo\\Mysql", "Pdo\\Pgsql"] as $face) {
            if ($this instanceof $face && $face !== $driver::FACE) {
                throw new PDOException("$face cannot be used for connecting to the \"" . $driver::NAME . "\" driver");
            }
        }
        try {
            $driver->connect($this, substr(strstr($dsn, ":"), 1), $username, $password, $options);
        } catch (Howdah\SqlError $error) {
            $exception = new PDOException("SQLSTATE[$error->state] [{$error->getCode()}] {$error->getMessage()}", $error->getCode());
            $exception->errorInfo = [$error->state, $error->getCode(), $error->getMessage()];
            throw $exception;
        }
        $this->__driver = $driver;
        $this->__attributes[self::ATTR_PERSISTENT] = (bool) ($options[self::ATTR_PERSISTENT] ?? false);
        foreach (array_filter($options, is_int(...), ARRAY_FILTER_USE_KEY) as $attribute => $value) {
            self::setAttribute($attribute, $value);
        }
    }

    // Forgets the last error, as most methods first do.
    private function __begin(): object
    {
        $this->__error = [self::ERR_NONE, null, null];
        return $this->__driver ?? throw new Error(static::class . " object is uninitialized");
    }

    private function __fail(Howdah\SqlError $error, string $method): false
    {
        $this->__error = Howdah\pdo_error_info($error, $this->__driver->hasExtendedCodes);
        return Howdah\pdo_report($this->__error, $this->__attributes[self::ATTR_ERRMODE], "PDO::$method");
    }

    private function __execute(string $sql, string $method): int|false
    {
        $this->__begin();
        try {
            return Howdah\db_execute($this, $sql);
        } catch (Howdah\SqlError $error) {
            return $this->__fail($error, $method);
        }
    }

    public function beginTransaction(): bool
    {
        if (self::inTransaction()) {
            throw new PDOException("There is already an active transaction");
        }
        return $this->__execute($this->__driver->begin, "beginTransaction") !== false;
    }

    private function __end(string $sql, string $method): bool
    {
        if (!self::inTransaction()) {
            throw new PDOException("There is no active transaction");
        }
        return $this->__execute($sql, $method) !== false;
    }

    public function commit(): bool
    {
        return $this->__end("COMMIT", "commit");
    }

    public function rollBack(): bool
    {
        return $this->__end("ROLLBACK", "rollBack");
    }

    public function inTransaction(): bool
    {
        return Howdah\db_fact($this, "in_transaction");
    }

    public function errorCode(): ?string
    {
        return $this->__error[0] ?? null;
    }

    public function errorInfo(): array
    {
        return $this->__error ?? ["", null, null];
    }

    public function exec(string $statement): int|false
    {
        if ($statement === "") {
            throw new ValueError('PDO::exec(): Argument #1 ($statement) must not be empty');
        }
        return $this->__execute($statement, "exec");
    }

    public static function getAvailableDrivers(): array
    {
        return ["mysql", "pgsql", "sqlite"];
    }

    public function getAttribute(int $attribute): mixed
    {
        $driver = $this->__begin();
        return $this->__attributes[$attribute] ?? $driver->attributes[$attribute] ?? match ($attribute) {
            self::ATTR_DRIVER_NAME => $driver::NAME,
            self::ATTR_SERVER_VERSION, self::ATTR_CLIENT_VERSION => Howdah\db_fact($this, "version"),
            default => $this->__fail(Howdah\pdo_error("IM001", "driver does not support that attribute"), "getAttribute"),
        };
    }

    private static function __number(mixed $value, string $type = "int"): int
    {
        if (!is_int($value) && !is_bool($value) && !($type === "int" && is_numeric($value))) {
            throw new TypeError("Attribute value must be of type $type for selected attribute, " . Howdah\type_name($value) . " given");
        }
        return (int) $value;
    }

    private static function __choice(mixed $value, string $what): int
    {
        $value = self::__number($value);
        return $value >= 0 && $value <= 2 ? $value : throw new ValueError($what);
    }

    private static function __statementClass(mixed $value): array
    {
        if (!is_array($value)) {
            throw new TypeError("PDO::ATTR_STATEMENT_CLASS value must be of type array, " . Howdah\type_name($value) . " given");
        }
        if (!is_string($value[0] ?? null) || !class_exists($value[0])) {
            throw new TypeError("PDO::ATTR_STATEMENT_CLASS class must be a valid class");
        }
        if (!is_a($value[0], PDOStatement::class, true)) {
            throw new TypeError("PDO::ATTR_STATEMENT_CLASS class must be derived from PDOStatement");
        }
        if (method_exists($value[0], "__construct") && new ReflectionMethod($value[0], "__construct")->isPublic()) {
            throw new TypeError("User-supplied statement class cannot have a public constructor");
        }
        return $value;
    }

    public function setAttribute(int $attribute, mixed $value): bool
    {
        $driver = $this->__begin();
        $checked = match ($attribute) {
            self::ATTR_ERRMODE => self::__choice($value, "Error mode must be one of the PDO::ERRMODE_* constants"),
            self::ATTR_CASE => self::__choice($value, "Case folding mode must be one of the PDO::CASE_* constants"),
            self::ATTR_ORACLE_NULLS => self::__number($value),
            self::ATTR_STRINGIFY_FETCHES => (bool) self::__number($value, "bool"),
            self::ATTR_STATEMENT_CLASS => self::__statementClass($value),
            self::ATTR_DEFAULT_FETCH_MODE => self::__number($value) ?: throw new ValueError("Fetch mode must be a bitmask of PDO::FETCH_* constants"),
            default => null,
        };
        if ($checked !== null) {
            $this->__attributes[$attribute] = $checked;
            return true;
        }
        try {
            return $driver->setAttribute($this, $attribute, $value);
        } catch (Howdah\SqlError $error) {
            return $this->__fail($error, "setAttribute");
        }
    }

    public function lastInsertId(?string $name = null): string|false
    {
        try {
            return (string) $this->__begin()->insertId($this, $name);
        } catch (Howdah\SqlError $error) {
            return $this->__fail($error, "lastInsertId");
        }
    }

    private function __statement(string $query, array $options, string $method): PDOStatement
    {
        $driver = $this->__begin();
        if ($query === "") {
            throw new ValueError("PDO::$method(): Argument #1 (\$query) must not be empty");
        }
        if (($options[self::ATTR_CURSOR] ?? self::CURSOR_FWDONLY) !== self::CURSOR_FWDONLY) {
            throw Howdah\pdo_error("IM001", "Howdah does not support scrollable cursors");
        }
        $class = $this->__attributes[self::ATTR_STATEMENT_CLASS];
        $class = isset($options[self::ATTR_STATEMENT_CLASS]) ? self::__statementClass($options[self::ATTR_STATEMENT_CLASS]) : $class;
        $statement = Howdah\instantiate($class[0]);
        $isEmulated = $options[self::ATTR_EMULATE_PREPARES] ?? $driver->attributes[self::ATTR_EMULATE_PREPARES] ?? false;
        Howdah\db_prepare($statement, $this, $query, $isEmulated ? "client" : "server");
        $statement->queryString = $query;
        $statement->__pdo = $this;
        $statement->__mode = [$this->__attributes[self::ATTR_DEFAULT_FETCH_MODE]];
        $statement->__arguments = $class[1] ?? [];
        return $statement;
    }

    public function prepare(string $query, array $options = []): PDOStatement|false
    {
        try {
            $statement = $this->__statement($query, $options, "prepare");
        } catch (Howdah\SqlError $error) {
            return $this->__fail($error, "prepare");
        }
        Howdah\db_construct($statement, $statement->__arguments);
        return $statement;
    }

    public function query(string $query, ?int $fetchMode = null, mixed ...$fetchModeArgs): PDOStatement|false
    {
        try {
            $statement = $this->__statement($query, [], "query");
            if ($fetchMode !== null) {
                $statement->__mode = $statement->__checkedMode($fetchMode, $fetchModeArgs, "PDO::query");
            }
            $statement->__run([]);
        } catch (Howdah\SqlError $error) {
            return $this->__fail($error, "query");
        }
        Howdah\db_construct($statement, $statement->__arguments);
        return $statement;
    }

    public function quote(string $string, int $type = PDO::PARAM_STR): string|false
    {
        $driver = $this->__begin();
        $isBinary = ($type & 255) === self::PARAM_LOB && $driver::NAME !== "sqlite";
        if (!$isBinary && $driver::NAME !== "mysql" && str_contains($string, "\0")) {
            throw new PDOException($driver::TITLE . " PDO::quote does not support null bytes");
        }
        return Howdah\db_quote($this, $string, $isBinary);
    }

    // In PHP only a connection to SQLite has these three.
    #[Deprecated(since: "8.5", message: "use Pdo\\Sqlite::createFunction() instead")]
    public function sqliteCreateFunction(string $name, callable $callback, int $numArgs = -1, int $flags = 0): bool
    {
        return Howdah\sqlite_function($this, $name, $numArgs, $flags, $callback);
    }

    #[Deprecated(since: "8.5", message: "use Pdo\\Sqlite::createAggregate() instead")]
    public function sqliteCreateAggregate(string $name, callable $step, callable $finalize, int $numArgs = -1): bool
    {
        return Howdah\sqlite_function($this, $name, $numArgs, 0, $step, $finalize);
    }

    #[Deprecated(since: "8.5", message: "use Pdo\\Sqlite::createCollation() instead")]
    public function sqliteCreateCollation(string $name, callable $callback): bool
    {
        return Howdah\sqlite_collation($this, $name, $callback);
    }
}
