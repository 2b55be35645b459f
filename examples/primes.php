<?php
// Counts primes by trial division. Try it with --jit off, --dump region or --stats stats.json.

function isPrime(int $n): bool
{
    for ($divisor = 2; $divisor * $divisor <= $n; $divisor++) {
        if ($n % $divisor === 0) {
            return false;
        }
    }
    return true;
}

$limit = (int) ($argv[1] ?? 2_000_000);
$count = 0;
for ($n = 2; $n < $limit; $n++) {
    $count += (int) isPrime($n);
}
echo "There are $count primes below $limit.\n";
