//! Limits on time, memory and depth, in every tier and in the built-ins.

mod support;

use std::process::{Command, Stdio};

use support::{Run, howdah, with_stats};

const MODES: [&str; 3] = ["off", "on", "eager"];

/// Runs programs side by side, as most of them only wait for their limit.
fn run_each(options: &[&str], programs: &[&str]) -> Vec<Run> {
    std::thread::scope(|scope| {
        let start = |&code| scope.spawn(move || howdah(&[options, &["-r", code]].concat(), ""));
        programs.iter().map(start).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[track_caller]
fn assert_fatal(run: &Run, message: &str, code: &str) {
    assert!(run.out.contains(&format!("\nFatal error: {message}")), "{code}\n{run:?}");
    assert_eq!((run.err.as_str(), run.status), ("", Some(255)), "{code}");
}

#[track_caller]
fn assert_all_time_out(options: &[&str], programs: &[&str]) {
    let runs = run_each(&[options, &["-d", "max_execution_time=1"]].concat(), programs);
    for (run, code) in runs.iter().zip(programs) {
        assert_fatal(run, "Maximum execution time of 1 second exceeded", code);
    }
}

#[test]
fn time_runs_out_in_every_tier() {
    let programs = [
        "while (true) {}",
        "a: goto a;",
        "function f() { for ($x = 0.0;; $x += 0.5) {} } f();",
        "function fib($n) { return $n < 2 ? $n : fib($n - 1) + fib($n - 2); } fib(90);",
        "function g() { while (true) yield 1; } foreach (g() as $x) {}",
        "while (true) { try { while (true) {} } catch (Throwable) {} finally { continue_here(); } }",
        "(new Fiber(function () { while (true) {} }))->start();",
        "new class { function __destruct() { while (true) {} } };",
    ];
    MODES.iter().for_each(|mode| assert_all_time_out(&["--jit", mode], &programs));
}

#[test]
fn time_runs_out_in_built_ins() {
    let shared = "$a = $b = [1]; for ($i = 0; $i < 60; $i++) { $a = [$a, $a]; $b = [$b, $b]; }";
    let texts = "$s = str_repeat('ab', 2_000_000); $t = strrev($s);";
    assert_all_time_out(
        &["--sandbox"],
        &[
            "sleep(1000);",
            "for ($code = '', $i = 0; $i < 200_000; $i++) $code .= \"goto a$i; a$i:\"; eval($code);",
            "password_hash('a', PASSWORD_BCRYPT, ['cost' => 31]);",
            "hash_pbkdf2('sha1', 'a', 'b', PHP_INT_MAX);",
            "hash('md2', str_repeat('a', 100_000_000));",
            &format!("{shared} $a == $b;"),
            &format!("{shared} count($a, COUNT_RECURSIVE);"),
            "preg_match('/(?=[ab]*+[cd])./', str_repeat('ab', 999_999));",
            "ini_set('pcre.backtrack_limit', 4_000_000_000); preg_match('/^(a|a?)+\\d/', str_repeat('a', 60));",
            "glob(str_repeat('{a,b}', 60), GLOB_BRACE | GLOB_ONLYDIR);",
            &format!("{texts} mb_strpos($s, substr($s, 2_000_000) . 'c', encoding: 'ASCII');"),
            &format!("{texts} levenshtein($s, $t);"),
            &format!("{texts} similar_text($s, $t);"),
            &format!("{texts} str_replace(array_fill(0, 1_000_000, 'aa'), '', $s);"),
            &format!("{texts} $a = array_fill(0, 1_000_000, $s); $a[] = 1; sort($a, SORT_NATURAL);"),
            &format!("{texts} in_array($s . 'a', array_fill(0, 1_000_000, $s . 'b'));"),
        ],
    );
}

#[test]
fn time_runs_out_in_queries_sockets_and_processes() {
    // It listens, and so takes connections, but never answers.
    let silent = "$server = stream_socket_server('tcp://127.0.0.1:0'); $at = stream_socket_get_name($server, false);
        $port = (int) explode(':', $at)[1];";
    let waits = [
        "stream_socket_accept($server, 100);",
        "fgets(fsockopen($at));",
        "file_get_contents(\"https://$at/\");",
        "new mysqli('127.0.0.1', port: $port);",
        "new PDO(\"pgsql:host=127.0.0.1;port=$port\");",
        "exec('exec sleep 100');",
        "proc_close(proc_open(['sleep', '100'], [], $pipes));",
        "new PDO('sqlite::memory:')->query('WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n');",
        "simplexml_load_string('<a>' . str_repeat('<b/>', 3000) . '</a>')->xpath('//b[//b[//b[//c]]]');",
    ];
    let programs = waits.map(|wait| format!("{silent} {wait}"));
    assert_all_time_out(&[], &programs.each_ref().map(String::as_str));
}

#[test]
fn a_sandbox_counts_documents_and_databases_as_memory() {
    let programs = [
        "$d = new DOMDocument(); while (true) $d->append($d->createComment(str_repeat('x', 1000)));",
        "$d = new PDO('sqlite::memory:'); $d->exec('CREATE TABLE a (b)'); while (true) $d->query('INSERT INTO a VALUES (zeroblob(100000))');",
        "gzinflate(str_repeat(deflate_add(deflate_init(ZLIB_ENCODING_RAW), str_repeat('x', 1 << 20), ZLIB_FULL_FLUSH), 1000));",
    ];
    for (run, code) in run_each(&["--sandbox", "-d", "memory_limit=16M"], &programs).iter().zip(programs) {
        assert_fatal(run, "Allowed memory size", code);
    }
}

#[test]
fn a_very_deep_document_is_copied_saved_and_freed() {
    let code = "$d = new DOMDocument(); $top = $d->createElement('a');
        for ($i = 0; $i < 100000; $i++) $end = ($end ?? $top)->appendChild($d->createElement('a'));
        echo strlen($d->saveXML($top->cloneNode(true)));";
    assert_prints(&[], code, "700004");
}

#[test]
fn set_time_limit_starts_the_clock_again() {
    let [extended, lifted, set] = &run_each(
        &["-d", "max_execution_time=1"],
        &[
            "set_time_limit(600); usleep(1_200_000); echo 'done';",
            "set_time_limit(0); usleep(1_200_000); echo 'done';",
            "set_time_limit(2); while (true) {}",
        ],
    )[..] else {
        unreachable!()
    };
    assert_eq!((extended.out.as_str(), lifted.out.as_str()), ("done", "done"));
    assert_fatal(set, "Maximum execution time of 2 seconds exceeded", "");
}

#[test]
fn what_runs_after_a_time_out_is_limited_too_and_loses_no_output() {
    let code = "ob_start(); echo 'a'; ob_start(function () { while (true) {} }); echo 'b';
        register_shutdown_function(function () { echo 'closing'; set_time_limit(0); while (true) {} });
        while (true) {}";
    let run = howdah(&["-d", "max_execution_time=1", "-d", "hard_timeout=1", "-r", code], "");
    assert_fatal(&run, "Maximum execution time of 1 second exceeded", code);
    assert!(run.out.starts_with("ab\nFatal error") && run.out.ends_with("closing"), "{run:?}");
}

#[test]
fn time_runs_out_while_waiting_for_input() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_howdah"));
    command.args(["-d", "max_execution_time=1", "-r", "fgets(STDIN);"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let _still_open = child.stdin.take();
    let printed = child.wait_with_output().unwrap().stdout;
    assert!(printed.starts_with(b"\nFatal error: Maximum execution time"), "{}", printed.escape_ascii());
}

#[test]
fn memory_runs_out_in_every_tier_and_in_built_ins() {
    let programs = [
        "for ($i = 0;; $i++) $all[] = $i;",
        "for ($s = 'ab';;) $s .= $s;",
        "for ($o = null;; $o = $p) { $p = new stdClass; $p->next = $o; }",
        "for (;;) { $all[] = $f = new Fiber(Fiber::suspend(...)); $f->start(); }",
        "range(0, 1 << 28);",
        "for (;;) set_error_handler('time');",
        "for (;;) ob_start();",
        "$r = range(0, 9999); function f() { f(...$GLOBALS['r']); } f();",
        "for ($c = 'class A { const C0 = [1];', $i = 0; $i < 60; $i++) $c .= 'const C' . $i + 1 . \" = [...self::C$i, ...self::C$i];\"; eval(\"$c }\"); A::C60;",
        "$a = array_fill(0, 100_000, str_repeat('x', 1 << 20)); pack(str_repeat('a*', 100_000), ...$a);",
        "define('S', str_repeat('x', 1 << 20)); parse_ini_string('a = ' . str_repeat('S ', 100_000));",
        "explode(',', str_repeat('ab,', 4_000_000));",
        "$a = array_fill(0, 100_000, str_repeat('x', 1 << 20)); json_encode($a);",
        "$a = array_fill(0, 100_000, str_repeat('x', 1 << 20)); serialize($a);",
        "$a = array_fill(0, 100_000, str_repeat('x', 1 << 20)); print_r($a);",
        "$a = array_fill(0, 100_000, str_repeat('x', 1 << 20)); vsprintf(str_repeat('%s', 100_000), $a);",
        "$a = array_fill(0, 100_000, str_repeat('x', 1 << 20)); str_replace('xx', 'yy', $a);",
    ];
    for mode in ["off", "eager"] {
        for code in programs {
            let run = howdah(&["--jit", mode, "-d", "memory_limit=16M", "-r", code], "");
            assert_fatal(&run, "Allowed memory size of 16777216 bytes exhausted", code);
        }
    }
}

#[track_caller]
fn assert_prints(options: &[&str], code: &str, expected: &str) {
    let run = howdah(options, &format!("<?php {code}"));
    let shown = &code[..code.len().min(300)];
    assert_eq!((&run.out[..run.out.len().min(300)], &run.err[..], run.status), (expected, "", Some(0)), "{shown}");
}

#[test]
fn recursion_goes_as_deep_as_memory_allows() {
    let bodies = [
        "f($n - 1)",
        "array_map('f', [$n - 1])[0]",
        "call_user_func(fn() => f($n - 1))",
        "array_reduce([1], fn() => f($n - 1))",
        "(new A)->{$n - 1}",
        "(new A)->missing($n - 1)",
        "(new A)[$n - 1]",
        "g($n - 1)->current()",
    ];
    let declarations = "function g($n) { yield f($n); }
        class A extends ArrayObject {
            function __get($n) { return f((int) $n); }
            function __call($name, $args) { return f($args[0]); }
            function offsetGet($n): mixed { return f($n); }
        }";
    for (mode, body) in ["off", "eager"].iter().flat_map(|mode| bodies.map(|body| (mode, body))) {
        let code = format!("{declarations} function f($n) {{ return $n ? {body} + 1 : 0; }}");
        assert_prints(&["--jit", mode], &format!("{code} echo f(50_000);"), "50000");
        let run = howdah(&["--jit", mode, "-d", "memory_limit=8M", "-r", &format!("{code} f(-1);")], "");
        assert_fatal(&run, "Allowed memory size of 8388608 bytes exhausted", body);
    }
}

#[test]
fn recursion_that_needs_the_native_stack_ends_in_an_error() {
    let bodies = [
        "preg_replace_callback('/a/', 'f', 'a');",
        "new class { function __destruct() { f(); } };",
        "set_error_handler('f'); echo $undefined;",
        "spl_autoload_register('f'); static $n = 0; class_exists('A' . $n++);",
        "json_encode(new class implements JsonSerializable { function jsonSerialize(): mixed { return new static; } });",
        "serialize(new B);",
        "for ($i = 0; $i < 1_000_000; $i++) ob_start(null, 1); try { echo 'x'; } finally { while (@ob_end_clean()); }",
    ];
    for body in bodies {
        let code = format!(
            "class B {{ function __serialize() {{ return [new B]; }} }} function f() {{ {body} }}
            try {{ f(); }} catch (Error $e) {{ echo $e->getMessage(); }}"
        );
        assert_prints(&["-d", "memory_limit=1G"], &code, "Maximum call stack size reached. Infinite recursion?");
    }
}

#[test]
fn a_long_chain_of_yield_from_works() {
    let code = "function g($inner) { yield from $inner; } for ($g = [7], $i = 0; $i < 300_000; $i++) $g = g($g);
        foreach ($g as $value) echo $value;";
    ["off", "eager"].iter().for_each(|mode| assert_prints(&["--jit", mode, "-d", "memory_limit=1G"], code, "7"));
}

#[test]
fn exceptions_that_lead_back_to_each_other_are_reported() {
    let programs = [
        "$e = new Exception; new ReflectionProperty($e, 'previous')->setValue($e, $e); try { throw $e; } finally { throw new Error; }",
        "class A extends Error { function __toString() { throw new B; } } class B extends Error { function __toString() { throw new A; } } throw new A;",
    ];
    programs.iter().for_each(|code| assert_fatal(&howdah(&["-r", code], ""), "Uncaught ", code));
}

const LINKS: [&str; 4] = ["[$v]", "new Node($v)", "(object) ['next' => $v]", "(fn() => $v)"];

fn chains(link: &str, code: &str) -> String {
    format!(
        "class Node {{ function __construct(public $next) {{}} }}
        function chain($v = null) {{ for ($i = 0; $i < 1_000_000; $i++) $v = {link}; return $v; }} {code}"
    )
}

#[test]
fn a_million_deep_structure_is_freed_and_collected() {
    let code = "$before = memory_get_usage(); $a = chain(); gc_collect_cycles(); $a = null;
        $end = new Node(null); $end->next = chain($end); $end = null;
        echo gc_collect_cycles() > 0 && memory_get_usage() - $before < 20 << 20 ? 'freed' : 'kept';";
    LINKS.iter().for_each(|link| assert_prints(&["-d", "memory_limit=1G"], &chains(link, code), "freed"));
}

#[test]
fn a_million_deep_structure_is_walked_or_throws() {
    let code = "[$a, $b] = [chain(), chain()];
        $walks = [
            fn() => $a == $b, fn() => $a === $b, fn() => $a <=> $b, fn() => serialize($a), fn() => json_encode($a, 0, 1 << 30),
            fn() => print_r($a, true), fn() => var_export($a, true), fn() => var_dump($a), fn() => http_build_query([$a]),
            fn() => count([$a], COUNT_RECURSIVE), fn() => array_replace_recursive([$a], [$b]), fn() => define('A', [$a]),
            fn() => array_walk_recursive($a, fn() => 1), fn() => mb_check_encoding([$a]), fn() => compact([$a]),
        ];
        ob_start(fn() => '', 1 << 16);
        foreach ($walks as $walk) try { $walk(); } catch (Error) {}
        ob_end_clean();
        echo 'survived';";
    LINKS[..2].iter().for_each(|link| assert_prints(&["-d", "memory_limit=1G"], &chains(link, code), "survived"));
}

#[test]
fn source_past_a_limit_is_refused() {
    let nested = |open: &str, close: &str| format!("{}1{};", open.repeat(100_000), close.repeat(100_000));
    let too_deep = [("(", ")"), ("[", "]"), ("!", ""), ("fn() => ", ""), ("$a = ", ""), ("{", ";}"), ("if (1) ", "")];
    for (open, close) in too_deep {
        assert_fatal(&howdah(&[], &format!("<?php {}", nested(open, close))), "Maximum nesting depth exceeded", open);
    }
    let chain = howdah(&["-r", "eval('const A = 1' . str_repeat('+1', 15_000_000) . ';');"], "");
    assert_fatal(&chain, "An expression is longer than the limit of 1000000 operators", "a chain");
    let too_large = "The source is larger than the limit of 32 MiB";
    assert_fatal(&howdah(&["-r", "eval(str_repeat(' ', 33 << 20));"], ""), too_large, "eval");
    assert_fatal(&howdah(&["/dev/zero"], ""), too_large, "a file without an end");
}

#[test]
fn very_large_source_works() {
    let join = |count: usize, separator: &str, part: &dyn Fn(usize) -> String| {
        (0..count).map(part).collect::<Vec<_>>().join(separator)
    };
    let functions = join(110_000, "\n", &|n| {
        format!("function f{n}($a) {{ if ($a > {n}) {{ return 'large ' . $a; }} return $a + {n} * 2 - count([$a]); }}")
    });
    assert!(functions.len() > 10_000_000);
    assert_prints(&[], &format!("{functions} echo f99999(1);"), "199998");
    let cases = [
        (format!("count([{}])", join(100_000, ", ", &|n| format!("'k{n}' => [{n}]"))), "100000"),
        (format!("array_sum([{}])", join(100_000, ", ", &|_| "$one".to_owned())), "100000"),
        (format!("strlen({})", join(100_000, " . ", &|_| "$one".to_owned())), "100000"),
        (format!("strlen({})", join(100_000, " . ", &|_| "'ab'".to_owned())), "200000"),
    ];
    for (expression, expected) in cases {
        MODES
            .iter()
            .for_each(|mode| assert_prints(&["--jit", mode], &format!("$one = 1; echo {expression};"), expected));
    }
}

#[test]
fn fifty_thousand_hot_functions_stay_within_the_code_budget() {
    let code = "for ($i = $sum = 0; $i < 50_000; $i++) {
            eval(\"function f$i(\\$n) { for (\\$s = 0; \\$n > 0; \\$n--) \\$s += $i; return \\$s; }\");
            $sum += \"f$i\"(40);
        }
        echo $sum;";
    let (run, stats) = with_stats(&["--jit", "eager", "-d", "jit.max_modules=200"], code);
    assert_eq!((run.out.as_str(), run.status), ("49999000000", Some(0)));
    assert_eq!(stats["modules"], 200);
}

#[test]
fn code_that_is_made_at_run_time_is_freed_or_bounded() {
    let file = support::scratch_file(".php");
    std::fs::write(&file, format!("<?php return [{}];", "['name' => 'x', 'on' => true], ".repeat(200))).unwrap();
    let programs = [
        &format!("for ($i = 0; $i < 3000; $i++) $config = require '{file}';"),
        "for ($i = 0; $i < 30000; $i++) eval(\"return ['text $i', $i];\");",
        "$o = new class { function __call($name, $args) {} }; for ($i = 0; $i < 100000; $i++) $o->{\"findBy$i\"}();",
        "for ($i = 0; $i < 100000; $i++) new ReflectionMethod(fn() => 1, '__invoke');",
    ];
    // Code may take four times this, and each of those would take more if it were kept.
    for (run, code) in
        run_each(&["--sandbox", "--allow-read", env!("CARGO_TARGET_TMPDIR"), "-d", "memory_limit=2M"], &programs)
            .iter()
            .zip(programs)
    {
        assert_eq!((run.out.as_str(), run.status), ("", Some(0)), "{code}");
    }
}
