<?php

class PDOStatement implements IteratorAggregate
{
    public string $queryString;

    public $__pdo = null;
    public $__error = null;
    // Those for its constructor.
    public $__arguments = [];
    // The fetch mode, and then its arguments.
    public $__mode = [];
    // By position from 1, or by name with its colon: a value or a reference, and a type.
    public $__parameters = [];
    public $__boundColumns = [];
    // The names of the columns, once it has run.
    public $__names = null;

    private function __begin(): PDO
    {
        $this->__error = [PDO::ERR_NONE, null, null];
        return $this->__pdo ?? throw new Error(static::class . " object is uninitialized");
    }

    private function __fail(Howdah\SqlError $error, string $method): false
    {
        $this->__error = Howdah\pdo_error_info($error, $this->__pdo->__driver->hasExtendedCodes);
        return Howdah\pdo_report($this->__error, $this->__pdo->__attributes[PDO::ATTR_ERRMODE], "PDOStatement::$method");
    }

    private static function __key(string|int $param, string $method, string $name = "param"): string|int
    {
        if ($param === "" || is_int($param) && $param < 1) {
            $rule = $param === "" ? "must not be empty" : "must be greater than or equal to 1";
            throw new ValueError("PDOStatement::$method(): Argument #1 (\$$name) $rule");
        }
        return is_int($param) || $param[0] === ":" || $name !== "param" ? $param : ":$param";
    }

    public function bindValue(string|int $param, mixed $value, int $type = PDO::PARAM_STR): bool
    {
        $this->__parameters[self::__key($param, "bindValue")] = [$value, $type];
        return true;
    }

    public function bindParam(string|int $param, mixed &$var, int $type = PDO::PARAM_STR, int $maxLength = 0, mixed $driverOptions = null): bool
    {
        $this->__parameters[self::__key($param, "bindParam")] = [&$var, $type];
        return true;
    }

    public function bindColumn(string|int $column, mixed &$var, int $type = PDO::PARAM_STR, int $maxLength = 0, mixed $driverOptions = null): bool
    {
        $this->__boundColumns[self::__key($column, "bindColumn", "column")] = [&$var, $type];
        return true;
    }

    public function execute(?array $params = null): bool
    {
        $this->__begin();
        if ($params !== null) {
            $this->__parameters = [];
            foreach ($params as $key => $value) {
                $this->__parameters[is_int($key) ? $key + 1 : (str_starts_with($key, ":") ? $key : ":$key")] = [$value, PDO::PARAM_STR];
            }
        }
        $values = [];
        foreach ($this->__parameters as $key => [$value, $type]) {
            $values[$key] = match ($value === null ? PDO::PARAM_NULL : $type & 255) {
                PDO::PARAM_NULL => null,
                PDO::PARAM_INT => $this->__pdo->__driver->integer($value),
                PDO::PARAM_BOOL => (bool) $value,
                PDO::PARAM_LOB => Howdah\binary_parameter($value),
                default => (string) $value,
            };
        }
        try {
            $this->__run($values);
            return true;
        } catch (Howdah\SqlError $error) {
            return $this->__fail($error, "execute");
        }
    }

    public function __run(array $values): void
    {
        $this->__names = null;
        $this->__error = [PDO::ERR_NONE, null, null];
        Howdah\db_run($this, $values);
        $this->__describe();
    }

    private function __describe(): void
    {
        $names = Howdah\db_column_names($this);
        $this->__names = match ($this->__pdo->__attributes[PDO::ATTR_CASE]) {
            PDO::CASE_LOWER => array_map(strtolower(...), $names),
            PDO::CASE_UPPER => array_map(strtoupper(...), $names),
            default => $names,
        };
    }

    private static function __stream(string $bytes)
    {
        $stream = fopen("php://memory", "r+b");
        fwrite($stream, $bytes);
        rewind($stream);
        return $stream;
    }

