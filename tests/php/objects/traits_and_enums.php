<?php

require "_attempt.php";

trait Counts { static int $count = 0; static function bump() { return ++static::$count; } function label() { return 'counts'; } }
trait Labels { function label() { return self::class; } }
class First { use Counts, Labels { Labels::label insteadof Counts; Counts::label as other; } }
class Second { use Counts; }
attempt(fn () => [First::bump(), First::bump(), Second::bump(), new First()->label(), new First()->other()]);

enum Suit: string { use Labels; case Hearts = 'H'; case Spades = 'S'; const Wild = self::Spades; }
attempt(fn () => [Suit::cases(), Suit::tryFrom('X'), Suit::from('S') === Suit::Wild, Suit::Hearts->label()]);
attempt(fn () => Suit::from('X'));
attempt(fn () => clone Suit::Hearts);
