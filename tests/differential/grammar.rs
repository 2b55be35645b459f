//! What any generated program may contain.
//!
//! Variables are named for the type that they usually have: `$i0` an integer, `$n0` a number, `$s0` a
//! string, `$a0` an array, `$o0` an object, and `$m0` anything. So most code takes fast paths, until a
//! late round slips in another type.

/// Each rule's choices. `{x}` expands by rule `x`, and `#` is a digit that picks a variable.
/// `@` is a variable that nothing else uses, and `@@` is PHP's own `@`.
#[rustfmt::skip]
pub fn choices(rule: &str, is_leaf: bool) -> &'static [&'static str] {
    match (rule, is_leaf) {
        ("int", true) => &["$i#", "$i#", "$r", "0", "1", "2", "3", "7", "-1", "255", "$o#->count", "Box::$total"],
        ("int", false) => &[
            "({int} + {int})", "({int} - {int})", "({int} * {int})", "({int} % 7)", "({int} % {int})", "({int} & {int})",
            "({int} ^ {int})", "({int} >> 2)", "({int} << {index})", "count($a#)", "strlen({str})", "(int) {num}", "$i#++", "--$i#",
            "({any} <=> {any})", "({bool} ? {int} : {int})", "intdiv({int}, {int})", "abs({int})", "min({int}, {int})", "max({int}, {int}, {int})", "$v[{index}]", "global_count()", "total({int}, {num})", "array_push($a#, {any})",
            "$o#->bump({int})", "$o#->count++", "tick()", "match ({index}) { 0 => {int}, 1, 2 => {int}, 3 => 9, default => 5 }",
            "({int} + PHP_INT_MAX - 40)", "ord({str})", "typed({num})", "(~{int})", "$o#->$method({int})",
        ],
        ("num", true) => &["$n#", "$n#", "$i#", "0.5", "2.0", "-0.0", "$o#->weight"],
        ("num", false) => &["({num} + {num})", "({num} * {num})", "({num} - {int})", "({num} / {num})", "({int} / 4)", "sqrt({num})", "floor({num})", "max({num}, {num})", "({num} ** 2)", "({num} ** {num})", "sin({num})", "half({int})", "fmod({num}, {num})", "(- {num})", "{int}", "({any} + 1)"],
        ("str", true) => &["$s#", "$s#", "'a'", "''", "'12'", "'0'", "'key'"],
        ("str", false) => &["({str} . {str})", "({str} . {int})", "\"<$i#$s#>\"", "$s#[{index}]", "$s#[-2]", "($s#[{index}] ?? 'z')", "chr({int} & 127)", "(string) {num}", "substr({str}, 1)", "strtolower({str})", "trim({str})", "trim(' ' . {str} . \"\\n\")", "(string) pow({num}, {index})", "strtolower('Name' . {str})", "substr({str}, {index}, 1)", "get_class({obj})", "$o#::class", "$o#->kind()", "\"$s#, and a longer text: $s#\""],
        ("arr", true) => &["$a#", "$a#", "[]", "[1, 2, 3]", "$o#->items"],
        ("arr", false) => &["[{any}, {any}]", "['key' => {any}, 'a' => {int}]", "[{key} => {any}, {int}]", "[...{arr}, {int}]", "array_map(fn($x) => [$x, $i#], {arr})", "[[{int}], [{num}]]"],
        ("obj", true) => &["$o#"],
        ("obj", false) => &["new Box({int})", "new Loud({int})", "new Hooked({int})", "make({int})", "$o#->me()", "($o#->next ?? $o#)", "(clone $o#)"],
        ("bool", true) => &["$m#", "$i#", "$s#", "($r & 1)", "($r > 20)"],
        ("bool", false) => &[
            "str_starts_with({str}, {str})", "str_starts_with($s# . {str}, $s#)",
            "({int} < {int})", "({num} >= {num})", "({any} == {any})", "({any} === {any})", "({str} == {str})", "({str} < {str})", "({str} === {str})",
            "({bool} && {bool})", "({bool} || {bool})", "!{bool}", "isset($a#[{key}])", "empty($a#[{key}])", "isset($o#->next)", "isset($o#->$prop)", "isset($v[{key}])", "assert($r < 36 || {bool})",
            "is_int({any})", "ctype_digit({str})", "ctype_alpha({str})", "in_array({any}, [1, 'a', '12'], true)", "in_array({str}, ['a', '12.0'])", "$h->valid()", "($m# instanceof Loud)", "($m# instanceof Absent)", "($m# === null)", "array_key_exists({key}, $a#)", "isset($a#[{key}][0])",
        ],
        ("any", true) => &["$m#", "$m#", "$i#", "$n#", "$s#", "null", "true", "$o#->any"],
        ("any", false) => &["{int}", "{int}", "{num}", "{str}", "{bool}", "{arr}", "{obj}", "$a#[{key}]", "($a#[{key}] ?? {any})", "($a#[{key}][0] ?? null)", "{call}", "{call}", "pass({any})", "pass(...{arr})", "counted({any})", "counted({int}, ...{arr})", "$c({any})", "$o#->next?->count", "({any} ?: {any})", "$o#->missing", "$o#->$prop", "($d->$prop ?? {any})", "$d->any", "$v[{key}]", "$v({any})", "$v->size", "spread(c: {any}, a: {int})", "spread({any}, b: {int})", "(array) {obj}", "$g->send({any})", "array_pop($a#)", "array_pop($o#->items)", "rest({any})", "rest({int}, {any}, {any})", "$h->current()", "$h->key()"],
        ("index", _) => &["0", "1", "2", "($r % 3)", "($i# & 3)"],
        ("key", _) => &["{index}", "{index}", "{index}", "'key'", "$s#", "$i#"],
        ("odd", _) => &["PHP_INT_MAX", "PHP_INT_MIN", "0.5", "'7'", "'x'", "null", "1e19", "[]", "false", "-1", "0"],
        ("statement", true) => &[
            "$i# = {int};", "$i# += {int};", "$i#++;", "$n# = {num};", "$n# *= {num};", "$s# = substr({str}, 0, 9);", "$s# .= chr(97 + $r % 9);",
            "$m# = {any};", "$m# = {any};", "$a# = array_slice({arr}, 0, 5);", "$a# = $a#;", "$a#[{key}] = {any};", "$a#[{key}] += {int};",
            "$a#[{index}]++;", "$a#[] = {int};", "$a#[{key}][{index}] = {int};", "unset($a#[{key}]);", "$a#[{key}] ??= {any};", "$o# = {obj};",
            "$o#->any = {any};", "$o#->count += {int};", "$o#->weight = {num};", "$o#->next = {obj};", "$o#->next = null;",
            "$o#->items[{index}] = {int};", "Box::$total = {int};", "[$m#, $i#] = [{any}, {int}];", "$s#[0] = 'q';", "$s0 .= {str}; $s0 = substr($s0, -30);", "$d->$prop = {any};",
            "$prop = ['any', 'count', 'missing', 'weight'][{index}];", "unset($d->any);", "$d->any += {int};", "$d->list[{index}] = {any};",
            "$v[{key}] = {any};", "array_pop($a#);", "$h->next();", "$h = short({any});", "foreach ($h as $m#);", "note($h->getReturn());", "$v[] = {int};", "$m# = null; $m#[{key}] = {any};", "$a#[{key}][] = {any};", "$a#[count($a#)] = {int};", "note({any});",
            "note({int});", "{call};", "change($i#, {int});", "change($a#[{index}], {int});", "unset($m#);", "if ($r === 25) $i# = {odd};",
            "if ($r % 16 === 15) $n# = {odd};", "if ($r === 30) $m# = &$i#;", "if ($r === 28) $a#[1] = &$m#;", "if ($r === 33) $o#->any = &$m#;",
            "change($o#->count, {int});", "$o#->link({obj});", "echo {int}, {str};", "if ($r === 31) $m# = &$a#;",
            "if ($r % 11 === 10) fail({int});", "$c = fn($x) => [$x, $i#][$r & 1];", "$c = function ($x) use (&$i#) { return $x; };",
        ],
        ("statement", false) => &[
            "if ({bool}) { {block} }", "if ({bool}) { {block} } else { {block} }", "for (@ = 0; @ < 3; @++) { {block} }",
            "foreach (array_slice($a#, 0, 3, true) as $m# => $m#) { {block} }", "foreach ([{int}, {any}] as $m#) { if ({bool}) continue; {block} }",
            "foreach (pairs({int}) as $i# => $m#) { {block} if ({bool}) break; }", "@ = array_slice($a#, 0, 3, true); foreach (@ as $m# => &$x) { $x = {int}; {block} } unset($x); note(@);",
            "foreach (counting({int}) as $i#) { {block} }", "foreach (short({any}) as $m#) { {block} }",
            "try { {block} } catch (Throwable $e) { report($e); }",
            "try { {block} } finally { note({int}); }", "switch ({any}) { case 0: {block} break; case 1: {block} case 2: {block} break; default: {block} }",
        ],
        _ => panic!("there is no rule {rule}"),
    }
}
