//! The settings that limit a script's time and memory.

use howdah_runtime::heap;
use howdah_runtime::ini::parse_quantity;

use crate::common::*;

pub const SETTINGS: &[Setting] = &[
    Setting::new("max_execution_time", "0").applied(|vm, _| vm.set_script_deadline(vm.ini.time_limit())),
    Setting::new("hard_timeout", "2").system(),
    Setting::new("max_memory_limit", "-1").system().applied(|vm, _| limit_memory(vm)),
    Setting::new("memory_limit", "128M").checked(is_possible_limit).applied(|vm, _| limit_memory(vm)),
];

/// `None` for no limit.
fn bytes(value: &[u8]) -> Option<u64> {
    parse_quantity(value).try_into().ok()
}

fn maximum(vm: &Vm) -> Option<u64> {
    vm.ini.get("max_memory_limit").and_then(bytes)
}

fn is_possible_limit(vm: &mut Vm, value: &[u8]) -> Result<bool> {
    let limit = u64::try_from(vm.checked_quantity("memory_limit", value)?).ok();
    if vm.limits.memory_ceiling.is_some_and(|ceiling| limit.is_none_or(|limit| limit > ceiling)) {
        return Ok(false);
    }
    let Some(limit) = limit else { return Ok(true) };
    let used = heap::bytes_in_use();
    if limit < used {
        vm.warn(format!("Failed to set memory limit to {limit} bytes (Current memory usage is {used} bytes)"))?;
        return Ok(false);
    }
    if let Some(maximum) = maximum(vm).filter(|&maximum| limit > maximum) {
        let instead = format!("Setting to max_memory_limit instead (currently: {maximum} bytes)");
        vm.warn(format!("Failed to set memory_limit to {limit} bytes. {instead}"))?;
    } else if limit > heap::max_limit() {
        vm.warn(format!("memory_limit is {limit} bytes, but Howdah's heap can hold only {}", heap::max_limit()))?;
    }
    Ok(true)
}

fn limit_memory(vm: &mut Vm) {
    let limit = vm.ini.get("memory_limit").and_then(bytes);
    if maximum(vm).is_some_and(|maximum| limit.is_none_or(|limit| limit > maximum)) {
        let maximum = vm.ini.get("max_memory_limit").unwrap_or_default().to_vec();
        vm.set_ini(b"memory_limit", &maximum);
    } else {
        heap::set_limit(limit);
    }
}
