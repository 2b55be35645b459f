<?php
// The PHP side of library.rs.

error_reporting(0);

enum Suit: string { case Hearts = 'H'; }
class Plain { public $a = 1; protected ?int $b = 2; private array $c = []; public readonly float $d; }
class Sleeper { public $kept; function __wakeup() { $this->kept = [$this->kept]; } function __destruct() {} }
class Packed {
    function __construct(public $inner = null) {}
    function __serialize() { return [$this->inner]; }
    function __unserialize($data) { $this->inner = $data; }
}
class Custom implements Serializable {
    public $inner = [1];
    function serialize() { return serialize($this->inner); }
    function unserialize($data) { $this->inner = unserialize($data); }
}

// Values of every small size, which a stray write or an early free would be likely to change.
function make_canaries(): array {
    return array_map(fn($size) => [str_repeat(chr(65 + $size % 26), $size), range(0, $size % 9)], range(2, 300));
}

function check_canaries(): void {
    $GLOBALS['canaries'] === make_canaries() or exit('the heap is damaged');
}

$canaries = make_canaries();

function attempt(string $function, array $bytes): bool {
    try {
        return $function(pack('C*', ...$bytes));
    } catch (Throwable) {
        return false;
    }
}

function expect(bool $holds, string $problem): void {
    if (!$holds) {
        echo $problem;
        exit(1);
    }
}

function serialized_samples(): array {
    $loop = new stdClass;
    $loop->self = $loop;
    $shared = [1.5, 'text', null];
    $shared[] = &$shared[0];
    $storage = new SplObjectStorage;
    $storage[$loop] = 1;
    $list = new SplDoublyLinkedList;
    $list[] = $loop;
    $values = [
        [true, -7, INF, 'k' => ['nested' => [[]]]], $shared, [$loop, $loop, Suit::Hearts], new Plain, new Sleeper,
        [new Packed($loop), $loop], [new Custom, new Custom], new ArrayObject(['a' => 1]), $storage, $list,
        SplFixedArray::fromArray([1, 2]), new DateTime('2020-02-29 12:00 Europe/Paris'), new DateInterval('P1DT2H'),
        new DateTimeZone('+01:00'), new Exception('message', 3),
    ];
    return [...array_map(serialize(...), $values), 'O:7:"Missing":1:{s:1:"a";R:1;}', 'C:11:"ArrayObject":21:{x:i:0;a:0:{};m:a:0:{}}'];
}

function fuzz_unserialize(string $text): bool {
    $value = unserialize($text);
    print_r($value, true);
    if (!str_contains($text, 'O:') && !str_contains($text, 'C:') && !str_contains($text, 'R:')) {
        expect(serialize(unserialize(serialize($value))) === serialize($value), 'it reads back differently');
    }
    return $value !== false && serialize($value) !== '';
}

function json_samples(): array {
    return [
        '{"a": [1, -2.5e+3, true, null], "": {"7": "x"}, "b": {}}',
        '["\u00e9\ud83d\ude00\n\"\\\\", "é", 12345678901234567890, [[[]]], 0.1]',
    ];
}

function fuzz_json(string $text): bool {
    $value = json_decode($text, true);
    $is_valid = json_last_error() === JSON_ERROR_NONE;
    expect(json_validate($text) === $is_valid, 'json_validate disagrees');
    json_decode($text, false, 4, JSON_BIGINT_AS_STRING | JSON_INVALID_UTF8_SUBSTITUTE);
    $encoded = json_encode($value, JSON_PRESERVE_ZERO_FRACTION);
    expect($encoded === false || json_decode($encoded, true) === $value, 'it reads back differently');
    return $is_valid;
}

function format_samples(): array {
    return [
        "%s %5d %-08.3f %'x10s %2\$e %*d %.*G %b %c %x %u %%", '%d %5s %[a-c] %[^,] %*f %n %2$i', 'nvC2a4A*H3 x2 X @9 J e Z5',
        'Nlong/a3text/C*bytes/@2/X1/h4', 'Y-m-d\TH:i:s.uP l jS z W e U', '!d/M/y G:i A|+ ? * #', '%R %y-%M %a %F %%',
        'last day of next month 12:30 +2 weekdays', '2020-02-29T23:59:60.5+01:00', 'P1Y2M3W4DT5H6M7S', '@86400.5 America/Lima',
    ];
}

function fuzz_format(string $format): bool {
    $uses = [
        fn() => sscanf('12 abc, 3.5 0x1f', $format),
        fn() => pack($format, 1, -2, 3, 4, 'text', 'more', 'abc', PHP_INT_MAX, 1.5, 'z'),
        fn() => unpack($format, str_repeat("\x01\xff", 20)),
        fn() => date($format, 1_600_000_000),
        fn() => date_create_from_format($format, '2020-02-29T23:59:59.5+01:00'),
        fn() => date_create('2020-01-31')->modify($format)->format('c'),
        fn() => date_create('2020-01-31')->add(new DateInterval($format)),
        fn() => (new DateInterval('P1Y2DT3H'))->format($format),
    ];
    foreach ($uses as $use) {
        try {
            $use();
        } catch (Exception | ValueError | ArgumentCountError) {
        }
    }
    $args = ['text', 7, 2.5, "\xff", 4, -1, 3, NAN, PHP_INT_MIN, 65, 255, -1];
    expect(sprintf($format, ...$args) === vsprintf($format, $args), 'vsprintf disagrees');
    return true;
}

// Those that only wait would do nothing but use up the time.
function built_in_names(): array {
    return array_values(array_diff(get_defined_functions()['internal'], ['sleep', 'usleep', 'time_nanosleep']));
}

function odd_value(string $type): mixed {
    $loop = [1];
    $loop[] = &$loop;
    $choices = [
        'int' => [0, 1, -1, 2, 3, 8, 37, -100, 1 << 31, 1 << 40, PHP_INT_MAX, PHP_INT_MIN],
        'float' => [0.0, -0.0, 0.5, 1e308, -1e19, 5e-324, NAN, INF],
        'bool' => [true, false],
        'string' => ['', 'a', "\0", "\xff\xc3", 'é€😀', '-1.5e3', '/(a)|b*/', '%s%', 'UTF-16', 'md5', 'Plain', '<a b="&#x;', "a,\"b\n"],
        'array' => [[], [1, 'b', 2.5], ['k' => [null], PHP_INT_MAX => 1], $loop, [new Plain, ['x' => 'y']], [[2, 1], [3]]],
        'callable' => [fn(...$args) => $args, fn() => 1, fn() => throw new Exception, 'strlen'],
        'object' => [new stdClass, new Plain, Suit::Hearts, new DateTime('@0'), new DateInterval('P1D'), new ArrayIterator([1])],
        'resource' => [fopen('php://memory', 'w+'), fopen('data:,a%0Ab', 'r')],
        'null' => [null],
    ];
    $named = array_intersect_key($choices, array_flip(preg_split('/\W/', $type)));
    $kind = $named ? $named[array_rand($named)] : $choices[$type === '' || $type === 'mixed' ? array_rand($choices) : 'object'];
    return $kind[array_rand($kind)];
}

function fuzz_built_in(string $name, int $seed): bool {
    mt_srand($seed);
    $args = [];
    foreach ((new ReflectionFunction($name))->getParameters() as $param) {
        if ($param->isOptional() && mt_rand(0, 3) === 0) {
            break;
        }
        $args[] = odd_value($param->name === 'stream' ? 'resource' : (string) $param->getType());
    }
    ob_start(fn() => '', 4096);
    try {
        $name(...$args);
        return true;
    } catch (Throwable) {
        return false;
    }
}
