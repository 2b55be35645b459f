<?php

class PDOException extends RuntimeException
{
    protected $code = 0;
    public ?array $errorInfo = null;
}

function pdo_drivers(): array
{
    return PDO::getAvailableDrivers();
}

namespace Howdah;

// The SQLSTATE, the driver's number and the message. PDO's own errors have no number.
function pdo_error_info(SqlError $error, bool $isExtended): array
{
    $code = $isExtended ? $error->getCode() : $error->getCode() & 255;
    return [$error->state, $code ?: null, $error->getMessage()];
}

function pdo_error(string $state, string $message): SqlError
{
    $error = new SqlError($message);
    $error->state = $state;
    return $error;
}

function pdo_state_in_words(string $state): string
{
    return match ($state) {
        "01000" => "Warning",
        "01002" => "Disconnect error",
        "08006" => "Connection failure",
        "08P01" => "Protocol violation",
        "08S01" => "Communication link failure",
        "0A000" => "Feature not supported",
        "21000" => "Cardinality violation",
        "21S01" => "Insert value list does not match column list",
        "22001" => "String data, right truncated",
        "22003" => "Numeric value out of range",
        "22007" => "Invalid datetime format",
        "22008" => "Datetime field overflow",
        "22012" => "Division by zero",
        "22021" => "Character not in repertoire",
        "22023" => "Invalid parameter value",
        "22P02" => "Invalid text representation",
        "23000" => "Integrity constraint violation",
        "23502" => "Not null violation",
        "23503" => "Foreign key violation",
        "23505" => "Unique violation",
        "23514" => "Check violation",
        "25006" => "Read only sql transaction",
        "25P01" => "No active sql transaction",
        "25P02" => "In failed sql transaction",
        "28000" => "Invalid authorization specification",
        "3D000" => "Invalid catalog name",
        "3F000" => "Invalid schema name",
        "40001" => "Serialization failure",
        "40P01" => "Deadlock detected",
        "42000" => "Syntax error or access violation",
        "42501" => "Insufficient privilege",
        "42601" => "Syntax error",
        "42701" => "Duplicate column",
        "42702" => "Ambiguous column",
        "42703" => "Undefined column",
        "42704" => "Undefined object",
        "42803" => "Grouping error",
        "42804" => "Datatype mismatch",
        "42883" => "Undefined function",
        "42P01" => "Undefined table",
        "42P07" => "Duplicate table",
        "42P18" => "Indeterminate datatype",
        "42S01" => "Base table or view already exists",
        "42S02" => "Base table or view not found",
        "42S21" => "Column already exists",
        "42S22" => "Column not found",
        "55000" => "Object not in prerequisite state",
        "55P03" => "Lock not available",
        "57014" => "Query canceled",
        "HY000" => "General error",
        "HY093" => "Invalid parameter number",
        "IM001" => "Driver does not support this function",
        "P0001" => "Raise exception",
        default => "<<Unknown error>>",
    };
}

// Throws, warns or does nothing, as the error mode says.
function pdo_report(array $info, int $mode, string $method): false
{
    [$state, $code, $detail] = $info;
    $message = "SQLSTATE[$state]: " . pdo_state_in_words($state) . ": " . ($code === null ? "" : "$code ") . $detail;
    if ($mode === \PDO::ERRMODE_EXCEPTION) {
        $exception = new \PDOException($message);
        db_set_code($exception, $state);
        $exception->errorInfo = $code === null ? [$state, 0] : $info;
        throw $exception;
    }
    if ($mode === \PDO::ERRMODE_WARNING || $code === null) {
        raise(\E_WARNING, "$method(): $message");
    }
    return false;
}
