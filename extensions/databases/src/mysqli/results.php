<?php

class mysqli_result implements IteratorAggregate
{
    public int $current_field = 0;
    public int $field_count = 0;
    public ?array $lengths = null;
    public int|string $num_rows = 0;
    public int $type = MYSQLI_STORE_RESULT;

    // Null once it is freed.
    public $__rows = null;
    public $__next = 0;
    public $__fields = [];
    public $__names = [];

    public function free(): void
    {
        $this->__rows = null;
    }

    public function close(): void
    {
        $this->__rows = null;
    }

    public function free_result(): void
    {
        $this->__rows = null;
    }

    public function data_seek(int $offset): bool
    {
        if ($offset < 0) {
            throw new ValueError('mysqli_result::data_seek(): Argument #1 ($offset) must be greater than or equal to 0');
        }
        $this->__next = $offset < $this->num_rows ? $offset : $this->__next;
        return $offset < $this->num_rows;
    }

    public function fetch_row(): array|null|false
    {
        $row = ($this->__rows ?? throw new Error("mysqli_result object is already closed"))[$this->__next++] ?? null;
        $this->lengths = $row === null ? null : [];
        foreach ($row ?? [] as $value) {
            $this->lengths[] = strlen((string) $value);
        }
        return $row;
    }

    public function fetch_assoc(): array|null|false
    {
        $row = self::fetch_row();
        return $row === null ? null : array_combine($this->__names, $row);
    }

    public function fetch_array(int $mode = MYSQLI_BOTH): array|null|false
    {
        if ($mode < MYSQLI_ASSOC || $mode > MYSQLI_BOTH) {
            throw new ValueError('mysqli_result::fetch_array(): Argument #1 ($mode) must be one of MYSQLI_NUM, MYSQLI_ASSOC, or MYSQLI_BOTH');
        }
        $row = $mode === MYSQLI_ASSOC ? self::fetch_assoc() : self::fetch_row();
        if ($row === null || $mode !== MYSQLI_BOTH) {
            return $row;
        }
        $both = [];
        foreach ($row as $position => $value) {
            $both[$position] = $value;
            $both[$this->__names[$position]] = $value;
        }
        return $both;
    }

    public function fetch_all(int $mode = MYSQLI_NUM): array
    {
        for ($all = []; $row = self::fetch_array($mode);) {
            $all[] = $row;
        }
        return $all;
    }

    public function fetch_object(string $class = "stdClass", array $constructor_args = []): object|null|false
    {
        $row = self::fetch_assoc();
        if ($row === null || $class === "stdClass") {
            return $row === null ? null : (object) $row;
        }
        $object = Howdah\instantiate($class);
        Howdah\db_fill($object, $row);
        Howdah\db_construct($object, $constructor_args);
        return $object;
    }

    private function __checkField(int $position, string $argument): int
    {
        if ($position < 0 || $position >= $this->field_count) {
            $rule = $position < 0 ? "greater than or equal to 0" : "less than the number of fields for this result set";
            throw new ValueError("mysqli_result::$argument must be $rule");
        }
        return $position;
    }

    public function fetch_column(int $column = 0): null|int|float|string|false
    {
        $this->__checkField($column, 'fetch_column(): Argument #1 ($column)');
        $row = self::fetch_row();
        return $row === null ? false : $row[$column];
    }

    public function fetch_field(): object|false
    {
        return $this->current_field < $this->field_count ? (object) $this->__fields[$this->current_field++] : false;
    }

    public function fetch_fields(): array
    {
        return array_map(fn (array $field) => (object) $field, $this->__fields);
    }

    public function fetch_field_direct(int $index): object|false
    {
        return (object) $this->__fields[$this->__checkField($index, 'fetch_field_direct(): Argument #1 ($index)')];
    }

    public function field_seek(int $index): true
    {
        $this->current_field = $this->__checkField($index, 'field_seek(): Argument #1 ($index)');
        return true;
    }

    public function getIterator(): Iterator
    {
        for ($this->__next = 0; $row = self::fetch_assoc();) {
            yield $row;
        }
    }
}

class mysqli_stmt
{
    public int|string $affected_rows = 0;
    public int|string $insert_id = 0;
    public int|string $num_rows = 0;
    public int $param_count = 0;
    public int $field_count = 0;
    public int $errno = 0;
    public string $error = "";
    public array $error_list = [];
    public string $sqlstate = "00000";

    public $__link = null;
    public $__types = "";
    // References to the variables that are bound.
    public $__parameters = [];
    public $__targets = [];
    // What `send_long_data` has been given, by position.
    public $__longData = [];
    public $__result = null;

    public function __construct(mysqli $mysql, ?string $query = null)
    {
        $this->__link = $mysql;
        if ($query !== null) {
            self::prepare($query);
        }
    }

