//! Compressing whole strings, and a response.

use flate2::{Compress, FlushCompress};

use super::codec::*;
use crate::common::*;

constants! {
    Int: ZLIB_FILTERED = 1, ZLIB_HUFFMAN_ONLY = 2, ZLIB_RLE = 3, ZLIB_FIXED = 4, ZLIB_DEFAULT_STRATEGY = 0,
    ZLIB_VERNUM = 0x1310,
}
constants! { Text: ZLIB_VERSION = "1.3.1" }

pub const SETTINGS: &[Setting] = &[
    Setting::new("zlib.output_compression", "0").default_only(),
    Setting::new("zlib.output_compression_level", "-1"),
    Setting::new("zlib.output_handler", "").default_only(),
];

/// The flags that an output handler is called with.
const HANDLER_CLEAN: i64 = 2;
const HANDLER_FINAL: i64 = 8;

/// `numbers` are those of the arguments that hold the level and the encoding.
fn encode(vm: &mut Vm, data: &[u8], level: i64, encoding: i64, numbers: [usize; 2]) -> Result<Option<Vec<u8>>> {
    vm.require((-1..=9).contains(&level), numbers[0], "must be between -1 and 9")?;
    let known = "must be one of ZLIB_ENCODING_RAW, ZLIB_ENCODING_GZIP, or ZLIB_ENCODING_DEFLATE";
    vm.require(ENCODINGS.contains(&encoding), numbers[1], known)?;
    compress(vm, &mut compressor(encoding, level, LARGEST_WINDOW), data, FlushCompress::Finish).map(Some)
}

#[builtin]
fn zlib_encode(vm: &mut Vm, data: &[u8], encoding: i64, #[default(-1)] level: i64) -> Result<Option<Vec<u8>>> {
    encode(vm, data, level, encoding, [3, 2])
}

#[builtin]
fn gzdeflate(
    vm: &mut Vm,
    data: &[u8],
    #[default(-1)] level: i64,
    #[default(ZLIB_ENCODING_RAW)] encoding: i64,
) -> Result<Option<Vec<u8>>> {
    encode(vm, data, level, encoding, [2, 3])
}

#[builtin]
fn gzencode(
    vm: &mut Vm,
    data: &[u8],
    #[default(-1)] level: i64,
    #[default(ZLIB_ENCODING_GZIP)] encoding: i64,
) -> Result<Option<Vec<u8>>> {
    encode(vm, data, level, encoding, [2, 3])
}

#[builtin]
fn gzcompress(
    vm: &mut Vm,
    data: &[u8],
    #[default(-1)] level: i64,
    #[default(ZLIB_ENCODING_DEFLATE)] encoding: i64,
) -> Result<Option<Vec<u8>>> {
    encode(vm, data, level, encoding, [2, 3])
}

fn decode_or_warn(vm: &mut Vm, data: &[u8], encoding: i64, max_length: i64) -> Result<Option<Vec<u8>>> {
    let limit = Some(vm.non_negative(2, max_length)?).filter(|&limit| limit > 0).unwrap_or(usize::MAX);
    decode(vm, data, encoding, limit)?.map_or_else(|reason| vm.fail_with(reason), |decoded| Ok(Some(decoded)))
}

#[builtin]
fn zlib_decode(vm: &mut Vm, data: &[u8], #[default(0)] max_length: i64) -> Result<Option<Vec<u8>>> {
    let encoding = match *data {
        _ if data.starts_with(GZIP_MAGIC) => ZLIB_ENCODING_GZIP,
        [method, flags, ..] if method & 15 == 8 && u16::from_be_bytes([method, flags]) % 31 == 0 => {
            ZLIB_ENCODING_DEFLATE
        }
        _ => ZLIB_ENCODING_RAW,
    };
    decode_or_warn(vm, data, encoding, max_length)
}

#[builtin]
fn gzinflate(vm: &mut Vm, data: &[u8], #[default(0)] max_length: i64) -> Result<Option<Vec<u8>>> {
    decode_or_warn(vm, data, ZLIB_ENCODING_RAW, max_length)
}

#[builtin]
fn gzdecode(vm: &mut Vm, data: &[u8], #[default(0)] max_length: i64) -> Result<Option<Vec<u8>>> {
    decode_or_warn(vm, data, ZLIB_ENCODING_GZIP, max_length)
}

#[builtin]
fn gzuncompress(vm: &mut Vm, data: &[u8], #[default(0)] max_length: i64) -> Result<Option<Vec<u8>>> {
    decode_or_warn(vm, data, ZLIB_ENCODING_DEFLATE, max_length)
}

/// How `ob_gzhandler` is compressing the response.
#[derive(Default)]
struct Response {
    coding: Option<&'static str>,
    state: Option<Compress>,
}

/// Chooses a coding that the client accepts, and says so in the headers.
fn start_response(vm: &mut Vm) -> Result<Option<Compress>> {
    let request = howdah_stdlib::web::request::current(vm);
    let accepted = request.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(b"accept-encoding"));
    let accepted = accepted.map(|(_, value)| lossy(value).into_owned()).unwrap_or_default();
    let codings = [("gzip", ZLIB_ENCODING_GZIP), ("deflate", ZLIB_ENCODING_DEFLATE)];
    let Some((coding, encoding)) = codings.into_iter().find(|(coding, _)| accepted.contains(coding)) else {
        return Ok(None);
    };
    howdah_stdlib::web::headers::add(vm, format!("Content-Encoding: {coding}").as_bytes(), true)?;
    howdah_stdlib::web::headers::add(vm, b"Vary: Accept-Encoding", false)?;
    vm.extension::<Response>().coding = Some(coding);
    Ok(Some(compressor(encoding, vm.ini.int("zlib.output_compression_level").min(9), LARGEST_WINDOW)))
}

#[builtin]
fn ob_gzhandler(vm: &mut Vm, data: &[u8], flags: i64) -> Result<Option<Vec<u8>>> {
    if flags & HANDLER_CLEAN != 0 {
        return Ok(Some(Vec::new()));
    }
    let started = vm.extension::<Response>().state.take();
    let Some(mut state) = started.map_or_else(|| start_response(vm), |state| Ok(Some(state)))? else { return Ok(None) };
    let is_final = flags & HANDLER_FINAL != 0;
    let output = compress(vm, &mut state, data, if is_final { FlushCompress::Finish } else { FlushCompress::Sync })?;
    vm.extension::<Response>().state = Some(state).filter(|_| !is_final);
    Ok(Some(output))
}

#[builtin]
fn zlib_get_coding_type(vm: &mut Vm) -> Option<&'static str> {
    vm.extension::<Response>().coding
}
