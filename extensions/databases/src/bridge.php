<?php

namespace Howdah;

// What a driver throws. Its code is the database's own. The classes that programs see catch it.
final class SqlError extends \Exception
{
    public $state;
}

// The bytes of a parameter that is bound as binary, in the form that drivers take.
function binary_parameter(mixed $value): array
{
    return [\is_resource($value) ? \stream_get_contents($value) : (string) $value];
}

// Tells a MySQL server how text is encoded. Quoting is by bytes, so a character must never hide a quote or a backslash.
function set_mysql_charset(object $owner, string $charset): void
{
    if (!\preg_match('/^(?!(big5|cp932|gbk|gb18030|sjis)$)\w+$/iD', $charset)) {
        $error = new SqlError("Howdah does not support the character set $charset", 2019);
        $error->state = "HY000";
        throw $error;
    }
    db_execute($owner, "SET NAMES $charset");
}
