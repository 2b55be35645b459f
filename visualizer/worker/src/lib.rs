//! The engine in a Web Worker. `www/worker.js` drives it, and `www/howdah.js` is the public face of both.
//!
//! This crate is internal to Howdah and has no stable API. On any target but wasm32 it is empty.
//! An instance runs one script, so that nothing that goes wrong in a run can reach the next.

#![cfg(target_family = "wasm")]

mod adapter;
mod backend;
mod files;
mod host;
mod output;
mod settings;

use std::cell::OnceCell;
use std::rc::Rc;
use std::time::Duration;

use howdah_bytecode::SourceKind;
use howdah_engine::LIBRARY;
use howdah_engine::{Engine, Options};
use howdah_runtime::vm::Stop;
use wasm_bindgen::prelude::*;

use crate::backend::Browser;
use crate::files::Files;
use crate::host::{Stopping, WorkerHost};
use crate::output::Output;

/// How much of Rust's stack the engine may use. Rust keeps that in memory, apart from the browser's
/// own, which can't be measured. This is about as deep as that one reaches.
const NATIVE_STACK: usize = 1 << 20;

#[wasm_bindgen]
extern "C" {
    /// What a run reports to.
    #[derive(Clone)]
    pub type Listener;

    #[wasm_bindgen(method)]
    fn output(this: &Listener, bytes: &[u8], is_error: bool);

    #[wasm_bindgen(method, js_name = isStopped)]
    fn is_stopped(this: &Listener) -> bool;

    #[wasm_bindgen(method)]
    fn ended(this: &Listener);

    #[wasm_bindgen(method)]
    fn panicked(this: &Listener, message: &str);
}

thread_local! {
    static OUTPUT: OnceCell<Rc<Output>> = const { OnceCell::new() };
}

/// Sends what the script had printed when the engine crashed.
#[wasm_bindgen]
pub fn send_last_output() {
    if let Some(output) = OUTPUT.with(|output| output.get().cloned()) {
        output.send();
    }
}

/// A run that is being set up.
#[wasm_bindgen]
#[derive(Default)]
pub struct Job {
    files: Files,
    args: Vec<Vec<u8>>,
    settings: Vec<(String, String)>,
}

#[wasm_bindgen(getter_with_clone)]
pub struct Finished {
    pub status: i32,
    /// The limit that ended the script, if one did.
    pub limit: Option<String>,
    pub trace: Option<String>,
}

#[wasm_bindgen]
impl Job {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add_file(&mut self, path: &str, contents: Vec<u8>) {
        self.files.add(path.as_bytes(), contents);
    }

    pub fn add_arg(&mut self, arg: String) {
        self.args.push(arg.into_bytes());
    }

    /// Takes what `-d` does, and `jit` for `--jit`.
    pub fn set(&mut self, name: String, value: String) {
        self.settings.push((name, value));
    }

    /// Fails if a setting is wrong.
    pub fn check(&self) -> Result<(), JsError> {
        settings::of_jit(&self.settings).map(drop)
    }

    /// A time limit of 0 seconds is none.
    pub fn run(
        mut self,
        path: &str,
        source: &[u8],
        seconds: f64,
        records: bool,
        listener: Listener,
    ) -> Result<Finished, JsError> {
        let mourner = listener.clone();
        std::panic::set_hook(Box::new(move |panic| mourner.panicked(&panic.to_string())));

        let options = Options {
            jit: settings::of_jit(&self.settings)?,
            dumps: Vec::new(),
            library: &LIBRARY,
            native_stack: NATIVE_STACK,
        };
        let script = files::absolute(path.as_bytes());
        self.files.add(&script, source.to_vec());
        let (output, alarm) = (Rc::new(Output::new(listener.clone())), Rc::default());
        OUTPUT.with(|last| _ = last.set(Rc::clone(&output)));
        let stopping = Stopping::new(listener.clone(), records);
        let host = WorkerHost { output: Rc::clone(&output), files: self.files, alarm: Rc::clone(&alarm), stopping };
        let mut engine = Engine::new(Box::new(host), options, |_, _| Box::new(Browser::new(alarm)))?;
        engine.with_vm(|vm| {
            let ini = self.settings.iter().filter(|(name, _)| name != "jit" && !name.starts_with("jit."));
            ini.for_each(|(name, value)| _ = vm.configure(name.as_bytes(), value.as_bytes()));
            vm.start_clock(Duration::try_from_secs_f64(seconds).ok().filter(|limit| !limit.is_zero()));
        });
        if records {
            engine.start_recording();
        }
        self.args.insert(0, script.clone());
        let status = engine.run(source, &script, SourceKind::Script, &self.args);
        let reached = engine.with_vm(|vm| vm.limits.reached);
        let limit = reached.map(|stop| match stop {
            Stop::Memory => "memory".to_owned(),
            Stop::Time => "time".to_owned(),
            Stop::Interrupt => "stop".to_owned(),
        });
        output.send();
        listener.ended();
        let trace = engine.trace(status).map(|trace| trace.to_json());
        // The worker is about to end, so there is no point in freeing the heap piece by piece.
        std::mem::forget(engine);
        Ok(Finished { status, limit, trace })
    }
}
