//! FastCGI's records and name-value pairs, as its specification lays them out.
//!
//! The supervisor and its workers speak in the same records, with a few kinds of their own.

use std::io::{self, Read};

use tokio::io::{AsyncRead, AsyncReadExt};

const VERSION: u8 = 1;
const HEADER_BYTES: usize = 8;
const MAX_CONTENT: usize = u16::MAX as usize;

/// What a record is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(pub u8);

impl Kind {
    pub const BEGIN_REQUEST: Self = Self(1);
    pub const ABORT_REQUEST: Self = Self(2);
    pub const END_REQUEST: Self = Self(3);
    pub const PARAMS: Self = Self(4);
    pub const STDIN: Self = Self(5);
    pub const STDOUT: Self = Self(6);
    pub const STDERR: Self = Self(7);
    pub const GET_VALUES: Self = Self(9);
    pub const GET_VALUES_RESULT: Self = Self(10);
    pub const UNKNOWN_TYPE: Self = Self(11);
}

#[derive(Debug)]
pub struct Record {
    pub kind: Kind,
    /// 0 for a record about the connection itself.
    pub request: u16,
    pub content: Vec<u8>,
}

/// A record's header, with the number of bytes that follow it.
struct Header {
    kind: Kind,
    request: u16,
    length: usize,
    padding: usize,
}

impl Header {
    fn parse(bytes: [u8; HEADER_BYTES]) -> io::Result<Self> {
        let [version, kind, request_high, request_low, length_high, length_low, padding, _] = bytes;
        if version != VERSION {
            return Err(malformed("it is not FastCGI"));
        }
        Ok(Self {
            kind: Kind(kind),
            request: u16::from_be_bytes([request_high, request_low]),
            length: u16::from_be_bytes([length_high, length_low]).into(),
            padding: padding.into(),
        })
    }

    fn with_body(self, mut body: Vec<u8>) -> Record {
        body.truncate(self.length);
        Record { kind: self.kind, request: self.request, content: body }
    }
}

impl Record {
    pub async fn read(input: &mut (impl AsyncRead + Unpin)) -> io::Result<Self> {
        let mut header = [0; HEADER_BYTES];
        input.read_exact(&mut header).await?;
        let header = Header::parse(header)?;
        let mut body = vec![0; header.length + header.padding];
        input.read_exact(&mut body).await?;
        Ok(header.with_body(body))
    }

    /// It reads no further than the record's end.
    pub fn read_blocking(input: &mut impl Read) -> io::Result<Self> {
        let mut header = [0; HEADER_BYTES];
        input.read_exact(&mut header)?;
        let header = Header::parse(header)?;
        let mut body = vec![0; header.length + header.padding];
        input.read_exact(&mut body)?;
        Ok(header.with_body(body))
    }
}

pub fn malformed(problem: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem)
}

/// Appends one record, whose content must fit in it.
pub fn put_record(out: &mut Vec<u8>, kind: Kind, request: u16, content: &[u8]) {
    let length = u16::try_from(content.len()).expect("longer content goes as a stream");
    out.extend([VERSION, kind.0]);
    out.extend(request.to_be_bytes());
    out.extend(length.to_be_bytes());
    out.extend([0, 0]);
    out.extend_from_slice(content);
}

/// Appends more of a stream, in as many records as it takes. Only an empty record ends a stream.
pub fn put_stream(out: &mut Vec<u8>, kind: Kind, request: u16, content: &[u8]) {
    for piece in content.chunks(MAX_CONTENT) {
        put_record(out, kind, request, piece);
    }
}

/// Appends all of a stream, and its end.
pub fn put_whole_stream(out: &mut Vec<u8>, kind: Kind, request: u16, content: &[u8]) {
    put_stream(out, kind, request, content);
    put_record(out, kind, request, &[]);
}

/// A length takes one byte if it is under 128, and otherwise four, with the top bit set.
fn take_length(bytes: &mut &[u8]) -> Option<usize> {
    if *bytes.first()? < 0x80 {
        return bytes.split_off_first().map(|&length| length.into());
    }
    let (length, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some((u32::from_be_bytes(*length) & 0x7fff_ffff) as usize)
}

pub type Pairs = Vec<(Vec<u8>, Vec<u8>)>;

pub fn parse_pairs(mut bytes: &[u8]) -> io::Result<Pairs> {
    let take_pair = |bytes: &mut &[u8]| {
        let name_length = take_length(bytes)?;
        let value_length = take_length(bytes)?;
        Some((bytes.split_off(..name_length)?.to_vec(), bytes.split_off(..value_length)?.to_vec()))
    };
    let mut pairs = Vec::new();
    while !bytes.is_empty() {
        pairs.push(take_pair(&mut bytes).ok_or_else(|| malformed("a parameter is cut short"))?);
    }
    Ok(pairs)
}

/// Appends a pair whose name and value are each shorter than 128 bytes.
pub fn put_short_pair(out: &mut Vec<u8>, name: &str, value: &str) {
    out.extend([name.len() as u8, value.len() as u8]);
    out.extend(name.bytes().chain(value.bytes()));
}
