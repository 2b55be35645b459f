<?php // This needs a process of its own.
require __DIR__ . "/_attempt.php";

attempt(fn () => [exec("echo one; echo 'two  '; exit 3", $lines, $status), $lines, $status]);
attempt(fn () => [shell_exec("true"), shell_exec("printf %s " . escapeshellarg("a'b \$HOME"))]);
attempt(fn () => [system("echo shown"), passthru("printf raw")]);
putenv("GREETING=hello");
chdir("/usr");
attempt(fn () => shell_exec('echo $GREETING; pwd'));

$spec = [["pipe", "r"], ["pipe", "w"], ["redirect", 1], ["pipe", "w"]];
$process = proc_open(["sh", "-c", 'tr a-z A-Z; echo $ONLY >&2; echo third >&3; exit 5'], $spec, $pipes, "/", ["ONLY" => "this"]);
fwrite($pipes[0], "quiet\n");
fclose($pipes[0]);
attempt(fn () => [array_keys($pipes), stream_get_contents($pipes[1]), fgets($pipes[3]), proc_close($process)]);

$process = proc_open(["sleep", "30"], [], $pipes);
attempt(fn () => [proc_get_status($process)["running"], proc_terminate($process, 9)]);
while (($state = proc_get_status($process))["running"]) {
    usleep(1000);
}
attempt(fn () => [$state["signaled"], $state["termsig"], $state["exitcode"]]);

$pipe = popen("cat; exit 2", "w");
fwrite($pipe, "through a pipe\n");
attempt(fn () => pclose($pipe));

pcntl_signal(SIGUSR1, function ($signal) { echo "got ", $signal === SIGUSR1 ? "SIGUSR1" : "another", "\n"; });
posix_kill(posix_getpid(), SIGUSR1);
echo "sent\n";
pcntl_signal_dispatch();
pcntl_async_signals(true);
pcntl_signal(SIGUSR2, function () use (&$isDone) { $isDone = true; });
$process = proc_open(["kill", "-USR2", (string) getmypid()], [], $pipes);
for ($turns = 0; !$isDone; $turns++);
echo "the loop was interrupted\n";
