//! Reading the command line, which follows `php`'s.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use howdah::{Builder, Engine, JitMode};
use howdah_compiler::settings::Settings;

use super::fastcgi::{FastCgiOptions, WORKER_OPTION};
use super::ini::IniOptions;
use super::serve::{ServerOptions, parse_workers};
use super::task::Task;
use crate::inspect::Inspection;

/// Where the PHP comes from.
#[derive(Debug, PartialEq, Eq)]
pub enum Source {
    File(Vec<u8>),
    Code(Vec<u8>),
    Stdin,
}

pub enum Request {
    Help,
    Version,
    Run(Box<Run>),
}

pub struct Run {
    pub source: Source,
    pub task: Task,
    pub script_args: Vec<Vec<u8>>,
    pub ini: IniOptions,
    jit: JitMode,
    jit_settings: Vec<(String, String)>,
    dumps: Vec<String>,
    is_sandboxed: bool,
    readable: Vec<PathBuf>,
    writable: Vec<PathBuf>,
    pub stats: Option<PathBuf>,
    pub inspection: Inspection,
    pub server: ServerOptions,
    pub fastcgi: FastCgiOptions,
}

impl Run {
    /// The engine that the options ask for. A grant means nothing outside the sandbox, so it implies that.
    pub fn builder(&self) -> Builder {
        let is_serving = self.server.address.is_some() || self.fastcgi.address.is_some();
        let mut builder = self.ini.apply_to(Engine::builder().inherit_stdio().jit(self.jit), is_serving);
        if !self.is_sandboxed && self.readable.is_empty() && self.writable.is_empty() {
            builder = builder.trusted();
        }
        if let Ok(path) = std::env::current_exe() {
            builder = builder.php_binary(path);
        }
        if self.inspection.wants_trace() {
            builder = builder.record_trace();
        }
        builder = self.readable.iter().fold(builder, Builder::allow_read);
        builder = self.writable.iter().fold(builder, Builder::allow_write);
        builder = self.dumps.iter().fold(builder, Builder::dump);
        self.jit_settings.iter().fold(builder, |builder, (name, value)| builder.jit_setting(name, value))
    }
}

/// Each option's short and long names, and whether it takes a value.
const OPTIONS: &[(Option<u8>, &str, bool)] = &[
    (Some(b'f'), "file", true),
    (Some(b'r'), "run", true),
    (Some(b'l'), "syntax-check", false),
    (Some(b'w'), "strip", false),
    (Some(b's'), "syntax-highlight", false),
    (None, "syntax-highlighting", false),
    (Some(b'a'), "interactive", false),
    (Some(b'B'), "process-begin", true),
    (Some(b'R'), "process-code", true),
    (Some(b'F'), "process-file", true),
    (Some(b'E'), "process-end", true),
    (Some(b'm'), "modules", false),
    (Some(b'i'), "info", false),
    (None, "ini", false),
    (None, "rf", true),
    (None, "rfunction", true),
    (None, "rc", true),
    (None, "rclass", true),
    (None, "re", true),
    (None, "rextension", true),
    (None, "rz", true),
    (None, "rzendextension", true),
    (None, "ri", true),
    (None, "rextinfo", true),
    (Some(b'C'), "no-chdir", false),
    (Some(b'd'), "define", true),
    (Some(b'c'), "php-ini", true),
    (Some(b'n'), "no-php-ini", false),
    (Some(b'S'), "server", true),
    (Some(b't'), "docroot", true),
    (Some(b'q'), "no-header", false),
    (Some(b'v'), "version", false),
    (Some(b'h'), "help", false),
    (Some(b'?'), "help", false),
    (None, "workers", true),
    (None, "fastcgi", true),
    (None, "user", true),
    (None, "max-queue", true),
    (None, "request-timeout", true),
    (None, "slow-after", true),
    (None, WORKER_OPTION, false),
    (None, "sandbox", false),
    (None, "allow-read", true),
    (None, "allow-write", true),
    (None, "jit", true),
    (None, "dump", true),
    (None, "stats", true),
    (None, "trace", true),
    (None, "explain", false),
    (None, "explore", false),
    (None, "port", true),
];

type Words = std::collections::VecDeque<Vec<u8>>;

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn split_at_equals(word: &[u8]) -> (&[u8], Option<&[u8]>) {
    word.iter().position(|&byte| byte == b'=').map_or((word, None), |at| (&word[..at], Some(&word[at + 1..])))
}

