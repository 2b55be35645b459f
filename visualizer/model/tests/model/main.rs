//! The explorer's model, on made-up graphs and on the stored samples.

mod editor;
mod layout;
mod links;
mod time;
mod views;

use howdah_trace::Trace;

const TRACE_V1: &str = include_str!("../../../../tests/samples/trace-v1.json");

fn sample() -> Trace {
    Trace::from_json(TRACE_V1.as_bytes()).unwrap()
}
