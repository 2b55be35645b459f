//! That every opcode has compiled code for every combination of types, but for those in `exceptions.txt`.

#[path = "../support/mod.rs"]
mod support;

use std::collections::{BTreeMap, BTreeSet};

use howdah::{Engine, JitMode, Source};
use howdah_bytecode::Op;

const OPERANDS: &str = include_str!("operands.php");
const STATEMENTS: &str = include_str!("statements.txt");
const EXCEPTIONS: &str = include_str!("exceptions.txt");

const WARMING_CALLS: u64 = 40;
const COUNTED_CALLS: u64 = 8;

/// The opcodes that no statement is needed for.
const NEVER_HOT: [&str; 7] = [
    // They declare something, which can be done once.
    "DeclareFunction",
    "DeclareConstant",
    // It runs a file in a frame of its own.
    "Include",
    // They only come of errors.
    "NoMatch",
    "NoReturn",
    "Raise",
    // It stands for what the front end has proved, and has no code.
    "AssertLocal",
];

/// A row of `exceptions.txt`.
struct Exception {
    row: &'static str,
    instructions: &'static str,
    operands: [&'static str; 2],
}

impl Exception {
    fn parse(row: &'static str) -> Self {
        let columns: Vec<&str> = row.split('|').map(str::trim).collect();
        let [instructions, a, b, why] = columns[..] else { panic!("this row doesn't have four columns: {row}") };
        assert!(!why.is_empty(), "this row gives no reason: {row}");
        Self { row, instructions, operands: [a, b] }
    }

    fn covers(&self, instruction: &str, kinds: [&str; 2]) -> bool {
        let names = |(list, kind): (&&str, &str)| list.split(", ").any(|it| it == "*" || kind.starts_with(it));
        self.instructions.split(", ").any(|it| it == instruction) && self.operands.iter().zip(kinds).all(names)
    }
}

fn rows(table: &'static str) -> impl Iterator<Item = &'static str> {
    table.lines().filter(|row| !row.is_empty() && !row.starts_with('#'))
}

fn new_engine() -> Engine {
    let mut engine = Engine::builder().jit(JitMode::Eager).build().unwrap();
    engine.load(&Source::script("operands.php", OPERANDS)).unwrap();
    engine
}

/// How often each kind of instruction has needed the interpreter.
fn count_fallbacks(engine: &mut Engine) -> BTreeMap<String, u64> {
    let stats: serde_json::Value = serde_json::from_str(&engine.stats_json()).unwrap();
    assert_eq!(stats["compiler_failures"], 0);
    let mut counts = BTreeMap::new();
    for fallback in stats["fallbacks"].as_array().unwrap() {
        let instruction = fallback["instruction"].as_str().unwrap().to_owned();
        *counts.entry(instruction).or_default() += fallback["count"].as_u64().unwrap();
    }
    counts
}

/// The kinds of instruction that need the interpreter in each run of a hot statement. `None` if PHP objects to it.
fn steady_fallbacks(engine: &mut Engine, statement: &str, [a, b]: [&str; 2]) -> Option<Vec<String>> {
    let name = format!("{a}_{b}").replace(':', "_");
    // The operands are in static properties, so that the compiler knows only what the profile says of them.
    let code = format!(
        "<?php function run_{name}($a, $b) {{ {statement} }}
        class Of_{name} {{ static $a, $b; }}
        Of_{name}::$a = operands()['{a}'];
        Of_{name}::$b = operands()['{b}'];
        function try_{name}() {{ run_{name}(Of_{name}::$a, Of_{name}::$b); }}"
    );
    engine.load(&Source::script(name.clone(), code)).unwrap();
    let function = format!("try_{name}");
    if !engine.call::<bool>("is_valid", (&function,)).unwrap() {
        return None;
    }
    let mut count_after = |calls: u64| {
        (0..calls).for_each(|_| engine.call::<()>(&function, ()).unwrap());
        count_fallbacks(engine)
    };
    let before = count_after(WARMING_CALLS);
    let mut after = count_after(COUNTED_CALLS);
    after.retain(|instruction, count| *count - before.get(instruction).unwrap_or(&0) >= COUNTED_CALLS);
    Some(after.into_keys().collect())
}

#[test]
fn only_the_listed_combinations_need_the_interpreter() {
    let kinds: Vec<String> = new_engine().eval("return array_keys(operands());").unwrap();
    let exceptions: Vec<Exception> = rows(EXCEPTIONS).map(Exception::parse).collect();
    let mut unneeded: BTreeSet<&str> = rows(EXCEPTIONS).collect();
    let mut unlisted = String::new();
    for statement in rows(STATEMENTS) {
        let mut engine = new_engine();
        let kinds_for = |variable| kinds.iter().take(if statement.contains(variable) { kinds.len() } else { 1 });
        let pairs = kinds_for("$a").flat_map(|a| kinds_for("$b").map(move |b| [a.as_str(), b.as_str()]));
        let outcomes: Vec<_> =
            pairs.filter_map(|pair| Some((pair, steady_fallbacks(&mut engine, statement, pair)?))).collect();
        assert!(!outcomes.is_empty(), "no operands suit {statement}");
        for (pair @ [a, b], instructions) in outcomes {
            for instruction in instructions {
                match exceptions.iter().find(|exception| exception.covers(&instruction, pair)) {
                    Some(exception) => _ = unneeded.remove(exception.row),
                    None => unlisted += &format!("{instruction} | {a} | {b} | in {statement}\n"),
                }
            }
        }
    }
    assert!(unlisted.is_empty(), "these need the interpreter:\n{unlisted}");
    assert!(unneeded.is_empty(), "these exceptions are not needed: {unneeded:#?}");
}

#[test]
fn the_statements_use_every_opcode() {
    let closures = rows(STATEMENTS).map(|statement| format!("function ($a, $b) {{ {statement} }};\n"));
    let script = OPERANDS.to_owned() + &closures.collect::<String>();
    let run = support::howdah(&["--jit", "off", "--dump", "bytecode"], &script);
    let listing = run.out + &run.err;
    let used: BTreeSet<&str> = listing.lines().filter_map(|line| line.split_whitespace().nth(1)).collect();
    let unused: Vec<_> = Op::NAMES.iter().filter(|name| !used.contains(*name) && !NEVER_HOT.contains(name)).collect();
    assert!(unused.is_empty(), "no statement uses {unused:?}");
}
