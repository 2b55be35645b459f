//! Answering a web request: what the request brings to a script, and what the script says of its response.

pub(crate) mod cookies;
pub(crate) mod form;
pub(crate) mod gateway;
pub mod headers;
pub(crate) mod multipart;
pub mod request;
pub(crate) mod superglobals;
pub(crate) mod uploads;

use howdah_runtime::response::ResponseSink;
pub use request::Request;

use crate::common::*;
use crate::engine::constants::PHP_VERSION;

/// How the scripts dealt with a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Answered,
    /// The router returned `false`, and the path names no script. The front end is to answer.
    Declined,
}

/// Runs a request from start to end, shutdown functions and destructors included. The VM must have run no other.
pub fn serve(vm: &mut Vm, mut request: Request, sink: Box<dyn ResponseSink>) -> Outcome {
    let router = request.router.take();
    let script = request.script.take();
    vm.note_real_folder(std::mem::take(&mut request.real_root));
    open_response(vm, sink);
    let mut outcome = Outcome::Answered;
    vm.run_to_end(|vm| {
        if let Some(script) = script.as_ref().filter(|_| vm.gateway().is_some()) {
            gateway::configure(vm, &request, script)?;
        }
        superglobals::fill(vm, request)?;
        vm.while_starting(crate::engine::environment::prepare_script);
        if let Some(router) = &router
            && vm.run_file(router)?.as_bool() != Some(false)
        {
            return Ok(());
        }
        match &script {
            Some(script) => run_in_own_folder(vm, script)?,
            None => outcome = Outcome::Declined,
        }
        Ok(())
    });
    outcome
}

/// Cleans up, without running PHP, after a request that could not be run to its end.
pub fn abandon(vm: &mut Vm) {
    uploads::remove_all(vm);
}

fn open_response(vm: &mut Vm, sink: Box<dyn ResponseSink>) {
    let response = &mut vm.output.response;
    let slow_after = sink.as_gateway().and_then(|gateway| gateway.slow_after());
    response.sink = Some(sink);
    response.head.status = Some(200);
    response.flushes_each_write = vm.ini.flag("implicit_flush");
    if vm.ini.flag("expose_php") {
        response.head.headers.push(format!("X-Powered-By: PHP/{PHP_VERSION}").into_bytes());
    }
    if let Some(allowed) = slow_after {
        vm.report_if_slower_than(allowed);
    }
}

fn run_in_own_folder(vm: &mut Vm, script: &[u8]) -> Result<()> {
    // If the folder is out of reach then so is the script, which is reported.
    let _ = vm.enter_folder_of(script);
    vm.between_auto_files(script, |vm| vm.run_file(script).map(drop))
}

/// Warns of something that is found before the script starts.
pub(crate) fn warn_at_startup(vm: &mut Vm, message: &str) {
    vm.while_starting(|vm| vm.warn(format!("PHP Request Startup: {message}")));
}
