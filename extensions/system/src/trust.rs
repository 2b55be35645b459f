//! Keeping sandboxed scripts from the network and from other processes.

use crate::common::*;

pub const NO_NETWORK: &str = "The network is not available in a sandbox";

/// Whether the script has the rights of the process. A sandbox has no [`System`](howdah_runtime::host::System).
pub fn is_trusted(vm: &Vm) -> bool {
    vm.host.system().is_some()
}

/// Whether the script is trusted, after a warning if not.
pub fn check(vm: &mut Vm) -> Result<bool> {
    if is_trusted(vm) { Ok(true) } else { vm.fail_with("Not available in a sandbox") }
}

/// Throws unless the script is trusted. It is for built-ins that have no result to stand for failure.
pub fn require(vm: &mut Vm) -> Result<()> {
    if is_trusted(vm) { Ok(()) } else { Err(vm.throw_here("Error", "Not available in a sandbox")) }
}
