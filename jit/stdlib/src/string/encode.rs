//! Bytes as printable text: hexadecimal, base 64, quoted-printable and uuencoding.

use base64::Engine;

use crate::common::*;

pub const BASE64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

pub fn hex_digits(byte: u8, digits: &[u8; 16]) -> [u8; 2] {
    [digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]]
}

pub fn upper_hex(byte: u8) -> [u8; 2] {
    hex_digits(byte, b"0123456789ABCDEF")
}

/// The byte that the first two characters spell.
pub fn hex_byte(text: &[u8]) -> Option<u8> {
    let digit = |at: usize| char::from(*text.get(at)?).to_digit(16);
    Some((digit(0)? << 4 | digit(1)?) as u8)
}

#[builtin]
fn bin2hex(vm: &mut Vm, string: &[u8]) -> Result<Vec<u8>> {
    paced::convert(vm, string, None, to_hex)
}

pub fn to_hex(string: &[u8]) -> Vec<u8> {
    string.iter().flat_map(|&byte| hex_digits(byte, b"0123456789abcdef")).collect()
}

#[builtin]
fn hex2bin(vm: &mut Vm, string: &[u8]) -> Result<Option<Vec<u8>>> {
    if string.len() % 2 == 1 {
        return vm.fail_with("Hexadecimal input string must have an even length");
    }
    match string.chunks(2).map(hex_byte).collect() {
        None => vm.fail_with("Input string must be hexadecimal string"),
        bytes => Ok(bytes),
    }
}

/// Up to three bytes as four groups of six bits.
fn sextets(bytes: &[u8]) -> [u8; 4] {
    let bits = (0..3).fold(0u32, |bits, at| bits << 8 | u32::from(bytes.get(at).copied().unwrap_or(0)));
    [18, 12, 6, 0].map(|shift| (bits >> shift & 63) as u8)
}

/// The whole bytes in some groups of six bits.
fn from_sextets(sextets: &[u8]) -> impl Iterator<Item = u8> {
    sextets.chunks(4).flat_map(|group| {
        let bits = (0..4).fold(0u32, |bits, at| bits << 6 | u32::from(group.get(at).copied().unwrap_or(0)));
        bits.to_be_bytes().into_iter().skip(1).take(group.len() - 1)
    })
}

fn base64() -> &'static impl Engine {
    use base64::engine::general_purpose;
    cfg_select! {
        any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")) => {
            use {base64::engine::Simd, std::sync::LazyLock};
            static VECTORIZED: LazyLock<Simd> = LazyLock::new(|| Simd::standard(general_purpose::PAD));
            &*VECTORIZED
        }
        _ => &general_purpose::STANDARD,
    }
}

#[builtin]
fn base64_encode(vm: &mut Vm, string: &[u8]) -> Result<Str> {
    let length = string.len().div_ceil(3) * 4;
    vm.reserve(length, 1)?;
    vm.pace_bytes(length)?;
    Ok(Str::filled_by(length, |out| base64().encode_slice(string, out).unwrap_or(0)))
}

pub fn to_base64(string: &[u8]) -> Vec<u8> {
    base64().encode(string).into_bytes()
}

#[builtin]
pub fn base64_decode(vm: &mut Vm, string: &[u8], #[default(false)] strict: bool) -> Result<Option<Str>> {
    vm.pace_bytes(string.len())?;
    let decode = |out: &mut [u8]| base64().decode_slice(string, out).unwrap_or(0);
    let bytes = Str::filled_by(base64::decoded_len_estimate(string.len()), decode);
    if !bytes.is_empty() {
        return Ok(Some(bytes));
    }
    // PHP also takes text that has other characters in it, or the wrong padding.
    let (mut sextets, mut padding) = (Vec::with_capacity(string.len()), 0);
    for &byte in string {
        vm.pace(1)?;
        let sextet = match byte {
            b'A'..=b'Z' => byte - b'A',
            b'a'..=b'z' => byte - b'a' + 26,
            b'0'..=b'9' => byte - b'0' + 52,
            b'+' => 62,
            b'/' => 63,
            _ if strict && !b"= \t\r\n".contains(&byte) => return Ok(None),
            _ => {
                padding += usize::from(byte == b'=');
                continue;
            }
        };
        if strict && padding > 0 {
            return Ok(None);
        }
        sextets.push(sextet);
    }
    let is_complete = sextets.len() % 4 != 1 && (padding == 0 || padding <= 2 && (sextets.len() + padding) % 4 == 0);
    (is_complete || !strict)
        .then(|| paced::collect(vm, from_sextets(&sextets)).map(|bytes: Vec<u8>| bytes.into()))
        .transpose()
}

