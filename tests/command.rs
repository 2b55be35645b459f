//! The command's options, messages and exit statuses.

mod support;

use std::io::Read;
use std::process::{Command, Stdio};

use support::{howdah, run_program, scratch_file, with_stats};

#[track_caller]
fn check(args: &[&str], input: &str, out: &str, status: i32) {
    let run = howdah(args, input);
    assert_eq!((run.out.as_str(), run.err.as_str(), run.status), (out, "", Some(status)));
}

fn script(source: impl AsRef<[u8]>) -> String {
    let path = scratch_file(" é.php");
    std::fs::write(&path, source).unwrap();
    path
}

#[test]
fn a_script_gets_the_arguments_after_it() {
    let path = script("<?php echo $argc, implode('|', array_slice($argv, 1));");
    check(&[&path, "-v", "two words"], "", "3-v|two words", 0);
    check(&["-n", "-f", &path, "--", "-h"], "", "2-h", 0);
}

#[test]
fn files_run_as_people_save_them() {
    let cases: [(&[u8], &str); 5] = [
        (b"<?php\r\necho __LINE__, <<<END\r\n a\r\n END;\r\n?>\r\nb", "2ab"),
        (b"\xef\xbb\xbf<?php echo 1;", "\u{feff}1"),
        (b"#!/usr/bin/env php\n<?php echo __LINE__;", "2"),
        (b"<?php $caf\xe9 = '\xe9'; echo bin2hex($caf\xe9);", "e9"),
        (b"<p><?= 1 + 1 ?></p>", "<p>2</p>"),
    ];
    for (source, expected) in cases {
        check(&[&script(source)], "", expected, 0);
    }
}

#[test]
fn code_comes_from_an_option_or_standard_input() {
    check(&["-r", "echo $argv[1], fgets(STDIN);", "--", "-x"], "line\nmore", "-xline\n", 0);
    check(&[], "<?php echo __FILE__;", "Standard input code", 0);
}

#[test]
fn the_standard_streams_are_apart() {
    let run = howdah(&["-r", "fwrite(STDOUT, 'a'); fwrite(STDERR, 'b'); echo 'c';"], "");
    assert_eq!((run.out.as_str(), run.err.as_str()), ("ac", "b"));
}

#[test]
fn ini_settings_apply() {
    check(&["-d", "precision=3", "-dmemory_limit=8M", "-r", "echo 1 / 3, ini_get('memory_limit');"], "", "0.3338M", 0);
}

#[test]
fn settings_are_read_as_in_an_ini_file() {
    check(&["-d", "error_reporting=E_ALL & ~E_NOTICE", "-r", "echo error_reporting();"], "", "30711", 0);
    let file = script("; a comment\r\n[PHP]\r\nprecision = 3\r\ndisable_functions = strrev\r\n");
    check(&["-c", &file, "-r", "echo M_PI, function_exists('strrev') ? ' on' : ' off';"], "", "3.14 off", 0);
    check(&["-d", "short_open_tag=0"], "<? echo 1;", "<? echo 1;", 0);
    check(&["-d", "zend.assertions=-1", "-r", "assert(print 'evaluated');"], "", "", 0);
    check(&["-d", &format!("auto_prepend_file={}", script("before ")), &script("main")], "", "before main", 0);
}

#[test]
fn a_setting_that_cannot_be_honoured_is_refused_by_name() {
    let run = howdah(&["-d", "zlib.output_compression=1", "-r", "echo 'ran';"], "");
    assert!(run.err.contains("zlib.output_compression"), "{run:?}");
    assert_eq!(run.out, "");
}

#[test]
fn code_can_run_for_each_line_of_input() {
    check(&["-B", "echo '[';", "-R", "echo $argi, $argn;", "-E", "echo ']';"], "a\nb\n", "[1a2b]", 0);
}

#[test]
fn the_command_describes_what_it_has() {
    let prints = |args: &[&str], part: &str| {
        let run = howdah(args, "");
        assert!(run.out.contains(part) && run.status == Some(0), "{args:?} {run:?}");
    };
    prints(&["-m"], "\npdo_sqlite\n");
    prints(&["-i"], "memory_limit => 128M => 128M");
    prints(&["--ini"], "Loaded Configuration File:");
    prints(&["--rf", "strlen"], "Parameter #0 [ <required> string $string ]");
    prints(&["--rc", "ArrayObject"], "class ArrayObject implements");
    prints(&["-w", &script("<?php /* gone */ echo   1;")], "<?php  echo 1;");
}

