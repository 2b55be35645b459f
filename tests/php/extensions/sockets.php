<?php // This needs a process of its own.
require __DIR__ . "/_attempt.php";

$server = stream_socket_server("tcp://127.0.0.1:0");
$address = stream_socket_get_name($server, false);
$client = stream_socket_client("tcp://$address");
$accepted = stream_socket_accept($server);
fwrite($client, "first\nsecond");
[$read, $none] = [[$accepted], null];
attempt(fn () => [stream_select($read, $none, $none, 5), fgets($accepted), fread($accepted, 100)]);
stream_set_timeout($accepted, 0, 1000);
attempt(fn () => [fgets($accepted), stream_get_meta_data($accepted)["timed_out"], feof($accepted)]);
stream_set_blocking($accepted, false);
attempt(fn () => fread($accepted, 10));
stream_set_blocking($accepted, true);
stream_socket_shutdown($client, STREAM_SHUT_WR);
attempt(fn () => [stream_get_contents($accepted), feof($accepted)]);
fclose($server);
attempt(fn () => [@fsockopen("tcp://$address", -1, $number, $reason), $reason]);
attempt(fn () => [@stream_socket_client("pigeon://$address", $number, $reason), $reason]);

$receiver = stream_socket_server("udp://127.0.0.1:0", flags: STREAM_SERVER_BIND);
$sender = stream_socket_client("udp://" . stream_socket_get_name($receiver, false));
fwrite($sender, "datagram");
attempt(fn () => [stream_socket_recvfrom($receiver, 100, 0, $peer), $peer === stream_socket_get_name($sender, false)]);

// The other side of each exchange is a second process, which says where it listens.
function serve(string $transport): array
{
    $process = proc_open([PHP_BINARY, "-n", __DIR__ . "/_server.php", $transport], [1 => ["pipe", "w"]], $pipes);
    return [$process, trim(fgets($pipes[1]))];
}

[$process, $port] = serve("tcp");
$post = stream_context_create(["http" => ["method" => "POST", "header" => "Content-Type: text/plain", "content" => "body"]]);
attempt(fn () => [file_get_contents("http://ann:s%40fe@127.0.0.1:$port/echo?a=1", false, $post), http_get_last_response_headers()]);
attempt(fn () => file_get_contents("http://127.0.0.1:$port/moved", false, $post));
attempt(fn () => [@file_get_contents("http://127.0.0.1:$port/missing"), http_get_last_response_headers()[0]]);
attempt(fn () => get_headers("http://127.0.0.1:$port/last", true));
proc_close($process);

[$process, $port] = serve("tls");
$with = fn (array $options) => stream_context_create(["ssl" => $options]);
$trusting = ["cafile" => __DIR__ . "/localhost.pem"];
attempt(fn () => @file_get_contents("https://127.0.0.1:$port/untrusted"));
attempt(fn () => @file_get_contents("https://127.0.0.1:$port/misnamed", false, $with($trusting + ["peer_name" => "other.test"])));
$capturing = $with($trusting + ["peer_name" => "localhost", "capture_peer_cert" => true]);
attempt(fn () => file_get_contents("https://127.0.0.1:$port/last", false, $capturing));
$certificate = openssl_x509_parse(stream_context_get_options($capturing)["ssl"]["peer_certificate"]);
attempt(fn () => [$certificate["subject"]["CN"], $certificate["extensions"]["subjectAltName"]]);
proc_close($process);
