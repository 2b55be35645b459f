//! The settings of `mbstring`, and the functions that override them for the rest of a request.

use howdah_runtime::ini::{Derived, Settings};

use super::catalog::{self, UTF_8};
use super::detect::{detect_order, parse_list};
use super::encoding::Encoding;
use super::http::{Output, output_encoding};
use super::language::Language;
use crate::common::*;

pub const SETTINGS: &[Setting] = &[
    Setting::unset("mbstring.detect_order").checked(is_list).applied(apply_detect_order),
    Setting::new("mbstring.encoding_translation", "0").per_directory().default_only(),
    Setting::unset("mbstring.http_input").checked(check_http_input),
    Setting::unset("mbstring.http_output").checked(check_http_output).applied(|vm, _| state(vm).http_output = None),
    Setting::new("mbstring.http_output_conv_mimetypes", r"^(text/|application/xhtml\+xml)"),
    Setting::unset("mbstring.internal_encoding").checked(check_internal).applied(|vm, _| state(vm).internal = None),
    Setting::new("mbstring.language", "neutral")
        .checked(|_, name| Ok(Language::named(name).is_some()))
        .applied(apply_language),
    Setting::new("mbstring.regex_retry_limit", "1000000"),
    Setting::new("mbstring.regex_stack_limit", "100000"),
    Setting::new("mbstring.strict_detection", "0"),
    Setting::unset("mbstring.substitute_character").applied(apply_substitute),
];

/// What stands for a character that is malformed, or that an encoding lacks.
#[derive(Clone, Copy)]
pub enum Substitute {
    Char(u32),
    Nothing,
    /// `U+20AC`
    Long,
    /// `&#x20AC;`
    Entity,
}

impl Default for Substitute {
    fn default() -> Self {
        Self::Char('?'.into())
    }
}

impl Substitute {
    fn named(name: &[u8]) -> Option<Self> {
        match &name.to_ascii_lowercase()[..] {
            b"none" => Some(Self::Nothing),
            b"long" => Some(Self::Long),
            b"entity" => Some(Self::Entity),
            _ => None,
        }
    }

    fn describe(self) -> Value {
        match self {
            Self::Char(code) => code.into(),
            Self::Nothing => "none".into(),
            Self::Long => "long".into(),
            Self::Entity => "entity".into(),
        }
    }
}

/// What a request has chosen. Where it has chosen nothing, the settings decide.
#[derive(Default)]
pub struct State {
    pub internal: Option<&'static Encoding>,
    pub http_output: Option<Output>,
    pub detect_order: Option<Vec<&'static Encoding>>,
    pub substitute: Substitute,
    /// How many characters conversions have lost.
    pub illegal_chars: usize,
    /// The encoding that an argument last named.
    pub last_named: Option<&'static Encoding>,
    /// The encoding that `mb_parse_str` last found its input to be in.
    pub http_input: Option<&'static Encoding>,
}

pub fn state(vm: &mut Vm) -> &mut State {
    vm.extension()
}

/// The value of `mbstring`'s own setting, or else of the general one, or else of `default_charset`.
pub fn charset_setting<'a>(settings: &'a Settings, own: &str, general: &str) -> &'a [u8] {
    [own, general, "default_charset"].into_iter().find_map(|name| settings.text(name)).unwrap_or(b"UTF-8")
}

/// The internal encoding of a request that hasn't called `mb_internal_encoding`.
#[derive(Clone, Copy)]
struct Configured(&'static Encoding);

impl Derived for Configured {
    fn from_settings(settings: &Settings) -> Self {
        let name = charset_setting(settings, "mbstring.internal_encoding", "internal_encoding");
        Self(catalog::find(name).unwrap_or(&UTF_8))
    }
}

#[inline]
pub fn internal_encoding(vm: &mut Vm) -> &'static Encoding {
    state(vm).internal.unwrap_or_else(|| vm.derived::<Configured>().0)
}

fn is_list(vm: &mut Vm, names: &[u8]) -> Result<bool> {
    match parse_list(vm, names) {
        Ok(_) => Ok(true),
        Err(name) => vm.fail_with(format!("INI setting contains invalid encoding \"{}\"", lossy(name))),
    }
}

fn check_http_input(vm: &mut Vm, names: &[u8]) -> Result<bool> {
    vm.deprecate_here("Use of mbstring.http_input is deprecated")?;
    Ok(names == b"pass" || is_list(vm, names)?)
}

