<?php
// Answers requests on loopback until one is for /last, or none comes.
$context = stream_context_create(["ssl" => ["local_cert" => __DIR__ . "/localhost.pem"]]);
$server = stream_socket_server("$argv[1]://127.0.0.1:0", context: $context);
echo explode(":", stream_socket_get_name($server, false))[1], "\n";
for ($path = "", $tries = 0; $path !== "/last" && $tries < 10; $tries++) {
    $client = @stream_socket_accept($server, 5);
    for ($head = ""; $client && trim($line = (string) @fgets($client)) !== "";) {
        $head .= str_starts_with($line, "Host:") ? "" : $line;
    }
    if ($head === "") {
        continue;
    }
    $path = explode(" ", $head)[1];
    $text = $head . (preg_match('/Content-Length: (\d+)/', $head, $length) ? fread($client, $length[1]) : "");
    fwrite($client, match ($path) {
        "/moved" => "HTTP/1.1 302 Found\r\nLocation: /echo\r\n\r\n",
        "/missing" => "HTTP/1.1 404 Not Found\r\n\r\n",
        "/last" => "HTTP/1.1 200 OK\r\nVary: one\r\nVary: two\r\n\r\nthe end",
        default => sprintf("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", strlen($text), $text),
    });
    fclose($client);
}
