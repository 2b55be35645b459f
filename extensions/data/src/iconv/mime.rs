//! Mail headers with encoded words, as in RFC 2047.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::conversion::{Charset, ILLEGAL, report};
use super::functions::given_or_internal;
use crate::common::*;

constants! { Int: ICONV_MIME_DECODE_STRICT = 1, ICONV_MIME_DECODE_CONTINUE_ON_ERROR = 2 }

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);
const USUAL_LINE_LENGTH: i64 = 76;

fn quote(bytes: &[u8]) -> String {
    let spell = |&byte: &u8| match byte {
        b'!'..=b'~' if !b"=?_".contains(&byte) => char::from(byte).to_string(),
        _ => format!("={byte:02X}"),
    };
    bytes.iter().map(spell).collect()
}

fn unquote(mut text: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let [first, rest @ ..] = text {
        text = rest;
        bytes.push(match first {
            b'_' => b' ',
            b'=' => u8::from_str_radix(str::from_utf8(text.split_off(..2)?).ok()?, 16).ok()?,
            _ => *first,
        });
    }
    Some(bytes)
}

#[builtin]
fn iconv_mime_encode(
    vm: &mut Vm,
    field_name: &[u8],
    field_value: &[u8],
    #[default([])] options: &Array,
) -> Result<Option<Vec<u8>>> {
    let text = |name: &str| options.get_named(name).and_then(Value::as_str).map(Str::as_bytes);
    let [input, output] = ["input-charset", "output-charset"].map(|name| given_or_internal(vm, text(name)));
    let Some((from, to)) = Charset::pair(vm, &input, &output)? else { return Ok(None) };
    let is_quoted = text("scheme").is_some_and(|scheme| scheme.to_ascii_uppercase().starts_with(b"Q"));
    let line_length =
        span::to_size(options.get_named("line-length").map_or(Ok(USUAL_LINE_LENGTH), |it| vm.to_int(it))?);
    let decoded = from.decode(vm, field_value, false)?;
    let Some(codes) = report(vm, decoded)? else { return Ok(None) };

    let word = |vm: &mut Vm, codes: &[u32]| {
        let spell = |bytes: Vec<u8>| {
            if is_quoted { format!("Q?{}", quote(&bytes)) } else { format!("B?{}", BASE64.encode(bytes)) }
        };
        Ok(to.encode(vm, codes)?.map(|bytes| format!("=?{}?{}?=", lossy(&output), spell(bytes))))
    };
    let (mut header, mut rest) = ([field_name, b": "].concat(), &codes[..]);
    let mut column = header.len();
    loop {
        let mut longest = None;
        for count in rest.len().min(1)..=rest.len() {
            match word(vm, &rest[..count])? {
                Ok(word) if column + word.len() <= line_length => longest = Some((count, word)),
                Ok(_) => break,
                Err(flaw) => return report(vm, Err(flaw)),
            }
        }
        match longest {
            Some((count, word)) => {
                header.extend(word.bytes());
                rest = &rest[count..];
            }
            None if column == 1 => return vm.fail_with("Buffer length exceeded"),
            None => {}
        }
        if rest.is_empty() {
            return Ok(Some(header));
        }
        header.extend([text("line-break-chars").unwrap_or(b"\r\n"), b" "].concat());
        column = 1;
    }
}

/// The charset, the bytes and the length of an encoded word that starts a text.
fn encoded_word(text: &[u8]) -> Option<(&[u8], Vec<u8>, usize)> {
    let mut parts = text.strip_prefix(b"=?")?.splitn(4, |&byte| byte == b'?');
    let (charset, scheme, payload, rest) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
    let bytes = match scheme {
        b"B" | b"b" => BASE64.decode(payload).ok()?,
        b"Q" | b"q" => unquote(payload)?,
        _ => return None,
    };
    let without_language = charset.split(|&byte| byte == b'*').next()?;
    Some((without_language, bytes, text.len() - rest.strip_prefix(b"=")?.len()))
}

/// Splits off the first header, and takes the folds out of it.
fn next_header(text: &mut &[u8]) -> Vec<u8> {
    let mut header = Vec::new();
    loop {
        let end = text.iter().position(|&byte| byte == b'\n').map_or(text.len(), |end| end + 1);
        let line = text.split_off(..end).unwrap_or_default();
        header.extend(line.iter().filter(|byte| !b"\r\n".contains(byte)));
        if !matches!(text.first(), Some(b' ' | b'\t')) {
            return header;
        }
        header.push(b' ');
        *text = &text[text.iter().take_while(|byte| b" \t".contains(byte)).count()..];
    }
}

fn decode(vm: &mut Vm, mut text: &[u8], mode: i64, name: &[u8], to: &Charset) -> Result<Option<Vec<u8>>> {
    let goes_on = mode & ICONV_MIME_DECODE_CONTINUE_ON_ERROR != 0;
    let mut decoded = Vec::new();
    while let Some(&first) = text.first() {
        vm.pace(1)?;
        let ends_well = |length: &usize| {
            mode & ICONV_MIME_DECODE_STRICT == 0 || text.get(*length).is_none_or(u8::is_ascii_whitespace)
        };
        let word = encoded_word(text);
        if word.is_none() && text.starts_with(b"=?") && text[2..].contains(&b'?') && !goes_on {
            return vm.fail_with("Malformed string");
        }
        if let Some((charset, bytes, length)) = word.filter(|(.., length)| ends_well(length)) {
            match Charset::find(vm, charset)?.map(|from| from.convert(vm, &bytes, to)).transpose()? {
                Some(Ok(converted)) => decoded.extend(converted),
                _ if goes_on => decoded.extend(&text[..length]),
                Some(Err(flaw)) => return report(vm, Err(flaw)),
                None => return Charset::pair(vm, b"???", name).map(|_| None),
            }
            text = &text[length..];
            // The space between two words is not a part of the text.
            if encoded_word(text.trim_ascii_start()).is_some() {
                text = text.trim_ascii_start();
            }
            continue;
        }
        match first {
            ..0x80 => decoded.extend(to.encode(vm, &[first.into()])?.unwrap_or_default()),
            _ if goes_on => {}
            _ => return report(vm, Err(ILLEGAL)),
        }
        text = &text[1..];
    }
    Ok(Some(decoded))
}

#[builtin]
fn iconv_mime_decode(
    vm: &mut Vm,
    string: &[u8],
    #[default(0)] mode: i64,
    encoding: Option<&[u8]>,
) -> Result<Option<Vec<u8>>> {
    let name = given_or_internal(vm, encoding);
    let Some((_, to)) = Charset::pair(vm, b"ASCII", &name)? else { return Ok(None) };
    decode(vm, &next_header(&mut { string }), mode, &name, &to)
}

#[builtin]
fn iconv_mime_decode_headers(
    vm: &mut Vm,
    headers: &[u8],
    #[default(0)] mode: i64,
    encoding: Option<&[u8]>,
) -> Result<Option<Array>> {
    let (mut rest, mut all) = (headers, Array::new());
    while let header @ [_, ..] = &next_header(&mut rest)[..] {
        let Some(header) = iconv_mime_decode(vm, header, mode, encoding)? else { return Ok(None) };
        let Some(colon) = header.iter().position(|&byte| byte == b':') else { continue };
        let value = Value::from(header[colon + 1..].trim_ascii_start());
        all.update(&Str::from(&header[..colon]), |entry| match entry.as_array_mut() {
            Some(values) => values.push(value),
            None => *entry = if entry.tag() == Tag::Str { list![entry.clone(), value].into() } else { value },
        });
    }
    Ok(Some(all))
}
