//! Having Ctrl+C end a script that is being recorded, rather than the process, so that it leaves its trace.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use howdah::Interrupter;
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// What a shell reports for a command that Ctrl+C has ended.
pub const STATUS: i32 = 128 + SIGINT;

/// Only the first Ctrl+C is caught, and only while the script runs. Any other ends the process as usual.
pub struct Interruption {
    has_happened: Arc<AtomicBool>,
}

impl Interruption {
    pub fn catch(interrupter: Interrupter) -> std::io::Result<Self> {
        let mut signals = Signals::new([SIGINT])?;
        let has_happened = Arc::new(AtomicBool::new(false));
        let shared = has_happened.clone();
        std::thread::Builder::new().name("interruption".to_owned()).spawn(move || {
            for signal in signals.forever() {
                if shared.swap(true, Ordering::Relaxed) || !interrupter.interrupt() {
                    let _ = emulate_default_handler(signal);
                }
            }
        })?;
        Ok(Self { has_happened })
    }

    pub fn has_happened(&self) -> bool {
        self.has_happened.load(Ordering::Relaxed)
    }
}
