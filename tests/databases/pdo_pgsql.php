<?php
require __DIR__ . "/_shared.php";

$source = "pgsql:host=127.0.0.1;port=" . getenv("PGSQL_PORT") . ";dbname=test";
exercise(fn () => new PDO($source, "howdah", "secret"), "SERIAL PRIMARY KEY", "BYTEA");
try {
    new PDO($source, "howdah", "wrong");
} catch (PDOException $error) {
    echo $error->getCode(), strstr($error->getMessage(), " FATAL"), "\n";
}

$db = new PDO($source, "howdah", "secret");
$select = $db->prepare("SELECT :flag::bool, '{\"a\": 1}'::jsonb ?? :key, \$tag\$ :quoted ? \$tag\$, 2::int8");
$select->bindValue("flag", false, PDO::PARAM_BOOL);
$select->bindValue("key", "a");
attempt(fn () => [$select->execute(), $select->fetch(PDO::FETCH_NUM)]);
attempt(fn () => $db->query("SELECT stars FROM notes")->getColumnMeta(0)["native_type"]);
attempt(fn () => $db->query("SELECT 1 / 0"));
attempt(fn () => $db->query("SELECT 'still usable'")->fetchColumn());
