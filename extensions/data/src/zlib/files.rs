//! Gzip files as streams: `gzopen` and the wrapper `compress.zlib`.

use std::cell::{Cell, RefCell};
use std::io::SeekFrom;

use flate2::{Compress, Decompress, FlushCompress, Status};
use howdah_runtime::host::Lock;
use howdah_stdlib::file::backends::{Backend, Chunk, Locking, StreamOption};
use howdah_stdlib::file::context::options_of;
use howdah_stdlib::file::open::open_with;
use howdah_stdlib::file::stream::{CHUNK, Handle, Stream};
use howdah_stdlib::file::transfer;
use howdah_stdlib::file::wrappers::{Opened, Opening, STREAM_USE_PATH, Wrapper, WrapperKind, refuse};

use super::codec::*;
use crate::common::*;

pub const WRAPPERS: &[WrapperKind] = &[("compress.zlib", || Rc::new(Gzip))];

#[derive(Default)]
struct Reading {
    /// Read from the file, and not yet decompressed.
    input: Vec<u8>,
    output: Vec<u8>,
    /// That of the member which is being read. A file may hold several.
    member: Option<Decompress>,
    /// `None` until the first bytes show it. A file that isn't compressed is read as it is.
    is_compressed: Option<bool>,
}

struct GzipFile {
    file: Handle,
    /// Each is taken out while it is in use, as the file may run PHP.
    reading: RefCell<Reading>,
    writing: RefCell<Option<Compress>>,
    is_for_writing: bool,
    position: Cell<u64>,
}

impl Reading {
    /// Adds to the output. Gives false at the end.
    fn advance(&mut self, vm: &mut Vm, file: &Stream) -> Result<bool> {
        if self.input.len() < GZIP_MAGIC.len() {
            self.input.extend(file.read(vm, CHUNK)?.unwrap_or_default());
        }
        let starts_member = self.input.starts_with(GZIP_MAGIC);
        if !*self.is_compressed.get_or_insert(starts_member) {
            let has_more = !self.input.is_empty();
            self.output.append(&mut self.input);
            return Ok(has_more);
        }
        if self.input.is_empty() || self.member.is_none() && !starts_member {
            return Ok(false);
        }
        let member = self.member.get_or_insert_with(|| decompressor(ZLIB_ENCODING_GZIP, LARGEST_WINDOW));
        let mut rest = &self.input[..];
        let status = decompress(vm, member, &mut rest, &mut self.output, usize::MAX)?;
        self.input = if status.is_ok() { rest.to_vec() } else { Vec::new() };
        if !matches!(status, Ok(Status::Ok | Status::BufError)) {
            self.member = None;
        }
        Ok(status.is_ok())
    }
}

impl GzipFile {
    fn compress(&self, vm: &mut Vm, bytes: &[u8], flush: FlushCompress) -> Result<bool> {
        let Some(mut state) = self.writing.take() else { return Ok(false) };
        let output = compress(vm, &mut state, bytes, flush)?;
        self.writing.replace(Some(state));
        self.position.update(|position| position + bytes.len() as u64);
        Ok(output.is_empty() || self.file.write(vm, &output)?.is_some())
    }

    /// Reads, or writes zeros, up to a position.
    fn skip_to(&self, vm: &mut Vm, target: u64) -> Result<()> {
        while let count @ 1.. = target.saturating_sub(self.position.get()).min(CHUNK as u64) as usize {
            let has_moved = match self.is_for_writing {
                true => self.compress(vm, &vec![0; count], FlushCompress::None)?,
                false => !self.read(vm, count)?.bytes.is_empty(),
            };
            if !has_moved {
                self.position.set(target);
            }
        }
        Ok(())
    }
}

impl Backend for GzipFile {
    fn kind(&self) -> &'static str {
        "ZLIB"
    }

    fn read(&self, vm: &mut Vm, count: usize) -> Result<Chunk> {
        if self.is_for_writing {
            return Ok(Chunk::failure());
        }
        let mut reading = self.reading.take();
        while reading.output.len() < count && reading.advance(vm, &self.file)? {}
        let bytes: Vec<u8> = reading.output.drain(..count.min(reading.output.len())).collect();
        self.reading.replace(reading);
        self.position.update(|position| position + bytes.len() as u64);
        Ok(Chunk { is_last: bytes.len() < count, bytes, has_failed: false })
    }

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        Ok(Some(if self.compress(vm, bytes, FlushCompress::None)? { bytes.len() } else { 0 }))
    }

    fn is_buffered(&self) -> bool {
        false
    }

    fn is_seekable(&self, _: &mut Vm) -> bool {
        true
    }

    fn seek(&self, vm: &mut Vm, to: SeekFrom) -> Result<Option<u64>> {
        let target = match to {
            SeekFrom::Start(target) => Some(target),
            SeekFrom::Current(offset) => self.position.get().checked_add_signed(offset),
            SeekFrom::End(_) => return vm.fail_with("SEEK_END is not supported"),
        };
        let Some(target) = target else { return Ok(None) };
        if target < self.position.get() {
            if self.is_for_writing || !self.file.seek(vm, SeekFrom::Start(0))? {
                return Ok(None);
            }
            self.reading.take();
            self.position.set(0);
        }
        self.skip_to(vm, target).map(|()| Some(target))
    }

    fn supports_lock(&self, vm: &mut Vm) -> Result<bool> {
        self.file.backend.supports_lock(vm)
    }

    fn lock(&self, vm: &mut Vm, lock: Lock, waits: bool) -> Result<Locking> {
        self.file.backend.lock(vm, lock, waits)
    }

    fn set_option(&self, vm: &mut Vm, option: StreamOption) -> Result<Option<bool>> {
        self.file.backend.set_option(vm, option)
    }

    fn flush(&self, vm: &mut Vm) -> Result<bool> {
        self.compress(vm, &[], FlushCompress::Sync)
    }

    fn flushes_by_closing(&self) -> bool {
        true
    }

    fn needs_closing(&self) -> bool {
        true
    }

    fn close(&self, vm: &mut Vm) -> Result<()> {
        self.compress(vm, &[], FlushCompress::Finish)?;
        self.file.close(vm)
    }
}

