//! The filters `zlib.deflate` and `zlib.inflate`.

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};

use super::Filter;
use super::converter::{Converted, Converter, Problem, filter_of};
use crate::common::*;

const DATA_ERROR: Problem = Problem::Notice("zlib: data error");
/// How much room the library gets for each step.
const ROOM: usize = 32 << 10;
/// zlib's `windowBits` is the logarithm of the window's size. These are added to it, or it is negated for no header.
const GZIP: i64 = 16;
const DETECT: i64 = 32;
const RAW: i64 = -15;

/// The size in a `windowBits`, within what the library takes.
fn window_bits(window: i64) -> u8 {
    match window.unsigned_abs() as u8 & 15 {
        0 => 15,
        bits => bits.max(9),
    }
}

/// One of the parameters, if it is given and in range.
fn parameter(
    vm: &mut Vm,
    value: Option<Value>,
    range: std::ops::RangeInclusive<i64>,
    what: &str,
) -> Result<Option<i64>> {
    match value.map(|value| vm.to_int(&value)).transpose()? {
        Some(number) if !range.contains(&number) => vm.fail_with(format!("{what} ({number})")),
        number => Ok(number),
    }
}

pub fn create(vm: &mut Vm, name: &[u8], params: Option<&Value>) -> Result<Option<Rc<dyn Filter>>> {
    const BAD_WINDOW: &str = "Invalid parameter given for window size";
    let option = |name: &str| params?.as_array()?.get_named(name).map(Value::read);
    if name.eq_ignore_ascii_case(b"zlib.inflate") {
        let window = parameter(vm, option("window"), RAW..=15 + DETECT, BAD_WINDOW)?.unwrap_or(RAW);
        return Ok(Some(filter_of(name, Inflater { window, state: None, has_ended: false })));
    }
    if !name.eq_ignore_ascii_case(b"zlib.deflate") {
        return Ok(None);
    }
    let window = parameter(vm, option("window"), RAW..=15 + GZIP, BAD_WINDOW)?.unwrap_or(RAW);
    let level = params.filter(|params| params.as_array().is_none() && !params.is_null()).cloned().or(option("level"));
    let level = parameter(vm, level, -1..=9, "Invalid compression level specified.")?;
    let level = level.and_then(|level| u32::try_from(level).ok()).map_or(Compression::default(), Compression::new);
    let state = match window {
        GZIP.. => Compress::new_gzip(level, window_bits(window)),
        _ => Compress::new_with_window_bits(level, window >= 0, window_bits(window)),
    };
    Ok(Some(filter_of(name, Deflater { state, has_news: false, has_ended: false })))
}

struct Deflater {
    state: Compress,
    /// Whether it has been given anything since it was last flushed.
    has_news: bool,
    has_ended: bool,
}

impl Deflater {
    fn run(&mut self, mut input: &[u8], output: &mut Vec<u8>, flush: FlushCompress) -> Converted {
        while !self.has_ended {
            output.reserve(ROOM);
            let before = self.state.total_in();
            let status = self.state.compress_vec(input, output, flush).map_err(|_| DATA_ERROR)?;
            self.has_ended = status == Status::StreamEnd;
            input = &input[(self.state.total_in() - before) as usize..];
            if input.is_empty() && output.len() < output.capacity() {
                break;
            }
        }
        Ok(())
    }
}

impl Converter for Deflater {
    fn convert(&mut self, input: &[u8], output: &mut Vec<u8>) -> Converted {
        self.has_news = true;
        self.run(input, output, FlushCompress::None)
    }

    fn flush(&mut self, output: &mut Vec<u8>, is_closing: bool) -> Converted {
        match (is_closing, std::mem::take(&mut self.has_news)) {
            (true, _) => self.run(&[], output, FlushCompress::Finish),
            (false, true) => self.run(&[], output, FlushCompress::Sync),
            (false, false) => Ok(()),
        }
    }
}

struct Inflater {
    window: i64,
    /// Made once the first byte shows which header the data has.
    state: Option<Decompress>,
    has_ended: bool,
}

impl Converter for Inflater {
    fn convert(&mut self, mut input: &[u8], output: &mut Vec<u8>) -> Converted {
        let bits = window_bits(self.window);
        let state = self.state.get_or_insert_with(|| match (self.window, input) {
            (GZIP..DETECT, _) | (DETECT.., [0x1f, ..]) => Decompress::new_gzip(bits),
            (window, _) => Decompress::new_with_window_bits(window >= 0, bits),
        });
        while !self.has_ended {
            output.reserve(ROOM);
            let before = state.total_in();
            let status = state.decompress_vec(input, output, FlushDecompress::Sync).map_err(|_| DATA_ERROR)?;
            self.has_ended = status == Status::StreamEnd;
            input = &input[(state.total_in() - before) as usize..];
            if input.is_empty() && output.len() < output.capacity() {
                break;
            }
        }
        Ok(())
    }
}
