<?php

// The functions of `mysqli`, each of which stands for a method or a property.

function mysqli_real_connect(mysqli $mysql, ?string $hostname = null, ?string $username = null, #[SensitiveParameter] ?string $password = null, ?string $database = null, ?int $port = null, ?string $socket = null, int $flags = 0): bool
{
    return $mysql->real_connect($hostname, $username, $password, $database, $port, $socket, $flags);
}

function mysqli_options(mysqli $mysql, int $option, $value): bool
{
    return $mysql->options($option, $value);
}

function mysqli_set_opt(mysqli $mysql, int $option, $value): bool
{
    return $mysql->set_opt($option, $value);
}

function mysqli_ssl_set(mysqli $mysql, ?string $key, ?string $certificate, ?string $ca_certificate, ?string $ca_path, ?string $cipher_algos): true
{
    return $mysql->ssl_set($key, $certificate, $ca_certificate, $ca_path, $cipher_algos);
}

function mysqli_close(mysqli $mysql): true
{
    return $mysql->close();
}

function mysqli_real_query(mysqli $mysql, string $query): bool
{
    return $mysql->real_query($query);
}

function mysqli_multi_query(mysqli $mysql, string $query): bool
{
    return $mysql->multi_query($query);
}

function mysqli_query(mysqli $mysql, string $query, int $result_mode = MYSQLI_STORE_RESULT): mysqli_result|bool
{
    return $mysql->query($query, $result_mode);
}

function mysqli_execute_query(mysqli $mysql, string $query, ?array $params = null): mysqli_result|bool
{
    return $mysql->execute_query($query, $params);
}

function mysqli_store_result(mysqli $mysql, int $mode = 0): mysqli_result|false
{
    return $mysql->store_result($mode);
}

function mysqli_use_result(mysqli $mysql): mysqli_result|false
{
    return $mysql->use_result();
}

function mysqli_more_results(mysqli $mysql): bool
{
    return $mysql->more_results();
}

function mysqli_next_result(mysqli $mysql): bool
{
    return $mysql->next_result();
}

function mysqli_stmt_init(mysqli $mysql): mysqli_stmt|false
{
    return $mysql->stmt_init();
}

function mysqli_prepare(mysqli $mysql, string $query): mysqli_stmt|false
{
    return $mysql->prepare($query);
}

function mysqli_real_escape_string(mysqli $mysql, string $string): string
{
    return $mysql->real_escape_string($string);
}

function mysqli_escape_string(mysqli $mysql, string $string): string
{
    return $mysql->escape_string($string);
}

function mysqli_select_db(mysqli $mysql, string $database): bool
{
    return $mysql->select_db($database);
}

function mysqli_stat(mysqli $mysql): string|false
{
    return $mysql->stat();
}

function mysqli_set_charset(mysqli $mysql, string $charset): bool
{
    return $mysql->set_charset($charset);
}

function mysqli_character_set_name(mysqli $mysql): string
{
    return $mysql->character_set_name();
}

function mysqli_get_server_info(mysqli $mysql): string
{
    return $mysql->get_server_info();
}

function mysqli_autocommit(mysqli $mysql, bool $enable): bool
{
    return $mysql->autocommit($enable);
}

function mysqli_begin_transaction(mysqli $mysql, int $flags = 0, ?string $name = null): bool
{
    return $mysql->begin_transaction($flags, $name);
}

function mysqli_commit(mysqli $mysql, int $flags = 0, ?string $name = null): bool
{
    return $mysql->commit($flags, $name);
}

function mysqli_rollback(mysqli $mysql, int $flags = 0, ?string $name = null): bool
{
    return $mysql->rollback($flags, $name);
}

function mysqli_savepoint(mysqli $mysql, string $name): bool
{
    return $mysql->savepoint($name);
}

function mysqli_release_savepoint(mysqli $mysql, string $name): bool
{
    return $mysql->release_savepoint($name);
}

function mysqli_affected_rows(mysqli $mysql): string|int
{
    return $mysql->affected_rows;
}

function mysqli_errno(mysqli $mysql): int
{
    return $mysql->errno;
}

function mysqli_error(mysqli $mysql): string
{
    return $mysql->error;
}

function mysqli_error_list(mysqli $mysql): array
{
    return $mysql->error_list;
}

function mysqli_field_count(mysqli $mysql): int
{
    return $mysql->field_count;
}

function mysqli_info(mysqli $mysql): ?string
{
    return $mysql->info;
}

function mysqli_insert_id(mysqli $mysql): string|int
{
    return $mysql->insert_id;
}

function mysqli_sqlstate(mysqli $mysql): string
{
    return $mysql->sqlstate;
}

function mysqli_thread_id(mysqli $mysql): int
{
    return $mysql->thread_id;
}

function mysqli_warning_count(mysqli $mysql): int
{
    return $mysql->warning_count;
}

function mysqli_get_host_info(mysqli $mysql): string
{
    return $mysql->host_info;
}

function mysqli_get_proto_info(mysqli $mysql): int
{
    return $mysql->protocol_version;
}

function mysqli_get_server_version(mysqli $mysql): int
{
    return $mysql->server_version;
}

function mysqli_free_result(mysqli_result $result): void
{
    $result->free_result();
}

function mysqli_data_seek(mysqli_result $result, int $offset): bool
{
    return $result->data_seek($offset);
}

function mysqli_fetch_row(mysqli_result $result): array|null|false
{
    return $result->fetch_row();
}

function mysqli_fetch_assoc(mysqli_result $result): array|null|false
{
    return $result->fetch_assoc();
}

function mysqli_fetch_array(mysqli_result $result, int $mode = MYSQLI_BOTH): array|null|false
{
    return $result->fetch_array($mode);
}

function mysqli_fetch_all(mysqli_result $result, int $mode = MYSQLI_NUM): array
{
    return $result->fetch_all($mode);
}

function mysqli_fetch_object(mysqli_result $result, string $class = "stdClass", array $constructor_args = []): object|null|false
{
    return $result->fetch_object($class, $constructor_args);
}

function mysqli_fetch_column(mysqli_result $result, int $column = 0): null|int|float|string|false
{
    return $result->fetch_column($column);
}

function mysqli_fetch_field(mysqli_result $result): object|false
{
    return $result->fetch_field();
}

function mysqli_fetch_fields(mysqli_result $result): array
{
    return $result->fetch_fields();
}

function mysqli_fetch_field_direct(mysqli_result $result, int $index): object|false
{
    return $result->fetch_field_direct($index);
}

function mysqli_field_seek(mysqli_result $result, int $index): true
{
    return $result->field_seek($index);
}

function mysqli_num_rows(mysqli_result $result): int|string
{
    return $result->num_rows;
}

function mysqli_num_fields(mysqli_result $result): int
{
    return $result->field_count;
}

function mysqli_field_tell(mysqli_result $result): int
{
    return $result->current_field;
}

function mysqli_stmt_prepare(mysqli_stmt $statement, string $query): bool
{
    return $statement->prepare($query);
}

function mysqli_stmt_bind_param(mysqli_stmt $statement, string $types, mixed &...$vars): bool
{
    return $statement->bind_param($types, ...$vars);
}

function mysqli_stmt_send_long_data(mysqli_stmt $statement, int $param_num, string $data): bool
{
    return $statement->send_long_data($param_num, $data);
}

function mysqli_stmt_execute(mysqli_stmt $statement, ?array $params = null): bool
{
    return $statement->execute($params);
}

function mysqli_stmt_get_result(mysqli_stmt $statement): mysqli_result|false
{
    return $statement->get_result();
}

function mysqli_stmt_result_metadata(mysqli_stmt $statement): mysqli_result|false
{
    return $statement->result_metadata();
}

function mysqli_stmt_store_result(mysqli_stmt $statement): bool
{
    return $statement->store_result();
}

function mysqli_stmt_num_rows(mysqli_stmt $statement): int|string
{
    return $statement->num_rows();
}

function mysqli_stmt_bind_result(mysqli_stmt $statement, mixed &...$vars): bool
{
    return $statement->bind_result(...$vars);
}

function mysqli_stmt_fetch(mysqli_stmt $statement): ?bool
{
    return $statement->fetch();
}

function mysqli_stmt_data_seek(mysqli_stmt $statement, int $offset): void
{
    $statement->data_seek($offset);
}

function mysqli_stmt_more_results(mysqli_stmt $statement): bool
{
    return $statement->more_results();
}

function mysqli_stmt_next_result(mysqli_stmt $statement): bool
{
    return $statement->next_result();
}

function mysqli_stmt_free_result(mysqli_stmt $statement): void
{
    $statement->free_result();
}

function mysqli_stmt_reset(mysqli_stmt $statement): bool
{
    return $statement->reset();
}

function mysqli_stmt_close(mysqli_stmt $statement): true
{
    return $statement->close();
}

function mysqli_stmt_affected_rows(mysqli_stmt $statement): int|string
{
    return $statement->affected_rows;
}

function mysqli_stmt_errno(mysqli_stmt $statement): int
{
    return $statement->errno;
}

function mysqli_stmt_error(mysqli_stmt $statement): string
{
    return $statement->error;
}

function mysqli_stmt_error_list(mysqli_stmt $statement): array
{
    return $statement->error_list;
}

function mysqli_stmt_field_count(mysqli_stmt $statement): int
{
    return $statement->field_count;
}

function mysqli_stmt_insert_id(mysqli_stmt $statement): int|string
{
    return $statement->insert_id;
}

function mysqli_stmt_param_count(mysqli_stmt $statement): int
{
    return $statement->param_count;
}

function mysqli_stmt_sqlstate(mysqli_stmt $statement): string
{
    return $statement->sqlstate;
}

function mysqli_init(): mysqli|false
{
    return new mysqli();
}

function mysqli_connect(?string $hostname = null, ?string $username = null, #[SensitiveParameter] ?string $password = null, ?string $database = null, ?int $port = null, ?string $socket = null): mysqli|false
{
    $mysql = new mysqli();
    return $mysql->real_connect($hostname, $username, $password, $database, $port, $socket) ? $mysql : false;
}

function mysqli_connect_errno(): int
{
    return Howdah\Mysqli::$connectError[0];
}

function mysqli_connect_error(): ?string
{
    return Howdah\Mysqli::$connectError[1];
}

function mysqli_report(int $flags): true
{
    Howdah\Mysqli::$reporting = $flags;
    return true;
}

#[Deprecated(since: "8.4", message: "because the reconnect feature has been removed in PHP 8.2 and this function is now redundant")]
function mysqli_ping(mysqli $mysql): bool
{
    return $mysql->__ping();
}

function mysqli_get_client_info(): string
{
    return "mysqlnd " . PHP_VERSION;
}

function mysqli_get_client_version(): int
{
    return PHP_VERSION_ID;
}

function mysqli_fetch_lengths(mysqli_result $result): array|false
{
    return $result->lengths ?? false;
}
