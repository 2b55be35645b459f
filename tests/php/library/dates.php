<?php
// Dates move by the calendar and the clock of their own zone.

$date = new DateTimeImmutable("2024-01-31 12:00", new DateTimeZone("Europe/Paris"));
foreach (["+1 month", "last day of next month", "first monday of april 2024 noon", "+3 weekdays", "2 weeks ago"] as $change) {
    echo $date->modify($change)->format(DATE_RFC2822), "\n";
}
echo $date->diff(new DateTime("2025-03-01T08:30:00Z"))->format("%R %y %m %d %h %i (%a)"), "\n";
echo DateTime::createFromFormat("!d/m/Y", "07/08/2009")->format("c W z"), " ", strtotime("10 September 2000"), "\n";
