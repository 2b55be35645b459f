<?php
require __DIR__ . "/../php/extensions/_attempt.php";

$db = new mysqli("127.0.0.1", "howdah", "secret", "test", (int) getenv("MYSQL_PORT"));
$db->set_charset("utf8mb4");
$db->query("CREATE OR REPLACE TABLE pets (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(40), weight DOUBLE)");
$db->query("INSERT INTO pets (name) VALUES ('" . $db->real_escape_string("O'Malley \"\\\n") . "')");
attempt(fn () => [$db->insert_id, $db->affected_rows]);

$insert = $db->prepare("INSERT INTO pets (name, weight) VALUES (?, ?)");
$insert->bind_param("sd", $name, $weight);
foreach (["Rex" => 9.5, "Tom" => null] as $name => $weight) {
    $insert->execute();
}
attempt(fn () => [$insert->insert_id, $insert->affected_rows, $insert->param_count]);

$result = mysqli_query($db, "SELECT * FROM pets");
attempt(fn () => [mysqli_num_rows($result), mysqli_fetch_object($result), $result->fetch_array(), $result->fetch_all(), $result->fetch_row()]);
attempt(fn () => $result->fetch_field_direct(1));
attempt(fn () => $db->execute_query("SELECT id, weight FROM pets WHERE name = ?", ["Rex"])->fetch_assoc());
$select = $db->prepare("SELECT name FROM pets WHERE id > 1");
$select->execute();
$select->bind_result($found);
while ($select->fetch()) {
    echo $found, "\n";
}

// A statement that is slipped into a query is refused.
try {
    $db->query("SELECT 1; DROP TABLE pets");
} catch (mysqli_sql_exception $error) {
    echo $error->getCode(), " ", $error->getSqlState(), "\n";
}
$db->multi_query("SELECT 1; DO 0; SELECT 2");
do {
    attempt(fn () => ($db->store_result() ?: null)?->fetch_row());
} while ($db->next_result());

$db->begin_transaction();
$db->query("DELETE FROM pets");
attempt(fn () => [$db->affected_rows, $db->rollback(), $db->query("SELECT count(*) FROM pets")->fetch_column()]);
mysqli_report(MYSQLI_REPORT_OFF);
attempt(fn () => [$db->query("SELECT * FROM nowhere"), $db->errno, $db->error, $db->select_db("forbidden"), $db->sqlstate]);
attempt(fn () => [@mysqli_connect("127.0.0.1", "howdah", "wrong", "test", (int) getenv("MYSQL_PORT")), mysqli_connect_errno()]);
$db->close();
attempt(fn () => $db->query("SELECT 1"));
