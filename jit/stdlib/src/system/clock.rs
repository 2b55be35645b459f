//! The time, and waiting.

use std::time::Duration;

use crate::common::*;

#[builtin]
fn time(vm: &mut Vm) -> i64 {
    vm.host.now().as_secs() as i64
}

#[builtin]
fn microtime(vm: &mut Vm, #[default(false)] as_float: bool) -> Value {
    let now = vm.host.now();
    if as_float {
        (now.as_micros() as f64 / 1e6).into()
    } else {
        format!("0.{:06}00 {}", now.subsec_micros(), now.as_secs()).into()
    }
}

#[builtin]
fn gettimeofday(vm: &mut Vm, #[default(false)] as_float: bool) -> Value {
    let now = vm.host.now();
    let parts =
        record! { "sec" => now.as_secs() as i64, "usec" => now.subsec_micros(), "minuteswest" => 0, "dsttime" => 0 };
    if as_float { microtime(vm, true) } else { parts.into() }
}

#[builtin]
fn hrtime(vm: &mut Vm, #[default(false)] as_number: bool) -> Value {
    let nanos = vm.host.monotonic_nanos() as i64;
    if as_number { nanos.into() } else { list![nanos / 1_000_000_000, nanos % 1_000_000_000].into() }
}

#[builtin]
fn sleep(vm: &mut Vm, seconds: i64) -> Result<i64> {
    vm.non_negative(1, seconds)?;
    vm.sleep(Duration::from_secs(seconds as u64)).map(|()| 0)
}

#[builtin]
fn usleep(vm: &mut Vm, microseconds: i64) -> Result<()> {
    vm.non_negative(1, microseconds)?;
    vm.sleep(Duration::from_micros(microseconds as u64))
}

#[builtin]
fn time_nanosleep(vm: &mut Vm, seconds: i64, nanoseconds: i64) -> Result<bool> {
    vm.non_negative(1, seconds)?;
    if vm.non_negative(2, nanoseconds)? > 999_999_999 {
        return Err(vm.throw("ValueError", "Nanoseconds was not in the range 0 to 999 999 999 or seconds was negative"));
    }
    vm.sleep(Duration::new(seconds as u64, nanoseconds as u32)).map(|()| true)
}

#[builtin]
fn time_sleep_until(vm: &mut Vm, timestamp: f64) -> Result<bool> {
    match Duration::try_from_secs_f64(timestamp).ok().and_then(|end| end.checked_sub(vm.host.now())) {
        Some(wait) => vm.sleep(wait).map(|()| true),
        None => vm.fail_with("Argument #1 ($timestamp) must be greater than or equal to the current time"),
    }
}
