<?php
// Compiled code resumes a generator for next() and send() by itself. What it sends, yields and throws is the same.

function summer()
{
    $sum = 0;
    while (true) {
        $sent = yield $sum;
        $sum += is_array($sent) ? count($sent) : strlen((string) $sent);
    }
}

function counter($count)
{
    for ($i = 0; $i < $count; $i++) {
        yield $i;
    }
    return 'done';
}

function delegating($count)
{
    $first = yield 'start';
    yield from counter($count);
    yield from [$first, 'end'];
}

function failing($at)
{
    try {
        for ($i = 0; ; $i++) {
            if ((yield $i) === $at) {
                throw new RuntimeException("at $at");
            }
        }
    } finally {
        $GLOBALS['finallies']++;
    }
}

function suspending()
{
    while (true) {
        $sent = yield 0;
        yield Fiber::suspend($sent) + 1;
    }
}

function resuming_itself(&$self)
{
    while (true) {
        if (yield) {
            $self->next();
        }
    }
}

function drive($generator, $steps)
{
    $seen = '';
    for ($i = 0; $i < $steps; $i++) {
        $seen .= json_encode($generator->send($i));
    }
    return $seen;
}

$summer = summer();
for ($i = 0; $i < 600; $i++) {
    $last = $summer->send([$i, "text $i", [$i, $i], null, $i / 4][$i % 5]);
}
echo $last, "\n";

for ($i = $sum = 0; $i < 300; $i++) {
    for ($counter = counter($i % 4); $counter->valid(); $counter->next()) {
        $sum += $counter->current();
    }
    $counter->next();
    $fresh = counter(3);
    $fresh->next();
    $sum += $fresh->current() + strlen($counter->getReturn());
}
echo $sum, "\n";

for ($i = 0; $i < 300; $i++) {
    $last = drive(delegating(2), 6) . drive(counter(3), 4);
}
echo $last, "\n";

$finallies = 0;
for ($i = 0; $i < 300; $i++) {
    try {
        drive(failing(3), 5);
    } catch (RuntimeException $exception) {
        $calls = array_map(fn($call) => [$call['function'], $call['line'] ?? null], $exception->getTrace());
    }
}
echo $finallies, json_encode($calls), "\n";

$fiber = new Fiber(fn() => md5(drive(suspending(), 600)));
for ($sent = $fiber->start(); !$fiber->isTerminated(); ) {
    $sent = $fiber->resume($sent * 2);
}
echo $fiber->getReturn(), "\n";

$self = resuming_itself($self);
try {
    for ($i = 0; ; $i++) {
        $self->send($i === 500);
    }
} catch (Error $error) {
    echo "$i: {$error->getMessage()}\n";
}
