<?php
// An object is handed down through inlined calls, each of which would count it.

class Account
{
    public function __construct(private int $cents) {}
    public function cents() { return $this->cents; }
    public function doubled() { return $this->cents() + $this->cents(); }
    public function with($other) { return $this->doubled() + $other->doubled(); }
}

function total($account, $rounds)
{
    for ($i = $sum = 0; $i < $rounds; $i++) {
        $sum = ($sum & 255) + $account->with($account);
    }
    return $sum;
}

echo total(new Account(3), (int) (60_000_000 * ($argv[1] ?? 1))), "\n";
