<?php

require "_attempt.php";

#[Attribute(Attribute::TARGET_METHOD)]
class Route { function __construct(public string $path, public array $verbs = []) {} }
#[Route('/')]
class Pages
{
    #[Deprecated('use VERBS', since: '2.0')] const METHODS = 1;
    const VERBS = ['GET'];
    #[Route('/home', verbs: self::VERBS), NoDiscard] function home() { return 1; }
    #[Deprecated] function login(#[SensitiveParameter] $password) { echo new Exception()->getTraceAsString(), "\n"; }
}
attempt(fn () => new ReflectionMethod('Pages', 'home')->getAttributes(Route::class)[0]->newInstance());
attempt(fn () => new ReflectionClass('Pages')->getAttributes()[0]->newInstance());
$pages = new Pages;
$pages->home();
(void) $pages->home();
$pages->login(Pages::METHODS);
