<?php
require __DIR__ . "/../php/extensions/_attempt.php";

// What every driver must do alike, whether it quotes parameters itself or sends them to the server.
function exercise(Closure $connect, string $key, string $binary): void
{
    $db = $connect();
    $db->exec("DROP TABLE IF EXISTS notes");
    $db->exec("CREATE TABLE notes (id $key, title VARCHAR(60) UNIQUE, stars INT, ratio FLOAT, price DECIMAL(6,2), day DATE, data $binary)");
    foreach ([true, false] as $isEmulated) {
        $db->setAttribute(PDO::ATTR_EMULATE_PREPARES, $isEmulated);
        $db->exec("DELETE FROM notes");
        $insert = $db->prepare("INSERT INTO notes (title, stars, ratio, price, day) VALUES (?, ?, ?, ?, ?) -- or ?");
        $insert->execute(["it's \\'; DROP TABLE notes; -- ü", -3, 0.5, "12.5", "2024-02-29"]);
        attempt(fn () => [$insert->rowCount(), $db->lastInsertId() > 0]);
        $insert = $db->prepare("INSERT INTO notes (title, stars, data) VALUES (':not ?', :stars, :data)");
        $insert->bindValue("stars", 7, PDO::PARAM_INT);
        $insert->bindValue(":data", "\0\xff'\\", PDO::PARAM_LOB);
        $insert->execute();
        attempt(fn () => $db->query("SELECT title, stars, ratio, price, day FROM notes ORDER BY id")->fetchAll(PDO::FETCH_ASSOC));
        $data = $db->query("SELECT data FROM notes WHERE stars = 7")->fetchColumn();
        echo bin2hex(is_resource($data) ? stream_get_contents($data) : $data), "\n";
        attempt(fn () => $insert->execute(["stars" => 1, "data" => null]));
        attempt(fn () => $db->exec("UPDATE notes SET stars = stars + 1"));
    }
    attempt(fn () => $db->quote("it's"));

    $db->beginTransaction();
    $db->exec("DELETE FROM notes");
    attempt(fn () => [$db->inTransaction(), $db->rollBack(), $db->inTransaction()]);

    // A transaction that is left open is rolled back when its connection goes.
    $other = $connect();
    $other->beginTransaction();
    $other->exec("DELETE FROM notes");
    $other = null;
    attempt(fn () => $db->exec("UPDATE notes SET stars = 0"));

    $long = str_repeat("long ", 100_000);
    $select = $db->prepare("SELECT CONCAT(CAST(? AS CHAR(1)), title, '$long') FROM notes WHERE title LIKE ':%'");
    attempt(fn () => $select->execute(["!"]) && $select->fetchColumn() === "!:not ?$long");
}
