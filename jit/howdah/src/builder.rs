//! Saying what an engine may do, before it is made.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use howdah_bytecode::MAX_SOURCE_BYTES;
use howdah_compiler::settings::{Named, Settings};
use howdah_engine::Dump;
use howdah_stdlib::{IniOrigin, IniSource};

use crate::host::{Access, Ambient, FileSystem, Machine, NativeHost, Sandbox, Streams};
use crate::source::read_bounded;
use crate::{Engine, Error, ErrorKind};

/// When PHP is compiled to machine code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum JitMode {
    /// Once it is hot, in the background.
    #[default]
    On,
    /// Never.
    Off,
    /// At once, and any failure of the compiler is a fatal error. This is for testing.
    Eager,
}

/// Makes an [`Engine`]. Unless told otherwise, that has no files, no environment, no input and no time
/// limit, may use 128 MiB, and has its output captured.
#[derive(Default)]
#[must_use]
pub struct Builder {
    pub(crate) memory_limit: Option<usize>,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) is_trusted: bool,
    pub(crate) args: Vec<Vec<u8>>,
    pub(crate) records_trace: bool,
    ini: Vec<Ini>,
    grants: Vec<(PathBuf, Access)>,
    environment: Vec<(Vec<u8>, Vec<u8>)>,
    binary: Option<PathBuf>,
    streams: Streams,
    jit: JitMode,
    jit_settings: Vec<(String, String)>,
    dumps: Vec<String>,
}

/// Somewhere that settings come from.
enum Ini {
    File(PathBuf),
    Directory(PathBuf),
    Text(Vec<u8>),
}

fn bytes(text: impl AsRef<OsStr>) -> Vec<u8> {
    text.as_ref().as_bytes().to_vec()
}