#[test]
fn exit_sets_the_status() {
    check(&["-r", "exit(7);"], "", "", 7);
    check(&["-r", "exit('bye');"], "", "bye", 0);
}

#[test]
fn a_missing_file_is_named() {
    check(&["no/such.php"], "", "Could not open input file: no/such.php\n", 1);
}

#[test]
fn a_syntax_error_is_a_parse_error() {
    let message = "\nParse error: syntax error, unexpected token \";\" in Command line code on line 1\n";
    check(&["-r", "echo 1 +;"], "", message, 255);
}

#[test]
fn linting_runs_nothing() {
    let (good, bad) = (script("<?php echo 'ran';"), script("<?php echo 1 +;"));
    check(&["-l", &good], "", &format!("No syntax errors detected in {good}\n"), 0);
    let error =
        format!("\nParse error: syntax error, unexpected token \";\" in {bad} on line 1\nErrors parsing {bad}\n");
    check(&["-l", &bad], "", &error, 255);
}

#[test]
fn an_uncaught_exception_shows_its_trace() {
    let message = "\nFatal error: Uncaught Exception: no in Command line code:1\nStack trace:\n\
                   #0 Command line code(1): f(1)\n#1 {main}\n  thrown in Command line code on line 1\n";
    check(&["-r", "function f($x) { throw new Exception('no'); } f(1);"], "", message, 255);
}

#[test]
fn runaway_recursion_meets_the_memory_limit() {
    for mode in ["off", "on", "eager"] {
        let run = howdah(&["--jit", mode, "-r", "function f($n) { return f($n + 1) + 1; } f(0);"], "");
        assert!(run.out.starts_with("\nFatal error: Allowed memory size of 134217728 bytes exhausted"), "{run:?}");
        assert_eq!((run.err.as_str(), run.status), ("", Some(255)));
    }
}

#[test]
fn runaway_recursion_through_rust_throws() {
    let code = "class A { function __toString() { return \"$this\"; } } try { echo new A; } catch (Error $e) { echo $e->getMessage(); }";
    check(&["-r", code], "", "Maximum call stack size reached. Infinite recursion?", 0);
}

#[test]
fn a_bad_option_lists_the_good_ones() {
    let cases = [
        (["-d", "jit.selectr=none"], "there is no setting jit.selectr; there are: sync, "),
        (["-d", "jit.selector=trace"], "it takes one of tracelet, method, none"),
        (["-d", "jit.disable=dce,cse"], "any of relax, dce, "),
        (["-d", "jit.warm=-1"], "it takes a whole number"),
        (["--jit", "fast"], "--jit takes one of on, off, eager"),
        (["--dump", "asm"], "--dump takes any of bytecode, region, profile, ir, passes, wat"),
        (["-n", "--frobnicate"], "unknown option --frobnicate"),
    ];
    for (args, expected) in cases {
        let run = howdah(&args, "<?php echo 'ran';");
        assert!(run.err.contains(expected) && run.out.is_empty() && run.status == Some(1), "{run:?}");
    }
}

#[test]
fn help_lists_the_settings() {
    assert!(howdah(&["--help"], "").out.contains("jit.pgo_selector=hotcfg"));
    assert!(howdah(&["-v"], "").out.starts_with("PHP 8.5"));
}

#[test]
fn each_dump_goes_to_standard_error() {
    let code = "for ($i = $sum = 0; $i < 100; $i++) $sum += $i; echo $sum;";
    let signs = [
        ("bytecode", "LoopHead"),
        ("region", "guard $i: int"),
        ("profile", "digraph"),
        ("ir", "Checked<add>"),
        ("passes", "after loads"),
        ("wat", "i64.add"),
    ];
    for (dump, sign) in signs {
        let run = howdah(&["--jit", "eager", "--dump", dump, "-r", code], "");
        assert!(run.out == "4950" && run.err.contains(sign), "{dump}: {run:?}");
    }
}