    // The next row as a list, or null.
    private function __row(string $method): ?array
    {
        try {
            $row = $this->__names === null ? null : Howdah\db_fetch($this);
        } catch (Howdah\SqlError $error) {
            $this->__fail($error, $method);
            return null;
        }
        $pdo = $this->__pdo;
        $stringifies = $pdo->__attributes[PDO::ATTR_STRINGIFY_FETCHES];
        $nulls = $pdo->__attributes[PDO::ATTR_ORACLE_NULLS];
        if ($row !== null && ($stringifies || $nulls || $pdo->__driver instanceof Howdah\PgsqlDriver)) {
            foreach ($row as $position => $value) {
                $row[$position] = match (true) {
                    $value === null => $nulls === PDO::NULL_TO_STRING ? "" : null,
                    $value === "" => $nulls === PDO::NULL_EMPTY_STRING ? null : "",
                    is_array($value) => $stringifies ? $value[0] : self::__stream($value[0]),
                    default => $stringifies ? (string) (is_bool($value) ? (int) $value : $value) : $value,
                };
            }
        }
        if ($row !== null && $this->__boundColumns) {
            $this->__fillBoundColumns($row);
        }
        return $row;
    }

    private function __fillBoundColumns(array $row): void
    {
        foreach ($this->__boundColumns as $column => [, $type]) {
            $position = is_int($column) ? $column - 1 : array_search($column, $this->__names, true);
            if ($position === false) {
                continue;
            }
            $value = self::__column($row, $position);
            $this->__boundColumns[$column][0] = match ($value === null ? PDO::PARAM_NULL : $type & 255) {
                PDO::PARAM_NULL => null,
                PDO::PARAM_INT => (int) $value,
                PDO::PARAM_BOOL => (bool) $value,
                PDO::PARAM_LOB => is_string($value) ? self::__stream($value) : $value,
                default => is_resource($value) ? stream_get_contents($value) : (string) $value,
            };
        }
    }

    private static function __column(array $row, int $position): mixed
    {
        if ($position < 0 || $position >= count($row)) {
            throw new ValueError($position < 0 ? "Column index must be greater than or equal to 0" : "Invalid column index");
        }
        return $row[$position];
    }

    private static function __both(array $names, array $row): array
    {
        $both = [];
        foreach ($row as $position => $value) {
            $both[$names[$position]] = $value;
            $both += [$position => $value];
        }
        return $both;
    }

    // A name that comes again has a list.
    private static function __named(array $names, array $row): array
    {
        $lists = [];
        foreach ($row as $position => $value) {
            $lists[$names[$position]][] = $value;
        }
        return array_map(fn (array $values) => count($values) === 1 ? $values[0] : $values, $lists);
    }

    private static function __instance(array $names, array $row, int $flags, ?string $class, ?array $arguments): object
    {
        if ($flags & PDO::FETCH_CLASSTYPE) {
            array_shift($names);
            $class = (string) array_shift($row);
            $class = class_exists($class) ? $class : null;
        }
        $object = Howdah\instantiate($class ?? "stdClass");
        if ($arguments && !method_exists($object, "__construct")) {
            throw new ValueError("Constructor arguments must be empty when the class does not have a constructor");
        }
        $isLate = $flags & PDO::FETCH_PROPS_LATE;
        $isLate && Howdah\db_construct($object, $arguments ?? []);
        Howdah\db_fill($object, array_combine($names, $row));
        $isLate || Howdah\db_construct($object, $arguments ?? []);
        return $object;
    }

    private function __shaped(array $names, array $row, array $mode): mixed
    {
        switch ($mode[0] & 15) {
            case PDO::FETCH_ASSOC:
                return array_combine($names, $row);
            case PDO::FETCH_OBJ:
                return (object) array_combine($names, $row);
            case PDO::FETCH_NUM:
                return $row;
            case PDO::FETCH_COLUMN:
                return self::__column($row, $mode[1] ?? 0);
            case PDO::FETCH_CLASS:
                return self::__instance($names, $row, $mode[0], $mode[1] ?? null, $mode[2] ?? null);
            case PDO::FETCH_INTO:
                Howdah\db_fill($mode[1] ?? throw new Error("No fetch-into object specified."), array_combine($names, $row));
                return $mode[1];
            case PDO::FETCH_FUNC:
                return $mode[1](...$row);
            case PDO::FETCH_NAMED:
                return self::__named($names, $row);
            case PDO::FETCH_KEY_PAIR:
                $problem = "PDO::FETCH_KEY_PAIR fetch mode requires the result set to contain exactly 2 columns.";
                return count($row) === 2 ? [(string) $row[0] => $row[1]] : $this->__fail(Howdah\pdo_error("HY000", $problem), "fetch");
            case PDO::FETCH_BOUND:
                return true;
            case PDO::FETCH_LAZY:
                $lazy = Howdah\instantiate("PDORow");
                $lazy->queryString = $this->queryString;
                $lazy->__values = self::__both($names, $row);
                return $lazy;
            default:
                return self::__both($names, $row);
        }
    }

