<?php

// The procedural spellings of the classes' methods.

function date_create(string $datetime = "now", ?DateTimeZone $timezone = null): DateTime|false
{
    try {
        return new DateTime($datetime, $timezone);
    } catch (DateMalformedStringException) {
        return false;
    }
}

function date_create_from_format(string $format, string $datetime, ?DateTimeZone $timezone = null): DateTime|false
{
    return DateTime::createFromFormat($format, $datetime, $timezone);
}

function date_create_immutable(string $datetime = "now", ?DateTimeZone $timezone = null): DateTimeImmutable|false
{
    try {
        return new DateTimeImmutable($datetime, $timezone);
    } catch (DateMalformedStringException) {
        return false;
    }
}

function date_create_immutable_from_format(
    string $format,
    string $datetime,
    ?DateTimeZone $timezone = null,
): DateTimeImmutable|false {
    return DateTimeImmutable::createFromFormat($format, $datetime, $timezone);
}

function date_format(DateTimeInterface $object, string $format)
{
    return $object->format($format);
}

function date_modify(DateTime $object, string $modifier)
{
    return $object->modify($modifier);
}

function date_add(DateTime $object, DateInterval $interval)
{
    return $object->add($interval);
}

function date_sub(DateTime $object, DateInterval $interval)
{
    return $object->sub($interval);
}

function date_timezone_get(DateTimeInterface $object)
{
    return $object->getTimezone();
}

function date_timezone_set(DateTime $object, DateTimeZone $timezone)
{
    return $object->setTimezone($timezone);
}

function date_offset_get(DateTimeInterface $object)
{
    return $object->getOffset();
}

function date_diff(DateTimeInterface $baseObject, DateTimeInterface $targetObject, bool $absolute = false)
{
    return $baseObject->diff($targetObject, $absolute);
}

function date_time_set(DateTime $object, int $hour, int $minute, int $second = 0, int $microsecond = 0)
{
    return $object->setTime($hour, $minute, $second, $microsecond);
}

function date_date_set(DateTime $object, int $year, int $month, int $day)
{
    return $object->setDate($year, $month, $day);
}

function date_isodate_set(DateTime $object, int $year, int $week, int $dayOfWeek = 1)
{
    return $object->setISODate($year, $week, $dayOfWeek);
}

function date_timestamp_set(DateTime $object, int $timestamp)
{
    return $object->setTimestamp($timestamp);
}

function date_timestamp_get(DateTimeInterface $object)
{
    return $object->getTimestamp();
}

function timezone_name_get(DateTimeZone $object)
{
    return $object->getName();
}

function timezone_offset_get(DateTimeZone $object, DateTimeInterface $datetime)
{
    return $object->getOffset($datetime);
}

function date_interval_format(DateInterval $object, string $format)
{
    return $object->format($format);
}

function date_interval_create_from_date_string(string $datetime)
{
    try {
        return DateInterval::createFromDateString($datetime);
    } catch (DateMalformedIntervalStringException $exception) {
        Howdah\raise(E_WARNING, __FUNCTION__ . "(): " . $exception->getMessage());
        return false;
    }
}

function timezone_transitions_get(
    DateTimeZone $object,
    int $timestampBegin = PHP_INT_MIN,
    int $timestampEnd = 2147483647,
) {
    return $object->getTransitions($timestampBegin, $timestampEnd);
}
