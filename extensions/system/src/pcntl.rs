//! Signals. There is no `fork`, as the engine has threads.
//!
//! Signals belong to the whole process, so only one script at a time may handle them, and none in a server.
//! The system's handler only notes a signal. PHP's handler runs later, where any PHP may.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use howdah_runtime::heap::Alarm;
use howdah_runtime::vm::SignalHooks;
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};

use crate::common::*;
use crate::trust;

constants! {
    Int: SIG_DFL = 0, SIG_IGN = 1, SIG_ERR = -1, SIG_BLOCK = 0, SIG_UNBLOCK = 1, SIG_SETMASK = 2,
    SIGHUP = libc::SIGHUP as i64, SIGINT = libc::SIGINT as i64, SIGQUIT = libc::SIGQUIT as i64,
    SIGILL = libc::SIGILL as i64, SIGTRAP = libc::SIGTRAP as i64, SIGABRT = libc::SIGABRT as i64,
    SIGIOT = libc::SIGIOT as i64, SIGBUS = libc::SIGBUS as i64, SIGFPE = libc::SIGFPE as i64,
    SIGKILL = libc::SIGKILL as i64, SIGUSR1 = libc::SIGUSR1 as i64, SIGSEGV = libc::SIGSEGV as i64,
    SIGUSR2 = libc::SIGUSR2 as i64, SIGPIPE = libc::SIGPIPE as i64, SIGALRM = libc::SIGALRM as i64,
    SIGTERM = libc::SIGTERM as i64, SIGCHLD = libc::SIGCHLD as i64, SIGCLD = libc::SIGCHLD as i64,
    SIGCONT = libc::SIGCONT as i64, SIGSTOP = libc::SIGSTOP as i64, SIGTSTP = libc::SIGTSTP as i64,
    SIGTTIN = libc::SIGTTIN as i64, SIGTTOU = libc::SIGTTOU as i64, SIGURG = libc::SIGURG as i64,
    SIGXCPU = libc::SIGXCPU as i64, SIGXFSZ = libc::SIGXFSZ as i64, SIGVTALRM = libc::SIGVTALRM as i64,
    SIGPROF = libc::SIGPROF as i64, SIGWINCH = libc::SIGWINCH as i64, SIGIO = libc::SIGIO as i64,
    SIGPOLL = libc::SIGIO as i64, SIGSYS = libc::SIGSYS as i64, SIGBABY = libc::SIGSYS as i64,
    WNOHANG = 1, WUNTRACED = 2, PCNTL_EINTR = libc::EINTR as i64,
}

/// Wasmtime turns these into traps.
const TRAPS: [Signal; 4] = [Signal::SIGSEGV, Signal::SIGBUS, Signal::SIGILL, Signal::SIGFPE];

/// The signals that have come and not been handled, as a bit set.
static PENDING: AtomicU64 = AtomicU64::new(0);
/// That of the script which handles signals, while it wants them at once.
static ALARM: Mutex<Option<Alarm>> = Mutex::new(None);
static IS_CLAIMED: AtomicBool = AtomicBool::new(false);

fn bit(signal: i64) -> u64 {
    1 << (signal & 63)
}

extern "C" fn note(signal: libc::c_int) {
    PENDING.fetch_or(bit(signal.into()), Ordering::SeqCst);
    // A signal's handler must not wait for a lock.
    if let Ok(alarm) = ALARM.try_lock() {
        alarm.iter().for_each(Alarm::ring_unless_busy);
    }
}

#[derive(Default)]
struct Signals {
    /// By signal: a callable, `SIG_IGN` or `SIG_DFL`.
    handlers: Array,
    /// What the process did before, which is put back when the script ends.
    replaced: Vec<(Signal, SigAction)>,
    blocked: u64,
    is_async: bool,
    is_dispatching: bool,
    has_claim: bool,
}

impl Drop for Signals {
    fn drop(&mut self) {
        for (signal, action) in self.replaced.iter().rev() {
            // SAFETY: the process had this very action.
            let _ = unsafe { sigaction(*signal, action) };
        }
        if self.has_claim {
            set_alarm(None);
            PENDING.store(0, Ordering::SeqCst);
            IS_CLAIMED.store(false, Ordering::SeqCst);
        }
    }
}

fn set_alarm(alarm: Option<Alarm>) {
    *ALARM.lock().unwrap_or_else(std::sync::PoisonError::into_inner) = alarm;
}

/// Makes this the script that handles signals, or warns.
fn claim(vm: &mut Vm) -> Result<bool> {
    if vm.extension::<Signals>().has_claim {
        return Ok(true);
    }
    if !trust::check(vm)? {
        return Ok(false);
    }
    if vm.is_serving() || IS_CLAIMED.swap(true, Ordering::SeqCst) {
        return vm.fail_with("Signals cannot be handled in a process that runs several scripts");
    }
    vm.extension::<Signals>().has_claim = true;
    vm.signal_hooks = Some(SignalHooks { is_pending: |vm| due(vm) != 0, serve });
    set_alarm(Some(vm.alarm()));
    Ok(true)
}

fn due(vm: &mut Vm) -> u64 {
    let signals = vm.extension::<Signals>();
    if signals.has_claim && !signals.is_dispatching { PENDING.load(Ordering::SeqCst) & !signals.blocked } else { 0 }
}

fn serve(vm: &mut Vm) -> Result<()> {
    if vm.extension::<Signals>().is_async { pcntl_signal_dispatch(vm).map(drop) } else { Ok(()) }
}

