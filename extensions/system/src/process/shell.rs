//! Running a line in the shell, with one pipe to it.

use std::cell::{Cell, RefCell};
use std::io;

use howdah_runtime::host::{self, Descriptor, Interest, Metadata};
use howdah_stdlib::file::backends::file::PlainFile;
use howdah_stdlib::file::backends::{Backend, Cast, Chunk, StreamOption};
use howdah_stdlib::file::stream::{CHUNK, Handle, Stream};

use super::child::{Child, in_shell, plain_file};
use crate::common::*;
use crate::trust;

/// A pipe to a child. Closing it waits for the child.
pub struct Pipe {
    file: RefCell<Option<Rc<PlainFile>>>,
    child: Rc<Child>,
    exit_code: Cell<i64>,
}

impl Pipe {
    fn start(vm: &mut Vm, line: &[u8], direction: Interest) -> io::Result<Self> {
        let mut command = in_shell(vm, line);
        let (reader, writer) = io::pipe()?;
        let own = if direction == Interest::Read {
            command.stdout(writer);
            reader.into()
        } else {
            command.stdin(reader);
            writer.into()
        };
        let file = Rc::new(plain_file(vm, own, Some(direction))?);
        Ok(Self { file: Some(file).into(), child: Child::start(vm, command)?, exit_code: Cell::new(-1) })
    }

    /// Starts a child, or warns.
    pub fn open(vm: &mut Vm, line: &[u8], mode: &[u8]) -> Result<Option<Handle>> {
        if !trust::check(vm)? {
            return Ok(None);
        }
        match Self::start(vm, line, if mode.starts_with(b"r") { Interest::Read } else { Interest::Write }) {
            Ok(pipe) => Ok(Some(Stream::open(vm, pipe, mode))),
            Err(error) => vm.fail_with(format!("Unable to fork [{}]: {}", lossy(line), host::describe(&error))),
        }
    }

    /// Closes a stream, and gives the exit code if it is a pipe's.
    pub fn finish(vm: &mut Vm, stream: &Stream) -> Result<i64> {
        stream.close(vm)?;
        Ok(stream.backend_as::<Self>().map_or(0, |pipe| pipe.exit_code.get()))
    }

    /// Uses the file, unless it is closed. If a limit ends the script meanwhile, the child ends too.
    fn with_file<T: Default>(&self, action: impl FnOnce(&PlainFile) -> Result<T>) -> Result<T> {
        let file = self.file.borrow().clone();
        file.map_or(Ok(T::default()), |file| action(&file)).inspect_err(|_| self.child.end())
    }
}

impl Backend for Pipe {
    fn kind(&self) -> &'static str {
        "STDIO"
    }

    fn read(&self, vm: &mut Vm, count: usize) -> Result<Chunk> {
        self.with_file(|file| file.read(vm, count))
    }

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        self.with_file(|file| file.write(vm, bytes))
    }

    fn metadata(&self, vm: &mut Vm) -> Result<Option<Metadata>> {
        self.with_file(|file| file.metadata(vm))
    }

    fn set_option(&self, vm: &mut Vm, option: StreamOption) -> Result<Option<bool>> {
        self.with_file(|file| file.set_option(vm, option))
    }

    fn is_blocking(&self, vm: &mut Vm) -> bool {
        self.file.borrow().as_ref().is_some_and(|file| file.is_blocking(vm))
    }

    fn descriptor(&self, vm: &mut Vm, cast: Cast, reports: bool) -> Result<Option<Descriptor>> {
        self.with_file(|file| file.descriptor(vm, cast, reports))
    }

    fn needs_closing(&self) -> bool {
        true
    }

    fn close(&self, vm: &mut Vm) -> Result<()> {
        self.file.take();
        self.child.wait(vm).map(|code| self.exit_code.set(code))
    }
}

fn run(vm: &mut Vm, command: Path) -> Result<Option<Handle>> {
    vm.not_empty(1, &command)?;
    Pipe::open(vm, &command, b"rb")
}

fn without_trailing_space(line: &[u8]) -> &[u8] {
    &line[..line.iter().rposition(|byte| !b" \t\n\r\x0b\x0c".contains(byte)).map_or(0, |last| last + 1)]
}

/// Runs a command, shows `visit` each line that it prints, and gives the last.
fn each_line(
    vm: &mut Vm,
    command: Path,
    result_code: Option<&Ref>,
    mut visit: impl FnMut(&mut Vm, &[u8]) -> Result<()>,
) -> Result<Option<Str>> {
    let Some(pipe) = run(vm, command)? else { return vm.give_back(result_code, -1).map(|()| None) };
    let mut last = Vec::new();
    while let Some(line) = pipe.read_line(vm)? {
        visit(vm, &line)?;
        last = line;
    }
    let code = Pipe::finish(vm, &pipe)?;
    vm.give_back(result_code, code).map(|()| Some(without_trailing_space(&last).into()))
}

#[builtin]
fn exec(vm: &mut Vm, command: Path, output: Option<&Ref>, result_code: Option<&Ref>) -> Result<Option<Str>> {
    let mut lines = output.and_then(|output| output.get().into_array().ok()).unwrap_or_default();
    let last = each_line(vm, command, result_code, |vm, line| {
        if output.is_some() {
            vm.reserve(line.len(), 1)?;
            lines.push(without_trailing_space(line));
        }
        Ok(())
    })?;
    vm.give_back(output, lines).map(|()| last)
}

#[builtin]
fn system(vm: &mut Vm, command: Path, result_code: Option<&Ref>) -> Result<Option<Str>> {
    each_line(vm, command, result_code, |vm, line| vm.echo(line))
}

#[builtin(returns = "?false")]
fn passthru(vm: &mut Vm, command: Path, result_code: Option<&Ref>) -> Result<Value> {
    let Some(pipe) = run(vm, command)? else { return vm.give_back(result_code, -1).map(|()| Value::FALSE) };
    while let Some(bytes) = pipe.read(vm, CHUNK)?.filter(|bytes| !bytes.is_empty()) {
        vm.echo(&bytes)?;
    }
    let code = Pipe::finish(vm, &pipe)?;
    vm.give_back(result_code, code).map(|()| Value::NULL)
}

#[builtin]
fn shell_exec(vm: &mut Vm, command: Path) -> Result<Option<Nullable<Vec<u8>>>> {
    let Some(pipe) = run(vm, command)? else { return Ok(None) };
    let printed = pipe.read_rest(vm, usize::MAX)?;
    Pipe::finish(vm, &pipe)?;
    Ok(Some(Nullable(Some(printed).filter(|printed| !printed.is_empty()))))
}

#[builtin]
fn popen(vm: &mut Vm, command: Path, mode: &[u8]) -> Result<Option<Resource>> {
    let is_valid = matches!(mode, b"r" | b"rb" | b"re" | b"w" | b"wb" | b"we");
    vm.require(is_valid, 2, r#"must be one of "r", "rb", "w", or "wb""#)?;
    Ok(Pipe::open(vm, &command, mode)?.map(Handle::into_resource))
}

#[builtin]
fn pclose(vm: &mut Vm, handle: Rc<Stream>) -> Result<i64> {
    Pipe::finish(vm, &handle)
}
