//! Parts of PHP that only some generated programs use. A program has a few themes, so that it uses each of
//! those often enough for their cases to meet.

pub struct Theme {
    /// Declarations to follow the prelude.
    pub declarations: &'static str,
    /// Statements that set up its variables at the start of each function.
    pub start: &'static str,
    /// Statements for the start of each round of the main loop.
    pub each_round: &'static str,
    /// Further choices for the grammar's rules, by their names.
    pub choices: &'static [(&'static str, &'static [&'static str])],
}

const PLAIN: Theme = Theme { declarations: "", start: "", each_round: "", choices: &[] };

#[rustfmt::skip]
pub const ALL: [&Theme; 14] = [
    &LAYOUTS, &MAGIC, &LAZY, &REFERENCES, &FIBERS, &HANDLERS, &NAMESPACES, &LOOPS, &DISPATCH, &SHARING, &DELEGATION,
    &UNWINDING, &NAMES, &TABLES,
];

/// Arrays that cross between a list and a hash.
#[rustfmt::skip]
const LAYOUTS: Theme = Theme {
    declarations: "
        function holey($r) { $list = range(10, 17); if ($r % 8 === 7) unset($list[0], $list[1], $list[3], $list[4], $list[5]); return $list; }
        function extended($list, $x) { $list[] = $x; $list[2] = 'two'; return $list; }",
    start: "$q0 = holey($r); $q1 = range(0, 7); $head = 0;",
    choices: &[
        ("statement", &[
            "$q#[] = {int}; $q#[2] = {any}; note($q#);", "$q#[] = {int}; $q#[] = $r; note($q#);", "$q#[] = $r; note($q#[6] ?? 0); note($q#[7]);",
            "array_push($q#, {int}, $r); note($q#);", "array_push($q#, $r); array_push($q#, {any}); note($q#);", "$q# = holey($r + {index});",
            "for (@ = 0; @ < 5; @++) { unset($q1[$head++]); $q1[] = @; $q1[] = $r; unset($q1[$head++]); } note($q1);",
            "unset($q#[{index}], $q#[6], $q#[7]);", "$q#[$r > 24 ? 1000 : 7] = {int}; $q#[] = 1; $q#[2]++; note($q#);", "$q#[$r % 12] = {int}; note($q#[2]);",
            "array_shift($q#); $q#[] = {int};", "array_pop($q#); $q#[] = {int}; note($q#);", "$o#->items = $q#; $o#->items[] = $r; $o#->items[2] = 0; note($o#->items);",
            "$q#[] = 0; foreach ($q# as $m0 => $m1) echo $m0;", "note(extended($q#, {any}));", "note([...$q#, {int}, 9 => 1, $r]);",
        ]),
        ("int", &["count($q#)", "$q#[2]", "(array_key_last($q#) ?? 0)"]),
    ],
    ..PLAIN
};

