//! The encoding and the options that regular expressions have.

use crate::common::*;
use crate::mbstring::catalog::{self, UTF_8};
use crate::mbstring::encoding::Encoding;
use crate::mbstring::settings::charset_setting;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Options {
    pub ignores_case: bool,
    pub is_extended: bool,
    pub dot_matches_all: bool,
    /// Whether `^` and `$` ignore the line breaks within a subject.
    pub is_one_line: bool,
    pub finds_longest: bool,
    pub skips_empty: bool,
    pub syntax: u8,
}

impl Default for Options {
    fn default() -> Self {
        Self { dot_matches_all: true, is_one_line: true, ..Self::NONE }
    }
}

impl Options {
    const NONE: Self = Self {
        ignores_case: false,
        is_extended: false,
        dot_matches_all: false,
        is_one_line: false,
        finds_longest: false,
        skips_empty: false,
        syntax: b'r',
    };

    /// The options that some letters stand for, or else the request's own.
    pub fn given(vm: &mut Vm, letters: Option<&[u8]>) -> Result<Self> {
        let Some(letters) = letters else { return Ok(vm.extension::<Choices>().options) };
        let mut options = Self::NONE;
        for &letter in letters {
            match letter {
                b'i' => options.ignores_case = true,
                b'x' => options.is_extended = true,
                b'm' => options.dot_matches_all = true,
                b's' => options.is_one_line = true,
                b'p' => options = Self { dot_matches_all: true, is_one_line: true, ..options },
                b'l' => options.finds_longest = true,
                b'n' => options.skips_empty = true,
                b'j' | b'u' | b'g' | b'c' | b'r' | b'z' | b'b' | b'd' => options.syntax = letter,
                _ => return Err(vm.throw("ValueError", format!("Option \"{}\" is not supported", char::from(letter)))),
            }
        }
        Ok(options)
    }

    fn letters(self) -> Vec<u8> {
        let letters = [
            (self.ignores_case, b'i'),
            (self.is_extended, b'x'),
            (self.dot_matches_all && self.is_one_line, b'p'),
            (self.dot_matches_all && !self.is_one_line, b'm'),
            (self.is_one_line && !self.dot_matches_all, b's'),
            (self.finds_longest, b'l'),
            (self.skips_empty, b'n'),
            (true, self.syntax),
        ];
        letters.into_iter().filter(|(is_on, _)| *is_on).map(|(_, letter)| letter).collect()
    }
}

#[derive(Default)]
struct Choices {
    options: Options,
    encoding: Option<&'static Encoding>,
}

/// The name under which regular expressions know an encoding, if they do.
fn regex_name(encoding: &Encoding) -> Option<&'static str> {
    Some(match encoding.name {
        "UTF-32" | "UTF-32BE" => "UCS-4",
        "UTF-32LE" => "UCS-4LE",
        "UTF-16BE" => "UTF-16",
        "eucJP-win" => "EUC-JP",
        "CP932" | "SJIS-win" => "SJIS",
        "BIG-5" => "BIG5",
        "KOI8-R" => "KOI8R",
        "UCS-4" | "UCS-4LE" | "UTF-16" | "UTF-16LE" | "UTF-8" | "ASCII" | "EUC-JP" | "SJIS" => encoding.name,
        "EUC-CN" | "EUC-TW" | "EUC-KR" => encoding.name,
        name if name.starts_with("ISO-8859-") => name,
        _ => return None,
    })
}

fn usable(name: &[u8]) -> Option<&'static Encoding> {
    catalog::find(if name.eq_ignore_ascii_case(b"BIG5") { b"BIG-5" } else { name })
        .filter(|it| regex_name(it).is_some())
}

pub fn regex_encoding(vm: &mut Vm) -> &'static Encoding {
    let chosen = vm.extension::<Choices>().encoding;
    chosen
        .or_else(|| usable(charset_setting(&vm.ini, "mbstring.internal_encoding", "internal_encoding")))
        .unwrap_or(&UTF_8)
}

#[builtin(returns = "string|bool")]
fn mb_regex_encoding(vm: &mut Vm, encoding: Option<&Str>) -> Result<Value> {
    let Some(name) = encoding else { return Ok(regex_name(regex_encoding(vm)).into()) };
    let encoding = usable(name).ok_or_else(|| vm.invalid(1, format!("must be a valid encoding, \"{name}\" given")))?;
    vm.extension::<Choices>().encoding = Some(encoding);
    Ok(Value::TRUE)
}

#[builtin]
fn mb_regex_set_options(vm: &mut Vm, options: Option<&[u8]>) -> Result<Vec<u8>> {
    let options = Options::given(vm, options)?;
    Ok(std::mem::replace(&mut vm.extension::<Choices>().options, options).letters())
}