    private function __fail(Howdah\SqlError $error, string $method): false
    {
        Howdah\Mysqli::note($this->__link, $error);
        return Howdah\Mysqli::fail($this, $error, "mysqli_stmt::$method");
    }

    public function prepare(string $query): bool
    {
        try {
            Howdah\db_prepare($this, $this->__link, $query, "verbatim");
        } catch (Howdah\SqlError $error) {
            return $this->__fail($error, "prepare");
        }
        $this->param_count = Howdah\db_fact($this, "parameter_count");
        $this->field_count = count(Howdah\db_columns($this));
        [$this->__types, $this->__parameters, $this->__targets, $this->__result] = ["", [], [], null];
        return Howdah\Mysqli::succeed($this->__link) && Howdah\Mysqli::succeed($this);
    }

    public function bind_param(string $types, mixed &...$vars): bool
    {
        if (strlen($types) !== count($vars)) {
            throw new ArgumentCountError("The number of elements in the type definition string must match the number of bind variables");
        }
        if (count($vars) !== $this->param_count) {
            throw new ArgumentCountError("The number of variables must match the number of parameters in the prepared statement");
        }
        if (strspn($types, "bdis") !== strlen($types)) {
            throw new ValueError('mysqli_stmt::bind_param(): Argument #1 ($types) must only contain the "b", "d", "i", "s" type specifiers');
        }
        [$this->__types, $this->__parameters] = [$types, $vars];
        return true;
    }

    public function send_long_data(int $param_num, string $data): bool
    {
        $this->__longData[$param_num] = ($this->__longData[$param_num] ?? "") . $data;
        return $param_num < $this->param_count;
    }

    public function execute(?array $params = null): bool
    {
        if ($params !== null) {
            if (!array_is_list($params) || count($params) !== $this->param_count) {
                $rule = array_is_list($params) ? "consist of exactly $this->param_count elements, " . count($params) . " present" : "be a list array";
                throw new ValueError("mysqli_stmt::execute(): Argument #1 (\$params) must $rule");
            }
            [$this->__types, $this->__parameters] = [str_repeat("s", count($params)), $params];
        }
        $values = [];
        foreach ($this->__parameters as $position => $value) {
            $value = $this->__longData[$position] ?? $value;
            $values[$position + 1] = $value === null ? null : match ($this->__types[$position]) {
                "i" => (int) $value,
                "d" => (float) $value,
                "b" => [(string) $value],
                "s" => (string) $value,
            };
        }
        [$this->__longData, $this->__result, $this->num_rows] = [[], null, 0];
        try {
            Howdah\db_run($this, $values);
        } catch (Howdah\SqlError $error) {
            return $this->__fail($error, "execute");
        }
        return $this->__take();
    }

    private function __take(): true
    {
        $link = $this->__link;
        $link->__take($this);
        [$this->affected_rows, $this->insert_id, $this->field_count] = [$link->affected_rows, $link->insert_id, $link->field_count];
        $this->__result = $this->field_count > 0 ? Howdah\Mysqli::resultOf($this) : null;
        return Howdah\Mysqli::succeed($link) && Howdah\Mysqli::succeed($this);
    }

    public function get_result(): mysqli_result|false
    {
        [$result, $this->__result] = [$this->__result, null];
        return $result ?? false;
    }

    public function result_metadata(): mysqli_result|false
    {
        return $this->field_count > 0 ? Howdah\Mysqli::resultOf($this) : false;
    }

    public function store_result(): bool
    {
        $this->num_rows = $this->__result->num_rows ?? 0;
        return true;
    }

    public function num_rows(): int|string
    {
        return $this->num_rows;
    }

    public function bind_result(mixed &...$vars): bool
    {
        if (count($vars) !== $this->field_count) {
            throw new ArgumentCountError("Number of bind variables doesn't match number of fields in prepared statement");
        }
        $this->__targets = $vars;
        return true;
    }

    public function fetch(): ?bool
    {
        $row = $this->__result?->fetch_row();
        foreach ($row && $this->__targets ? $row : [] as $position => $value) {
            $this->__targets[$position] = $value;
        }
        return $row === null ? null : true;
    }

    public function data_seek(int $offset): void
    {
        $this->__result?->data_seek($offset);
    }

    public function more_results(): bool
    {
        return Howdah\db_fact($this, "has_more");
    }

    public function next_result(): bool
    {
        try {
            return Howdah\db_next_result($this) && $this->__take();
        } catch (Howdah\SqlError $error) {
            return $this->__fail($error, "next_result");
        }
    }

    public function free_result(): void
    {
        [$this->__result, $this->num_rows] = [null, 0];
    }

    public function reset(): bool
    {
        $this->__longData = [];
        self::free_result();
        return Howdah\Mysqli::succeed($this);
    }

    public function close(): true
    {
        Howdah\db_close($this);
        return true;
    }
}
