//! Feeds damaged input to everything that Howdah parses. Nothing may panic, and what is accepted must be sound.
//!
//! Each seed gives the same input every time. `SEEDS=0..100000` tries more than the usual few.

mod library;
mod mutate;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use fastrand::Rng;
use howdah::{Engine, JitMode, Source};
use howdah_bytecode::{Function, SourceKind, Use};
use howdah_compiler::ir::Graph;
use howdah_explorer_model::link;
use howdah_trace::{Trace, findings};
use mutate::{mutate, mutate_json};

/// Checks a property of the input that each seed makes. The property says whether the input was accepted,
/// since a fuzzer that is always refused, or never, tests little.
#[track_caller]
fn fuzz(usual_seeds: u64, make: impl Fn(&mut Rng) -> Vec<u8>, mut property: impl FnMut(&[u8]) -> bool) {
    let seeds = std::env::var("SEEDS").map_or(0..usual_seeds, |range| {
        let (from, to) = range.split_once("..").expect("SEEDS is a range");
        from.parse().unwrap()..to.parse().unwrap()
    });
    let mut outcomes = [0; 2];
    for seed in seeds.clone() {
        let input = make(&mut Rng::with_seed(seed));
        let outcome = catch_unwind(AssertUnwindSafe(|| property(&input)));
        let shown = || input[..input.len().min(4000)].escape_ascii();
        outcomes[usize::from(outcome.unwrap_or_else(|_| panic!("seed {seed} fails: {}", shown())))] += 1;
    }
    assert!(seeds.count() < 100 || !outcomes.contains(&0), "refused and accepted: {outcomes:?}");
}

/// The contents of the files under a folder of the project that have an extension.
fn corpus(folder: impl AsRef<Path>, extension: &str) -> Vec<Vec<u8>> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder).read_dir().unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read = |path: &PathBuf| match path.extension() {
        None if path.is_dir() => corpus(path, extension),
        found => found.filter(|&it| it == extension).map(|_| std::fs::read(path).unwrap()).into_iter().collect(),
    };
    paths.iter().flat_map(read).collect()
}

fn verify(function: &Function) {
    howdah_bytecode::verify(function).unwrap_or_else(|error| panic!("{error}\n{function}"));
    for op in &function.code {
        op.uses(|used| match used {
            Use::Function(function) => verify(&function),
            Use::Class(class) => class.methods.iter().for_each(|method| verify(method)),
            _ => {}
        });
    }
}

#[test]
fn source_becomes_valid_bytecode_or_an_error() {
    let scripts = corpus("tests/php", "php");
    fuzz(
        3000,
        |random| mutate(random, &scripts),
        |source| {
            let unit = howdah_frontend::compile(source, b"fuzz.php", SourceKind::Script, &Default::default());
            unit.map(|unit| unit.functions.iter().chain([&unit.main]).for_each(|function| verify(function))).is_ok()
        },
    );
}

#[test]
fn ir_text_is_refused_or_prints_as_it_reads() {
    let files: Vec<String> =
        corpus("jit/compiler/src/opt/cases", "ir").into_iter().flat_map(String::from_utf8).collect();
    let cases = files.iter().flat_map(|file| file.split("# ").filter_map(|case| case.split_once('\n')));
    let graphs: Vec<Vec<u8>> = cases.filter_map(|(_, case)| Some(case.split_once("---")?.0.into())).collect();
    fuzz(
        10_000,
        |random| mutate(random, &graphs),
        |text| {
            let Ok(graph) = String::from_utf8_lossy(text).parse::<Graph>() else { return false };
            let printed = graph.to_string();
            assert_eq!(printed.parse::<Graph>().map(|again| again.to_string()), Ok(printed));
            true
        },
    );
}

fn recorded_trace() -> String {
    let code =
        "function half($x) { return $x / 2; } class A { public $n = 0; function add($x) { $this->n += half($x); } }
        $a = new A; for ($i = 0; $i < 200; $i++) $a->add($i < 150 ? $i : \"$i\"); echo $a->n;";
    let mut engine = Engine::builder().jit(JitMode::Eager).record_trace().build().unwrap();
    assert_eq!(engine.run(&Source::code("traced.php", code)).unwrap(), 0);
    engine.trace_json().unwrap()
}

/// Does with a trace what `--explain` and the explorer's links do.
fn examine(trace: &Trace) {
    findings::summary(trace);
    for finding in findings::of(trace) {
        let _ = (finding.location(trace), finding.source_line(trace));
    }
    for (function, _) in trace.by_heat() {
        trace.excerpt(function.id).shrink_to(2000);
    }
}

#[test]
fn a_trace_is_refused_or_can_be_explained() {
    let text = recorded_trace();
    let (json, bytes) = (serde_json::from_str(&text).unwrap(), [text.into_bytes()]);
    let make = |random: &mut Rng| if random.u8(..4) == 0 { mutate(random, &bytes) } else { mutate_json(random, &json) };
    fuzz(200, make, |bytes| Trace::from_json(bytes).inspect(examine).is_ok());
}

#[test]
fn a_link_is_refused_or_opens_as_it_reads() {
    let links = [include_str!("../samples/link-v1.txt"), include_str!("../samples/link-v1-excerpt.txt")].map(str::trim);
    let inflate =
        |link: &str| miniz_oxide::inflate::decompress_to_vec_zlib(&URL_SAFE_NO_PAD.decode(&link[3..]).unwrap());
    let payloads = links.map(|link| inflate(link).unwrap());
    // A checksum catches nearly all damage to a link itself, so most is done to what it holds.
    let make = |random: &mut Rng| {
        let payload = match random.u8(..4) {
            0 => return mutate(random, &links),
            1 => mutate_json(random, &serde_json::from_slice(&payloads[0]).unwrap()),
            _ => mutate(random, &payloads),
        };
        format!("v1.{}", URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec_zlib(&payload, 1))).into()
    };
    fuzz(1000, make, |text| {
        let Ok((page, trace)) = link::decode(&String::from_utf8_lossy(text), link::MAX_INFLATED) else { return false };
        if let Some(trace) = &trace {
            examine(trace);
            page.selection.within(trace);
        }
        let again = link::encode(&page, None).map(|again| link::decode(&again, link::MAX_INFLATED));
        assert_eq!(again, Some(Ok((page, None))));
        true
    });
}