#[test]
fn stats_keep_their_keys() {
    let (_, stats) = with_stats(&["--jit", "off"], "echo 1;");
    let numbers = [
        "/interpreted_instructions",
        "/translations/live",
        "/translations/profile",
        "/translations/optimized",
        "/side_exits",
    ];
    let more = [
        "/inlined_calls",
        "/wasm_bytes",
        "/compile_ms",
        "/passes/loads/changes",
        "/passes/hoist-checks/ms",
        "/modules",
        "/compiler_failures",
    ];
    for key in numbers.into_iter().chain(more) {
        assert!(stats.pointer(key).is_some_and(|value| value.is_number()), "{key}");
    }
}

#[test]
fn the_sandbox_takes_away_what_the_command_otherwise_has() {
    let folder = tempfile::tempdir().unwrap();
    let name = folder.path().to_str().unwrap();
    std::fs::write(folder.path().join("in"), "read").unwrap();
    let code = "echo @file_get_contents(\"$argv[1]/in\"), '|', @file_put_contents(\"$argv[1]/out\", 'x'), '|',
        (bool) getenv('PATH'), '|', ini_set('memory_limit', '512M');";
    let cases: [(&[&str], &str); 5] = [
        (&[], "read|1|1|128M"),
        (&["--sandbox"], "|||"),
        (&["--sandbox", "--allow-read", name], "read|||"),
        (&["--allow-write", name], "read|1||"),
        (&["-d", "memory_limit=1G", "--sandbox"], "|||1G"),
    ];
    for (options, expected) in cases {
        check(&[options, &["-r", code, name]].concat(), "", expected, 0);
    }
}

fn command_for(code: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_howdah"));
    command.args(["-r", code]).stderr(Stdio::piped());
    command
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    for code in ["while (true) echo 'y';", "while (true) { echo 'y'; usleep(1); }", "while (true) fwrite(STDOUT, 'y');"]
    {
        let mut child = command_for(code).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let run = child.wait_with_output().unwrap();
        assert_eq!((&run.stderr[..], run.status.code()), (&b""[..], Some(255)), "{code}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported() {
    for code in ["echo 'y';", "while (true) echo 'y';", "echo 'y'; fwrite(STDERR, '');  usleep(1);"] {
        let run = command_for(code).stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap();
        let said = String::from_utf8_lossy(&run.stderr);
        assert!(said.starts_with("howdah: can't write the output: No space left") && !run.status.success(), "{run:?}");
    }
}

#[test]
fn output_before_a_fatal_error_is_not_lost() {
    for ending in ["f();", "str_repeat('x', 1 << 40);", "while (true) $all[] = 1;", "class A extends B {}"] {
        let run = howdah(&["-r", &format!("echo 'a'; ob_start(); echo 'b'; {ending}")], "");
        assert!(run.out.starts_with("ab\nFatal error: "), "{run:?}");
    }
}

#[test]
fn a_report_is_replaced_only_by_a_complete_one() {
    for option in ["--stats", "--trace"] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("report.json");
        std::fs::write(&file, "earlier").unwrap();
        // No file may grow past one block, so the new report fails part of the way through.
        let limited = ["-c", "ulimit -f 1; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_howdah")];
        let args = [option, file.to_str().unwrap(), "--jit", "eager", "-r", "for ($i = 0; $i < 99; $i++);"];
        let run = run_program("sh", &[&limited[..], &args].concat(), "");
        assert!(run.err.starts_with("howdah: can't write ") && run.status == Some(1), "{run:?}");
        assert_eq!(std::fs::read_to_string(&file).unwrap(), "earlier");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);

        check(&args, "", "", 0);
        assert!(serde_json::from_slice::<serde_json::Value>(&std::fs::read(&file).unwrap()).unwrap().is_object());
    }
}

#[test]
fn the_allocator_leaves_room_for_a_heap_in_a_small_address_space() {
    let limited = ["-c", "ulimit -v 1200000; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_howdah")];
    let run = run_program("sh", &[&limited[..], &["-r", "echo count(range(1, 1000000));"]].concat(), "");
    assert_eq!((&run.out[..], run.status), ("1000000", Some(0)), "{run:?}");
}

#[test]
fn a_report_can_go_to_a_stream_but_not_over_a_script() {
    assert!(howdah(&["--stats", "/dev/stdout", "-r", "echo 1;"], "").out.starts_with("1{"));
    let path = script("<?php echo 1;");
    assert!(howdah(&["--stats", &path], "").err.contains("--stats would overwrite"));
    assert_eq!(std::fs::read_to_string(path).unwrap(), "<?php echo 1;");
}
