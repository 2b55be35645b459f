//! The thread that has a recording engine's stack sampled.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use howdah_runtime::sampling::Ticker;

/// Each tick costs the script about 20 microseconds, if it has to make way for this thread.
const INTERVAL: Duration = Duration::from_millis(2);

/// Its thread ends when this is dropped.
pub struct Ticking {
    _leash: Sender<()>,
}

impl Ticking {
    pub fn start(ticker: Ticker) -> std::io::Result<Self> {
        let (leash, dismissal) = channel();
        let tick = move || {
            // On a busy machine a tick may come late. It then stands for all the time since the last.
            let mut last = Instant::now();
            while dismissal.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let now = Instant::now();
                if !ticker.tick((now - last).as_nanos() as u64) {
                    return;
                }
                last = now;
            }
        };
        std::thread::Builder::new().name("ticker".to_owned()).stack_size(64 << 10).spawn(tick)?;
        Ok(Self { _leash: leash })
    }
}
