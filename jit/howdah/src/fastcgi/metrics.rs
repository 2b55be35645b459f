//! Counts of the requests that have been answered.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// The upper bounds of the histogram of durations, in seconds. They are Prometheus's usual ones.
pub const BOUNDS: [f64; 11] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0];

pub struct Metrics {
    pub started: Instant,
    pub by_status: BTreeMap<u16, u64>,
    /// How many have taken no longer than each of [`BOUNDS`].
    pub within_bounds: [u64; BOUNDS.len()],
    pub total_time: Duration,
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            by_status: BTreeMap::new(),
            within_bounds: [0; BOUNDS.len()],
            total_time: Duration::ZERO,
        }
    }

    pub fn count(&mut self, status: u16, time: Duration) {
        *self.by_status.entry(status).or_default() += 1;
        self.total_time += time;
        for (count, bound) in self.within_bounds.iter_mut().zip(BOUNDS) {
            *count += u64::from(time.as_secs_f64() <= bound);
        }
    }

    pub fn total(&self) -> u64 {
        self.by_status.values().sum()
    }
}