fn check_http_output(vm: &mut Vm, name: &[u8]) -> Result<bool> {
    vm.deprecate_here("Use of mbstring.http_output is deprecated")?;
    Ok(name.is_empty() || Output::named(name).is_some())
}

fn check_internal(vm: &mut Vm, name: &[u8]) -> Result<bool> {
    vm.deprecate_here("Use of mbstring.internal_encoding is deprecated")?;
    if !name.is_empty() && Encoding::find(vm, name)?.is_none() {
        vm.warn_here(format!("Unknown encoding \"{}\" in ini setting", lossy(name)))?;
    }
    Ok(true)
}

/// As in PHP, only the start-up values decide the order of detection.
fn apply_detect_order(vm: &mut Vm, _: &[u8]) {
    let at_startup = |name: &[u8]| vm.ini.entry(name).and_then(|entry| entry.at_startup.as_deref());
    let listed = at_startup(b"mbstring.detect_order").and_then(|names| parse_list(vm, names).ok());
    let language = at_startup(b"mbstring.language").and_then(Language::named);
    let order = listed.filter(|order| !order.is_empty()).or(language.map(Language::detect_order));
    state(vm).detect_order = order;
}

fn apply_language(vm: &mut Vm, name: &[u8]) {
    let at_startup = vm.ini.entry(b"mbstring.language").and_then(|entry| entry.at_startup.as_deref());
    if at_startup == Some(name) && state(vm).detect_order.is_none() {
        apply_detect_order(vm, name);
    }
}

fn apply_substitute(vm: &mut Vm, value: &[u8]) {
    let text = str::from_utf8(value).unwrap_or_default();
    let code = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16));
    state(vm).substitute = Substitute::named(value).or(code.ok().map(Substitute::Char)).unwrap_or_default();
}

#[builtin(returns = "string|bool")]
fn mb_internal_encoding(vm: &mut Vm, encoding: Option<&[u8]>) -> Result<Value> {
    let Some(name) = encoding else { return Ok(internal_encoding(vm).name.into()) };
    state(vm).internal = Some(Encoding::named(vm, name, 1)?);
    Ok(Value::TRUE)
}

#[builtin(returns = "string|int|bool")]
fn mb_substitute_character(
    vm: &mut Vm,
    #[typed("string|int|null")]
    #[default(null)]
    substitute_character: &Value,
) -> Result<Value> {
    state(vm).substitute = match substitute_character.view() {
        View::Int(code) => match u32::try_from(code).ok().and_then(char::from_u32) {
            Some(char) => Substitute::Char(char.into()),
            None => return Err(vm.invalid(1, "is not a valid codepoint")),
        },
        View::Str(name) => Substitute::named(name)
            .ok_or_else(|| vm.invalid(1, "must be \"none\", \"long\", \"entity\" or a valid codepoint"))?,
        _ => return Ok(state(vm).substitute.describe()),
    };
    Ok(Value::TRUE)
}

pub fn names_of(encodings: &[&Encoding]) -> Array {
    encodings.iter().map(|encoding| Value::from(encoding.name)).collect()
}

#[builtin(returns = "array|string|int|false|null")]
fn mb_get_info(vm: &mut Vm, #[default("all")] r#type: &[u8]) -> Result<Value> {
    let language = Language::current(vm);
    let switch = |vm: &Vm, name| if vm.ini.flag(name) { "On" } else { "Off" };
    let mut info = record! {
        "internal_encoding" => internal_encoding(vm).name,
        "http_input" => state(vm).http_input.map(|encoding| encoding.name),
        "http_output" => output_encoding(vm).name(),
        "http_output_conv_mimetypes" => vm.ini.get("mbstring.http_output_conv_mimetypes"),
        "mail_charset" => language.mail_charset,
        "mail_header_encoding" => language.header_encoding,
        "mail_body_encoding" => language.body_encoding,
        "illegal_chars" => state(vm).illegal_chars,
        "encoding_translation" => switch(vm, "mbstring.encoding_translation"),
        "language" => language.name(),
        "detect_order" => names_of(&detect_order(vm)),
        "substitute_character" => state(vm).substitute.describe(),
        "strict_detection" => switch(vm, "mbstring.strict_detection"),
    };
    if r#type.eq_ignore_ascii_case(b"all") {
        info = info.iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key, value.clone())).collect();
        return Ok(info.into());
    }
    match info.get(&Str::from(r#type.to_ascii_lowercase())) {
        Some(value) => Ok(value.clone()),
        None => vm.warn_here("argument #1 ($type) must be a valid type").map(|()| Value::FALSE),
    }
}
