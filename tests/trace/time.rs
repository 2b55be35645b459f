//! The sampled time, and the findings that come of it.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use howdah_explorer_model::flame;
use howdah_trace::breakdown::Breakdown;
use howdah_trace::{Kind, Trace, findings};

use crate::record;
use crate::support::scratch_file;

const SLOW: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/slow");
/// On a busy machine the sampler may be kept waiting for so long that one run's figures are off.
const ATTEMPTS: usize = 4;
/// PHP that spins for as many milliseconds.
const SPIN: &str = "for ($until = hrtime(true) + MS * 1e6; hrtime(true) < $until;)";

fn spin(ms: u32, body: &str) -> String {
    format!("{} {{ {body} }}", SPIN.replace("MS", &ms.to_string()))
}

/// The names in each stack that has time of a kind, outermost first.
fn stacks(trace: &Trace, kind: Kind) -> Vec<String> {
    let time = &trace.time;
    let stack = |frame: u32| {
        let frames = std::iter::successors(time.frame(frame), |frame| time.frame(frame.caller));
        let mut names: Vec<&str> = frames.map(|frame| &*time.callee(frame.callee).unwrap().name).collect();
        names.reverse();
        names.join(" ")
    };
    time.samples.iter().filter(|it| it.kind == kind && it.ms > 0.0).map(|sample| stack(sample.frame)).collect()
}

fn can_refuse_generated_code() -> bool {
    // SAFETY: this option takes integers only.
    unsafe { libc::prctl(libc::PR_GET_MDWE, 0_u64, 0_u64, 0_u64, 0_u64) >= 0 }
}

/// Has Linux refuse to make the command's memory executable, so that compiling fails.
fn refuse_generated_code(command: &mut Command) {
    let refuse = || {
        let flags = libc::c_ulong::from(libc::PR_MDWE_REFUSE_EXEC_GAIN);
        // SAFETY: this option takes integers only.
        let status = unsafe { libc::prctl(libc::PR_SET_MDWE, flags, 0_u64, 0_u64, 0_u64) };
        if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
    };
    // SAFETY: it makes one system call, which is safe between a fork and an exec.
    unsafe { command.pre_exec(refuse) };
}

#[test]
fn the_first_finding_names_the_slow_line_with_the_share_that_the_script_measures() {
    let scripts = std::fs::read_dir(SLOW).unwrap().map(|entry| entry.unwrap().path());
    let scripts: Vec<_> = scripts.filter(|path| !path.ends_with("timing.php")).collect();
    assert!(scripts.len() >= 8);
    for script in scripts {
        let source = std::fs::read_to_string(&script).unwrap();
        let marked = source.lines().zip(1..).find_map(|(text, line)| Some((line, text.split_once("// slow: ")?.1)));
        let (line, words) = marked.unwrap();
        let options = source.lines().find_map(|text| text.strip_prefix("// Run with: ")).unwrap_or_default();
        let args: Vec<&str> = options.split_whitespace().chain(["--explain", script.to_str().unwrap()]).collect();
        let is_refused = source.contains("// Run where: generated code is refused");
        if is_refused && !can_refuse_generated_code() {
            eprintln!("{} is left out, as it needs Linux 6.3", script.display());
            continue;
        }
        let mut reports = Vec::new();
        let is_right = |_| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_howdah"));
            if is_refused {
                refuse_generated_code(&mut command);
            }
            let report = String::from_utf8(command.args(&args).output().unwrap().stdout).unwrap();
            reports.push(report.clone());
            let own: f64 = report.lines().next().unwrap().parse().unwrap();
            let first = report.lines().find_map(|text| text.strip_prefix(&format!(" 1. line {line}: ")));
            let Some((text, cost)) = first.and_then(|first| first.rsplit_once(" (")) else { return false };
            let share = cost.split_once('%').and_then(|(share, _)| share.parse::<f64>().ok());
            text.contains(words) && share.is_some_and(|share| (share - own).abs() <= 10.0)
        };
        assert!((0..ATTEMPTS).any(is_right), "{}: {}", script.display(), reports.concat());
    }
}