/// Opens a file, or warns.
fn open(vm: &mut Vm, opening: Opening<'_>) -> Result<Option<Handle>> {
    if opening.mode.contains(&b'+') {
        return vm.fail_with("Cannot open a zlib stream for reading and writing at the same time!");
    }
    let path = opening.path.strip_prefix(b"compress.zlib://").unwrap_or(opening.path);
    let Some(file) = open_with(vm, Opening { path, ..opening })? else { return Ok(None) };
    let is_for_writing = match opening.mode.first() {
        Some(b'r') => false,
        Some(b'w' | b'a') => true,
        _ => return vm.fail_with("gzopen failed"),
    };
    let in_mode = opening.mode.iter().find(|letter| letter.is_ascii_digit()).map(|digit| i64::from(digit - b'0'));
    let level = options_of(opening.context, "zlib").get_named("level").and_then(Value::as_int).or(in_mode);
    let writing = is_for_writing.then(|| compressor(ZLIB_ENCODING_GZIP, level.unwrap_or(-1).min(9), LARGEST_WINDOW));
    let backend =
        GzipFile { file, reading: RefCell::default(), writing: writing.into(), is_for_writing, position: 0.into() };
    Ok(Some(Stream::open(vm, backend, opening.mode)))
}

struct Gzip;

impl Wrapper for Gzip {
    fn label(&self) -> &'static str {
        "ZLIB"
    }

    fn open(&self, vm: &mut Vm, opening: Opening<'_>) -> Result<Opened> {
        open(vm, opening)?.map_or_else(|| refuse("operation failed"), |stream| Ok(Ok(stream)))
    }
}

fn open_named(vm: &mut Vm, path: &[u8], mode: &[u8], use_include_path: bool) -> Result<Option<Handle>> {
    open(vm, Opening { options: if use_include_path { STREAM_USE_PATH } else { 0 }, ..Opening::new(path, mode) })
}

#[builtin]
fn gzopen(
    vm: &mut Vm,
    filename: Path,
    mode: &[u8],
    #[default(false)] use_include_path: bool,
) -> Result<Option<Resource>> {
    Ok(open_named(vm, &filename, mode, use_include_path)?.map(Handle::into_resource))
}

#[builtin]
fn gzfile(vm: &mut Vm, filename: Path, #[default(false)] use_include_path: bool) -> Result<Option<Array>> {
    let Some(stream) = open_named(vm, &filename, b"rb", use_include_path)? else { return Ok(None) };
    let text = stream.read_rest(vm, usize::MAX)?;
    Ok(Some(text.split_inclusive(|&byte| byte == b'\n').map(Value::from).collect()))
}

#[builtin]
fn readgzfile(vm: &mut Vm, filename: Path, #[default(false)] use_include_path: bool) -> Result<Option<i64>> {
    open_named(vm, &filename, b"rb", use_include_path)?
        .map(|stream| transfer::fpassthru(vm, stream.clone()))
        .transpose()
}

#[builtin("gzwrite", "gzputs")]
fn gzwrite(vm: &mut Vm, stream: Rc<Stream>, data: &[u8], length: Option<i64>) -> Result<Option<usize>> {
    transfer::fwrite(vm, stream, data, length)
}

#[builtin]
fn gzread(vm: &mut Vm, stream: Rc<Stream>, length: i64) -> Result<Option<Vec<u8>>> {
    transfer::fread(vm, stream, length)
}

#[builtin]
fn gzgets(vm: &mut Vm, stream: Rc<Stream>, length: Option<i64>) -> Result<Option<Vec<u8>>> {
    transfer::fgets(vm, stream, length)
}

#[builtin]
fn gzgetc(vm: &mut Vm, stream: Rc<Stream>) -> Result<Option<Vec<u8>>> {
    transfer::fgetc(vm, stream)
}

#[builtin]
fn gzpassthru(vm: &mut Vm, stream: Rc<Stream>) -> Result<i64> {
    transfer::fpassthru(vm, stream)
}

#[builtin]
fn gzseek(vm: &mut Vm, stream: Rc<Stream>, offset: i64, #[default(0)] whence: i64) -> Result<i64> {
    transfer::fseek(vm, stream, offset, whence)
}

#[builtin]
fn gztell(vm: &mut Vm, stream: Rc<Stream>) -> Option<i64> {
    transfer::ftell(vm, stream)
}

#[builtin]
fn gzrewind(vm: &mut Vm, stream: Rc<Stream>) -> Result<bool> {
    transfer::rewind(vm, stream)
}

#[builtin]
fn gzeof(vm: &mut Vm, stream: Rc<Stream>) -> Result<bool> {
    transfer::feof(vm, stream)
}

#[builtin]
fn gzclose(vm: &mut Vm, stream: Rc<Stream>) -> Result<bool> {
    transfer::fclose(vm, stream)
}
