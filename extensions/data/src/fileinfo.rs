//! Telling a file's MIME type and character set from what it holds.

use std::cell::Cell;
use std::io::SeekFrom;

use howdah_runtime::host::Metadata;
use howdah_stdlib::file::stream::Stream;

use crate::common::*;
use crate::engine::new_native_object;

constants! {
    Int: FILEINFO_NONE = 0, FILEINFO_SYMLINK = 2, FILEINFO_DEVICES = 8, FILEINFO_MIME_TYPE = 16, FILEINFO_CONTINUE = 32,
    FILEINFO_PRESERVE_ATIME = 128, FILEINFO_RAW = 256, FILEINFO_MIME_ENCODING = 1024, FILEINFO_MIME = 1040,
    FILEINFO_APPLE = 2048, FILEINFO_EXTENSION = 16_777_216,
}

/// How much of a file is looked at.
const SAMPLE: usize = 1 << 20;

/// Where `infer` has another name than PHP's.
const RENAMED: [(&str, &str); 8] = [
    ("audio/m4a", "audio/x-m4a"),
    ("audio/x-flac", "audio/flac"),
    ("audio/opus", "audio/ogg"),
    ("image/heif", "image/heic"),
    ("application/font-sfnt", "font/sfnt"),
    ("application/font-woff", "font/woff"),
    ("application/rtf", "text/rtf"),
    ("application/x-executable", "application/x-pie-executable"),
];

struct Flags(Cell<i64>);

impl Native for Flags {}

fn charset(bytes: &[u8]) -> &'static str {
    let is_control = |byte: &u8| matches!(byte, 0..=6 | 14..=26 | 28..=31 | 127);
    match bytes {
        [0xff, 0xfe, ..] => "utf-16le",
        [0xfe, 0xff, ..] => "utf-16be",
        _ if bytes.len() < 2 || bytes.iter().any(is_control) => "binary",
        _ if bytes.is_ascii() => "us-ascii",
        _ if !str::from_utf8(bytes).is_err_and(|error| error.error_len().is_some()) => "utf-8",
        _ if bytes.iter().any(|byte| (0x80..0xa0).contains(byte)) => "unknown-8bit",
        _ => "iso-8859-1",
    }
}

/// Whether the first lines have equally many fields, and more than two.
fn is_csv(text: &str) -> bool {
    let commas = |line: &str| line.split('"').step_by(2).map(|unquoted| unquoted.matches(',').count()).sum::<usize>();
    let counts: Vec<usize> =
        text.split_inclusive('\n').filter(|line| line.ends_with('\n')).take(10).map(commas).collect();
    counts.len() >= 2 && counts[0] >= 2 && counts.iter().all(|&count| count == counts[0])
}

fn text_type(vm: &mut Vm, bytes: &[u8]) -> Result<&'static str> {
    let text = lossy(bytes);
    let start: String = text.trim_start_matches('\u{feff}').chars().take(4096).collect::<String>().to_ascii_lowercase();
    let first_line = start.lines().next().unwrap_or_default();
    let is_html = ["<!doctype html", "<html", "<head", "<title", "<script", "<style", "<table", "<a href="];
    let mut is_json = || {
        let validate = vm.dynamic_callee(&"json_validate".into())?;
        Ok(start.trim_start().starts_with(['{', '[']) && vm.call(&validate, [bytes.into()])?.to_bool())
    };
    Ok(match () {
        () if is_json()? => "application/json",
        () if is_csv(&text) => "text/csv",
        () if start.starts_with("<?php") || first_line.starts_with("#!") && first_line.ends_with("php") => "text/x-php",
        () if first_line.starts_with("#!") && first_line.ends_with("sh") => "text/x-shellscript",
        () if start.starts_with("<svg") || start.starts_with("<?xml") && start.contains("<svg") => "image/svg+xml",
        () if start.starts_with("<?xml") => "text/xml",
        () if is_html.iter().any(|tag| start.contains(tag)) => "text/html",
        () if start.starts_with("begin:vcalendar") => "text/calendar",
        () if start.starts_with("begin:vcard") => "text/vcard",
        () => "text/plain",
    })
}

fn describe(vm: &mut Vm, bytes: &[u8], flags: i64) -> Result<String> {
    let (bytes, charset) = (&bytes[..bytes.len().min(SAMPLE)], charset(&bytes[..bytes.len().min(SAMPLE)]));
    let is_believable = |known: &infer::Type| {
        charset == "binary" && known.matcher_type() != infer::MatcherType::Text
            || matches!(known.extension(), "pdf" | "rtf" | "ps")
    };
    let known = infer::get(bytes).filter(is_believable);
    let mime = match known.map(|known| known.mime_type()) {
        Some(mime) => RENAMED.iter().find(|(own, _)| *own == mime).map_or(mime, |(_, renamed)| renamed),
        None if bytes.is_empty() => "application/x-empty",
        None if charset == "binary" => "application/octet-stream",
        None => text_type(vm, bytes)?,
    };
    Ok(match flags & (FILEINFO_MIME | FILEINFO_EXTENSION) {
        FILEINFO_MIME_TYPE => mime.into(),
        FILEINFO_MIME_ENCODING => charset.into(),
        FILEINFO_MIME => format!("{mime}; charset={charset}"),
        FILEINFO_EXTENSION => known.map_or("???", |known| known.extension()).into(),
        _ => return Err(vm.unsupported("describing a file other than by its MIME type")),
    })
}