/// Delivers a signal that the script sends itself, if it handles that. The system might give it to another thread.
pub fn raise(vm: &mut Vm, signal: i64) -> Result<bool> {
    let is_handled = vm.extension::<Signals>().handlers.get(signal).is_some_and(|handler| handler.as_int().is_none());
    if is_handled {
        PENDING.fetch_or(bit(signal), Ordering::SeqCst);
        serve(vm)?;
    }
    Ok(is_handled)
}

#[builtin]
fn pcntl_signal_dispatch(vm: &mut Vm) -> Result<bool> {
    while let due @ 1.. = due(vm) {
        let signal = i64::from(due.trailing_zeros());
        PENDING.fetch_and(!bit(signal), Ordering::SeqCst);
        let handler = vm.extension::<Signals>().handlers.get(signal).cloned();
        let Some(handler) = handler.filter(|handler| handler.as_int().is_none()) else { continue };
        let callee = vm.dynamic_callee(&handler)?;
        vm.extension::<Signals>().is_dispatching = true;
        let result = vm.call(&callee, [signal.into(), record! { "signo" => signal, "errno" => 0, "code" => 0 }.into()]);
        vm.extension::<Signals>().is_dispatching = false;
        result?;
    }
    Ok(true)
}

#[builtin]
fn pcntl_signal(vm: &mut Vm, signal: i64, handler: &Value, #[default(true)] _restart_syscalls: bool) -> Result<bool> {
    vm.require(signal >= 1, 1, "must be greater than or equal to 1")?;
    vm.require(signal <= 64, 1, "must be less than or equal to 64")?;
    let action = match handler.as_int() {
        Some(SIG_DFL) => SigHandler::SigDfl,
        Some(SIG_IGN) => SigHandler::SigIgn,
        Some(_) => return Err(vm.invalid(2, "must be either SIG_DFL or SIG_IGN when an integer value is given")),
        None if vm.resolve_callable(handler)?.is_ok() => SigHandler::Handler(note),
        None => return Err(vm.wrong_type(2, "callable|int", handler)),
    };
    let Some(known) = Signal::try_from(signal as i32).ok().filter(|known| !TRAPS.contains(known)) else {
        return vm.fail_with(format!("Howdah cannot handle signal {signal}"));
    };
    if !claim(vm)? {
        return Ok(false);
    }
    // SAFETY: `note` uses only atomics, and locks that it doesn't wait for.
    let earlier = unsafe { sigaction(known, &SigAction::new(action, SaFlags::SA_RESTART, SigSet::empty())) };
    let Ok(earlier) = earlier else { return Err(vm.fatal(format!("Error installing signal handler for {signal}"))) };
    let signals = vm.extension::<Signals>();
    if !signals.handlers.contains_key(signal) {
        signals.replaced.push((known, earlier));
    }
    signals.handlers.insert(signal, handler.clone());
    Ok(true)
}

#[builtin]
fn pcntl_signal_get_handler(vm: &mut Vm, signal: i64) -> Result<Value> {
    vm.require((1..=64).contains(&signal), 1, "must be between 1 and 64")?;
    Ok(vm.extension::<Signals>().handlers.get(signal).cloned().unwrap_or(SIG_DFL.into()))
}

#[builtin]
fn pcntl_async_signals(vm: &mut Vm, enable: Option<bool>) -> bool {
    let signals = vm.extension::<Signals>();
    let was_async = signals.is_async;
    signals.is_async = enable.unwrap_or(was_async);
    was_async
}

/// It holds back the signals that the script handles. Others go to whichever thread doesn't block them.
#[builtin]
fn pcntl_sigprocmask(vm: &mut Vm, mode: i64, signals: &Array, old_signals: Option<&Ref>) -> Result<bool> {
    let mut given = 0;
    for signal in signals.values() {
        given |= bit(vm.to_int(&signal)?);
    }
    let old = vm.extension::<Signals>().blocked;
    vm.extension::<Signals>().blocked = match mode {
        SIG_BLOCK => old | given,
        SIG_UNBLOCK => old & !given,
        SIG_SETMASK => given,
        _ => return Err(vm.invalid(1, "must be one of SIG_BLOCK, SIG_UNBLOCK, or SIG_SETMASK")),
    };
    vm.give_back(old_signals, (1..64).filter(|&signal| old & bit(signal) != 0).map(Value::from).collect::<Array>())?;
    serve(vm).map(|()| true)
}

#[builtin]
fn pcntl_alarm(vm: &mut Vm, seconds: i64) -> Result<u32> {
    if !claim(vm)? {
        return Ok(0);
    }
    let left = match u32::try_from(seconds) {
        Ok(seconds @ 1..) => nix::unistd::alarm::set(seconds),
        _ => nix::unistd::alarm::cancel(),
    };
    Ok(left.unwrap_or(0))
}

#[builtin]
fn pcntl_wifexited(status: i64) -> bool {
    libc::WIFEXITED(status as i32)
}

#[builtin]
fn pcntl_wifsignaled(status: i64) -> bool {
    libc::WIFSIGNALED(status as i32)
}

#[builtin]
fn pcntl_wexitstatus(status: i64) -> i32 {
    libc::WEXITSTATUS(status as i32)
}

#[builtin]
fn pcntl_wtermsig(status: i64) -> i32 {
    libc::WTERMSIG(status as i32)
}

#[builtin]
fn pcntl_strerror(error_code: i64) -> String {
    crate::posix::posix_strerror(error_code)
}
