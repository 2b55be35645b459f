//! Driving the compressor and the decompressor, in steps between which a limit can end the script.

use flate2::{Compress, Compression, Decompress, DecompressError, FlushCompress, FlushDecompress, Status};

use crate::common::*;

constants! {
    Int: ZLIB_ENCODING_RAW = -15, ZLIB_ENCODING_DEFLATE = 15, ZLIB_ENCODING_GZIP = 31, FORCE_DEFLATE = 15, FORCE_GZIP = 31,
}

pub const ENCODINGS: [i64; 3] = [ZLIB_ENCODING_RAW, ZLIB_ENCODING_DEFLATE, ZLIB_ENCODING_GZIP];
pub const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
pub const LARGEST_WINDOW: u8 = 15;
/// How much is taken in, and how much room is given, for one step.
const STEP: usize = 64 << 10;

/// A level of -1 is the default.
pub fn compressor(encoding: i64, level: i64, window: u8) -> Compress {
    let level = u32::try_from(level).map_or(Compression::default(), Compression::new);
    match encoding {
        ZLIB_ENCODING_GZIP => Compress::new_gzip(level, window),
        _ => Compress::new_with_window_bits(level, encoding == ZLIB_ENCODING_DEFLATE, window),
    }
}

pub fn decompressor(encoding: i64, window: u8) -> Decompress {
    match encoding {
        ZLIB_ENCODING_GZIP => Decompress::new_gzip(window),
        _ => Decompress::new_with_window_bits(encoding == ZLIB_ENCODING_DEFLATE, window),
    }
}

pub fn compress(vm: &mut Vm, state: &mut Compress, mut input: &[u8], flush: FlushCompress) -> Result<Vec<u8>> {
    let mut output = Vec::new();
    loop {
        let piece = &input[..input.len().min(STEP)];
        let flush = if piece.len() == input.len() { flush } else { FlushCompress::None };
        output.reserve(STEP);
        let before = state.total_in();
        let status = state.compress_vec(piece, &mut output, flush);
        input = &input[(state.total_in() - before) as usize..];
        vm.pace(piece.len())?;
        if !matches!(status, Ok(Status::Ok)) || input.is_empty() && output.len() < output.capacity() {
            return Ok(output);
        }
    }
}

/// Adds to `output` until the input is used up, the data ends, or there are more than `limit` bytes.
/// What isn't used stays in `input`.
pub fn decompress(
    vm: &mut Vm,
    state: &mut Decompress,
    input: &mut &[u8],
    output: &mut Vec<u8>,
    limit: usize,
) -> Result<std::result::Result<Status, DecompressError>> {
    let mut room = vec![0; STEP];
    loop {
        let (taken, given) = (state.total_in(), state.total_out());
        let status = state.decompress(input, &mut room, FlushDecompress::Sync);
        let given = (state.total_out() - given) as usize;
        *input = &input[(state.total_in() - taken) as usize..];
        output.extend(&room[..given]);
        vm.pace_output(output)?;
        if !matches!(status, Ok(Status::Ok)) || input.is_empty() && given < STEP || output.len() > limit {
            return Ok(status);
        }
    }
}

/// All that some data holds, or zlib's words for why not.
pub fn decode(
    vm: &mut Vm,
    mut data: &[u8],
    encoding: i64,
    limit: usize,
) -> Result<std::result::Result<Vec<u8>, &'static str>> {
    let mut output = Vec::new();
    let status = decompress(vm, &mut decompressor(encoding, LARGEST_WINDOW), &mut data, &mut output, limit)?;
    Ok(match status {
        _ if output.len() > limit => Err("insufficient memory"),
        Ok(Status::StreamEnd) => Ok(output),
        Err(error) if error.needs_dictionary().is_some() => Err("need dictionary"),
        _ => Err("data error"),
    })
}
