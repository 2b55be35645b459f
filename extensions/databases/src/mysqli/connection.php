<?php

final class mysqli_sql_exception extends RuntimeException
{
    protected string $sqlstate = "00000";

    public function getSqlState(): string
    {
        return $this->sqlstate;
    }
}

final class mysqli_driver
{
    public string $client_info = "mysqlnd " . PHP_VERSION;
    public int $client_version = PHP_VERSION_ID;

    public int $report_mode {
        get => Howdah\Mysqli::$reporting;
        set {
            Howdah\Mysqli::$reporting = $value;
        }
    }
}

class mysqli
{
    public string|int $affected_rows = 0;
    public string $client_info = "mysqlnd " . PHP_VERSION;
    public int $client_version = PHP_VERSION_ID;
    public int $connect_errno = 0;
    public ?string $connect_error = null;
    public int $errno = 0;
    public string $error = "";
    public array $error_list = [];
    public int $field_count = 0;
    public string $host_info = "";
    public ?string $info = null;
    public string|int $insert_id = 0;
    public string $server_info = "";
    public int $server_version = 0;
    public string $sqlstate = "00000";
    public int $protocol_version = 10;
    public int $thread_id = 0;
    public int $warning_count = 0;

    public $__options = [];
    public $__tls = [];
    public $__charset = "utf8mb4";
    // The owner of the latest query, whose results are yet to be taken.
    public $__query = null;
    public $__hasResult = false;
    public $__takesSeveral = false;