#[builtin]
pub fn convert_uuencode(string: &[u8]) -> Vec<u8> {
    let printable = |sextet: u8| if sextet == 0 { b'`' } else { sextet + b' ' };
    let mut out = Vec::new();
    for line in string.chunks(45).chain([&[][..]]) {
        out.push(printable(line.len() as u8));
        out.extend(line.chunks(3).flat_map(sextets).map(printable));
        out.push(b'\n');
    }
    out
}

#[builtin]
fn convert_uudecode(vm: &mut Vm, string: &[u8]) -> Result<Option<Vec<u8>>> {
    const INVALID: &str = "Argument #1 ($data) is not a valid uuencoded string";
    let mut out = Vec::new();
    for line in string.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end) {
        let sextets: Vec<u8> = line.iter().map(|byte| byte.wrapping_sub(b' ') & 63).collect();
        let Some((&length @ 1.., data)) = sextets.split_first() else { break };
        if data.len() < usize::from(length).div_ceil(3) * 4 {
            return vm.fail_with(INVALID);
        }
        out.extend(from_sextets(data).take(length.into()));
    }
    if string.is_empty() { vm.fail_with(INVALID) } else { Ok(Some(out)) }
}

#[builtin]
fn quoted_printable_encode(vm: &mut Vm, string: &[u8]) -> Result<Vec<u8>> {
    const LINE: usize = 75;
    let (mut out, mut column, mut rest) = (Vec::new(), 0, string);
    while let Some(&byte) = rest.split_off_first() {
        vm.pace_output(&out)?;
        if byte == b'\r' && rest.first() == Some(&b'\n') {
            out.extend(b"\r\n");
            (column, rest) = (0, &rest[1..]);
            continue;
        }
        let is_escaped = !(b' '..0x7f).contains(&byte) || byte == b'=' || byte == b' ' && rest.first() == Some(&b'\r');
        let width = if is_escaped { 3 } else { 1 };
        // A line leaves room for the rest of a UTF-8 character.
        let reserved = match byte {
            0x80..0xe0 => 3,
            0xe0..0xf0 => 6,
            0xf0..0xf5 => 9,
            _ => 0,
        };
        if byte < 0xf5 && column + width + reserved > LINE {
            out.extend(b"=\r\n");
            column = 0;
        }
        column += width;
        if is_escaped { out.extend([b'='].into_iter().chain(upper_hex(byte))) } else { out.push(byte) }
    }
    Ok(out)
}

#[builtin]
fn quoted_printable_decode(vm: &mut Vm, string: &[u8]) -> Result<Vec<u8>> {
    let (mut out, mut rest) = (Vec::new(), string);
    while let Some(&byte @ 1..) = rest.split_off_first() {
        vm.pace(1)?;
        let blanks = rest.iter().take_while(|next| byte == b'=' && matches!(next, b' ' | b'\t')).count();
        match (byte, hex_byte(rest), &rest[blanks..]) {
            (b'=', Some(escaped), _) => {
                out.push(escaped);
                rest = &rest[2..];
            }
            (b'=', _, [b'\r', b'\n', next @ ..] | [b'\r' | b'\n', next @ ..] | next @ []) => rest = next,
            _ => out.push(byte),
        }
    }
    Ok(out)
}
