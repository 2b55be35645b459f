<?php

interface DateTimeInterface
{
    public const string ATOM = DATE_ATOM;
    public const string COOKIE = DATE_COOKIE;
    public const string ISO8601 = DATE_ISO8601;
    public const string ISO8601_EXPANDED = DATE_ISO8601_EXPANDED;
    public const string RFC822 = DATE_RFC822;
    public const string RFC850 = DATE_RFC850;
    public const string RFC1036 = DATE_RFC1036;
    public const string RFC1123 = DATE_RFC1123;
    #[Deprecated("as this format ignores the associated timezone and always uses GMT", since: "8.5")]
    public const string RFC7231 = DATE_RFC7231;
    public const string RFC2822 = DATE_RFC2822;
    public const string RFC3339 = DATE_RFC3339;
    public const string RFC3339_EXTENDED = DATE_RFC3339_EXTENDED;
    public const string RSS = DATE_RSS;
    public const string W3C = DATE_W3C;

    public function format(string $format);
    public function getTimezone();
    public function getOffset();
    public function getTimestamp();
    public function diff(DateTimeInterface $targetObject, bool $absolute = false);
}

class DateTime implements DateTimeInterface {}
class DateTimeImmutable implements DateTimeInterface {}
class DateTimeZone
{
    public const int AFRICA = 1;
    public const int AMERICA = 2;
    public const int ANTARCTICA = 4;
    public const int ARCTIC = 8;
    public const int ASIA = 16;
    public const int ATLANTIC = 32;
    public const int AUSTRALIA = 64;
    public const int EUROPE = 128;
    public const int INDIAN = 256;
    public const int PACIFIC = 512;
    public const int UTC = 1024;
    public const int ALL = 2047;
    public const int ALL_WITH_BC = 4095;
    public const int PER_COUNTRY = 4096;
}

#[AllowDynamicProperties]
class DateInterval {}

class DateError extends Error {}
class DateObjectError extends DateError {}
class DateRangeError extends DateError {}
class DateException extends Exception {}
class DateInvalidTimeZoneException extends DateException {}
class DateInvalidOperationException extends DateException {}
class DateMalformedStringException extends DateException {}
class DateMalformedIntervalStringException extends DateException {}
class DateMalformedPeriodStringException extends DateException {}

class DatePeriod implements IteratorAggregate
{
    public const int EXCLUDE_START_DATE = 1;
    public const int INCLUDE_END_DATE = 2;

    public readonly ?DateTimeInterface $start;
    public readonly ?DateTimeInterface $current;
    public readonly ?DateTimeInterface $end;
    public readonly ?DateInterval $interval;
    public readonly int $recurrences;
    public readonly bool $include_start_date;
    public readonly bool $include_end_date;

    public function __construct($start, $interval = null, $end = null, $options = null)
    {
        if (is_string($start)) {
            Howdah\raise(E_DEPRECATED, 'Calling DatePeriod::__construct(string $isostr, int $options = 0)'
                . " is deprecated, use DatePeriod::createFromISO8601String() instead");
            $this->__read($start, (int) $interval, DateTime::class, __METHOD__);
        } elseif (
            $start instanceof DateTimeInterface
            && $interval instanceof DateInterval
            && (is_int($end) || $end instanceof DateTimeInterface)
        ) {
            $this->__fill($start, $interval, $end, (int) $options, __METHOD__);
        } else {
            throw new TypeError("DatePeriod::__construct() accepts (DateTimeInterface, DateInterval, int [, int]), "
                . "or (DateTimeInterface, DateInterval, DateTime [, int]), or (string [, int]) as arguments");
        }
    }

    public static function createFromISO8601String(string $specification, int $options = 0): static
    {
        $period = Howdah\instantiate(static::class);
        $period->__read($specification, $options, DateTimeImmutable::class, __METHOD__);
        return $period;
    }

    public function getStartDate(): DateTimeInterface
    {
        return clone $this->start;
    }

    public function getEndDate(): ?DateTimeInterface
    {
        return $this->end ? clone $this->end : null;
    }

    public function getDateInterval(): DateInterval
    {
        return clone $this->interval;
    }

    public function getRecurrences(): ?int
    {
        return $this->recurrences - $this->include_start_date - $this->include_end_date ?: null;
    }

    public function __serialize(): array
    {
        return get_mangled_object_vars($this);
    }

    public function __unserialize(array $data): void
    {
        try {
            Howdah\restore_properties($this, $data);
        } catch (TypeError) {
            // The property is left without a value, which is reported below.
        }
        if (array_diff_key(get_class_vars(self::class), get_object_vars($this)) || !$this->start || !$this->interval) {
            throw new Error("Invalid serialization data for DatePeriod object");
        }
    }

    public static function __set_state(array $array): DatePeriod
    {
        $period = Howdah\instantiate(self::class);
        $period->__unserialize($array);
        return $period;
    }

    public function getIterator(): Iterator
    {
        $class = $this->start instanceof DateTime ? DateTime::class : DateTimeImmutable::class;
        $date = DateTime::createFromInterface($this->start);
        $index = 0;
        return new InternalIterator(function ($steps) use ($class, &$date, &$index) {
            $wanted = $steps + !$this->include_start_date;
            if ($wanted < $index) {
                [$date, $index] = [DateTime::createFromInterface($this->start), 0];
            }
            for (; $index < $wanted; $index++) {
                $date->add($this->interval);
            }
            return $this->__includes($date, $index) ? [$index, $class::createFromInterface($date)] : null;
        });
    }

    private function __includes($date, $index)
    {
        return $this->end
            ? ($date <=> $this->end) < (int) $this->include_end_date
            : $index < $this->recurrences + !$this->include_start_date;
    }

    private function __read($specification, $options, $class, $method)
    {
        if (!preg_match('~^R(\d+)/(\d[^/]*)/(P[^/]*)$~', $specification, $parts)) {
            throw new DateMalformedPeriodStringException("Unknown or bad format ($specification)");
        }
        $this->__fill(
            new $class(rtrim($parts[2], "Z"), new DateTimeZone("UTC")),
            new DateInterval($parts[3]),
            (int) $parts[1],
            $options,
            $method,
        );
    }

    private function __fill($start, $interval, $end, $options, $method)
    {
        if (is_int($end) && ($end < 1 || $end > 2147483639)) {
            throw new DateMalformedPeriodStringException(
                "$method(): Recurrence count must be greater or equal to 1 and lower than 2147483640"
            );
        }
        $this->start = clone $start;
        $this->current = null;
        $this->end = is_int($end) ? null : $start::createFromInterface($end);
        $this->interval = clone $interval;
        $this->include_start_date = !($options & self::EXCLUDE_START_DATE);
        $this->include_end_date = (bool) ($options & self::INCLUDE_END_DATE);
        $this->recurrences = (is_int($end) ? $end : 0) + $this->include_start_date + $this->include_end_date;
    }
}