fn describe_file(vm: &mut Vm, path: &[u8], flags: i64, context: Option<&Resource>) -> Result<Option<String>> {
    if vm.host.metadata(path, true).is_ok_and(|status| status.kind() == Metadata::DIRECTORY) {
        return Ok(Some("directory".into()));
    }
    let Some(file) = howdah_stdlib::file::open::open(vm, path, b"rb", false, context)? else { return Ok(None) };
    let sample = file.read_rest(vm, SAMPLE)?;
    describe(vm, &sample, flags).map(Some)
}

fn flags_for(vm: &mut Vm, finfo: &Object, given: i64) -> Result<i64> {
    let own = finfo.native::<Flags>().ok_or_else(|| vm.error("Invalid finfo object"))?;
    Ok(if given == 0 { own.0.get() } else { given })
}

fn refuse_database(vm: &mut Vm, magic_database: Option<&[u8]>) -> Result<()> {
    if magic_database.is_some_and(|path| !path.is_empty()) { Err(vm.unsupported("magic databases")) } else { Ok(()) }
}

#[builtin("finfo::__construct")]
fn construct(
    vm: &mut Vm,
    this: &Object,
    #[default(FILEINFO_NONE)] flags: i64,
    magic_database: Option<&[u8]>,
) -> Result<()> {
    refuse_database(vm, magic_database).map(|()| this.set_native(Rc::new(Flags(flags.into()))))
}

#[builtin("finfo::file")]
fn file(
    vm: &mut Vm,
    this: &Object,
    filename: Path,
    #[default(FILEINFO_NONE)] flags: i64,
    context: Option<&Resource>,
) -> Result<Option<String>> {
    finfo_file(vm, this, filename, flags, context)
}

#[builtin("finfo::buffer")]
fn buffer(
    vm: &mut Vm,
    this: &Object,
    string: &[u8],
    #[default(FILEINFO_NONE)] flags: i64,
    context: Option<&Resource>,
) -> Result<Option<String>> {
    finfo_buffer(vm, this, string, flags, context)
}

#[builtin("finfo::set_flags", returns = "true")]
fn set_flags(this: &Object, flags: i64) -> bool {
    finfo_set_flags(this, flags)
}

#[builtin(returns = "finfo|false")]
fn finfo_open(vm: &mut Vm, #[default(FILEINFO_NONE)] flags: i64, magic_database: Option<&[u8]>) -> Result<Object> {
    refuse_database(vm, magic_database)?;
    new_native_object(vm, "finfo", Flags(flags.into()))
}

#[builtin(returns = "true", deprecated = "8.5, as finfo objects are freed automatically")]
fn finfo_close(#[typed("finfo")] _finfo: &Object) -> bool {
    true
}

#[builtin(returns = "true")]
fn finfo_set_flags(#[typed("finfo")] finfo: &Object, flags: i64) -> bool {
    finfo.set_native(Rc::new(Flags(flags.into())));
    true
}

#[builtin]
fn finfo_file(
    vm: &mut Vm,
    #[typed("finfo")] finfo: &Object,
    filename: Path,
    #[default(FILEINFO_NONE)] flags: i64,
    context: Option<&Resource>,
) -> Result<Option<String>> {
    let flags = flags_for(vm, finfo, flags)?;
    describe_file(vm, &filename, flags, context)
}

#[builtin]
fn finfo_buffer(
    vm: &mut Vm,
    #[typed("finfo")] finfo: &Object,
    string: &[u8],
    #[default(FILEINFO_NONE)] flags: i64,
    _context: Option<&Resource>,
) -> Result<Option<String>> {
    let flags = flags_for(vm, finfo, flags)?;
    describe(vm, string, flags).map(Some)
}

#[builtin]
fn mime_content_type(vm: &mut Vm, filename: &Value) -> Result<Option<String>> {
    if let Some(path) = filename.as_str() {
        vm.not_empty(1, path)?;
        vm.require(!path.contains(&0), 1, "must not contain any null bytes")?;
        return describe_file(vm, path, FILEINFO_MIME_TYPE, None);
    }
    let stream = filename.as_resource().and_then(Resource::native::<Stream>);
    let stream = stream.ok_or_else(|| vm.wrong_type(1, "resource|string", filename))?;
    let position = stream.position();
    stream.seek(vm, SeekFrom::Start(0))?;
    let sample = stream.read_rest(vm, SAMPLE)?;
    stream.seek(vm, SeekFrom::Start(position))?;
    describe(vm, &sample, FILEINFO_MIME_TYPE).map(Some)
}
