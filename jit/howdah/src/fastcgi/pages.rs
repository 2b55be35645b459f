//! The pages that the supervisor answers itself, however busy the workers are: `/ping`, `/status` and `/metrics`.

use std::fmt::Display;

use serde_json::{Map, Value, json};

use super::connection::Service;
use super::intake::Request;
use super::link::figure;
use super::metrics::BOUNDS;

/// The metrics that come from `--stats`: each one's name, its key there, what to multiply that by, and its help.
const JIT_METRICS: [(&str, &str, f64, &str); 8] = [
    ("jit_compile_seconds_total", "compile_ms", 0.001, "Time spent compiling to machine code."),
    ("jit_wasm_bytes_total", "wasm_bytes", 1.0, "WebAssembly emitted."),
    ("jit_modules_total", "modules", 1.0, "Modules of machine code made."),
    ("jit_recompilations_total", "recompilations", 1.0, "Functions compiled again."),
    ("jit_side_exits_total", "side_exits", 1.0, "Exits from compiled code to the interpreter."),
    ("jit_compiler_failures_total", "compiler_failures", 1.0, "Compilations abandoned."),
    ("interpreted_instructions_total", "interpreted_instructions", 1.0, "Instructions that the interpreter ran."),
    ("files_compiled_total", "files_compiled", 1.0, "Files compiled to bytecode."),
];

/// The content type and the text of the page that a request names, if it names one.
pub fn find(service: &Service, request: &Request) -> Option<(&'static str, String)> {
    let wants_json = || request.param("QUERY_STRING").split(|&byte| byte == b'&').any(|word| word == b"json");
    Some(match request.param("SCRIPT_NAME") {
        b"/ping" => ("text/plain", "pong".to_owned()),
        b"/status" if wants_json() => ("application/json", Value::Object(Map::from_iter(status(service))).to_string()),
        b"/status" => ("text/plain", status(service).into_iter().map(status_line).collect()),
        b"/metrics" => ("text/plain; version=0.0.4", metrics(service)),
        _ => return None,
    })
}

/// How many workers are idle, and how many busy.
fn workers(service: &Service) -> (usize, usize) {
    let roster = service.pool.roster.borrow();
    let busy = roster.members().filter(|member| member.is_busy).count();
    (roster.members().count() - busy, busy)
}

/// These have the names that php-fpm gives them.
fn status(service: &Service) -> Vec<(String, Value)> {
    let metrics = service.metrics.borrow();
    let (idle, busy) = workers(service);
    let fields = [
        ("pool", json!("www")),
        ("process manager", json!("static")),
        ("start since", json!(metrics.started.elapsed().as_secs())),
        ("accepted conn", json!(metrics.total())),
        ("listen queue", json!(service.pool.queued())),
        ("listen queue len", json!(service.pool.limits.max_queue)),
        ("idle processes", json!(idle)),
        ("active processes", json!(busy)),
        ("total processes", json!(idle + busy)),
    ];
    fields.map(|(name, value)| (name.to_owned(), value)).into()
}

fn status_line((name, value): (String, Value)) -> String {
    format!("{:<22}{}\n", name + ":", value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

/// Prometheus's text format.
#[derive(Default)]
struct Exposition(String);

impl Exposition {
    /// Each sample is what follows the metric's name, such as its labels, and a value.
    fn family<V: Display>(
        &mut self,
        name: &str,
        kind: &str,
        help: &str,
        samples: impl IntoIterator<Item = (String, V)>,
    ) {
        self.0 += &format!("# HELP howdah_{name} {help}\n# TYPE howdah_{name} {kind}\n");
        for (suffix, value) in samples {
            self.0 += &format!("howdah_{name}{suffix} {value}\n");
        }
    }

    fn single(&mut self, name: &str, kind: &str, help: &str, value: impl Display) {
        self.family(name, kind, help, [(String::new(), value)]);
    }
}

fn label(name: &str, value: impl Display) -> String {
    format!("{{{name}=\"{value}\"}}")
}

fn metrics(service: &Service) -> String {
    let (counts, pool) = (service.metrics.borrow(), &service.pool);
    let mut page = Exposition::default();

    let by_status = counts.by_status.iter().map(|(status, count)| (label("code", status), count));
    page.family("requests_total", "counter", "Requests answered, by status.", by_status);
    let bucket = |bound: &dyn Display, count: u64| (format!("_bucket{}", label("le", bound)), count as f64);
    let mut durations: Vec<_> = BOUNDS.iter().zip(counts.within_bounds).map(|(le, count)| bucket(le, count)).collect();
    durations.push(bucket(&"+Inf", counts.total()));
    durations.push(("_sum".to_owned(), counts.total_time.as_secs_f64()));
    durations.push(("_count".to_owned(), counts.total() as f64));
    page.family("request_duration_seconds", "histogram", "Time from a whole request to its answer.", durations);
    page.single("queued_requests", "gauge", "Requests that are waiting for a worker.", pool.queued());

    let (idle, busy) = workers(service);
    page.family(
        "workers",
        "gauge",
        "Workers, by state.",
        [(label("state", "idle"), idle), (label("state", "busy"), busy)],
    );
    page.single("workers_lost_total", "counter", "Workers that crashed, hung or were killed.", pool.lost.get());
    let roster = pool.roster.borrow();
    let memory = roster.members().map(|member| (label("pid", member.report.pid), member.report.resident_bytes));
    page.family("worker_resident_bytes", "gauge", "A worker's memory, with what it shares.", memory);

    let stats = serde_json::from_str(&pool.stats_json()).unwrap_or_default();
    for (name, key, factor, help) in JIT_METRICS {
        page.single(name, "counter", help, figure(&stats, key) * factor);
    }
    page.0
}
