//! The thread that rings an engine's alarm, when its time is up or it is interrupted.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use howdah_runtime::heap::Alarm;

/// How often the alarm rings until the engine answers.
const RING_INTERVAL: Duration = Duration::from_millis(2);

/// Its thread starts when there is first something to wait for, and ends when this is dropped.
#[derive(Default)]
pub struct Watchdog(Arc<Shared>);

/// Stops an engine's PHP from any thread. It comes from [`Engine::interrupter`](crate::Engine::interrupter).
#[derive(Clone)]
pub struct Interrupter(Arc<Shared>);

#[derive(Default)]
struct Shared {
    orders: Mutex<Orders>,
    changed: Condvar,
    is_interrupted: AtomicBool,
    has_interrupter: AtomicBool,
    /// Whether the last attempt to start the thread failed.
    is_broken: AtomicBool,
}

#[derive(Default)]
struct Orders {
    alarm: Alarm,
    due: Option<Instant>,
    /// When the thread will next look by itself. Only an earlier order needs to wake it.
    next_look: Option<Instant>,
    is_running: bool,
    thread: Option<JoinHandle<()>>,
    is_dismissed: bool,
}

impl Watchdog {
    pub fn set(&self, alarm: Alarm, due: Option<Instant>) {
        let mut orders = self.0.orders();
        (orders.alarm, orders.due) = (alarm, due);
        if due.is_some_and(|due| orders.next_look.is_none_or(|look| due < look)) {
            self.0.wake(&mut orders);
        }
    }

    /// Waits for its thread to end. Another starts when there is next something to wait for.
    pub fn end_thread(&self) {
        let Some(thread) = self.0.orders().thread.take() else { return };
        self.0.dismiss();
        // It only waits and rings, so it doesn't panic.
        let _ = thread.join();
        let mut orders = self.0.orders();
        orders.is_dismissed = false;
        orders.next_look = None;
    }

    pub fn is_interrupted(&self) -> bool {
        self.0.is_interrupted.load(Ordering::Relaxed)
    }

    pub fn is_broken(&self) -> bool {
        self.0.is_broken.load(Ordering::Relaxed)
    }

    pub fn can_interrupt(&self) -> bool {
        self.0.has_interrupter.load(Ordering::Relaxed)
    }

    pub fn interrupter(&self) -> Interrupter {
        Interrupter(self.0.clone())
    }
}

impl Interrupter {
    /// Ends what the engine is running with [`ErrorKind::Interrupted`](crate::ErrorKind::Interrupted), as a
    /// time limit would. If it is running nothing, this gives false, and has no effect on later calls.
    pub fn interrupt(&self) -> bool {
        let mut orders = self.0.orders();
        if orders.is_running {
            self.0.is_interrupted.store(true, Ordering::Relaxed);
            self.0.wake(&mut orders);
            if orders.thread.is_none() {
                orders.alarm.ring();
            }
        }
        orders.is_running
    }

    /// A copy for the engine's user, after which long built-ins must be ready to stop.
    pub(crate) fn hand_out(&self) -> Self {
        self.0.has_interrupter.store(true, Ordering::Relaxed);
        self.clone()
    }

    pub(crate) fn set_running(&self, is_running: bool) {
        let mut orders = self.0.orders();
        orders.is_running = is_running;
        self.0.is_interrupted.store(false, Ordering::Relaxed);
    }
}

impl std::fmt::Debug for Interrupter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Interrupter").finish_non_exhaustive()
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.0.dismiss();
    }
}

impl Shared {
    fn orders(&self) -> MutexGuard<'_, Orders> {
        self.orders.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn dismiss(&self) {
        self.orders().is_dismissed = true;
        self.changed.notify_one();
    }

    fn wake(self: &Arc<Self>, orders: &mut Orders) {
        if orders.thread.is_none() {
            let shared = self.clone();
            let thread = std::thread::Builder::new().name("watchdog".to_owned()).stack_size(64 << 10);
            orders.thread = thread.spawn(move || shared.watch()).ok();
            self.is_broken.store(orders.thread.is_none(), Ordering::Relaxed);
        }
        self.changed.notify_one();
    }

    fn watch(&self) {
        let mut orders = self.orders();
        while !orders.is_dismissed {
            let now = Instant::now();
            orders.next_look = orders.due;
            if self.is_interrupted.load(Ordering::Relaxed) || orders.due.is_some_and(|due| due <= now) {
                orders.alarm.ring();
                orders.next_look = Some(now + RING_INTERVAL);
            }
            let wait = orders.next_look.map_or(Duration::MAX, |look| look - now);
            orders = self.changed.wait_timeout(orders, wait).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}
