<?php
// Chains of `yield from`: what passes through them, what a backtrace shows of them, and several that share an end.

function chain(int $depth, Generator $end)
{
    try {
        return $depth . (yield from $depth ? chain($depth - 1, $end) : $end);
    } catch (LengthException $caught) {
        if ($depth !== 2) {
            throw $caught;
        }
        yield "caught at $depth";
        return "recovered";
    } finally {
        echo "[$depth]";
    }
}

function counting(int $count, ?Closure $last = null)
{
    for ($i = 0; $i < $count; $i++) {
        $sent = yield "k$i" => $i;
        echo $sent === null ? "" : "($sent)";
    }
    return $last ? $last() : "end";
}

function drain(Generator $generator): void
{
    try {
        foreach ($generator as $key => $value) {
            echo "$key=$value ";
        }
        echo $generator->getReturn(), "\n";
    } catch (Throwable $thrown) {
        echo $thrown::class, ": ", $thrown->getMessage(), "\n";
    }
}

function tree(int $depth)
{
    if ($depth) {
        yield from tree($depth - 1);
        yield $depth;
        yield from tree($depth - 1);
    }
}

for ($round = 0; $round < 12; $round++) {
    ob_start();
    drain(chain(4, counting(3)));
    drain(chain(4, counting(2, fn() => throw new LengthException("long"))));
    drain(chain(4, counting(2, fn() => throw new DomainException("through all"))));
    $where = fn() => json_encode(array_map(fn($call) => [$call["function"][0], $call["line"], count($call["args"])], debug_backtrace()));
    drain(chain(3, counting(2, $where)));

    $outer = chain(4, counting(5));
    echo $outer->send("a"), $outer->send("b"), $outer->throw(new LengthException), "\n";
    $outer->next();
    $outer = chain(2, counting(5));
    $outer->next();
    unset($outer);

    // Each sees what the other has done to the end that they share.
    $middle = chain(1, counting(4));
    [$left, $right] = [chain(1, $middle), chain(0, $middle)];
    foreach ([$left, $right, $left] as $mover) {
        echo $left->current(), "/", $right->current(), " ";
        $mover->next();
    }
    unset($right, $mover);
    $left->next();
    echo $left->getReturn(), "\n";

    $listing = chain(1, (function () { yield from ["a" => 1, 2, 3]; yield 4; return "listed"; })());
    echo $listing->key(), $listing->send("ignored"), $listing->key(), " ";
    try {
        $listing->rewind();
    } catch (Exception $thrown) {
        echo "can't rewind ";
    }
    for (; $listing->valid(); $listing->next()) {
        echo $listing->key(), "=", $listing->current(), " ";
    }
    echo $listing->getReturn(), "\n";

    $middle = chain(1, counting(2, function () use (&$middle) { $middle->next(); }));
    drain(chain(1, $middle));
    $outer = chain(3, counting(2, function () use (&$outer) { return "sees " . $outer->current(); }));
    drain($outer);

    echo implode(iterator_to_array(tree(4), false)), "\n";
    $sum = 0;
    foreach (tree(6) as $key => $value) {
        $sum += $key + $value;
    }
    echo $sum, "\n";
    $printed[ob_get_clean()] = true;
}
echo implode("or\n", array_keys($printed));

// Each step would take as long as the chain is, if all of it were resumed.
function deep(int $depth)
{
    yield from $depth ? deep($depth - 1) : counting(100000);
}
$sum = 0;
foreach (deep(20000) as $value) {
    $sum += $value;
}
echo $sum, "\n";