#[test]
fn a_copy_costs_all_the_freeing_on_its_own_line() {
    let (_, mut trace) = record(&[&format!("{SLOW}/merge.php")]);
    // As on a machine that copies far faster than it frees.
    for sample in trace.time.samples.iter_mut().filter(|sample| sample.kind == Kind::BuiltIn) {
        sample.ms /= 10.0;
    }
    let findings = findings::of(&trace);
    let copy = findings.iter().find(|finding| finding.text.starts_with("array_merge()")).unwrap();
    let line = &Breakdown::of(&trace.time).lines[&(copy.function, copy.line)];
    let ms = line.sum(|part| matches!(part.kind, Kind::BuiltIn | Kind::Compiled | Kind::Interpreted)).ms;
    assert!((copy.ms - ms).abs() < 0.001, "{} is not {ms}", copy.ms);
}

#[test]
fn an_inlined_function_has_a_frame_and_lines_of_its_own() {
    let code = format!(
        "function mix($x) {{\n return ($x * 31 + 7) % 1000003;\n}}
        function outer($x) {{ for ($i = 0; $i < 50000; $i++) $x = mix($x); return $x; }}
        outer(1); outer(2); {}",
        spin(500, "outer(3);")
    );
    let (_, trace) = record(&["-r", &code]);
    let mix = trace.functions.iter().find(|function| function.name == "mix").unwrap();
    assert!(trace.inliner_of(mix.id).is_some());
    assert!(stacks(&trace, Kind::Compiled).contains(&"{main} outer mix".to_owned()), "{:?}", trace.time);
    assert!(Breakdown::of(&trace.time).lines[&(mix.id, 2)].own_ms > 0.0);
}

#[test]
fn a_compiled_loop_that_ends_by_an_exit_keeps_its_time() {
    let (_, trace) = record(&["-r", "for ($i = $x = 0; $i < 60000000; $i++) $x = ($x * 31 + $i) % 1000003;"]);
    let kinds = Breakdown::of(&trace.time).kinds;
    assert!(kinds[&Kind::Compiled] > kinds.get(&Kind::Interpreted).copied().unwrap_or(0.0), "{kinds:?}");
}

#[test]
fn each_kind_of_time_is_told_from_the_others() {
    let library = scratch_file(".php");
    std::fs::write(&library, format!("<?php {}", "$a = [1, 2, 3];\n".repeat(50_000))).unwrap();
    let code = [
        format!("function loads() {{ include '{library}'; }} loads();"),
        format!("function sorts() {{ $a = range(1, 9999); {} }} sorts();", spin(200, "shuffle($a);")),
        format!("function matches() {{ {} }} matches();", spin(200, "preg_match('/^(a+)+$/', 'aaaaaaaaaaaaaa!');")),
        "function waits() { usleep(200000); } waits();".to_owned(),
        format!("function collects() {{ {} }} collects();", spin(200, "gc_collect_cycles();")),
    ];
    let (_, trace) = record(&["--jit", "off", "-r", &code.concat()]);
    for (kind, stack) in [
        (Kind::Loading, "{main} loads"),
        (Kind::BuiltIn, "{main} sorts shuffle"),
        (Kind::Regex, "{main} matches preg_match"),
        (Kind::Waiting, "{main} waits usleep"),
        (Kind::Collecting, "{main} collects gc_collect_cycles"),
    ] {
        assert!(stacks(&trace, kind).contains(&stack.to_owned()), "{kind:?}: {:?}", stacks(&trace, kind));
    }
    assert_eq!(stacks(&trace, Kind::Compiled), [""; 0]);
}

#[test]
fn totals_count_recursion_once_and_a_deep_stack_is_cut() {
    let code = format!("function down($n) {{ if ($n) return down($n - 1); {} }} down(40); down(5000);", spin(200, ""));
    let (_, trace) = record(&["-r", &code]);
    let breakdown = Breakdown::of(&trace.time);
    let down = trace.functions.iter().find(|function| function.name == "down").unwrap();
    assert!(breakdown.functions[&down.id].total_ms <= breakdown.ms + 1e-6);
    assert!(trace.time.callees.iter().any(|callee| callee.name == "{outer frames}"));
    let flames = flame::flames(&trace.time);
    assert!((flames[0].ms - breakdown.ms).abs() < 1e-6);
    assert!(flames.iter().all(|flame| flame.depth < 300));
}

