//! Compressing and decompressing piece by piece.

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;

use flate2::{Compress, Decompress, FlushCompress, Status};

use super::codec::*;
use crate::common::*;
use crate::engine::new_native_object;

constants! {
    Int: ZLIB_NO_FLUSH = 0, ZLIB_PARTIAL_FLUSH = 1, ZLIB_SYNC_FLUSH = 2, ZLIB_FULL_FLUSH = 3, ZLIB_FINISH = 4, ZLIB_BLOCK = 5,
    ZLIB_OK = 0, ZLIB_STREAM_END = 1, ZLIB_NEED_DICT = 2, ZLIB_ERRNO = -1, ZLIB_STREAM_ERROR = -2, ZLIB_DATA_ERROR = -3,
    ZLIB_MEM_ERROR = -4, ZLIB_BUF_ERROR = -5, ZLIB_VERSION_ERROR = -6,
}

/// The library doesn't take a window of 8, which zlib itself makes 9.
const SMALLEST_WINDOW: i64 = 9;

/// Each state is taken out while it is in use, as a limit may run an output handler meanwhile.
struct Deflater(RefCell<Option<Compress>>);

struct Inflater {
    encoding: i64,
    window: u8,
    dictionary: Vec<u8>,
    state: RefCell<Option<Decompress>>,
    status: Cell<i64>,
}

impl Native for Deflater {}

impl Native for Inflater {}

fn option(vm: &mut Vm, options: &Array, name: &str, default: i64, range: RangeInclusive<i64>) -> Result<i64> {
    let value = options.get_named(name).map_or(Ok(default), |value| vm.to_int(value))?;
    if range.contains(&value) {
        return Ok(value);
    }
    let problem = format!("\"{name}\" option must be between {} and {}", range.start(), range.end());
    Err(vm.throw_here("ValueError", &problem))
}

fn dictionary(vm: &mut Vm, options: &Array) -> Result<Vec<u8>> {
    let given = options.get_named("dictionary").map_or("".into(), Value::read);
    match given.view() {
        View::Str(text) => Ok(text.to_vec()),
        View::Array(words) => words.values().try_fold(Vec::new(), |all, word| {
            let word = vm.to_str(&word)?;
            vm.require(!word.is_empty(), 2, "must not contain empty strings")?;
            vm.require(!word.contains(&0), 2, "must not contain strings with null bytes")?;
            Ok([&all, &word[..], b"\0"].concat())
        }),
        _ => Err(vm.wrong_type(2, "zero-terminated string or array", &given)),
    }
}

fn flush_of(vm: &mut Vm, mode: i64) -> Result<FlushCompress> {
    Ok(match mode {
        ZLIB_NO_FLUSH => FlushCompress::None,
        ZLIB_PARTIAL_FLUSH | ZLIB_BLOCK => FlushCompress::Partial,
        ZLIB_SYNC_FLUSH => FlushCompress::Sync,
        ZLIB_FULL_FLUSH => FlushCompress::Full,
        ZLIB_FINISH => FlushCompress::Finish,
        _ => {
            let known =
                "ZLIB_NO_FLUSH, ZLIB_PARTIAL_FLUSH, ZLIB_SYNC_FLUSH, ZLIB_FULL_FLUSH, ZLIB_BLOCK, or ZLIB_FINISH";
            return Err(vm.invalid(3, format!("must be one of {known}")));
        }
    })
}

#[builtin(returns = "DeflateContext|false")]
fn deflate_init(
    vm: &mut Vm,
    encoding: i64,
    #[typed("object|array")]
    #[default([])]
    options: &Value,
) -> Result<Object> {
    let options = vm.to_array(options)?;
    let level = option(vm, &options, "level", -1, -1..=9)?;
    // It only trades memory for speed.
    option(vm, &options, "memory", 8, 1..=9)?;
    let window = option(vm, &options, "window", 15, 8..=15)?.max(SMALLEST_WINDOW);
    if option(vm, &options, "strategy", 0, 0..=4)? != 0 {
        return Err(vm.unsupported("zlib's strategies"));
    }
    let dictionary = dictionary(vm, &options)?;
    let known = "must be one of ZLIB_ENCODING_RAW, ZLIB_ENCODING_GZIP, or ZLIB_ENCODING_DEFLATE";
    vm.require(ENCODINGS.contains(&encoding), 1, known)?;
    let mut state = compressor(encoding, level, window as u8);
    if !dictionary.is_empty() && encoding != ZLIB_ENCODING_GZIP && state.set_dictionary(&dictionary).is_err() {
        return Err(vm.invalid(2, "must have a dictionary that zlib takes"));
    }
    new_native_object(vm, "DeflateContext", Deflater(Some(state).into()))
}

fn unusable(vm: &mut Vm) -> Thrown {
    vm.invalid(1, "must be a context that is ready for use")
}

