//! Starting a child process in the script's surroundings, and waiting for it.

use std::cell::Cell;
use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use howdah_runtime::host::{Descriptor, Interest};
use howdah_stdlib::engine::environment::getenv;
use howdah_stdlib::file::backends::file::PlainFile;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use crate::common::*;

const SHORTEST_PAUSE: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(5);

pub fn os_str(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}

/// A command that runs a line in the system's shell.
pub fn in_shell(vm: &mut Vm, line: &[u8]) -> Command {
    let mut shell = command(vm, b"/bin/sh");
    shell.arg0("sh").arg("-c").arg(os_str(line));
    shell
}

/// A command with the script's environment, directory and umask, which are not those of the process.
pub fn command(vm: &mut Vm, program: &[u8]) -> Command {
    let mut command = Command::new(os_str(program));
    command.env_clear();
    for (name, value) in &getenv(vm, None, false).and_then(|all| all.into_array().ok()).unwrap_or_default() {
        command.env(os_str(&name.to_str()), os_str(value.as_str().map_or(&[], Str::as_bytes)));
    }
    if let Ok(directory) = vm.host.real_path(b".") {
        command.current_dir(os_str(&directory));
    }
    if let Some(mask) = vm.host.changed_umask() {
        // SAFETY: `umask` may be called between `fork` and `exec`.
        unsafe {
            command.pre_exec(move || {
                libc::umask(mask as libc::mode_t);
                Ok(())
            })
        };
    }
    command
}

/// One end of a pipe, as a file that the script can use in one direction.
pub fn plain_file(vm: &mut Vm, end: OwnedFd, direction: Option<Interest>) -> io::Result<PlainFile> {
    Ok(PlainFile::new(vm.host.open_descriptor(Descriptor(end.as_raw_fd()))?).only_for(direction))
}

pub struct Child {
    pub id: Pid,
    /// How it ended, once that is known. The system says it only once.
    ending: Cell<Option<WaitStatus>>,
}

/// The children of a request. A server ends those that still run when the request does.
#[derive(Default)]
struct Children {
    all: Vec<Rc<Child>>,
    end_with_request: bool,
}

impl Drop for Children {
    fn drop(&mut self) {
        if self.end_with_request {
            self.all.iter().for_each(|child| child.end());
        }
    }
}

impl Child {
    /// Takes the command, so that the child is left as the only owner of its ends of any pipes.
    pub fn start(vm: &mut Vm, mut command: Command) -> io::Result<Rc<Self>> {
        // What the script has printed comes before what the child prints. A failure shows at the next write.
        let _ = vm.host.flush_output();
        let id = Pid::from_raw(command.spawn()?.id() as i32);
        let child = Rc::new(Self { id, ending: Cell::new(None) });
        let end_with_request = vm.is_serving();
        let children = vm.extension::<Children>();
        children.end_with_request = end_with_request;
        // One that only this list holds is looked at, so that it isn't left a zombie.
        children.all.retain(|child| Rc::strong_count(child) > 1 || child.is_running());
        children.all.push(child.clone());
        Ok(child)
    }

    pub fn has_ended(&self) -> bool {
        self.ending.get().is_some()
    }

    /// What has become of it. `None` if something else has waited for it.
    pub fn status(&self) -> Option<WaitStatus> {
        if self.has_ended() {
            return self.ending.get();
        }
        let status = waitpid(self.id, Some(WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED)).ok()?;
        if matches!(status, WaitStatus::Exited(..) | WaitStatus::Signaled(..)) {
            self.ending.set(Some(status));
        }
        Some(status)
    }

    fn is_running(&self) -> bool {
        self.status().is_some() && !self.has_ended()
    }

    /// Waits for it to end, and gives its exit code or its signal. If a limit ends the script first, it ends too.
    pub fn wait(&self, vm: &mut Vm) -> Result<i64> {
        let mut pause = SHORTEST_PAUSE;
        while self.is_running() {
            vm.sleep(pause).inspect_err(|_| self.end())?;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        howdah_stdlib::file::status::forget_status(vm);
        Ok(match self.ending.get() {
            Some(WaitStatus::Exited(_, code)) => code.into(),
            Some(WaitStatus::Signaled(_, signal, _)) => signal as i64,
            _ => -1,
        })
    }

    /// Kills it, unless it has ended.
    pub fn end(&self) {
        if self.is_running() && kill(self.id, Signal::SIGKILL).is_ok() {
            self.ending.set(waitpid(self.id, None).ok());
        }
    }
}
