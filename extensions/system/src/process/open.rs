//! `proc_open` and its kin.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use howdah_runtime::host::{self, Descriptor, Interest};
use howdah_stdlib::file::backends::Cast;
use howdah_stdlib::file::stream::Stream;
use nix::sys::wait::WaitStatus;

use super::child::{Child, command, in_shell, os_str, plain_file};
use crate::common::*;
use crate::net::connection::Connection;
use crate::net::stream::SocketStream;
use crate::trust;

/// A child's descriptors are numbered below this.
const MAX_DESCRIPTOR: i64 = 1024;

struct Process {
    child: Rc<Child>,
    command: Str,
    pipes: Vec<Resource>,
}

impl Native for Process {
    fn resource_kind(&self) -> &'static str {
        "process"
    }

    fn needs_closing(&self) -> bool {
        true
    }

    fn close(&self, vm: &mut Vm) -> Result<()> {
        self.pipes.iter().filter_map(Resource::native::<Stream>).try_for_each(|pipe| pipe.close(vm))
    }
}

/// What the script keeps of one of the child's descriptors.
enum OwnEnd {
    Pipe(OwnedFd, Interest),
    Terminal(OwnedFd),
    Socket(UnixStream),
}

/// One of the child's descriptors.
struct Channel {
    number: i32,
    childs: OwnedFd,
    own: Option<OwnEnd>,
}

type Ends = io::Result<(OwnedFd, Option<OwnEnd>)>;

fn duplicate(Descriptor(number): Descriptor) -> Ends {
    // SAFETY: it belongs to an open stream, or is a standard one, and is borrowed only for this call.
    Ok((unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned()?, None))
}

fn pipe(does_child_write: bool) -> Ends {
    let (reader, writer) = io::pipe()?;
    Ok(match does_child_write {
        true => (writer.into(), Some(OwnEnd::Pipe(reader.into(), Interest::Read))),
        false => (reader.into(), Some(OwnEnd::Pipe(writer.into(), Interest::Write))),
    })
}

/// Makes the channels that a `$descriptor_spec` asks for.
#[derive(Default)]
struct Plumber {
    channels: Vec<Channel>,
    /// All the descriptors that ask for a terminal share one.
    terminal: Option<(OwnedFd, OwnedFd)>,
}

impl Plumber {
    fn terminal(&mut self) -> Ends {
        let (own, childs) = match &self.terminal {
            Some(ends) => ends,
            None => {
                let opened = nix::pty::openpty(None, None)?;
                // The copies are closed on `exec`, unlike the originals.
                self.terminal.insert((opened.master.try_clone()?, opened.slave.try_clone()?))
            }
        };
        Ok((childs.try_clone()?, Some(OwnEnd::Terminal(own.try_clone()?))))
    }

    fn redirect(&self, vm: &mut Vm, spec: &Array) -> Result<Option<Ends>> {
        let Some(target) = spec.get(1).map(Value::read) else {
            return Err(vm.throw("ValueError", "Missing redirection target"));
        };
        let Some(target) = target.as_int() else {
            let given = vm.type_name(&target);
            return Err(vm.type_error(format!("Redirection target must be of type int, {given} given")));
        };
        match self.channels.iter().find(|channel| i64::from(channel.number) == target) {
            Some(channel) => Ok(Some(channel.childs.try_clone().map(|copy| (copy, None)))),
            None if matches!(target, 1 | 2) => Ok(Some(duplicate(Descriptor(target as i32)))),
            None => vm.fail_with(format!("Redirection target {target} not found")),
        }
    }

    fn described(&mut self, vm: &mut Vm, spec: &Array) -> Result<Option<Ends>> {
        let text = |vm: &mut Vm, position: i64, what: &str| match spec.get(position) {
            Some(value) => vm.to_str(value),
            None => Err(vm.throw("ValueError", format!("Missing {what}"))),
        };
        Ok(Some(match &*text(vm, 0, "handle qualifier")? {
            b"pipe" => pipe(text(vm, 1, "mode parameter for 'pipe'")?.starts_with(b"w")),
            b"socket" => UnixStream::pair().map(|(childs, own)| (childs.into(), Some(OwnEnd::Socket(own)))),
            b"null" => std::fs::File::options().read(true).write(true).open("/dev/null").map(|it| (it.into(), None)),
            b"pty" => self.terminal(),
            b"redirect" => return self.redirect(vm, spec),
            b"file" => {
                let path = text(vm, 1, "file name parameter for 'file'")?;
                let mode = text(vm, 2, "mode parameter for 'file'")?;
                let Some(file) = howdah_stdlib::file::open::open(vm, &path, &mode, false, None)? else {
                    return Ok(None);
                };
                return Ok(file.descriptor(vm, Cast::ToUse, true)?.map(duplicate));
            }
            other => return vm.fail_with(format!("{} is not a valid descriptor spec/mode", lossy(other))),
        }))
    }

