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

enum IntervalBoundary
{
    case ClosedOpen;
    case ClosedClosed;
    case OpenClosed;
    case OpenOpen;
}

final class Randomizer
{
    public readonly Engine $engine;

    public function __construct(?Engine $engine = null)
    {
        $this->engine = $engine ?? new Engine\Secure();
    }

    public function getFloat(float $min, float $max, IntervalBoundary $boundary = IntervalBoundary::ClosedOpen): float
    {
        \is_finite($min) || \Howdah\refuse_argument('#1 ($min)', "must be finite");
        \is_finite($max) || \Howdah\refuse_argument('#2 ($max)', "must be finite");
        $may_be_equal = $boundary === IntervalBoundary::ClosedClosed;
        if ($may_be_equal ? $max < $min : $max <= $min) {
            $relation = $may_be_equal ? "greater than or equal to" : "greater than";
            \Howdah\refuse_argument('#2 ($max)', "must be $relation argument #1 (\$min)");
        }
        return $this->__float($min, $max, \str_starts_with($boundary->name, "Closed"), \str_ends_with($boundary->name, "Closed"));
    }

    public function __serialize(): array
    {
        return [["engine" => $this->engine]];
    }

    public function __unserialize(array $data): void
    {
        $engine = $data[0]["engine"] ?? null;
        $this->engine = $engine instanceof Engine
            ? $engine
            : throw new \Exception('Invalid serialization data for Random\Randomizer object');
    }
}