/// Subclasses that answer for the properties which their parent's methods use.
#[rustfmt::skip]
const MAGIC: Theme = Theme {
    declarations: "
        class Masked extends Box {
            private $kept = [];
            public function __construct($count) { parent::__construct($count); unset($this->name, $this->any); }
            public function __isset($name) { echo '?'; return $this->count % 3 !== 0; }
            public function __get($name) { return $this->kept[$name] ?? \"masked $name\"; }
            public function __call($name, $args) { return $args[0]; }
        }
        class Guarded extends Masked { public function __set($name, $value) { echo \"=$name\"; } public function __unset($name) { echo '-'; } }
        class Named extends Box { protected ?string $name = 'named' { get => $this->name . '!'; set => strtolower($value ?? 'none'); } }
        class Copied extends Box { public function __clone() { $this->any = $this->count++ & 1 ? [$this->count] : null; if ($this->count % 7 === 6) fail($this->count); } }
        class Bare extends Box { public function __construct($count) { parent::__construct($count); unset($this->name); } }",
    start: "$o1 = $r % 4 ? new Masked($r) : new Box($r);",
    choices: &[
        ("obj", &["new Masked({int})", "new Guarded({int})", "new Named({int})", "new Bare({int})", "new Copied({int})", "(clone new Copied({int}))"]),
        ("statement", &["note($o#->label());", "note($o#->hasName());", "$o#->rename({str});", "$o#->forget();", "note({obj}->label());", "note($o#->any ?? 'none');"]),
        ("str", &["$o#->label()"]),
        ("bool", &["$o#->hasName()", "$o#->lacksName()", "isset($o#->any)", "empty($o#->any)", "empty($o#->absent)", "empty($v[{key}])"]),
        ("any", &["$o#->absent({int})"]),
    ],
    ..PLAIN
};

#[rustfmt::skip]
const LAZY: Theme = Theme {
    declarations: "
        function fill($box) { echo '^'; $box->count = 5; $box->rename('lazy'); }
        function ghost() { return (new ReflectionClass(Box::class))->newLazyGhost(fill(...)); }
        function proxy($n) { return (new ReflectionClass(Box::class))->newLazyProxy(function () use ($n) { echo '%'; return new Box($n); }); }
        function sleep_again($box) {
            $class = new ReflectionClass(Box::class);
            if ($box::class === Box::class && !$class->isUninitializedLazyObject($box) && $box->weight === 1.0) $class->resetAsLazyGhost($box, fill(...));
        }
        class Lullaby { public function __construct(private $box) {} public function __toString() { sleep_again($this->box); return 'z'; } }
        class Alarm { public function __construct(private $box) {} public function __destruct() { sleep_again($this->box); } }",
    start: "$o1 = $r % 3 ? ghost() : new Box($r);",
    choices: &[
        ("obj", &["ghost()", "proxy($r)"]),
        ("statement", &[
            "note(ghost()->label());", "note($o#->label());", "note($o#->hasName());", "$o#->rename({str}); note($o#->label());", "$o# = ghost(); $o#->rename('x');",
            "@ = new Box($r); @->count++; if ($r > 15) sleep_again(@); @->count = 1; note(@->label());",
            "@ = new Box($r); @->any = 1; echo $r > 15 ? new Lullaby(@) : ''; @->count = 2; note(@->label());",
            "@ = new Box($r); @->any = 1; $m1 = $r > 15 ? new Alarm(@) : null; $m1 = 0; @->count = 3; note(@->label());",
        ]),
        ("bool", &["$o#->hasName()", "$o#->lacksName()", "isset($o#->next)"]),
    ],
    ..PLAIN
};

/// References into properties and elements.
#[rustfmt::skip]
const REFERENCES: Theme = Theme {
    declarations: "
        function &first(array &$list) { return $list[0]; }
        function swap(&$a, &$b) { [$a, $b] = [$b, $a]; }",
    start: "$p0 = 0; $p1 = [];",
    choices: &[
        ("statement", &[
            "$p# = &$o#->count;", "$p# = &$o#->any;", "$p# = &$o#->items;", "$p# = &$o#->items[{index}];", "$p# = &$a#[{index}];", "$p# = &Box::$total;",
            "$a#[{index}] = &$p#;", "$o#->items[{index}] = &$p#;", "$p# = {int};", "$p# = {str};", "$p# = [{int}];", "$p#++;", "$p#[] = {int};", "unset($p#); $p0 ??= 1; $p1 ??= 2;",
            "$p# = &$o#->count; $p# = $r; $p#++; $o#->count += 2; note($p#);", "$p# = &first($a#);", "swap($p#, $m#);", "swap($a#[0], $o#->any);", "[, &$p#] = $a#;", "note($p#); note($o#->items);",
        ]),
        ("any", &["$p#"]),
    ],
    ..PLAIN
};

/// Fibers that are suspended in compiled code while cycles are collected.
#[rustfmt::skip]
const FIBERS: Theme = Theme {
    declarations: "
        function hand_over($x) { $cycle = new Box(0); $cycle->next = $cycle; return Fiber::suspend($x); }
        function worker($n) {
            $fiber = new Fiber(function ($x) use (&$fiber) { for ($i = 0;; $i++) $x = [$i, $i & 1 ? hand_over($x) : Fiber::suspend($i)][1]; });
            $fiber->start($n);
            return $fiber;
        }
        function deeper($n, $x) { return $n ? [deeper($n - 1, $x)] : Fiber::suspend($x); }
        function standing() { static $fiber = worker(0); return $fiber; }
        function collect() { Loud::$isQuiet = true; gc_collect_cycles(); Loud::$isQuiet = false; }",
    choices: &[
        ("statement", &[
            "note(standing()->resume({int}));", "note(standing()->resume($r)); collect();", "@ = worker($r); note(@->resume({str})); unset(@); collect();",
            "@ = new Fiber(function ($x) { $loud = new Loud($x & 15); try { return deeper(2, $x); } finally { echo 'f'; } }); @->start($r); \
             if ($r % 3) @->resume({int}); elseif ($r % 2) @->throw(new \\LogicException('thrown in')); unset(@);",
            "@ = new Fiber(fn() => Fiber::suspend(standing()->resume($r))); note(@->start()); @->resume();",
            "@ = new Fiber(fn($x) => $x + hand_over($x) + hand_over(1)); @->start($r); collect(); @->resume(2); @->resume($r); note(@->getReturn());",
        ]),
        ("int", &["(int) standing()->resume($r)"]),
    ],
    ..PLAIN
};

/// An error handler that changes what the code which it interrupts is working on.
#[rustfmt::skip]
const HANDLERS: Theme = Theme {
    declarations: "
        $shared = 1; $table = [1, 2, 3]; $watched = new Box(0);
        set_error_handler(function ($level, $message, $file, $line) {
            global $shared, $table, $watched;
            static $calls = 0;
            echo \"[$message@$line]\";
            $shared = [1, 2.5, '3', 4][++$calls % 4];
            $table = $calls % 3 ? [$calls, 2, 3] : ['key' => 1, 2 => $calls, 0 => 0];
            $watched->any = $calls & 1 ? $calls : 'even';
            $watched->items = $table;
            if ($calls % 23 === 22) throw new ErrorException('handled');
        });",
    start: "global $shared, $table, $watched;",
    choices: &[
        ("statement", &[
            "$m1 = @@$a#[{key}]; note(error_reporting());", "note(@@[$undefined, error_reporting(), {any}]);", "note((new class({int}) extends \\Box { public $more; })->count);",
            "$shared = $r; $m1 = $undefined; note($shared + 1);", "note($table[0]); $m1 = $a#['absent']; note($table[0]); note($table[2]);",
            "$table[] = $r; $i1 = '1 apple' * 2; $table[2] = 0; note($table);", "$watched->any = 1; $s1 = 'a' . $a#; note($watched->any);",
            "$watched->items = [1, 2, 3]; $m1 = $o#->missing; note($watched->items[2]);", "foreach ($table as $m1) echo $undefined, $shared;",
            "$shared = 1; for (@ = 0; @ < 3; @++) { $shared++; if ($r > 12) $m1 = $undefined; note($shared); }",
        ]),
    ],
    ..PLAIN
};

/// Functions and constants of the program's own namespace, which hide the global ones from some round on.
#[rustfmt::skip]
pub const NAMESPACES: Theme = Theme {
    declarations: "
        const LIMIT = 4;
        function declare_late($r) {
            if ($r === 1) eval('namespace App; function ucfirst($s) { return \"mock\"; } const PHP_INT_SIZE = 3;');
            if ($r === 14) eval('namespace App; function abs($x) { return 5; } function pass($x) { return 6; }');
            if ($r === 22) { define('App\\LIMIT', 9); eval('namespace App; function strlen($s) { return 2; } class Late extends \\Box {}'); }
            if ($r === 27) class_alias(Box::class, 'App\\Alias');
        }",
    each_round: "note(ucfirst('a') . PHP_INT_SIZE); declare_late($r);",
    choices: &[
        ("int", &["LIMIT", "PHP_INT_SIZE", "abs($r)", "strlen($s#)", "($r > 17 ? abs(-1) + LIMIT : 0)"]),
        ("str", &["ucfirst({str})"]),
        ("bool", &["($o# instanceof Late)", "($o# instanceof Alias)"]),
        ("obj", &["($r > 22 ? new Late($r) : $o#)"]),
        ("statement", &["note(ucfirst('b') . LIMIT);", "if ($r > 25) note(strlen('abc') + LIMIT);"]),
    ],
    ..PLAIN
};

/// Loops by reference whose bodies change their subjects.
#[rustfmt::skip]
const LOOPS: Theme = Theme {
    choices: &[
        ("statement", &[
            "$w = {subject}; @ = 0; foreach ($w as $key => &$item) { if (++@ > 8) break; note([$key, $item]); {change} } unset($item); note($w);",
            "$w = {subject}; @ = 0; foreach ($w as &$item) { if (++@ > 8) break; note($item); if (@ === $r % 3 + 1) { {change} {change} } } unset($item); note($w);",
            "$w = {subject}; @ = 0; foreach ($w as &$item) foreach ($w as &$inner) { if (++@ > 9) break 2; note([$item, $inner]); if (@ % 4 === 1) { {change} } } unset($item, $inner);",
        ]),
        ("subject", &["[1, 2, 3]", "[$r]", "range(0, 7)", "['a' => 1, 'b' => $r, 5 => 3]"]),
        ("change", &[
            "array_pop($w);", "$w[] = $r;", "array_pop($w); $w[] = 7;", "array_shift($w);", "array_unshift($w, 9);", "unset($w[{index}]);", "$w[{index}] = 4;",
            "$w['key'] = 5;", "$w = [7, 8];", "$item = $r;", "$copy = $w; $w[] = 6;", "array_splice($w, 0, 1, [5]);", "unset($w[array_key_last($w) ?? 0]); $w[] = 2;",
        ]),
    ],
    ..PLAIN
};

/// Calls whose target or arguments are only known as they run.
#[rustfmt::skip]
const DISPATCH: Theme = Theme {
    declarations: "
        function listed($x = 0) { $x = [$x]; return func_get_args(); }
        function gathered($x, ...$rest) { $rest[] = func_num_args(); return $x === 7 ? fail(7) : $rest; }
        class Parts {
            const NAME = 'parts';
            public static $made = 0;
            public static function make($x) { static::$made++; return [static::NAME, static::class, $x]; }
            public static function __callStatic($name, $args) { return [$name, $args]; }
            public function __call($name, $args) { return $args[0] === 5 ? fail(5) : static::make($args); }
        }
        class Spares extends Parts { const NAME = 'spares'; public static $made = 10; }
        class Tools extends Parts { public static function make($x) { return [parent::make($x)]; } }
        function padded(string $text, int $width = 2, float $scale = 1): string { note([$text, $scale]); return $width; }
        function kind_of($r) { return [Parts::class, Spares::class, Tools::class][$r % 3]; }",
    start: "$kind = kind_of($r); $part = new $kind;",
    choices: &[
        ("any", &[
            "listed()", "listed({any})", "listed({int}, {any}, {str})", "gathered({any})", "gathered({int}, {any}, {arr})", "gathered(...{arr})",
            "call_user_func($c, {any})", "call_user_func(listed(...), {any}, {int})", "call_user_func([$o#, 'bump'], {int})",
            "call_user_func_array(gathered(...), {arr})", "call_user_func_array([$o#, $method], [{any}])", "('strlen')({str})",
            "[$o#, $method]({any})", "[$kind, 'make']({any})", "[$c, [$part, 'absent'], 'strval'][$r % 3]({int})", "$c({any}, {int}, $r)",
            "gathered(...range(0, $r))", "gathered({any}, ...[{any}, 2, 3, {any}])", "['key' => {int}, ...{arr}]",
            "padded({int})", "padded({str}, (string) {int}, {str})", "($o#->count = (string) {num})", "($o#->rename({int}))",
            "$kind::make({any})", "$kind::absent({any}, {int})", "$part->absent({any})", "$kind::NAME", "$kind::$made",
            "match ({any}) { 'a' => 1, 'abc' => 2, '12' => 3, 'key' => 4, '' => 5, '5' => 6, 'b' => 7, 'c' => 8, 'bc' => 9, default => 0 }",
        ]),
        ("bool", &["({any} instanceof $kind)", "($part instanceof Spares)", "defined('LATE')", "defined('PHP_SAPI')"]),
        ("str", &["substr({str}, {int})", "substr({str}, {int}, {int})"]),
        ("statement", &[
            "@ = new \\ArrayObject(['key' => {any}], $r < 30 ? 2 : 0); @->name = {any}; note([@->name, @->key]);",
            "if ($r > 20 && !defined('LATE')) define('LATE', null);",
            "switch ({any}) { case -1: case 1: echo 'a'; case 2: echo 'b'; break; case 3: case 5: case 7: echo 'c'; break; case 8: case 9: case 255: echo 'd'; }",
            "switch ({str}) { case 'a': echo 1; case 'b': case 'c': case 'bc': echo 2; break; case 'key': case 'abc': case 'q': case 'qbc': case '': echo 3; }",
        ]),
    ],
    ..PLAIN
};

/// State that functions share, and values that grow where they are.
#[rustfmt::skip]
const SHARING: Theme = Theme {
    declarations: "
        $setting = 1; $registry = ['key' => [1]];
        function configure($x) { global $setting; $old = $setting; $setting = $x; return $old; }
        function register($key, $x) { $entry = &$GLOBALS['registry'][$key]; $entry = $x; $GLOBALS['registry'] = array_slice($GLOBALS['registry'], -4, 4, true); }
        class Dial { public int $level = 0 { set { $this->level = $value === 7 ? fail(7) : $value & 15; } } }",
    start: "$dial = new Dial; $counter = function () { static $calls = 0; return ++$calls; };",
    choices: &[
        ("any", &["configure({any})", "$GLOBALS['setting']", "($GLOBALS['registry'][{key}] ?? 0)", "($_GET[{key}] ?? {int})", "$dial->level"]),
        ("bool", &["isset($GLOBALS['setting'])", "empty($GLOBALS['registry'][{key}])"]),
        ("int", &["$counter()"]),
        ("statement", &[
            "$GLOBALS['setting'] = {any};", "if ($r % 9 === 8) unset($GLOBALS['setting']);", "register({key}, {any});", "$_GET[{index}] = {int};", "$dial->level = {any};",
            "$a# += {arr};", "$o#->items += [{index} => {any}];", "$m# += {arr};", "$s# .= {num}; $s# = substr($s#, -9);", "$a# = array_slice(array_merge($a#, {arr}), -5);",
            "foreach ($d as $m# => $m#) note($m#);", "foreach ($d as @ => $m0) { echo @; unset($d->any); $d->{'p' . $r % 3} = {int}; note((array) $d); }",
            "$d->list = &$m#;", "foreach ((object) {arr} as @ => $m#) note([@, $m#]);",
            "note(array_splice($a#, {index}, {index}, [{any}]));", "note(array_shift($a#));", "unset($a#[array_key_last($a#) ?? 0]); note(end($a#));",
        ]),
    ],
    ..PLAIN
};

/// Chains of `yield from` that are resumed, sent to, thrown into and dropped half way.
#[rustfmt::skip]
const DELEGATION: Theme = Theme {
    declarations: "
        function tree($n, $x) { if ($n) { $left = yield from tree($n - 1, $x); $sent = yield $n => $x; yield from $sent ?? tree($n - 1, $left); } return $n; }
        function relay($source, $n) { try { return yield from $n ? relay($source, $n - 1) : $source; } catch (LogicException $e) { yield 'caught'; } finally { echo $n; } }
        function echoing($x) { try { while (true) $x = yield [$x]; } finally { note($x); } }
        function noisy($n) { $loud = new Loud($n & 15); yield from [1, 'key' => $n]; if ($n % 5 === 4) fail($n); yield from short($n & 3); }",
    start: "$t = tree(3, $r); $u = echoing($r);",
    choices: &[
        ("statement", &[
            "foreach (tree({index}, {any}) as $i# => $m#) note($m#);", "foreach (relay(noisy($r), {index}) as $m#) { note($m#); if ({bool}) break; }",
            "foreach (relay({arr}, {index}) as @ => $m#) note([@, $m#]);", "$t->next(); note($t->key());", "$t = relay(tree(2, {int}), {index});",
            "note($t->send($r & 1 ? [{int}, {int}] : null));", "if ($r % 4 === 3) note($t->throw(new \\LogicException('thrown in')));",
            "note($u->send({any}));", "$u->next(); note($u->current());", "for ($u = counting($r % 6); $u->valid(); $u->next()) note($u->current());",
            "@ = relay(counting($r % 6), 2); foreach (@ as $i#); note(@->getReturn());",
        ]),
        ("any", &["$t->current()"]),
        ("bool", &["$t->valid()"]),
    ],
    ..PLAIN
};

/// Exceptions that pass through many frames, and destructors that run often, throw or make more garbage.
#[rustfmt::skip]
const UNWINDING: Theme = Theme {
    declarations: "
        class Fuse { public function __construct(private $n, private $held = null) {} public function __destruct() { echo '*'; if ($this->n === 6) fail(6); $this->held = new Loud($this->n & 15); } }
        function fuse($n, $held = null) { return new Fuse($n, $held); }
        function descend($n, $x) { if (!$n) return $x % 3 ? $x : fail($x); descend($n - 1, $x); return $n; }
        function holding($n, $x) { $loud = new Loud($n); $list = [$x]; if ($n) holding($n - 1, $x); else descend(2, $x); }
        function pending($n, $x) { return [new Loud($n), $n ? pending($n - 1, $x) : descend(1, $x)][0]->count; }
        function shielded($x) { try { descend(3, $x); } catch (RuntimeException $e) { return count($e->getTrace()); } finally { echo 's'; } return 0; }",
    choices: &[
        ("int", &["descend({index} + 2, $r)", "pending({index}, $r)", "shielded($r)"]),
        ("statement", &[
            "holding({index} + 1, $r);", "try { holding(3, $r + {index}); } catch (Throwable $e) { report($e); }", "$m0 = fuse($r % 5); $m0 = 0;", "$m1 = fuse($r + 7, fuse($r + 8)); $m1 = 0;",
            "for (@ = 0; @ < 3; @++) { $loud = new Loud(@); echo @; } unset($loud);", "try { @ = fuse($r % 8); @ = null; echo 'n'; } catch (Throwable $e) { report($e); }",
        ]),
    ],
    ..PLAIN
};

/// Variables that are reached by name, which may or may not have a local.
#[rustfmt::skip]
const NAMES: Theme = Theme {
    declarations: "
        function named($r) { return ['m0', 'm1', 'extra', 'other'][$r % 4]; }
        function packed($a, $b) { extract(['c' => $a, 'b' => 2], $a === 3 ? EXTR_SKIP : EXTR_OVERWRITE); return compact('a', 'b', ['c']); }",
    start: "$name = named($r);",
    choices: &[
        ("any", &["($$name ?? 0)", "${named({index})}", "packed({int}, {any})", "compact('i0', 'm1')", "($GLOBALS[$name . 'g'] ?? 0)"]),
        ("bool", &["isset($$name)", "empty(${named({index})})"]),
        ("statement", &[
            "$$name = {any};", "${named({index})} = {int};", "unset($$name);", "$name = named($r + {index});", "$GLOBALS[$name . 'g'] = {int};",
            "extract(['i1' => {int}, 'extra' => {str}]);", "@ = 'i0'; $@ = {int}; note($i0);", "if ($r === 29) $$name = &$i1;",
        ]),
    ],
    ..PLAIN
};

/// Constant tables that are large enough for a filter, and iterators that walk arrays by position.
#[rustfmt::skip]
const TABLES: Theme = Theme {
    declarations: "
        const WORDS = ['a' => 1, 'abc' => 2, 'key' => 3, 'b' => 4, 'bc' => 5, 'q' => 6, 'qbc' => 7, 'c' => null, '' => 9, 'z' => 10];
        function words() { return ['a' => [1], 'abc' => [2], 'key' => [3], 'bc' => [4], 'd' => [5], 'e' => [6], 'f' => [7], 'g' => [8]]; }",
    start: "$words = words(); $walk = new \\ArrayIterator([1, 'key' => 2.5, 'three']);",
    choices: &[
        ("any", &["(WORDS[{str}] ?? 0)", "($words[{str}][0] ?? 0)", "($words[chr(97 + $r % 26)] ?? 0)", "$walk->current()", "$walk->key()"]),
        ("bool", &["isset(WORDS[{str}])", "array_key_exists({str}, WORDS)", "$walk->valid()"]),
        ("statement", &[
            "$words[chr(104 + $r % 9)] = [$r]; note($words[chr(104 + $r % 7)] ?? 0);", "unset($words[{str}]);", "$walk->next();", "$walk->rewind();",
            "$walk = new \\ArrayIterator({arr});", "note($a#[{index}] + $a#[{index}]);",
            "foreach (new \\RecursiveIteratorIterator(new \\RecursiveArrayIterator([{int}, [$r, [{str}]], []]), $r % 3) as @ => $m#) note([@, $m#]);",
        ]),
    ],
    ..PLAIN
};
