//! The filters that validate domains, URLs, and email, IP and MAC addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::Rule;
use crate::common::*;
use crate::url::parse::parse_url;

constants! {
    Int: FILTER_FLAG_PATH_REQUIRED = 1 << 18, FILTER_FLAG_QUERY_REQUIRED = 1 << 19, FILTER_FLAG_HOSTNAME = 1 << 20,
    FILTER_FLAG_EMAIL_UNICODE = 1 << 20, FILTER_FLAG_IPV4 = 1 << 20, FILTER_FLAG_IPV6 = 1 << 21,
    FILTER_FLAG_NO_RES_RANGE = 1 << 22, FILTER_FLAG_NO_PRIV_RANGE = 1 << 23, FILTER_FLAG_GLOBAL_RANGE = 1 << 29,
}

const LONGEST_DOMAIN: usize = 253;
const LONGEST_LABEL: usize = 63;
const LONGEST_EMAIL: usize = 254;
const LONGEST_LOCAL_PART: usize = 64;

/// These filters never change what they accept.
fn verdict(text: &Str, is_valid: bool) -> Result<Option<Value>> {
    Ok(is_valid.then(|| text.into()))
}

fn parse<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

fn in_brackets(text: &[u8]) -> Option<&[u8]> {
    text.strip_prefix(b"[")?.strip_suffix(b"]")
}

fn is_host_label(label: &[u8]) -> bool {
    (1..=LONGEST_LABEL).contains(&label.len())
        && label.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && !label.starts_with(b"-")
        && !label.ends_with(b"-")
}

/// Any bytes may make up a domain's labels, unless it is to name a host.
fn is_domain(text: &[u8], is_host: bool) -> bool {
    let name = text.strip_suffix(b".").unwrap_or(text);
    let is_label =
        |label: &[u8]| if is_host { is_host_label(label) } else { (1..=LONGEST_LABEL).contains(&label.len()) };
    text.is_empty() && !is_host || name.len() <= LONGEST_DOMAIN && name.split(|&byte| byte == b'.').all(is_label)
}

pub fn domain(_: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    verdict(text, is_domain(text, rule.has(FILTER_FLAG_HOSTNAME)))
}

fn is_user_info(text: &[u8]) -> bool {
    let is_escape = |at: usize| matches!(text[at..], [b'%', b'0'..=b'9', second, ..] if second.is_ascii_hexdigit());
    text.iter()
        .enumerate()
        .all(|(at, byte)| byte.is_ascii_alphanumeric() || b"-._~!$&'()*+,;=:".contains(byte) || is_escape(at))
}

pub fn url(vm: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    let parts = parse_url(vm, text, -1)?.and_then(|parts| parts.into_array().ok()).unwrap_or_default();
    let part = |name: &str| parts.get_named(name).and_then(Value::as_str).map(Str::as_bytes);
    let Some(scheme) = part("scheme").filter(|_| text.iter().all(u8::is_ascii_graphic)) else { return Ok(None) };
    let is_for_web = scheme.eq_ignore_ascii_case(b"http") || scheme.eq_ignore_ascii_case(b"https");
    let is_host_valid = match part("host") {
        Some(host) if is_for_web => in_brackets(host).and_then(parse::<Ipv6Addr>).is_some() || is_domain(host, true),
        Some(_) => true,
        None => matches!(scheme, b"mailto" | b"news" | b"file"),
    };
    let is_valid = is_host_valid
        && part("user").is_none_or(is_user_info)
        && part("pass").is_none_or(is_user_info)
        && (part("path").is_some() || !rule.has(FILTER_FLAG_PATH_REQUIRED))
        && (part("query").is_some() || !rule.has(FILTER_FLAG_QUERY_REQUIRED));
    verdict(text, is_valid)
}

/// Reads what precedes an email address's `@`: words with dots between them, each plain or in quotes.
/// Gives its length, in which quotes and backslashes don't count.
fn measure_local_part(text: &str, allows_unicode: bool) -> Option<usize> {
    let is_letter = |char: char| allows_unicode && char.is_alphanumeric();
    let is_plain =
        |&char: &char| char.is_ascii_alphanumeric() || "!#$%&'*+-/=?^_`{|}~".contains(char) || is_letter(char);
    let mut chars = text.chars().peekable();
    let mut length = 0;
    loop {
        if chars.next_if_eq(&'"').is_some() {
            while chars.next_if_eq(&'"').is_none() {
                let is_allowed = match chars.next()? {
                    '\\' => chars.next()?.is_ascii(),
                    '\0' | '\t' | '\n' | '\r' | ' ' => false,
                    char => char.is_ascii() || is_letter(char),
                };
                if !is_allowed {
                    return None;
                }
                length += 1;
            }
        } else {
            let word = std::iter::from_fn(|| chars.next_if(is_plain)).count();
            if word == 0 {
                return None;
            }
            length += word;
        }
        match chars.next() {
            None => return Some(length),
            Some('.') => length += 1,
            Some(_) => return None,
        }
    }
}