#[test]
fn time_in_the_prelude_is_blamed_on_the_line_that_called_it() {
    let heap = spin(400, "$heap = new SplMinHeap; for ($i = 3000; $i > 0; $i--) $heap->insert($i % 2 ? $i : $i / 3);");
    let (_, trace) = record(&["-r", &format!("\n{heap}")]);
    let found = findings::of(&trace);
    assert!(found.iter().any(|finding| finding.text.starts_with("SplHeap::insert()")), "{found:?}");
    for finding in found {
        assert_eq!(trace.function_name(finding.function), "{main}", "{finding:?}");
    }
}

#[test]
fn one_call_of_a_built_in_is_never_said_to_be_many() {
    let (_, trace) =
        record(&["-r", "array_map('usleep', array_fill(0, 30, 4000)); array_map('md5', range(1, 300000));"]);
    assert!(trace.time.is_measured() && trace.time.samples.iter().all(|sample| sample.calls <= 1), "{:?}", trace.time);
}

#[test]
fn queries_are_counted_exactly_and_without_their_data() {
    let code = "$db = new PDO('sqlite::memory:');
        $statement = $db->prepare('SELECT ? + 1');
        for ($i = 0; $i < 30; $i++) $statement->execute([$i]);
        for ($i = 0; $i < 20; $i++) $db->query(\"SELECT 'it''s secret',\n  $i.5 AS t1\");";
    let (_, trace) = record(&["-r", code]);
    let queries: Vec<_> = trace.time.queries.iter().map(|query| (query.line, &*query.text, query.count)).collect();
    assert_eq!(queries, [(3, "SELECT ? + ?", 30), (4, "SELECT ?, ? AS t1", 20)]);
}

#[test]
fn compiling_that_did_not_repay_itself_is_a_finding() {
    let function = |nth| format!("function f{nth}($x) {{ {} return $x; }}\n", "$x = ($x * 3 + 1) % 1001;".repeat(40));
    let functions: String = (0..100).map(function).collect();
    let code = format!("{functions} for ($n = 0; $n < 100; $n++) for ($i = 0; $i < 60; $i++) \"f$n\"($i);");
    let (_, trace) = record(&["--jit", "eager", "-r", &code]);
    let first = &findings::of(&trace)[0];
    assert!(first.text.contains("other functions didn't repay itself"), "{first:?}");
}

#[test]
fn a_function_that_the_interpreter_is_left_with_is_a_finding_with_the_reason() {
    let code = format!("function busy() {{ $a = $b = $c = 1; {} }} busy();", spin(400, &"$a = $b + $c;".repeat(500)));
    let (_, trace) = record(&["-d", "jit.max_live_locations=3", "-r", &code]);
    let first = findings::of(&trace).swap_remove(0);
    assert!(first.text.starts_with("the interpreter runs busy, which is too large to compile"), "{first:?}");
}

#[test]
fn ctrl_c_leaves_a_trace() {
    for waiting in ["while (true);", "sleep(100);", "fgets(STDIN);"] {
        let path = scratch_file(".json");
        let code = format!("function stuck() {{ echo \"ready\\n\"; {waiting} }} stuck();");
        let mut command = Command::new(env!("CARGO_BIN_EXE_howdah"));
        command.args(["-d", "max_execution_time=100", "--trace", &path, "-r", &code]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let _input = child.stdin.take();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        output.read_line(&mut String::new()).unwrap();
        assert!(Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().code(), Some(130), "{waiting}");
        let trace = Trace::from_json(&std::fs::read(&path).unwrap()).unwrap();
        assert!(trace.functions.iter().any(|function| function.name == "stuck"));
    }
}

#[test]
fn the_time_of_two_engines_adds_up_by_function() {
    let run = |call: &str| {
        let code = format!("function a() {{ usleep(30000); }}\nfunction b() {{ usleep(30000); }}\n{call}");
        record(&["-r", &code]).1
    };
    let own = |trace: &Trace, name: &str| {
        let function = trace.functions.iter().find(|function| function.name == name).unwrap();
        Breakdown::of(&trace.time).functions.get(&function.id).map_or(0.0, |spent| spent.own_ms)
    };
    let (first, second) = (run("a();"), run("b(); a();"));
    let mut both = first.clone();
    both.add_time_of(&second);
    for name in ["a", "b"] {
        assert!((own(&both, name) - own(&first, name) - own(&second, name)).abs() < 1e-6, "{name}");
    }
    assert_eq!(both.functions.len(), 3);
}