    /// Gives false after a warning.
    fn add(&mut self, vm: &mut Vm, number: Key<'_>, spec: &Value) -> Result<bool> {
        let Key::Int(number) = number else {
            return Err(vm.invalid(2, "must be an integer indexed array only"));
        };
        vm.require((0..MAX_DESCRIPTOR).contains(&number), 2, "must only have keys between 0 and 1023")?;
        let ends = match spec.view() {
            View::Array(spec) => self.described(vm, spec)?,
            View::Resource(resource) => match resource.native::<Stream>() {
                Some(stream) => stream.descriptor(vm, Cast::ToUse, true)?.map(duplicate),
                None => return Err(vm.throw_here("TypeError", "supplied resource is not a valid stream resource")),
            },
            _ => return Err(vm.invalid(2, "must only contain arrays and streams")),
        };
        match ends {
            Some(Ok((childs, own))) => self.channels.push(Channel { number: number as i32, childs, own }),
            Some(Err(error)) => return vm.fail_with(format!("Unable to create pipe {}", host::describe(&error))),
            None => return Ok(false),
        }
        Ok(true)
    }
}

/// Has the child find a file under a number.
fn hand_over(command: &mut Command, number: i32, file: OwnedFd, above: i32) -> io::Result<()> {
    match number {
        0 => command.stdin(file),
        1 => command.stdout(file),
        2 => command.stderr(file),
        _ => {
            // It is moved above every number that the child gets, so that none of those overwrites it.
            let moved = nix::fcntl::fcntl(&file, nix::fcntl::F_DUPFD_CLOEXEC(above))?;
            // SAFETY: the descriptor is new. `dup2` may be called between `fork` and `exec`.
            unsafe {
                let moved = <OwnedFd as std::os::fd::FromRawFd>::from_raw_fd(moved);
                command.pre_exec(move || match libc::dup2(moved.as_raw_fd(), number) {
                    -1 => Err(io::Error::last_os_error()),
                    _ => Ok(()),
                })
            }
        }
    };
    Ok(())
}

/// The command, and the name that `proc_get_status` gives it.
fn command_of(vm: &mut Vm, given: &Value) -> Result<(Command, Str)> {
    let Some(words) = given.as_array() else {
        let line = vm.to_str(given)?;
        vm.require(!line.contains(&0), 1, "must not contain any null bytes")?;
        return Ok((in_shell(vm, &line), line));
    };
    let words = words.values().map(|word| vm.to_str(&word)).collect::<Result<Vec<Str>>>()?;
    vm.require(!words.is_empty(), 1, "must not be empty")?;
    if words[0].is_empty() {
        return Err(vm.throw("ValueError", "First element must contain a non-empty program name"));
    }
    if let Some(position) = words.iter().position(|word| word.contains(&0)) {
        return Err(vm.throw("ValueError", format!("Command array element {} contains a null byte", position + 1)));
    }
    let mut command = command(vm, &words[0]);
    command.args(words[1..].iter().map(|word| os_str(word)));
    Ok((command, words[0].clone()))
}

fn replace_environment(vm: &mut Vm, command: &mut Command, variables: &Array) -> Result<()> {
    command.env_clear();
    for (name, value) in variables {
        let value = vm.to_str(value)?;
        match (name, value.iter().position(|&byte| byte == b'=')) {
            _ if value.is_empty() => continue,
            (Key::Str(name), _) => command.env(os_str(name), os_str(&value)),
            (Key::Int(_), Some(equals)) => command.env(os_str(&value[..equals]), os_str(&value[equals + 1..])),
            (Key::Int(_), None) => continue,
        };
    }
    Ok(())
}

