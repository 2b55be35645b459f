//! Giving an engine's settings their start-up values.

use howdah_runtime::ini::{Refusal, unsupported_message};
use howdah_runtime::{Vm, heap};
use howdah_stdlib::IniSource;

use crate::{Engine, Error, ErrorKind};

impl Engine {
    /// Changes one of the settings of `php.ini`. Unless the engine is [trusted](crate::Builder::trusted),
    /// `memory_limit` and `max_execution_time` then replace the builder's limits, and bind PHP as those do.
    pub fn set_ini(&mut self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Result<(), Error> {
        let (name, value) = (name.as_ref(), value.as_ref());
        self.configure(name, value, !self.is_trusted)?.map_err(|refusal| refused(name, value, refusal))
    }

    pub(super) fn limit_memory(&mut self, bytes: usize) -> Result<(), Error> {
        let (name, value) = (b"memory_limit", bytes.to_string().into_bytes());
        self.configure(name, &value, true)?.map_err(|refusal| refused(name, &value, refusal))
    }

    /// As in PHP, an invalid value leaves the default in place. One that Howdah can't honour is an error.
    pub(super) fn read_configuration(&mut self, sources: &[IniSource]) -> Result<(), Error> {
        for (name, value) in self.with_vm(|vm| howdah_stdlib::read_configuration(vm, sources))? {
            match self.configure(name.as_bytes(), &value, !self.is_trusted)? {
                Ok(()) => {}
                Err(Refusal::Invalid) => self.with_vm(|vm| warn_of_invalid(vm, name, &value))?,
                Err(refusal) => return Err(refused(name.as_bytes(), &value, refusal)),
            }
            self.with_vm(|vm| vm.errors.last = None)?;
        }
        self.with_vm(howdah_stdlib::check_extensions)
    }

    /// If a limit `binds`, PHP can't lift it.
    fn configure(&mut self, name: &[u8], value: &[u8], binds: bool) -> Result<Result<(), Refusal>, Error> {
        let is_memory_limit = name == b"memory_limit";
        let (outcome, bytes, seconds) = self.with_vm(|vm| {
            let ceiling = vm.limits.memory_ceiling.take();
            let outcome = vm.configure(name, value);
            let is_new_ceiling = is_memory_limit && binds && outcome.is_ok();
            vm.limits.memory_ceiling = if is_new_ceiling { Some(heap::limit()) } else { ceiling };
            (outcome, heap::limit(), vm.ini.time_limit())
        })?;
        if is_memory_limit {
            self.streams.borrow_mut().capture_limit = bytes as usize;
        }
        if name == b"max_execution_time" && binds {
            self.time_limit = seconds;
        }
        Ok(outcome)
    }

    pub(super) fn with_vm<T>(&mut self, action: impl FnOnce(&mut Vm) -> T) -> Result<T, Error> {
        self.enter(|core| core.with_vm(action))
    }
}

/// Says that a value was not taken, unless the setting's own check has.
fn warn_of_invalid(vm: &mut Vm, name: &str, value: &[u8]) {
    if vm.errors.last.is_none() {
        let message = format!("PHP Startup: Invalid value \"{}\" for {name}", value.escape_ascii());
        vm.while_starting(|vm| vm.warn(message));
    }
}

fn refused(name: &[u8], value: &[u8], refusal: Refusal) -> Error {
    let message = match refusal {
        Refusal::Unsupported => unsupported_message(name, value),
        Refusal::Unknown | Refusal::Invalid => {
            format!("can't set {} to '{}'", name.escape_ascii(), value.escape_ascii())
        }
    };
    Error::new(ErrorKind::Setup, message)
}