impl Builder {
    /// Limits PHP's values and frames to this many bytes, which is at most 3 GiB. PHP can't raise it.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.memory_limit = Some(bytes);
        self
    }

    /// Limits each load, call or run to this long on the clock. PHP can't extend it.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = Some(limit);
        self
    }

    /// Lets PHP read, list and include what is in a folder, at any depth.
    pub fn allow_read(mut self, folder: impl Into<PathBuf>) -> Self {
        self.grants.push((folder.into(), Access::Read));
        self
    }

    /// Lets PHP make, change and remove what is in a folder, and read it too.
    pub fn allow_write(mut self, folder: impl Into<PathBuf>) -> Self {
        self.grants.push((folder.into(), Access::Write));
        self
    }

    /// Adds a variable to the environment that PHP sees.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.environment.push((bytes(name), bytes(value)));
        self
    }

    /// Gives PHP what the `php` command would: all of this process's files and environment. It may also
    /// change `memory_limit` and `max_execution_time` as it likes, within any limits that are set here.
    pub fn trusted(mut self) -> Self {
        self.is_trusted = true;
        self
    }

    /// Reads settings from a `php.ini`. Of several sources, the last to name a setting decides.
    pub fn ini_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.ini.push(Ini::File(path.into()));
        self
    }

    /// Reads settings from each `.ini` file in a directory, in order of name.
    pub fn ini_directory(mut self, path: impl Into<PathBuf>) -> Self {
        self.ini.push(Ini::Directory(path.into()));
        self
    }

    /// Reads settings from text in the syntax of `php.ini`, such as `error_reporting = E_ALL & ~E_NOTICE`.
    pub fn ini(mut self, text: impl Into<Vec<u8>>) -> Self {
        self.ini.push(Ini::Text(text.into()));
        self
    }

    /// Sets `$argv`, which starts with the script's name.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args = args.into_iter().map(bytes).collect();
        self
    }

    /// Sets `PHP_BINARY` for a [trusted](Self::trusted) engine: the program by which scripts start other scripts.
    pub fn php_binary(mut self, path: impl Into<PathBuf>) -> Self {
        self.binary = Some(path.into());
        self
    }

    /// Sends the output to a writer rather than capturing it. It is flushed at the end of each call.
    pub fn output(mut self, writer: impl Write + 'static) -> Self {
        self.streams.send_output_to(Box::new(writer));
        self
    }

    /// Sends PHP's standard error to a writer rather than dropping it.
    pub fn error_output(mut self, writer: impl Write + 'static) -> Self {
        self.streams.send_errors_to(Box::new(writer));
        self
    }

    /// Connects PHP to this process's standard input, output and error.
    pub fn inherit_stdio(mut self) -> Self {
        self.streams = Streams::of_process();
        self
    }

    /// Says when PHP is compiled.
    pub fn jit(mut self, mode: JitMode) -> Self {
        self.jit = mode;
        self
    }

    /// Tunes the JIT, as `-d jit.NAME=VALUE` does. `name` is without `jit.`.
    pub fn jit_setting(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.jit_settings.push((name.into(), value.into()));
        self
    }

    /// Prints stages of compilation to PHP's standard error, as `--dump` does.
    pub fn dump(mut self, stages: impl Into<String>) -> Self {
        self.dumps.push(stages.into());
        self
    }

    /// Records what the JIT does, for [`Engine::trace_json`].
    pub fn record_trace(mut self) -> Self {
        self.records_trace = true;
        self
    }

    /// Makes the engine. It fails if a setting is wrong, or a folder can't be opened.
    pub fn build(self) -> Result<Engine, Error> {
        Engine::start(self)
    }

    /// `None` with the JIT off.
    pub(crate) fn tuning(&self) -> Result<Option<Settings>, Error> {
        let mut settings = if self.jit == JitMode::Eager { Settings::eager() } else { Settings::default() };
        for (name, value) in &self.jit_settings {
            settings.set(name, value).map_err(|error| Error::new(ErrorKind::Setup, error))?;
        }
        Ok((self.jit != JitMode::Off).then_some(settings))
    }

    pub(crate) fn stages(&self) -> Result<Vec<Dump>, Error> {
        let unknown = || Error::new(ErrorKind::Setup, format!("--dump takes any of {}", Dump::all_names()));
        let lists: Option<Vec<_>> = self.dumps.iter().map(|stages| Dump::list(stages)).collect();
        Ok(lists.ok_or_else(unknown)?.concat())
    }

    pub(crate) fn ini_sources(&self) -> Result<Vec<IniSource>, Error> {
        let mut sources = Vec::new();
        for ini in &self.ini {
            match ini {
                Ini::Text(text) => sources.push(IniSource { origin: IniOrigin::Option, text: text.clone() }),
                Ini::File(path) => sources.push(read_ini(path, IniOrigin::File)?),
                Ini::Directory(directory) => {
                    for path in ini_files_in(directory).map_err(|error| unreadable(directory, &error))? {
                        sources.push(read_ini(&path, IniOrigin::Scanned)?);
                    }
                }
            }
        }
        Ok(sources)
    }

    pub(crate) fn take_host(&mut self) -> Result<NativeHost, Error> {
        let (files, mut environment): (Box<dyn FileSystem>, _) = if self.is_trusted {
            (Box::new(Ambient), std::env::vars_os().map(|(name, value)| (bytes(name), bytes(value))).collect())
        } else {
            let mut sandbox = Sandbox::default();
            for (folder, access) in &self.grants {
                let refuse = |error| Error::new(ErrorKind::Setup, format!("can't open {}: {error}", folder.display()));
                sandbox.grant(folder, *access).map_err(refuse)?;
            }
            (Box::new(sandbox), Vec::new())
        };
        environment.append(&mut self.environment);
        let mut host = NativeHost::new(std::mem::take(&mut self.streams), files, environment);
        host.machine = self.is_trusted.then(|| Machine { executable: self.binary.take() });
        Ok(host)
    }
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::new(ErrorKind::Setup, format!("can't read {}: {error}", path.display()))
}

fn read_ini(path: &Path, origin: fn(Vec<u8>) -> IniOrigin) -> Result<IniSource, Error> {
    let text = File::open(path).and_then(read_bounded).map_err(|error| unreadable(path, &error))?;
    if text.len() > MAX_SOURCE_BYTES {
        return Err(unreadable(path, &io::ErrorKind::FileTooLarge.into()));
    }
    Ok(IniSource { origin: origin(bytes(path)), text })
}

fn ini_files_in(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = directory.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ini") && path.is_file());
    paths.sort();
    Ok(paths)
}
