//! The encoded words of mail headers, as RFC 2047 has them: `=?UTF-8?B?w6k=?=`.

use super::catalog;
use super::encoding::{BAD, Encoding};
use super::language::Language;
use super::settings::{Substitute, internal_encoding};
use super::transfer::decode_base64;
use crate::common::*;
use crate::string::encode::{hex_byte, to_base64, upper_hex};

const SPACE: u32 = b' ' as u32;
const LINE_LENGTH: usize = 74;

struct Header<'a> {
    text: Vec<u8>,
    newline: &'a [u8],
    /// How much of the last line is taken, by the header's name too.
    column: usize,
}

impl Header<'_> {
    fn write(&mut self, bytes: &[u8]) {
        self.text.extend_from_slice(bytes);
        self.column += bytes.len();
    }

    fn fold(&mut self) {
        self.text.extend(self.newline.iter().chain(b" "));
        self.column = 0;
    }

    /// Starts a word: on this line if `room` more columns stay within `limit`, and otherwise on the next.
    fn separate(&mut self, room: usize, limit: usize) {
        if self.column + room > limit {
            self.fold();
        } else if !self.text.is_empty() {
            self.write(b" ");
        }
    }

    /// Writes the words that need no encoding, and gives the rest of the text from the first that does.
    fn write_plain<'c>(&mut self, mut codes: &'c [u32]) -> &'c [u32] {
        loop {
            let spaces = codes.iter().take_while(|&&code| code == SPACE).count();
            let length = spaces + codes[spaces..].iter().take_while(|&&code| is_plain(code)).count();
            let word: Vec<u8> = codes[..length].iter().map(|&code| code as u8).collect();
            match codes.get(length) {
                None => {
                    if length > 0 && !self.text.is_empty() {
                        self.separate(length, LINE_LENGTH);
                    }
                    self.write(&word);
                    return &[];
                }
                Some(&SPACE) if length < LINE_LENGTH => {
                    self.separate(length, LINE_LENGTH);
                    self.write(&word);
                    codes = &codes[length + 1..];
                }
                Some(_) => return codes,
            }
        }
    }
}

fn is_plain(code: u32) -> bool {
    u8::try_from(code).is_ok_and(|byte| byte.is_ascii_graphic() && !b"=?_".contains(&byte))
}

fn to_quoted(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    for &byte in bytes {
        if byte.is_ascii_alphabetic() || b"!*+-/".contains(&byte) {
            text.push(byte);
        } else {
            text.push(b'=');
            text.extend(upper_hex(byte));
        }
    }
    text
}

#[builtin]
fn mb_encode_mimeheader(
    vm: &mut Vm,
    string: &[u8],
    charset: Option<&[u8]>,
    transfer_encoding: Option<&[u8]>,
    #[default("\r\n")] newline: &[u8],
    #[default(0)] indent: i64,
) -> Result<Vec<u8>> {
    let language = Language::current(vm);
    let to = Encoding::given(vm, charset.or(Some(language.mail_charset.as_bytes())), 2)?;
    if to.mime_name.is_empty() || to.name == "Quoted-Printable" {
        return Err(vm.invalid(
            2,
            format!("\"{}\" cannot be used for MIME header encoding", lossy(charset.unwrap_or_default())),
        ));
    }
    let is_base64 = match transfer_encoding {
        Some([b'B' | b'b', ..]) => true,
        Some([b'Q' | b'q', ..]) => false,
        _ => charset.is_some() || language.header_encoding == "BASE64",
    };
    let codes = internal_encoding(vm).decode(vm, string)?;
    if codes.iter().skip_while(|&&code| code == SPACE).all(|&code| is_plain(code)) {
        return Ok(string.to_vec());
    }
    let newline = crate::var::dump::until_nul(&newline[..newline.len().min(8)]);
    let column = usize::try_from(indent).ok().filter(|&indent| indent < LINE_LENGTH).unwrap_or(0);
    let mut header = Header { text: Vec::new(), newline, column };
    let mut rest = header.write_plain(&codes);
    if !rest.is_empty() {
        header.separate(to.mime_name.len(), 55);
    }
    let encode = |vm: &mut Vm, codes: &[u32]| {
        let (bytes, _) = to.encode_with(vm, codes, Substitute::default())?;
        Ok(if is_base64 { to_base64(&bytes) } else { to_quoted(&bytes) })
    };
    while !rest.is_empty() {
        header.write(format!("=?{}?{}?", to.mime_name, if is_base64 { 'B' } else { 'Q' }).as_bytes());
        let mut count = 1;
        while count < rest.len() && header.column + encode(vm, &rest[..=count])?.len() < LINE_LENGTH {
            count += 1;
        }
        header.write(&encode(vm, &rest[..count])?);
        header.write(b"?=");
        rest = &rest[count..];
        if !rest.is_empty() {
            header.fold();
        }
    }
    Ok(header.text)
}

fn from_quoted(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some(&byte) = text.split_off_first() {
        match byte {
            b'_' => bytes.push(b' '),
            b'=' if let Some(byte) = hex_byte(text) => {
                bytes.push(byte);
                text = &text[2..];
            }
            _ => bytes.push(byte),
        }
    }
    bytes
}

/// The encoded word that starts a text: its encoding and its bytes, and what follows it.
fn encoded_word(text: &[u8]) -> Option<(&'static Encoding, Vec<u8>, &[u8])> {
    let mut parts = text.strip_prefix(b"=?")?.splitn(3, |&byte| byte == b'?');
    let encoding = catalog::find(parts.next()?)?;
    let transfer = parts.next()?.first()?.to_ascii_uppercase();
    let rest = parts.next()?;
    let (content, rest) = match memchr::memmem::find(rest, b"?=") {
        Some(end) => (&rest[..end], &rest[end + 2..]),
        None => (rest.strip_suffix(b"?").unwrap_or(rest), &[][..]),
    };
    let bytes = match transfer {
        b'Q' => from_quoted(content),
        b'B' => decode_base64(content).into_iter().map(|code| code.try_into().unwrap_or(b'?')).collect(),
        _ => return None,
    };
    Some((encoding, bytes, rest))
}

fn without_blanks(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| b"\r\n\t ".contains(byte)).count()..]
}

#[builtin]
fn mb_decode_mimeheader(vm: &mut Vm, string: &[u8]) -> Result<Vec<u8>> {
    let mut codes = Vec::new();
    let mut rest = string;
    // Blanks after an encoded word count only if plain text follows them.
    let mut owes_space = false;
    while let Some(&byte) = rest.first() {
        vm.pace(1)?;
        if let Some((encoding, bytes, after)) = encoded_word(rest) {
            codes.extend(encoding.decode(vm, &bytes)?);
            rest = without_blanks(after);
            owes_space = rest.len() < after.len();
            continue;
        }
        if std::mem::take(&mut owes_space) {
            codes.push(SPACE);
        }
        if byte == b'\r' || byte == b'\n' {
            rest = without_blanks(rest);
            codes.extend(rest.first().map(|_| SPACE));
        } else {
            codes.push(if byte.is_ascii() { byte.into() } else { BAD });
            rest = &rest[1..];
        }
    }
    Ok(internal_encoding(vm).encode_with(vm, &codes, Substitute::default())?.0)
}
