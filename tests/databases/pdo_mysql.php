<?php
require __DIR__ . "/_shared.php";

$source = "mysql:host=127.0.0.1;port=" . getenv("MYSQL_PORT") . ";dbname=test;charset=utf8mb4";
exercise(fn () => new PDO($source, "howdah", "secret"), "INT AUTO_INCREMENT PRIMARY KEY", "BLOB");
attempt(fn () => new PDO($source, "howdah", "wrong"));

$db = new PDO($source, "howdah", "secret");
$both = $db->query("SELECT 1; SELECT 2, 3");
attempt(fn () => [$both->fetchAll(PDO::FETCH_NUM), $both->nextRowset(), $both->fetchAll(PDO::FETCH_NUM), $both->nextRowset()]);
attempt(fn () => $db->query("SELECT * FROM nowhere"));
attempt(fn () => $db->query("SELECT stars FROM notes")->getColumnMeta(0));
$db->exec("SET sql_mode = 'NO_BACKSLASH_ESCAPES'");
attempt(fn () => $db->quote("a\\'b"));
$db->setAttribute(PDO::ATTR_EMULATE_PREPARES, false);
$moments = "SELECT CAST('2024-01-02 03:04:05.678' AS DATETIME(3)), CAST('-30:00:01' AS TIME), 18446744073709551615, -1, NULL";
attempt(fn () => $db->query($moments)->fetch(PDO::FETCH_NUM));