    public function __checkedMode(int $mode, array $args, string $method): array
    {
        $kind = $mode & 15;
        if ($mode < 0 || $mode >= PDO::FETCH_SERIALIZE || $kind > PDO::FETCH_KEY_PAIR) {
            throw new ValueError("$method(): Argument #1 (\$mode) must be a bitmask of PDO::FETCH_* constants");
        }
        $isAll = $method === "PDOStatement::fetchAll";
        if ($kind === ($isAll ? PDO::FETCH_LAZY : PDO::FETCH_FUNC)) {
            $rule = $isAll ? "PDO::FETCH_LAZY cannot be used with" : "PDO::FETCH_FUNC can only be used with";
            throw new ValueError("$method(): Argument #1 (\$mode) $rule PDOStatement::fetchAll()");
        }
        $most = [PDO::FETCH_COLUMN => 1, PDO::FETCH_INTO => 1, PDO::FETCH_FUNC => 1, PDO::FETCH_CLASS => 2][$kind] ?? 0;
        if (count($args) > $most) {
            $expected = $most + 1 . ($most ? " arguments" : " argument");
            throw new ArgumentCountError("$method() expects exactly $expected for the fetch mode provided, " . count($args) + 1 . " given");
        }
        if ($kind === PDO::FETCH_CLASS && isset($args[0]) && !class_exists($args[0])) {
            throw new TypeError("$method(): Argument #2 must be a valid class");
        }
        if ($kind === PDO::FETCH_FUNC) {
            $args[0] = Closure::fromCallable($args[0] ?? null);
        }
        $default = $this->__mode;
        $default[0] |= $mode;
        return $kind === PDO::FETCH_DEFAULT ? $default : [$mode, ...$args];
    }

    public function setFetchMode(int $mode, mixed ...$args): true
    {
        $this->__mode = [$this->__begin()->__attributes[PDO::ATTR_DEFAULT_FETCH_MODE]];
        $this->__mode = $this->__checkedMode($mode, $args, "PDOStatement::setFetchMode");
        return true;
    }

    public function fetch(int $mode = PDO::FETCH_DEFAULT, int $cursorOrientation = PDO::FETCH_ORI_NEXT, int $cursorOffset = 0): mixed
    {
        $this->__begin();
        $chosen = $this->__checkedMode($mode, [], "PDOStatement::fetch");
        // The class, the object or the column is the one that `setFetchMode` was given.
        $chosen += ($chosen[0] & 15) === ($this->__mode[0] & 15) ? $this->__mode : [];
        $row = $this->__row("fetch");
        return $row === null ? false : $this->__shaped($this->__names, $row, $chosen);
    }

    public function fetchAll(int $mode = PDO::FETCH_DEFAULT, mixed ...$args): array
    {
        $this->__begin();
        $mode = $this->__checkedMode($mode, $args, "PDOStatement::fetchAll");
        $kind = $mode[0] & 15;
        $grouping = $mode[0] & (PDO::FETCH_GROUP | PDO::FETCH_UNIQUE);
        $all = [];
        while (($row = $this->__row("fetchAll")) !== null) {
            if ($kind === PDO::FETCH_KEY_PAIR) {
                foreach ($this->__shaped($this->__names, $row, $mode) ?: [] as $key => $value) {
                    $all[$key] = $value;
                }
                continue;
            }
            if (!$grouping) {
                $all[] = $this->__shaped($this->__names, $row, $mode);
                continue;
            }
            // Rows are grouped by their first column, unless that is the very one that is wanted.
            $key = (string) self::__column($row, $kind === PDO::FETCH_COLUMN && ($mode[1] ?? 1) === 0 ? 1 : 0);
            $value = $kind === PDO::FETCH_COLUMN
                ? self::__column($row, $mode[1] ?? 1)
                : $this->__shaped(array_slice($this->__names, 1), array_slice($row, 1), $mode);
            $grouping & PDO::FETCH_UNIQUE ? $all[$key] = $value : $all[$key][] = $value;
        }
        return $all;
    }

    public function fetchColumn(int $column = 0): mixed
    {
        $this->__begin();
        $row = $this->__row("fetchColumn");
        return $row === null ? false : self::__column($row, $column);
    }

