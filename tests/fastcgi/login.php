<?php

// Sessions are in a database, so that any server can answer any request.
final class DatabaseSessions implements SessionHandlerInterface
{
    private PDO $database;

    public function open(string $path, string $name): bool
    {
        $this->database = new PDO('sqlite:' . __DIR__ . '/sessions.sqlite');
        $this->database->exec('CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, data TEXT)');
        return true;
    }

    public function read(string $id): string
    {
        $query = $this->database->prepare('SELECT data FROM sessions WHERE id = ?');
        $query->execute([$id]);
        return (string) $query->fetchColumn();
    }

    public function write(string $id, string $data): bool
    {
        return $this->database->prepare('REPLACE INTO sessions VALUES (?, ?)')->execute([$id, $data]);
    }

    public function destroy(string $id): bool
    {
        return $this->database->prepare('DELETE FROM sessions WHERE id = ?')->execute([$id]);
    }

    public function gc(int $max_lifetime): int
    {
        return 0;
    }

    public function close(): bool
    {
        return true;
    }
}

session_set_save_handler(new DatabaseSessions());
session_start();
if (isset($_POST['user'])) {
    $_SESSION['user'] = $_POST['user'];
    header('Location: /account');
} elseif (isset($_SESSION['user'])) {
    echo "{$_SESSION['user']} at {$_SERVER['PATH_INFO']}, by ", get_cfg_var('name');
} else {
    http_response_code(401);
}
