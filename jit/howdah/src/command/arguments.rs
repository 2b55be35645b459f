//! Reading the command line, which follows `php`'s.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use howdah_compiler::named_enum;
use howdah_compiler::settings::{Named, Settings};
use howdah_engine::Dump;

use crate::inspect::Inspection;

named_enum! {
    JitMode {
        On = "on",
        Off = "off",
        Eager = "eager",
    }
}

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
    /// Only check the syntax. Then the script's arguments are further files.
    pub is_lint: bool,
    pub script_args: Vec<Vec<u8>>,
    pub ini: Vec<(Vec<u8>, Vec<u8>)>,
    /// `None` with the JIT off.
    pub jit: Option<Settings>,
    pub dumps: Vec<Dump>,
    pub stats: Option<PathBuf>,
    pub inspection: Inspection,
}

/// Each option's short and long names, and whether it takes a value.
const OPTIONS: [(Option<u8>, &str, bool); 15] = [
    (Some(b'f'), "file", true),
    (Some(b'r'), "run", true),
    (Some(b'l'), "syntax-check", false),
    (Some(b'd'), "define", true),
    (Some(b'n'), "no-php-ini", false),
    (Some(b'v'), "version", false),
    (Some(b'h'), "help", false),
    (Some(b'?'), "help", false),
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
        is_lint: false,
        script_args: Vec::new(),
        ini: Vec::new(),
        jit: None,
        dumps: Vec::new(),
        stats: None,
        inspection: Inspection::default(),
    };
    let (mut mode, mut jit_settings) = (JitMode::On, Vec::new());
    while let Some((option, value)) = next_option(&mut words)? {
        match option {
            "help" => return Ok(Request::Help),
            "version" => return Ok(Request::Version),
            "file" | "run" if run.source != Source::Stdin => return Err("give only one of -f and -r, once".to_owned()),
            "file" => run.source = Source::File(value),
            "run" => run.source = Source::Code(value),
            "syntax-check" => run.is_lint = true,
            "define" => {
                let (name, value) = split_at_equals(&value);
                let value = value.unwrap_or(b"1");
                match name.strip_prefix(b"jit.") {
                    Some(name) => jit_settings.push((text(name), text(value))),
                    None => run.ini.push((name.to_vec(), value.to_vec())),
                }
            }
            "jit" => {
                mode = JitMode::named(&text(&value))
                    .ok_or_else(|| format!("--jit takes one of {}", JitMode::all_names()))?
            }
            "dump" => run
                .dumps
                .extend(Dump::list(&text(&value)).ok_or_else(|| format!("--dump takes any of {}", Dump::all_names()))?),
            "stats" => run.stats = Some(OsString::from_vec(value).into()),
            "trace" | "explain" | "explore" | "port" => run.inspection.set(option, value)?,
            // Howdah reads no php.ini, so `-n` has nothing to turn off.
            _ => {}
        }
    }
    if words.pop_front_if(|word| word == b"--").is_none() && run.source == Source::Stdin {
        run.source = words.pop_front().filter(|file| file != b"-").map_or(Source::Stdin, Source::File);
    }
    run.script_args = words.into();
    let mut settings = if mode == JitMode::Eager { Settings::eager() } else { Settings::default() };
    jit_settings.iter().try_for_each(|(name, value)| settings.set(name, value)).map_err(|error| error.to_string())?;
    run.jit = (mode != JitMode::Off).then_some(settings);
    Ok(Request::Run(Box::new(run)))
}

pub fn help() -> String {
    let mut help = include_str!("usage.txt").to_owned();
    for setting in Settings::default().describe() {
        help += &format!("  {:<30}{}\n", format!("jit.{}={}", setting.name, setting.value), setting.help);
    }
    help
}