/// Takes the next option off the front, as its long name and its value, unless the options are over.
fn next_option(words: &mut Words) -> Result<Option<(&'static str, Vec<u8>)>, String> {
    let Some(word) = words.pop_front_if(|word| word.len() > 1 && word[0] == b'-' && word != b"--") else {
        return Ok(None);
    };
    let (option, attached) = match word.strip_prefix(b"--").map(split_at_equals) {
        Some((b"ini", Some(b"diff"))) => return Ok(Some(("ini=diff", Vec::new()))),
        Some((name, value)) => (OPTIONS.iter().find(|option| option.1.as_bytes() == name), value),
        None => {
            (OPTIONS.iter().find(|option| option.0 == Some(word[1])), Some(&word[2..]).filter(|rest| !rest.is_empty()))
        }
    };
    let &(_, name, takes_value) = option.ok_or_else(|| format!("unknown option {}", text(&word)))?;
    match (takes_value, attached) {
        (true, Some(value)) => Ok(Some((name, value.to_vec()))),
        (true, None) => Ok(Some((name, words.pop_front().ok_or_else(|| format!("{} needs a value", text(&word)))?))),
        (false, Some(_)) if word[1] == b'-' => Err(format!("--{name} takes no value")),
        (false, more_flags) => {
            more_flags.into_iter().for_each(|flags| words.push_front([b"-", flags].concat()));
            Ok(Some((name, Vec::new())))
        }
    }
}

pub fn parse(words: impl Iterator<Item = OsString>) -> Result<Request, String> {
    let mut words: Words = words.map(OsString::into_vec).collect();
    let mut run = Run {
        source: Source::Stdin,
        task: Task::Run,
        script_args: Vec::new(),
        ini: IniOptions::default(),
        jit: JitMode::On,
        jit_settings: Vec::new(),
        dumps: Vec::new(),
        is_sandboxed: false,
        readable: Vec::new(),
        writable: Vec::new(),
        stats: None,
        inspection: Inspection::default(),
        server: ServerOptions::default(),
        fastcgi: FastCgiOptions::default(),
    };
    while let Some((option, value)) = next_option(&mut words)? {
        match option {
            "help" => return Ok(Request::Help),
            "version" => return Ok(Request::Version),
            "file" | "run" if run.source != Source::Stdin => return Err("give only one of -f and -r, once".to_owned()),
            "file" => run.source = Source::File(value),
            "run" => run.source = Source::Code(value),
            // It asks CGI not to change to the script's folder, which the command never does.
            "no-chdir" => {}
            "define" => {
                let (name, value) = split_at_equals(&value);
                let value = value.unwrap_or(b"1");
                match name.strip_prefix(b"jit.") {
                    Some(name) => run.jit_settings.push((text(name), text(value))),
                    None => run.ini.define(name, value),
                }
            }
            "server" => run.server.address = Some(text(&value)),
            "docroot" => run.server.root = Some(OsString::from_vec(value).into()),
            "no-header" => run.server.is_quiet = true,
            "workers" => run.server.workers = Some(parse_workers("--workers", &value)?),
            "fastcgi" | "user" | "max-queue" | "request-timeout" | "slow-after" | WORKER_OPTION => {
                run.fastcgi.set(option, text(&value))?;
            }
            "sandbox" => run.is_sandboxed = true,
            "allow-read" => run.readable.push(OsString::from_vec(value).into()),
            "allow-write" => run.writable.push(OsString::from_vec(value).into()),
            "jit" => {
                run.jit = match &value[..] {
                    b"on" => JitMode::On,
                    b"off" => JitMode::Off,
                    b"eager" => JitMode::Eager,
                    _ => return Err("--jit takes one of on, off, eager".to_owned()),
                }
            }
            "dump" => run.dumps.push(text(&value)),
            "stats" => run.stats = Some(OsString::from_vec(value).into()),
            "trace" | "explain" | "explore" | "port" => run.inspection.set(option, value)?,
            "php-ini" => run.ini.path = Some(OsString::from_vec(value).into()),
            "no-php-ini" => run.ini.ignores_environment = true,
            _ => run.task.choose(option, value)?,
        }
    }
    if words.pop_front_if(|word| word == b"--").is_none() && run.source == Source::Stdin && run.task.takes_script() {
        run.source = words.pop_front().filter(|file| file != b"-").map_or(Source::Stdin, Source::File);
    }
    if !run.task.takes_script() && run.source != Source::Stdin {
        return Err("-f and -r can't be combined with an option that runs something else".to_owned());
    }
    run.script_args = words.into();
    Ok(Request::Run(Box::new(run)))
}

pub fn help() -> String {
    let mut help = include_str!("usage.txt").to_owned();
    for setting in Settings::default().describe() {
        help += &format!("  {:<30}{}\n", format!("jit.{}={}", setting.name, setting.value), setting.help);
    }
    help
}
