<?php

namespace Random\Engine;

final class Secure implements \Random\CryptoSafeEngine
{
    public function generate(): string
    {
        return \random_bytes(8);
    }
}

final class Mt19937 implements \Random\Engine {}

final class Xoshiro256StarStar implements \Random\Engine {}

final class PcgOneseq128XslRr64 implements \Random\Engine {}
