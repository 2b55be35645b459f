<?php

namespace Random;

interface Engine
{
    public function generate(): string;
}

interface CryptoSafeEngine extends Engine {}

class RandomError extends \Error {}
class BrokenRandomEngineError extends RandomError {}
class RandomException extends \Exception {}

final class Randomizer
{
    public readonly Engine $engine;

    public function __construct(?Engine $engine = null)
    {
        $this->engine = $engine ?? new Engine\Secure();
    }
}