    public function __construct(?string $hostname = null, ?string $username = null, #[SensitiveParameter] ?string $password = null, ?string $database = null, ?int $port = null, ?string $socket = null)
    {
        if (func_num_args() > 0) {
            self::real_connect($hostname, $username, $password, $database, $port, $socket);
        }
    }

    public function connect(?string $hostname = null, ?string $username = null, #[SensitiveParameter] ?string $password = null, ?string $database = null, ?int $port = null, ?string $socket = null): bool
    {
        return self::real_connect($hostname, $username, $password, $database, $port, $socket);
    }

    public function real_connect(?string $hostname = null, ?string $username = null, #[SensitiveParameter] ?string $password = null, ?string $database = null, ?int $port = null, ?string $socket = null, int $flags = 0): bool
    {
        $host = preg_replace('/^p:/', "", $hostname ?: ini_get("mysqli.default_host") ?: "localhost");
        $verifies = $this->__options[MYSQLI_OPT_SSL_VERIFY_SERVER_CERT] ?? $this->__tls || $flags & MYSQLI_CLIENT_SSL_VERIFY_SERVER_CERT;
        $verifies = $verifies && !($flags & MYSQLI_CLIENT_SSL_DONT_VERIFY_SERVER_CERT);
        [$host, $port] = preg_match('/^([^:]+|\[.+\]):(\d+)$/', $host, $parts) ? [$parts[1], (int) $parts[2]] : [$host, $port];
        [$this->__query, $this->__takesSeveral] = [null, false];
        try {
            if ($flags & MYSQLI_CLIENT_COMPRESS) {
                throw Howdah\pdo_error("HY000", "Howdah does not support MYSQLI_CLIENT_COMPRESS");
            }
            Howdah\db_connect($this, "mysql", [
                "host" => $host,
                "user" => $username ?? ini_get("mysqli.default_user"),
                "password" => $password ?? ini_get("mysqli.default_pw"),
                "dbname" => $database,
                "port" => $port ?: ini_get("mysqli.default_port"),
                "unix_socket" => $socket ?: ini_get("mysqli.default_socket"),
                "timeout" => (int) ($this->__options[MYSQLI_OPT_CONNECT_TIMEOUT] ?? ini_get("default_socket_timeout")),
                "flags" => $flags & 0xffff,
                "ssl" => $this->__tls || $flags & MYSQLI_CLIENT_SSL ? $this->__tls + ["verify_peer" => $verifies, "verify_peer_name" => $verifies] : null,
            ]);
            if (isset($this->__options[MYSQLI_SET_CHARSET_NAME])) {
                Howdah\set_mysql_charset($this, $this->__charset = $this->__options[MYSQLI_SET_CHARSET_NAME]);
            }
            if (isset($this->__options[MYSQLI_INIT_COMMAND])) {
                Howdah\db_execute($this, $this->__options[MYSQLI_INIT_COMMAND]);
            }
        } catch (Howdah\SqlError $error) {
            Howdah\Mysqli::$connectError = [$this->connect_errno, $this->connect_error] = [$error->getCode(), $error->getMessage()];
            return Howdah\Mysqli::fail($this, $error, "mysqli_real_connect", true);
        }
        Howdah\Mysqli::$connectError = [$this->connect_errno, $this->connect_error] = [0, null];
        $this->host_info = $host === "localhost" ? "Localhost via UNIX socket" : "$host via TCP/IP";
        $this->server_info = Howdah\db_fact($this, "version");
        $this->server_version = (int) vsprintf("%d%02d%02d", array_pad(explode(".", $this->server_info), 3, 0));
        $this->thread_id = Howdah\db_fact($this, "process");
        return Howdah\Mysqli::succeed($this);
    }

    public function options(int $option, $value): bool
    {
        $known = [MYSQLI_OPT_CONNECT_TIMEOUT, MYSQLI_INIT_COMMAND, MYSQLI_SET_CHARSET_NAME, MYSQLI_OPT_SSL_VERIFY_SERVER_CERT, MYSQLI_OPT_INT_AND_FLOAT_NATIVE];
        $this->__options[$option] = $value;
        return in_array($option, $known, true) || $option === MYSQLI_OPT_LOCAL_INFILE && !$value;
    }

    public function set_opt(int $option, $value): bool
    {
        return self::options($option, $value);
    }

    public function ssl_set(?string $key, ?string $certificate, ?string $ca_certificate, ?string $ca_path, ?string $cipher_algos): true
    {
        if ($cipher_algos) {
            throw new Error("Howdah does not support choosing ciphers");
        }
        $this->__tls = array_filter(["local_pk" => $key, "local_cert" => $certificate, "cafile" => $ca_certificate, "capath" => $ca_path]);
        return true;
    }

    public function close(): true
    {
        Howdah\db_fact($this, "version");
        $this->__query = null;
        Howdah\db_close($this);
        return true;
    }

    private function __attempt(string $method, Closure $action): bool
    {
        try {
            $action();
            return Howdah\Mysqli::succeed($this);
        } catch (Howdah\SqlError $error) {
            return Howdah\Mysqli::fail($this, $error, "mysqli::$method");
        }
    }

    // Only `multi_query` may send several statements, so that one which is slipped into a query is refused.
    private function __send(string $query, bool $takesSeveral, string $method): bool
    {
        if ($query === "") {
            throw new ValueError("mysqli::$method(): Argument #1 (\$query) must not be empty");
        }
        [$this->__query, $this->__hasResult] = [new stdClass(), false];
        try {
            if ($takesSeveral !== $this->__takesSeveral) {
                Howdah\mysql_command($this, Howdah\Mysqli::SET_OPTION, $takesSeveral ? "\0\0" : "\1\0");
                $this->__takesSeveral = $takesSeveral;
            }
            Howdah\db_prepare($this->__query, $this, $query, empty($this->__options[MYSQLI_OPT_INT_AND_FLOAT_NATIVE]) ? "text" : "typed");
            Howdah\db_run($this->__query, []);
        } catch (Howdah\SqlError $error) {
            $this->__query = null;
            return Howdah\Mysqli::fail($this, $error, "mysqli::$method");
        }
        $this->__take($this->__query);
        return Howdah\Mysqli::succeed($this);
    }

    public function __take(object $statement): void
    {
        $this->affected_rows = Howdah\db_fact($statement, "changes");
        $this->insert_id = Howdah\db_fact($statement, "insert_id");
        $this->warning_count = Howdah\db_fact($statement, "warnings");
        $this->info = Howdah\db_fact($statement, "info");
        $this->field_count = count(Howdah\db_columns($statement));
        $this->__hasResult = $this->field_count > 0 && $statement === $this->__query;
    }

    public function real_query(string $query): bool
    {
        return $this->__send($query, false, "real_query");
    }

    public function multi_query(string $query): bool
    {
        return $this->__send($query, true, "multi_query");
    }

    public function query(string $query, int $result_mode = MYSQLI_STORE_RESULT): mysqli_result|bool
    {
        return $this->__send($query, false, "query") ? (self::store_result() ?: true) : false;
    }

    public function execute_query(string $query, ?array $params = null): mysqli_result|bool
    {
        $statement = self::prepare($query);
        return $statement && $statement->execute($params) ? ($statement->get_result() ?: true) : false;
    }

    public function store_result(int $mode = 0): mysqli_result|false
    {
        [$hasResult, $this->__hasResult] = [$this->__hasResult, false];
        return $hasResult ? Howdah\Mysqli::resultOf($this->__query) : false;
    }

    public function use_result(): mysqli_result|false
    {
        return self::store_result();
    }

    public function more_results(): bool
    {
        return $this->__query !== null && Howdah\db_fact($this->__query, "has_more");
    }

    public function next_result(): bool
    {
        return self::more_results() && $this->__attempt("next_result", function () {
            Howdah\db_next_result($this->__query);
            $this->__take($this->__query);
        });
    }

    public function stmt_init(): mysqli_stmt|false
    {
        return new mysqli_stmt($this);
    }

    public function prepare(string $query): mysqli_stmt|false
    {
        $statement = new mysqli_stmt($this);
        return $statement->prepare($query) ? $statement : false;
    }

    public function real_escape_string(string $string): string
    {
        return substr(Howdah\db_quote($this, $string), 1, -1);
    }

    public function escape_string(string $string): string
    {
        return self::real_escape_string($string);
    }

    public function select_db(string $database): bool
    {
        return $this->__attempt("select_db", fn () => Howdah\mysql_command($this, Howdah\Mysqli::SELECT_DATABASE, $database));
    }

    #[Deprecated(since: "8.4", message: "because the reconnect feature has been removed in PHP 8.2 and this method is now redundant")]
    public function ping(): bool
    {
        return $this->__ping();
    }

    public function __ping(): bool
    {
        return $this->__attempt("ping", fn () => Howdah\mysql_command($this, Howdah\Mysqli::PING, ""));
    }

    public function stat(): string|false
    {
        return $this->__attempt("stat", function () use (&$text) {
            $text = Howdah\mysql_command($this, Howdah\Mysqli::STATISTICS, "");
        }) ? $text : false;
    }

    public function set_charset(string $charset): bool
    {
        return $this->__attempt("set_charset", function () use ($charset) {
            Howdah\set_mysql_charset($this, $charset);
            $this->__charset = strtolower($charset);
        });
    }

    public function character_set_name(): string
    {
        return $this->__charset;
    }

    public function get_server_info(): string
    {
        return Howdah\db_fact($this, "version");
    }

    public function autocommit(bool $enable): bool
    {
        return $this->__send("SET AUTOCOMMIT = " . (int) $enable, false, "autocommit");
    }

    // The words for each flag that is set.
    private static function __words(int $flags, array $words): array
    {
        return array_filter($words, fn (int $position) => $flags & 1 << $position, ARRAY_FILTER_USE_KEY);
    }

    // A transaction's name is only a comment.
    public function begin_transaction(int $flags = 0, ?string $name = null): bool
    {
        $words = self::__words($flags, ["WITH CONSISTENT SNAPSHOT", "READ WRITE", "READ ONLY"]);
        return $this->__send("START TRANSACTION " . implode(", ", $words), false, "begin_transaction");
    }

    private function __end(string $method, int $flags): bool
    {
        $words = self::__words($flags, ["AND CHAIN", "AND NO CHAIN", "RELEASE", "NO RELEASE"]);
        return $this->__send(strtoupper($method) . " " . implode(" ", $words), false, $method);
    }

    public function commit(int $flags = 0, ?string $name = null): bool
    {
        return $this->__end("commit", $flags);
    }

    public function rollback(int $flags = 0, ?string $name = null): bool
    {
        return $this->__end("rollback", $flags);
    }

    public function savepoint(string $name): bool
    {
        return $this->__send("SAVEPOINT `" . str_replace("`", "``", $name) . "`", false, "savepoint");
    }

    public function release_savepoint(string $name): bool
    {
        return $this->__send("RELEASE SAVEPOINT `" . str_replace("`", "``", $name) . "`", false, "release_savepoint");
    }
}

namespace Howdah;

// What the classes of `mysqli` share.
final class Mysqli
{
    public const SELECT_DATABASE = 2, STATISTICS = 9, PING = 14, SET_OPTION = 27;

    public static $reporting = \MYSQLI_REPORT_ERROR | \MYSQLI_REPORT_STRICT;
    public static $connectError = [0, null];

    public static function succeed(\mysqli|\mysqli_stmt $owner): true
    {
        [$owner->errno, $owner->error, $owner->sqlstate, $owner->error_list] = [0, "", "00000", []];
        return true;
    }

    public static function note(\mysqli|\mysqli_stmt $owner, SqlError $error): void
    {
        [$owner->errno, $owner->error, $owner->sqlstate] = [$error->getCode(), $error->getMessage(), $error->state];
        $owner->error_list = [["errno" => $owner->errno, "sqlstate" => $owner->sqlstate, "error" => $owner->error]];
        $owner->affected_rows = -1;
    }

    public static function fail(\mysqli|\mysqli_stmt $owner, SqlError $error, string $method, bool $isAlwaysReported = false): false
    {
        self::note($owner, $error);
        if (!$isAlwaysReported && !(self::$reporting & \MYSQLI_REPORT_ERROR)) {
            return false;
        }
        if (self::$reporting & \MYSQLI_REPORT_STRICT) {
            $exception = new \mysqli_sql_exception($owner->error, $owner->errno);
            db_fill($exception, ["sqlstate" => $owner->sqlstate]);
            throw $exception;
        }
        raise(\E_WARNING, "$method(): ($owner->sqlstate/$owner->errno): $owner->error");
        return false;
    }

    // Takes the rows that a statement has left.
    public static function resultOf(object $statement): \mysqli_result
    {
        $result = instantiate("mysqli_result");
        for ($result->__rows = []; ($row = db_fetch($statement)) !== null;) {
            $result->__rows[] = $row;
        }
        $result->__fields = db_columns($statement);
        $result->__names = \array_column($result->__fields, "name");
        [$result->field_count, $result->num_rows] = [\count($result->__fields), \count($result->__rows)];
        return $result;
    }
}
