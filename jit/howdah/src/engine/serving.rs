//! What a [`Worker`](crate::web::Worker) needs of an engine.

use howdah_engine::Extent;
use howdah_runtime::response::ResponseSink;
use howdah_runtime::vm::Ending;
use howdah_runtime::{Array, Level, Vm};
use howdah_stdlib::web::{self, Outcome, Request};
use howdah_trace::Trace;

use crate::{Engine, Error, Interrupter};

/// The defaults that PHP has in a web server, where they are not those of its command.
const WEB_DEFAULTS: [(&str, &str); 3] = [("html_errors", "1"), ("implicit_flush", "0"), ("max_execution_time", "30")];

impl Engine {
    pub(crate) fn for_serving(mut self) -> Result<Self, Error> {
        self.with_vm(|vm| {
            for (name, value) in WEB_DEFAULTS {
                if !vm.ini.was_ever_set(name) {
                    vm.configure(name.as_bytes(), value.as_bytes()).expect("these are valid");
                }
            }
        })?;
        Ok(self)
    }

    /// An [interrupter](Self::interrupter) for the command's server, which can wait as long as the time limit allows.
    /// Regular expressions are then spared the checks that a prompt one needs. It is no part of the stable API.
    #[doc(hidden)]
    pub fn patient_interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }

    pub(crate) fn max_post_size(&mut self) -> Result<Option<u64>, Error> {
        // A script that reads the body itself may set a limit of its own.
        let size = |vm: &mut Vm| vm.ini.flag("enable_post_data_reading").then(|| vm.ini.int("post_max_size"));
        Ok(self.with_vm(size)?.and_then(|size| size.try_into().ok()).filter(|&size| size > 0))
    }

    pub(crate) fn sample_under(&mut self, topic: u32) {
        if self.ticking.is_some() {
            self.with_core(|core| core.with_vm(|vm| vm.sample_under(topic)));
        }
    }

    pub(crate) fn trace_so_far(&mut self, extent: Extent) -> Option<Trace> {
        self.with_core(|core| core.trace_so_far(0, extent))
    }

    /// Runs a request. Gives what became of it, and any fatal error. It fails if the engine had to abandon it.
    pub(crate) fn serve(
        &mut self,
        request: Request,
        sink: Box<dyn ResponseSink>,
    ) -> Result<(Outcome, Option<Error>), Error> {
        let served = self.with_vm(|vm| (web::serve(vm, request, sink), fatal_error(vm)));
        if served.is_err() {
            self.with_core(|core| core.with_vm(web::abandon));
        }
        served
    }

    /// Adds a line to PHP's log of errors.
    pub(crate) fn log(&mut self, message: &str) {
        self.with_core(|core| core.with_vm(|vm| vm.library().log(vm, message.as_bytes())));
    }

    pub(crate) fn set_following(&mut self, is_following: bool) {
        self.with_core(|core| core.set_following(is_following));
    }

    pub(crate) fn end_threads(&mut self) {
        self.with_core(howdah_engine::Engine::end_threads);
    }

    pub(crate) fn start_as_fork(&mut self) {
        self.with_core(|core| core.with_vm(|vm| vm.host.start_as_fork()));
    }
}

fn fatal_error(vm: &Vm) -> Option<Error> {
    let error = vm.errors.last.clone().filter(|error| error.level.0 & Level::FATAL != 0)?;
    Some(Error::of_ending(vm, Ending::Fatal(error, Array::new())))
}
