<?php
// A seed gives PHP's own sequence.

mt_srand(42);
$deck = range(1, 8);
shuffle($deck);
echo json_encode([mt_rand(), mt_rand(1, 100), mt_rand(0, PHP_INT_MAX), rand(), rand(1, 100), $deck]), "\n";
echo json_encode([array_rand($deck), array_rand($deck, 3), array_rand($deck, 6), str_shuffle("abcdef")]), "\n";

foreach (["Mt19937", "Xoshiro256StarStar", "PcgOneseq128XslRr64"] as $name) {
    $randomizer = new Random\Randomizer(new ("Random\\Engine\\$name")(42));
    echo json_encode([$randomizer->getInt(1, 1000), $randomizer->nextInt(), bin2hex($randomizer->getBytes(5))]), "\n";
}