fn stream_of(vm: &mut Vm, end: OwnEnd) -> io::Result<Resource> {
    let (file, mode) = match end {
        OwnEnd::Pipe(end, Interest::Read) => (plain_file(vm, end, Some(Interest::Read))?, "r"),
        OwnEnd::Pipe(end, direction) => (plain_file(vm, end, Some(direction))?, "w"),
        OwnEnd::Terminal(end) => (plain_file(vm, end, None)?, "r+"),
        OwnEnd::Socket(socket) => {
            let connection = Connection::new(vm, socket.into())?;
            return Ok(SocketStream::open(vm, connection, "generic_socket").into_resource());
        }
    };
    Ok(Stream::open(vm, file, mode.as_bytes()).into_resource())
}

/// A stream, with the number that the child has for its other end.
type Numbered = (i32, Resource);

/// Starts the child, and gives the script's ends of its channels.
fn start(vm: &mut Vm, mut command: Command, channels: Vec<Channel>) -> io::Result<(Rc<Child>, Vec<Numbered>)> {
    let above = channels.iter().map(|channel| channel.number + 1).max().unwrap_or(0);
    let mut pipes = Vec::new();
    for Channel { number, childs, own } in channels {
        hand_over(&mut command, number, childs, above)?;
        if let Some(own) = own {
            pipes.push((number, stream_of(vm, own)?));
        }
    }
    Ok((Child::start(vm, command)?, pipes))
}

#[builtin]
fn proc_open(
    vm: &mut Vm,
    #[typed("array|string")] command: &Value,
    descriptor_spec: &Array,
    pipes: &Ref,
    cwd: Option<Path>,
    env_vars: Option<&Array>,
    // These are all for Windows.
    _options: Option<&Array>,
) -> Result<Option<Resource>> {
    if !trust::check(vm)? {
        return Ok(None);
    }
    let (mut command, name) = command_of(vm, command)?;
    if let Some(directory) = cwd {
        let absolute = howdah_stdlib::file::paths::absolute(vm, &directory);
        command.current_dir(os_str(absolute.as_deref().unwrap_or(&directory)));
    }
    if let Some(variables) = env_vars {
        replace_environment(vm, &mut command, variables)?;
    }
    let mut plumber = Plumber::default();
    for (number, spec) in descriptor_spec {
        if !plumber.add(vm, number, &spec.read())? {
            return Ok(None);
        }
    }
    let (child, ends) = match start(vm, command, plumber.channels) {
        Ok(started) => started,
        Err(error) => return vm.fail_with(format!("posix_spawn() failed: {}", host::describe(&error))),
    };
    let listed = ends.iter().map(|(number, end)| (KeyBuf::Int((*number).into()), Value::from(end)));
    vm.give_back(Some(pipes), listed.collect::<Array>())?;
    let pipes = ends.into_iter().map(|(_, end)| end).collect();
    Ok(Some(vm.new_resource(Rc::new(Process { child, command: name, pipes }))))
}

fn process_of(vm: &mut Vm, resource: &Resource) -> Result<Rc<Process>> {
    resource.native().ok_or_else(|| vm.throw_here("TypeError", "supplied resource is not a valid process resource"))
}

#[builtin]
fn proc_close(vm: &mut Vm, process: &Resource) -> Result<i64> {
    let open = process_of(vm, process)?;
    process.close();
    open.close(vm)?;
    open.child.wait(vm)
}

#[builtin]
fn proc_terminate(vm: &mut Vm, process: &Resource, #[default(15)] signal: i64) -> Result<bool> {
    let child = &process_of(vm, process)?.child;
    // Once it has been waited for, its id may be another process's.
    Ok(!child.has_ended() && crate::posix::send_signal(child.id.as_raw().into(), signal).is_ok())
}

#[builtin]
fn proc_get_status(vm: &mut Vm, process: &Resource) -> Result<Array> {
    let process = process_of(vm, process)?;
    let (mut exit_code, mut end_signal, mut stop_signal) = (-1, 0, 0);
    let status = process.child.status();
    match status {
        Some(WaitStatus::Exited(_, code)) => exit_code = code,
        Some(WaitStatus::Signaled(_, signal, _)) => end_signal = signal as i32,
        Some(WaitStatus::Stopped(_, signal)) => stop_signal = signal as i32,
        _ => {}
    }
    Ok(record! {
        "command" => &process.command, "pid" => process.child.id.as_raw(),
        "cached" => matches!(status, Some(WaitStatus::Exited(..))),
        "running" => status.is_some() && !process.child.has_ended(),
        "signaled" => end_signal != 0, "stopped" => stop_signal != 0,
        "exitcode" => exit_code, "termsig" => end_signal, "stopsig" => stop_signal,
    })
}
