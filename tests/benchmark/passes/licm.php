<?php
// A loop looks up settings that it never changes.

function total($settings, $rounds)
{
    for ($i = $sum = 0; $i < $rounds; $i++) {
        $sum = ($sum & 255) + $i * $settings['rates']['standard'] + $settings['fees']['handling'];
    }
    return $sum;
}

echo total(['rates' => ['standard' => 3], 'fees' => ['handling' => 7]], (int) (50_000_000 * ($argv[1] ?? 1))), "\n";
