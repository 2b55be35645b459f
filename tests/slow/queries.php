<?php
require __DIR__ . "/timing.php";

$database = new PDO("sqlite::memory:");
$database->exec("CREATE TABLE people (id INTEGER, name TEXT)");
$database->exec("WITH RECURSIVE n(i) AS (VALUES (1) UNION SELECT i + 1 FROM n LIMIT 500) INSERT INTO people SELECT i, i FROM n");
time_beside_other_work(function () use ($database) {
    for ($id = 0; $id < 100; $id++) {
        $name = $database->query("SELECT name FROM people WHERE id = $id")->fetchColumn(); // slow: WHERE id = ?
    }
});
