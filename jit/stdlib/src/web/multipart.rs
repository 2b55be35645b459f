//! Taking a `multipart/form-data` body apart. Like PHP, this accepts bare line feeds and a missing end.

use memchr::memmem;

use super::headers;

/// The boundary that a `Content-Type` names, or PHP's words for why there is none.
pub fn boundary(content_type: &[u8]) -> Result<&[u8], &'static str> {
    const MISSING: &str = "Missing boundary in multipart/form-data POST data";
    let name = memmem::find(&content_type.to_ascii_lowercase(), b"boundary").ok_or(MISSING)?;
    let equals = memchr::memchr(b'=', &content_type[name..]).ok_or(MISSING)?;
    let value = &content_type[name + equals + 1..];
    match value.strip_prefix(b"\"") {
        Some(quoted) => match memchr::memchr(b'"', quoted) {
            Some(end) => Ok(&quoted[..end]),
            None => Err("Invalid boundary in multipart/form-data POST data"),
        },
        None => Ok(&value[..memchr::memchr2(b',', b';', value).unwrap_or(value.len())]),
    }
}

/// A field or a file.
#[derive(Default)]
pub struct Part<'a> {
    pub name: Option<Vec<u8>>,
    pub file_name: Option<Vec<u8>>,
    pub content_type: Vec<u8>,
    pub contents: &'a [u8],
    /// Whether the body ended before the next boundary.
    pub is_cut_short: bool,
}

/// The parts of a body that have a `Content-Disposition`.
pub struct Parts<'a> {
    rest: &'a [u8],
    /// A line feed, two hyphens and the boundary.
    delimiter: Vec<u8>,
}

impl<'a> Parts<'a> {
    pub fn new(body: &'a [u8], boundary: &[u8]) -> Self {
        Self { rest: body, delimiter: [b"\n--", boundary].concat() }
    }

    fn take_line(&mut self) -> Option<&'a [u8]> {
        let (line, rest) = self.rest.split_at(memchr::memchr(b'\n', self.rest)?);
        self.rest = &rest[1..];
        Some(line.strip_suffix(b"\r").unwrap_or(line))
    }

    /// Reads a part's headers, and gives the first `Content-Disposition` and `Content-Type` among them.
    fn take_headers(&mut self) -> [Option<Vec<u8>>; 2] {
        const WANTED: [&[u8]; 2] = [b"Content-Disposition", b"Content-Type"];
        let mut values = [None, None];
        // Which of them a line that continues the last header belongs to.
        let mut current = None;
        while let Some(line) = self.take_line().filter(|line| !line.is_empty()) {
            let mut text = line;
            if let Some((name, value)) = headers::split(line).filter(|_| !line[0].is_ascii_whitespace()) {
                let position = WANTED.iter().position(|wanted| wanted.eq_ignore_ascii_case(name));
                current = position.filter(|&position| values[position].is_none());
                text = value;
            }
            if let Some(position) = current {
                values[position].get_or_insert_with(Vec::new).extend_from_slice(text);
            }
        }
        values
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = Part<'a>;

    fn next(&mut self) -> Option<Part<'a>> {
        loop {
            while self.take_line()? != &self.delimiter[1..] {}
            let [Some(disposition), content_type] = self.take_headers() else { continue };
            let end = memmem::find(self.rest, &self.delimiter);
            let (contents, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
            self.rest = rest;
            let mut part = Part {
                content_type: content_type.unwrap_or_default(),
                contents: contents.strip_suffix(b"\r").filter(|_| end.is_some()).unwrap_or(contents),
                is_cut_short: end.is_none(),
                ..Part::default()
            };
            read_disposition(&disposition, &mut part);
            return Some(part);
        }
    }
}

/// Finds the names in `form-data; name="photo"; filename="a.png"`.
fn read_disposition(mut text: &[u8], part: &mut Part) {
    while !text.is_empty() {
        let parameter = take_parameter(&mut text);
        let Some(equals) = memchr::memchr(b'=', parameter) else { continue };
        let (name, value) = (parameter[..equals].trim_ascii_start(), &parameter[equals + 1..]);
        if name.eq_ignore_ascii_case(b"name") {
            part.name = Some(unquote(value));
        } else if name.eq_ignore_ascii_case(b"filename") {
            part.file_name = Some(unquote(value));
        }
    }
}

/// Takes text up to a semicolon that is not in quotes.
fn take_parameter<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let mut quote = None;
    let mut end = 0;
    while let Some(&byte) = text.get(end) {
        match (quote, byte) {
            (None, b';') => break,
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), b'\\') if text.get(end + 1) == Some(&open) => end += 1,
            (Some(open), _) if byte == open => quote = None,
            _ => {}
        }
        end += 1;
    }
    let parameter = &text[..end];
    *text = text.get(end + 1..).unwrap_or_default();
    parameter
}

/// A backslash escapes only itself and the quote, as some browsers send Windows paths unescaped.
fn unquote(value: &[u8]) -> Vec<u8> {
    let mut rest = value.trim_ascii_start();
    let quote = rest.first().copied().filter(|byte| b"\"'".contains(byte));
    rest = &rest[usize::from(quote.is_some())..];
    let mut text = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        match rest.first() {
            _ if byte == 0 || quote.map_or(byte.is_ascii_whitespace(), |quote| byte == quote) => break,
            Some(&escaped) if byte == b'\\' && (escaped == b'\\' || Some(escaped) == quote) => {
                text.push(escaped);
                rest = &rest[1..];
            }
            _ => text.push(byte),
        }
    }
    text
}
