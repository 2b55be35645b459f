use howdah_bytecode::Local;
use howdah_compiler::region::{Region, Stop};
use howdah_compiler::select::{Purpose, select_tracelet};
use howdah_compiler::{Location, SourceKey};

use crate::with_function;

/// The tracelet at a function's start, given its locals' types, and its guard map as text.
fn select(source: &str, types: &[&str], purpose: Purpose, settings: &[(&str, &str)]) -> (Region, String) {
    with_function(source, settings, |context, func| {
        let types = types.iter().chain(std::iter::repeat(&"uninit")).take(func.decl.local_count as usize);
        let live: Vec<_> =
            types.zip(0..).map(|(ty, local)| (Location::Local(Local(local)), ty.parse().unwrap())).collect();
        let region = select_tracelet(context, SourceKey::within(func.id, 0), &live, purpose).unwrap();
        region.check(func, false).unwrap();
        let guards =
            region.blocks[0].guards.iter().map(|it| format!("{} {} {}", it.location.show(func), it.ty, it.constraint));
        let guards = guards.collect::<Vec<_>>().join(", ");
        (region, guards)
    })
}

fn guards(source: &str, types: &[&str]) -> String {
    select(source, types, Purpose::Live, &[]).1
}

fn stop(source: &str, types: &[&str], settings: &[(&str, &str)]) -> Stop {
    select(source, types, Purpose::Live, settings).0.blocks.last().unwrap().stop
}

#[test]
fn an_unused_location_gets_no_guard() {
    assert_eq!(guards("function f($a, $b) { return $a + 1; }", &["int", "string"]), "$a int tag");
}

#[test]
fn up_to_the_eager_limit_every_location_is_guarded() {
    let guards = |limit| {
        select("function f($a, $b) { return $a + 1; }", &["int", "float"], Purpose::Live, &[("eager_guards", limit)]).1
    };
    assert_eq!(guards("2"), "$a int tag, $b float generic");
    assert_eq!(guards("1"), "$a int tag");
}

#[test]
fn each_use_raises_a_constraint_only_as_far_as_it_needs() {
    let source = "function f($moved, $overwritten, $list, $index) { $overwritten = $moved; return $list[$index]; }";
    let expected =
        "$moved float countedness-and-init, $overwritten string countedness, $list packed specialized, $index int tag";
    assert_eq!(guards(source, &["float", "string", "packed", "int"]), expected);
}

#[test]
fn a_constraint_reaches_its_guard_through_copies() {
    assert!(guards("function f($a) { $b = $a; $c = $b; return $c * 2; }", &["float"]).starts_with("$a float tag, "));
}

#[test]
fn a_layout_is_guarded_only_where_it_is_used() {
    assert_eq!(guards("function f($a) { return $a['key']; }", &["hash"]), "$a array tag");
}

#[test]
fn it_records_why_it_stops() {
    assert_eq!(stop("function f($a) { return $a[0] + 1; }", &["packed"], &[]), Stop::UnknownInput);
    assert_eq!(stop("function f($a) { if ($a) echo 1; }", &["int"], &[]), Stop::Branch);
    assert_eq!(stop("function f($a) { return $a; }", &["int"], &[]), Stop::NoFallThrough);
    assert_eq!(stop("function f($a) { g(); echo 1; }", &["int"], &[]), Stop::Call);
    assert_eq!(stop("function f($a) { $a++; while ($a) $a--; }", &["int"], &[]), Stop::LoopHead);
    assert_eq!(stop("function f($a) { $a++; $a++; $a++; }", &["int"], &[("live_budget", "2")]), Stop::Budget);
    assert_eq!(
        stop("function f($a, $b) { $a++; $b++; }", &["int", "int"], &[("max_guards", "1")]),
        Stop::TooManyGuards
    );
}

#[test]
fn it_follows_forward_jumps_unless_profiling() {
    let source = "function f($a) { goto x; y: return 1; x: $a++; goto y; }";
    assert_eq!(select(source, &["int"], Purpose::Live, &[]).0.blocks.len(), 2);
    assert_eq!(select(source, &["int"], Purpose::Live, &[("max_jumps", "0")]).0.blocks.len(), 1);
    assert_eq!(select(source, &["int"], Purpose::Profiling, &[]).0.blocks.len(), 1);
}

#[test]
fn inlining_folds_a_branch_that_the_types_decide() {
    let (region, _) =
        select("function f($a) { if ($a === null) return 1; return 2; }", &["int"], Purpose::Inlining, &[]);
    assert_eq!(region.blocks.iter().map(|block| block.stop).collect::<Vec<_>>(), [Stop::Jump, Stop::NoFallThrough]);
}

#[test]
fn trailing_literals_are_left_for_the_next() {
    let (region, _) =
        select("function f($a) { $a++; return [1, 2, $a]; }", &["int"], Purpose::Live, &[("live_budget", "3")]);
    assert_eq!(region.blocks[0].end, 1);
}

#[test]
fn a_frame_with_too_many_locations_is_refused() {
    with_function("function f($a, $b) {}", &[("max_live_locations", "1")], |context, func| {
        assert!(select_tracelet(context, SourceKey::within(func.id, 0), &Vec::new(), Purpose::Live).is_none());
    });
}
