<?php
require __DIR__ . "/_attempt.php";

class Pet
{
    private $name;
    public $seen;

    public function __construct(public $mark = "none")
    {
        $this->seen = $this->name;
    }
}

class Counting extends PDOStatement
{
    protected function __construct(public $label) {}
}

$db = PDO::connect("sqlite::memory:");
echo $db::class, "\n";
$db->exec("CREATE TABLE pets (id INTEGER PRIMARY KEY, name TEXT UNIQUE, kind TEXT, weight REAL, photo BLOB)");
$insert = $db->prepare("INSERT INTO pets (name, kind, weight) VALUES (:name, :kind, :weight)");
foreach ([["Rex", "dog", 9.5], ["O'Malley'); --", "cat", 4], ["Tom", "cat", null]] as [$name, $kind, $weight]) {
    $insert->execute(compact("name", "kind", "weight"));
}
attempt(fn () => [$db->lastInsertId(), $insert->rowCount(), $db->quote("it's")]);

$modes = ["ASSOC", "NUM", "BOTH", "OBJ", "NAMED", "COLUMN", "KEY_PAIR"];
foreach ($modes as $mode) {
    attempt(fn () => $db->query("SELECT name, weight FROM pets")->fetchAll(PDO::{"FETCH_$mode"}));
}
attempt(fn () => $db->query("SELECT kind, name FROM pets")->fetchAll(PDO::FETCH_COLUMN | PDO::FETCH_GROUP));
attempt(fn () => $db->query("SELECT id, name, kind FROM pets")->fetchAll(PDO::FETCH_ASSOC | PDO::FETCH_UNIQUE));
attempt(fn () => $db->query("SELECT id, kind FROM pets")->fetchAll(PDO::FETCH_FUNC, fn ($id, $kind) => "$kind$id"));
attempt(fn () => $db->query("SELECT name FROM pets")->fetchAll(PDO::FETCH_CLASS, Pet::class, ["early"])[0]);
attempt(fn () => $db->query("SELECT name FROM pets")->fetchAll(PDO::FETCH_CLASS | PDO::FETCH_PROPS_LATE, Pet::class)[0]);
attempt(fn () => iterator_to_array($db->query("SELECT id FROM pets", PDO::FETCH_NUM)));
attempt(fn () => $db->query("SELECT name FROM pets")->getColumnMeta(0));

$select = $db->prepare("SELECT ?, ?, typeof(?)");
$select->bindParam(1, $late, PDO::PARAM_INT);
$select->bindValue(2, true, PDO::PARAM_BOOL);
$select->bindValue(3, "\0\1", PDO::PARAM_LOB);
$late = "7";
$select->execute();
$select->bindColumn(1, $bound);
attempt(fn () => $select->fetch(PDO::FETCH_NUM));
var_dump($bound);

attempt(fn () => $db->exec("INSERT INTO pets (name) VALUES ('Rex')"));
attempt(fn () => $db->query("SELECT * FROM nowhere"));
attempt(fn () => $db->errorInfo());
attempt(fn () => $db->prepare("SELECT ?")->execute([1, 2]));
attempt(fn () => $db->commit());
$db->beginTransaction();
$db->exec("DELETE FROM pets");
attempt(fn () => [$db->inTransaction(), $db->rollBack(), $db->query("SELECT count(*) FROM pets")->fetchColumn()]);

$db->createFunction("shout", fn ($text) => strtoupper($text), 1);
$db->createFunction("fail", fn () => throw new LogicException("from a function"));
$db->createAggregate("joined", fn ($all, $row, $text) => "$all$row$text", fn ($all) => "[$all]");
$db->createCollation("by_length", fn ($left, $right) => strlen($left) <=> strlen($right));
attempt(fn () => $db->query("SELECT shout(kind), joined(name) FROM pets GROUP BY kind")->fetchAll(PDO::FETCH_NUM));
attempt(fn () => $db->query("SELECT name FROM pets ORDER BY name COLLATE by_length DESC")->fetchColumn());
attempt(fn () => $db->query("SELECT fail()"));

$db->setAttribute(PDO::ATTR_STATEMENT_CLASS, [Counting::class, ["mine"]]);
$db->setAttribute(PDO::ATTR_STRINGIFY_FETCHES, true);
$db->setAttribute(PDO::ATTR_CASE, PDO::CASE_UPPER);
attempt(fn () => [$db->query("SELECT 1"), $db->query("SELECT 1 AS one")->fetch(PDO::FETCH_ASSOC)]);
$db->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_WARNING);
attempt(fn () => $db->query("nonsense"));
attempt(fn () => new PDO("sqlite:/no/such/folder/file"));
attempt(fn () => new PDO("nothing:"));

$plain = new SQLite3(":memory:");
$plain->exec("CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 'x'), (2.5, NULL)");
$statement = $plain->prepare("SELECT * FROM t WHERE a > :least");
$statement->bindValue("least", 0);
attempt(fn () => [$statement->execute()->fetchAll(), $plain->querySingle("SELECT b FROM t"), $statement->getSQL(true)]);