    public function fetchObject(?string $class = "stdClass", array $constructorArgs = []): object|false
    {
        $this->__begin();
        $row = $this->__row("fetchObject");
        return $row === null ? false : self::__instance($this->__names, $row, 0, $class, $constructorArgs);
    }

    public function getIterator(): Iterator
    {
        $this->__begin();
        while (($row = $this->__row("fetch")) !== null) {
            yield $this->__shaped($this->__names, $row, $this->__mode);
        }
    }

    public function closeCursor(): bool
    {
        $this->__begin();
        Howdah\db_reset($this);
        return true;
    }

    public function nextRowset(): bool
    {
        try {
            if (!$this->__begin()->__driver instanceof Howdah\MysqlDriver) {
                throw Howdah\pdo_error("IM001", "driver does not support multiple rowsets");
            }
            $hasMore = Howdah\db_next_result($this);
            $this->__describe();
            return $hasMore;
        } catch (Howdah\SqlError $error) {
            return $this->__fail($error, "nextRowset");
        }
    }

    public function columnCount(): int
    {
        return count($this->__names ?? []);
    }

    public function rowCount(): int
    {
        return Howdah\db_fact($this, "changes");
    }

    public function getColumnMeta(int $column): array|false
    {
        $pdo = $this->__begin();
        if ($column < 0) {
            throw new ValueError('PDOStatement::getColumnMeta(): Argument #1 ($column) must be greater than or equal to 0');
        }
        $described = Howdah\db_column($this, $column);
        return isset($described, $this->__names[$column]) ? $pdo->__driver->describe($pdo, $described, $this->__names[$column]) : false;
    }

    public function errorCode(): ?string
    {
        return $this->__error[0] ?? null;
    }

    public function errorInfo(): array
    {
        return $this->__error ?? ["", null, null];
    }

    public function getAttribute(int $name): mixed
    {
        $driver = $this->__begin()->__driver;
        return match (true) {
            $name === PDO::ATTR_EMULATE_PREPARES => $driver->attributes[$name] ?? false,
            $driver instanceof Howdah\SqliteDriver && $name === Pdo\Sqlite::ATTR_READONLY_STATEMENT => Howdah\db_fact($this, "is_read_only"),
            $driver instanceof Howdah\SqliteDriver && $name === Pdo\Sqlite::ATTR_BUSY_STATEMENT => Howdah\db_fact($this, "is_busy"),
            default => $this->__fail(Howdah\pdo_error("IM001", "This driver doesn't support getting that attribute"), "getAttribute"),
        };
    }

    public function setAttribute(int $attribute, mixed $value): bool
    {
        $this->__begin();
        return $this->__fail(Howdah\pdo_error("IM001", "This driver doesn't support setting attributes"), "setAttribute");
    }

    public function debugDumpParams(): ?bool
    {
        printf("SQL: [%d] %s\nParams:  %d\n", strlen($this->queryString), $this->queryString, count($this->__parameters));
        foreach ($this->__parameters as $key => [, $type]) {
            [$position, $name] = is_int($key) ? [$key - 1, ""] : [-1, $key];
            echo is_int($key) ? "Key: Position #$position:\n" : "Key: Name: [" . strlen($name) . "] $name\n";
            printf("paramno=%d\nname=[%d] \"%s\"\nis_param=1\nparam_type=%d\n", $position, strlen($name), $name, $type);
        }
        return null;
    }
}

// A row from `PDO::FETCH_LAZY`.
final class PDORow implements ArrayAccess
{
    public string $queryString;
    public $__values = [];

    public function __get(string $name): mixed
    {
        return $this->__values[$name] ?? null;
    }

    public function __isset(string $name): bool
    {
        return isset($this->__values[$name]);
    }

    public function __set(string $name, mixed $value): void
    {
        throw new Error("Cannot write to PDORow property");
    }

    public function offsetExists(mixed $offset): bool
    {
        return isset($this->__values[$offset]);
    }

    public function offsetGet(mixed $offset): mixed
    {
        return $this->__values[$offset] ?? null;
    }

    public function offsetSet(mixed $offset, mixed $value): void
    {
        throw new Error("Cannot write to PDORow offset");
    }

    public function offsetUnset(mixed $offset): void
    {
        throw new Error("Cannot delete PDORow offset");
    }
}
