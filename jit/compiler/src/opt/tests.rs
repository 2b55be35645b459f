//! Each pass on small graphs. A file in `cases/` is named for its pass. Each case in it has a title,
//! the IR before, and the IR after or the word `unchanged`. `UPDATE_CASES=1` rewrites the results.

use std::fmt::Write;
use std::path::Path;

use super::run_pass;
use crate::ir::Graph;
use crate::settings::{Named, Pass};

fn check(pass: Pass, path: &Path) {
    let (text, mut updated) = (std::fs::read_to_string(path).unwrap(), String::new());
    for case in text.split("# ").skip(1) {
        let (title, case) = case.split_once('\n').unwrap();
        let mut graph: Graph =
            case.split("---\n").next().unwrap().parse().unwrap_or_else(|line| panic!("{title}: {line}"));
        let before = graph.to_string();
        run_pass(&mut graph, pass);
        graph.verify().unwrap_or_else(|problem| panic!("{title}: {problem}"));
        let after = graph.to_string();
        writeln!(updated, "# {title}\n{before}---\n{}", if after == before { "unchanged\n" } else { &after }).unwrap();
    }
    if std::env::var_os("UPDATE_CASES").is_some() {
        return std::fs::write(path, updated.trim_end().to_owned() + "\n").unwrap();
    }
    assert!(text.trim_end() == updated.trim_end(), "{} should be:\n{updated}", path.display());
}

#[test]
fn passes_do_what_their_cases_say() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/opt/cases");
    for &pass in Pass::ALL.iter().filter(|&&pass| pass != Pass::Relax) {
        check(pass, &folder.join(format!("{pass}.ir")));
    }
}

#[test]
fn an_exit_leaves_no_callee_in_a_dead_local() {
    // A call is set up in slot 5. Then an inlined frame has a local there, which is dead at the exit.
    let text = "b0:\n StoreSlot<5> func=1\n v0: mixed = Invoke<interpret 0> ! failed@0\n \
                StoreSlot<5> int=1\n v1: int = Check<int> v0 ! slow@1\n Return<false> v1";
    let mut graph: Graph = text.parse().unwrap();
    graph.safepoints[0].reads.grow_and_insert(5);
    graph.safepoints[0].writes.clear();
    graph.exits[1].live.remove(5);
    graph.exits[1].dead.grow_and_insert(5);
    run_pass(&mut graph, Pass::Stores);
    assert!(graph.to_string().contains("slow@1 {5:uninit}"), "{graph}");
}

#[test]
fn the_verifier_names_what_is_wrong() {
    let cases = [
        ("b0:\n v0: int = LoadSlot<2>", "ends in its only terminator"),
        ("b0:\n Return<false> v0\nb1:\n v0: int = LoadSlot<2>\n Unreachable", "doesn't dominate"),
        ("b0:\n v0: int = Int<add> int=1, float=1.0\n Return<false> v0", "wrong type"),
        ("b0:\n v0: int = Checked<add> int=1, int=1\n Return<false> v0", "an exit is missing"),
        ("b0:\n Jump<1> null\nb1(v0: int):\n Return<false> v0", "don't fit the parameters"),
        ("b0:\n Branch<1 1> bool=1\nb1:\n Unreachable", "shares a target"),
        ("b0:\n Branch<1 2> bool=1\nb1:\n Jump<3>\nb2:\n Jump<4>\nb3:\n Jump<4>\nb4:\n Jump<3>", "irreducible"),
    ];
    for (text, expected) in cases {
        let problem = text.parse::<Graph>().unwrap_err();
        assert!(problem.contains(expected), "{problem}");
    }
}