fn is_email_domain(text: &[u8]) -> bool {
    if let Some(literal) = in_brackets(text) {
        return match literal.split_at_checked("IPv6:".len()) {
            Some((tag, address)) if tag.eq_ignore_ascii_case(b"IPv6:") => parse::<Ipv6Addr>(address).is_some(),
            _ => parse::<Ipv4Addr>(literal).is_some(),
        };
    }
    let has_top_level =
        memchr::memrchr(b'.', text).and_then(|dot| text.get(dot + 1)).is_some_and(u8::is_ascii_alphabetic);
    has_top_level && text.split(|&byte| byte == b'.').all(is_host_label)
}

pub fn email(_: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    let Some((local, domain)) = str::from_utf8(text).ok().and_then(|text| text.rsplit_once('@')) else {
        return Ok(None);
    };
    let length = measure_local_part(local, rule.has(FILTER_FLAG_EMAIL_UNICODE));
    let fits = length.is_some_and(|length| length <= LONGEST_LOCAL_PART && length + 1 + domain.len() <= LONGEST_EMAIL);
    verdict(text, fits && is_email_domain(domain.as_bytes()))
}

/// What RFC 6890 sets an address aside for.
#[derive(PartialEq)]
enum Purpose {
    Global,
    Private,
    Reserved,
    /// Documentation, benchmarks and the like.
    Other,
}

fn purpose(address: IpAddr) -> Purpose {
    match address {
        IpAddr::V4(address) => match address.octets() {
            [10, ..] | [172, 16..=31, ..] | [192, 168, ..] => Purpose::Private,
            [0 | 127 | 240..=255, ..] | [169, 254, ..] => Purpose::Reserved,
            [100, 64..=127, ..] | [192, 0, 0 | 2, _] | [198, 18..=19, ..] => Purpose::Other,
            [198, 51, 100, _] | [203, 0, 113, _] => Purpose::Other,
            _ => Purpose::Global,
        },
        IpAddr::V6(address) => match address.segments() {
            [0xfc00..=0xfdff, ..] => Purpose::Private,
            [0, 0, 0, 0, 0, 0, 0, 0 | 1] | [0, 0, 0, 0, 0, 0xffff, ..] | [0xfe80..=0xfebf, ..] => Purpose::Reserved,
            [0x100, 0, 0, 0, ..] | [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x2002, ..] => Purpose::Other,
            _ => Purpose::Global,
        },
    }
}

pub fn ip(_: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    let Some(address) = parse::<IpAddr>(text) else { return Ok(None) };
    let own_version = if address.is_ipv4() { FILTER_FLAG_IPV4 } else { FILTER_FLAG_IPV6 };
    let excluded_by = match purpose(address) {
        Purpose::Global => 0,
        Purpose::Private => FILTER_FLAG_GLOBAL_RANGE | FILTER_FLAG_NO_PRIV_RANGE,
        Purpose::Reserved => FILTER_FLAG_GLOBAL_RANGE | FILTER_FLAG_NO_RES_RANGE,
        Purpose::Other => FILTER_FLAG_GLOBAL_RANGE,
    };
    let is_version_wanted = rule.has(own_version) || !rule.has(FILTER_FLAG_IPV4 | FILTER_FLAG_IPV6);
    verdict(text, is_version_wanted && !rule.has(excluded_by))
}

pub fn mac(vm: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    let wanted = rule.text_option("separator");
    if wanted.as_ref().is_some_and(|wanted| wanted.len() != 1) {
        return Err(vm.throw_here("ValueError", "\"separator\" option must be one character long"));
    }
    let (separator, width) = match text.len() {
        14 => (b'.', 4),
        17 if b"-:".contains(&text[2]) => (text[2], 2),
        _ => return Ok(None),
    };
    let is_group = |group: &[u8]| group.len() == width && group.iter().all(u8::is_ascii_hexdigit);
    let is_valid = text.split(|&byte| byte == separator).all(is_group);
    verdict(text, is_valid && wanted.is_none_or(|wanted| wanted[0] == separator))
}
