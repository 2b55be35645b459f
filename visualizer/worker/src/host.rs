//! What a script in a worker can reach: output, clocks, randomness, and the files that it was given.

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;
use std::time::Duration;

use howdah_runtime::Host;
use howdah_runtime::heap::Alarm;
use howdah_runtime::host::{File, Metadata, OpenMode};
use js_sys::{Date, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::Listener;
use crate::files::Files;
use crate::output::Output;

/// The most that a browser gives at once.
const MAX_RANDOM_BYTES: usize = 1 << 16;
/// Asking whether the run has been stopped takes about a millisecond.
const ASKING_INTERVAL_NANOS: u64 = 250_000_000;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;

    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    fn fill_with_random(array: &Uint8Array);
}

pub fn nanos() -> u64 {
    (now() * 1e6) as u64
}

pub struct WorkerHost {
    pub output: Rc<Output>,
    pub files: Files,
    /// The VM's alarm, which the backend rings.
    pub alarm: Rc<RefCell<Alarm>>,
    pub stopping: Stopping,
}

/// How a run that has a trace to leave learns that it has been stopped. Any other simply has its worker ended.
pub struct Stopping {
    listener: Listener,
    next_asking: Cell<u64>,
    is_stopped: Cell<bool>,
}

impl Stopping {
    pub fn new(listener: Listener, has_trace: bool) -> Self {
        let next_asking = if has_trace { nanos() + ASKING_INTERVAL_NANOS } else { u64::MAX };
        Self { listener, next_asking: Cell::new(next_asking), is_stopped: Cell::new(false) }
    }

    fn is_stopped(&self) -> bool {
        if !self.is_stopped.get() && self.next_asking.get() != u64::MAX && nanos() >= self.next_asking.get() {
            self.is_stopped.set(self.listener.is_stopped());
            self.next_asking.set(nanos() + ASKING_INTERVAL_NANOS);
        }
        self.is_stopped.get()
    }
}

impl Host for WorkerHost {
    fn write_output(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.output.write(bytes, false)
    }

    fn flush_output(&mut self) -> io::Result<()> {
        self.output.send_if_due();
        Ok(())
    }

    fn write_error(&mut self, bytes: &[u8]) {
        let _ = self.output.write(bytes, true);
    }

    fn monotonic_nanos(&self) -> u64 {
        nanos()
    }

    fn set_alarm(&mut self, alarm: Alarm, _due: Option<u64>) {
        self.alarm.replace(alarm);
    }

    /// Every tier asks this often, so output leaves from here too.
    fn is_interrupted(&self) -> bool {
        self.output.send_if_due();
        self.stopping.is_stopped()
    }

    fn now(&self) -> Duration {
        Duration::from_millis(Date::now() as u64)
    }

    /// A worker can only block on shared memory, which a page doesn't have without special headers.
    fn sleep(&mut self, duration: Duration) -> io::Result<()> {
        let until = Duration::from_nanos(nanos()) + duration;
        while Duration::from_nanos(nanos()) < until {}
        Ok(())
    }

    fn fill_random(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        for chunk in buffer.chunks_mut(MAX_RANDOM_BYTES) {
            let array = Uint8Array::new_with_length(chunk.len() as u32);
            fill_with_random(&array);
            array.copy_to(chunk);
        }
        Ok(())
    }

    fn read_file(&mut self, path: &[u8]) -> io::Result<Vec<u8>> {
        self.files.contents(path).map(|contents| contents.to_vec())
    }

    fn real_path(&mut self, path: &[u8]) -> io::Result<Vec<u8>> {
        self.files.metadata(path).map(|_| crate::files::absolute(path))
    }

    fn open(&mut self, path: &[u8], mode: OpenMode) -> io::Result<Box<dyn File>> {
        self.files.open(path, mode)
    }

    fn metadata(&mut self, path: &[u8], _follow_links: bool) -> io::Result<Metadata> {
        self.files.metadata(path)
    }

    fn may_access(&mut self, path: &[u8], permission: u8) -> bool {
        self.files.metadata(path).is_ok_and(|metadata| metadata.mode as u8 & permission == permission)
    }

    fn read_directory(&mut self, path: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        self.files.names_in(path)
    }
}
