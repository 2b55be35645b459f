//! Memory use, and the cycle collector.

use howdah_runtime::heap;

use crate::common::*;

/// What the collections that the program asked for have done.
#[derive(Default)]
struct Collections {
    runs: usize,
    collected: usize,
}

#[builtin]
fn memory_get_usage(#[default(false)] real_usage: bool) -> i64 {
    (if real_usage { heap::bytes_reserved() } else { heap::bytes_in_use() }) as i64
}

#[builtin]
fn memory_get_peak_usage(#[default(false)] _real_usage: bool) -> i64 {
    heap::peak_bytes() as i64
}

#[builtin]
fn memory_reset_peak_usage() {
    heap::reset_peak();
}

#[builtin]
fn gc_collect_cycles(vm: &mut Vm) -> Result<usize> {
    let collected = vm.collect_garbage(true)?;
    let totals = vm.extension::<Collections>();
    totals.runs += 1;
    totals.collected += collected;
    Ok(collected)
}

#[builtin]
fn gc_enabled(vm: &mut Vm) -> bool {
    vm.ini.flag("zend.enable_gc")
}

#[builtin]
fn gc_enable(vm: &mut Vm) {
    vm.set_ini(b"zend.enable_gc", b"1");
}

#[builtin]
fn gc_disable(vm: &mut Vm) {
    vm.set_ini(b"zend.enable_gc", b"0");
}

#[builtin]
fn gc_mem_caches() -> i64 {
    heap::trim() as i64
}

/// The collector has no buffer of roots and isn't timed, so those figures are zero.
#[builtin]
fn gc_status(vm: &mut Vm) -> Array {
    let Collections { runs, collected } = *vm.extension();
    record! {
        "running" => false, "protected" => false, "full" => false, "runs" => runs, "collected" => collected,
        "threshold" => 0, "buffer_size" => 0, "roots" => 0,
        "application_time" => 0.0, "collector_time" => 0.0, "destructor_time" => 0.0, "free_time" => 0.0,
    }
}