#[builtin]
fn deflate_add(
    vm: &mut Vm,
    #[typed("DeflateContext")] context: &Object,
    data: &[u8],
    #[default(ZLIB_SYNC_FLUSH)] flush_mode: i64,
) -> Result<Option<Vec<u8>>> {
    let flush = flush_of(vm, flush_mode)?;
    if data.is_empty() && flush_mode != ZLIB_FINISH {
        return Ok(Some(Vec::new()));
    }
    let deflater = context.native::<Deflater>().ok_or_else(|| unusable(vm))?;
    let mut state = deflater.0.take().ok_or_else(|| unusable(vm))?;
    let output = compress(vm, &mut state, data, flush)?;
    if flush_mode == ZLIB_FINISH {
        state.reset();
    }
    deflater.0.replace(Some(state));
    Ok(Some(output))
}

#[builtin(returns = "InflateContext|false")]
fn inflate_init(
    vm: &mut Vm,
    encoding: i64,
    #[typed("object|array")]
    #[default([])]
    options: &Value,
) -> Result<Object> {
    let options = vm.to_array(options)?;
    let window = options.get_named("window").map_or(Ok(15), |window| vm.to_int(window))?;
    if !(8..=15).contains(&window) {
        return Err(vm.throw("ValueError", format!("zlib window size (logarithm) ({window}) must be within 8..15")));
    }
    let dictionary = dictionary(vm, &options)?;
    if !ENCODINGS.contains(&encoding) {
        let known = "Encoding mode must be ZLIB_ENCODING_RAW, ZLIB_ENCODING_GZIP or ZLIB_ENCODING_DEFLATE";
        return Err(vm.throw("ValueError", known));
    }
    let window = window.max(SMALLEST_WINDOW) as u8;
    new_native_object(
        vm,
        "InflateContext",
        Inflater { encoding, window, dictionary, state: None.into(), status: 0.into() },
    )
}

impl Inflater {
    fn fresh_state(&self) -> Decompress {
        let mut state = decompressor(self.encoding, self.window);
        if self.encoding == ZLIB_ENCODING_RAW && !self.dictionary.is_empty() {
            // Raw data has no checksum for a dictionary to fail.
            let _ = state.set_dictionary(&self.dictionary);
        }
        state
    }

    /// Gives zlib's status, or a warning.
    fn run(
        &self,
        vm: &mut Vm,
        state: &mut Decompress,
        mut data: &[u8],
        output: &mut Vec<u8>,
    ) -> Result<std::result::Result<i64, &str>> {
        loop {
            return Ok(match decompress(vm, state, &mut data, output, usize::MAX)? {
                Ok(Status::Ok) => Ok(ZLIB_OK),
                Ok(Status::StreamEnd) => Ok(ZLIB_STREAM_END),
                Ok(Status::BufError) => Ok(ZLIB_BUF_ERROR),
                Err(error) if error.needs_dictionary().is_none() => Err("data error"),
                Err(_) if self.dictionary.is_empty() => {
                    Err("Inflating this data requires a preset dictionary, please specify it in inflate_init()")
                }
                Err(_) if state.set_dictionary(&self.dictionary).is_ok() => continue,
                Err(_) => Err("Dictionary does not match expected dictionary (incorrect adler32 hash)"),
            });
        }
    }
}

#[builtin]
fn inflate_add(
    vm: &mut Vm,
    #[typed("InflateContext")] context: &Object,
    data: &[u8],
    #[default(ZLIB_SYNC_FLUSH)] flush_mode: i64,
) -> Result<Option<Vec<u8>>> {
    flush_of(vm, flush_mode)?;
    let inflater = context.native::<Inflater>().ok_or_else(|| unusable(vm))?;
    if inflater.status.get() == ZLIB_STREAM_END {
        inflater.status.set(ZLIB_OK);
        inflater.state.take();
    }
    let mut output = Vec::new();
    if data.is_empty() && flush_mode != ZLIB_FINISH {
        return Ok(Some(output));
    }
    let mut state = inflater.state.take().unwrap_or_else(|| inflater.fresh_state());
    let status = inflater.run(vm, &mut state, data, &mut output)?;
    inflater.state.replace(Some(state));
    inflater.status.set(status.unwrap_or(ZLIB_DATA_ERROR));
    status.map_or_else(|reason| vm.fail_with(reason), |_| Ok(Some(output)))
}

#[builtin]
fn inflate_get_status(#[typed("InflateContext")] context: &Object) -> i64 {
    context.native::<Inflater>().map_or(ZLIB_OK, |inflater| inflater.status.get())
}

#[builtin]
fn inflate_get_read_len(#[typed("InflateContext")] context: &Object) -> i64 {
    let inflater = context.native::<Inflater>();
    inflater.and_then(|inflater| inflater.state.borrow().as_ref().map(Decompress::total_in)).unwrap_or(0) as i64
}
