//! Warnings, exceptions and fatal errors: raising them, and showing those that nothing handles.

use rustc_hash::FxHashSet;

use super::{TraceOptions, Unwind};
use crate::heap::globals;
use crate::{Array, Callable, Object, Result, Str, Thrown, Value, Vm};

/// One of PHP's `E_*` levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(pub i64);

impl Level {
    pub const ERROR: Self = Self(1);
    pub const WARNING: Self = Self(2);
    pub const PARSE: Self = Self(4);
    pub const NOTICE: Self = Self(8);
    pub const COMPILE_ERROR: Self = Self(64);
    pub const COMPILE_WARNING: Self = Self(128);
    pub const USER_ERROR: Self = Self(256);
    pub const USER_WARNING: Self = Self(512);
    pub const USER_NOTICE: Self = Self(1024);
    pub const DEPRECATED: Self = Self(8192);
    pub const USER_DEPRECATED: Self = Self(16384);
    pub const ALL: i64 = 30719;
    /// The levels that `@` leaves on.
    pub const FATAL: i64 = 4437;
    const UNHANDLEABLE: i64 = 245;

    fn label(self) -> &'static str {
        match self {
            Self::PARSE => "Parse error",
            Self::NOTICE | Self::USER_NOTICE => "Notice",
            Self::DEPRECATED | Self::USER_DEPRECATED => "Deprecated",
            _ if self.0 & Self::FATAL != 0 => "Fatal error",
            _ => "Warning",
        }
    }
}

pub struct ErrorState {
    /// The handler as it was given, as resolved, and the levels that it wants.
    pub handler: Option<(Value, Callable, i64)>,
    pub exception_handler: Option<(Value, Callable)>,
    pub displaced_exception_handlers: Vec<Option<(Value, Callable)>>,
    pub last: Option<LastError>,
    pub was_last_silenced: bool,
    /// How many diagnostics have been raised.
    pub(crate) count: u64,
    /// After a fatal error, no destructor runs.
    pub(crate) has_failed: bool,
    /// Whether the host wants a fatal error kept in `fatal`, with its backtrace, rather than shown.
    pub(super) keeps_fatal: bool,
    pub(super) fatal: Option<(LastError, Array)>,
}

impl ErrorState {
    /// The state at the start of a request, in the entered heap.
    pub(super) fn start() -> Self {
        globals().error_reporting.set(Level::ALL);
        Self {
            handler: None,
            exception_handler: None,
            displaced_exception_handlers: Vec::new(),
            last: None,
            was_last_silenced: false,
            count: 0,
            has_failed: false,
            keeps_fatal: false,
            fatal: None,
        }
    }
}

#[derive(Clone)]
pub struct LastError {
    pub level: Level,
    pub message: Str,
    pub file: Str,
    pub line: u32,
}

/// How many frames a fatal error's backtrace shows.
const FATAL_TRACE_LIMIT: usize = 100;

impl Vm {
    pub fn warn(&mut self, message: impl AsRef<[u8]>) -> Result<()> {
        self.raise(Level::WARNING, message)
    }

    pub fn notice(&mut self, message: impl AsRef<[u8]>) -> Result<()> {
        self.raise(Level::NOTICE, message)
    }

    pub fn deprecated(&mut self, message: impl AsRef<[u8]>) -> Result<()> {
        self.raise(Level::DEPRECATED, message)
    }

    /// Raises a diagnostic at the running line. An error handler can run any PHP, and can throw.
    #[cold]
    pub fn raise(&mut self, level: Level, message: impl AsRef<[u8]>) -> Result<()> {
        self.raise_text(level, message.as_ref().into())
    }

    /// [`Self::raise`], for a message that is a PHP string already.
    pub(crate) fn raise_text(&mut self, level: Level, message: Str) -> Result<()> {
        let (file, line) = self.shown_location().unwrap_or_else(|| ("Unknown".into(), 0));
        self.raise_error(LastError { level, message, file, line })
    }

    pub fn raise_at(&mut self, level: Level, message: &[u8], file: &[u8], line: u32) -> Result<()> {
        self.raise_error(LastError { level, message: message.into(), file: file.into(), line })
    }

    fn raise_error(&mut self, error: LastError) -> Result<()> {
        let LastError { level, line, .. } = error;
        self.errors.count += 1;
        let wanted = level.0 & Level::UNHANDLEABLE == 0;
        // The handler is off while it runs, unless it installs another.
        if let Some(handler) = self.errors.handler.take_if(|(_, _, levels)| wanted && *levels & level.0 != 0) {
            let args = [level.0.into(), (&error.message).into(), (&error.file).into(), line.into()];
            let result = self.call(&handler.1, args);
            self.errors.handler.get_or_insert(handler);
            if result?.as_bool() != Some(false) {
                return Ok(());
            }
        }
        if level.0 & Level::FATAL != 0 {
            return Err(self.fail(error, true));
        }
        self.display(error, b"")
    }

    /// Ends the script with a fatal error at the running line.
    #[cold]
    pub fn fatal(&mut self, message: impl AsRef<[u8]>) -> Thrown {
        let (file, line) = self.location();
        self.fatal_at(Level::ERROR, message.as_ref(), &file, line)
    }

    pub fn fatal_at(&mut self, level: Level, message: &[u8], file: &[u8], line: u32) -> Thrown {
        self.fail(LastError { level, message: message.into(), file: file.into(), line }, true)
    }

    /// Ends the script because it needs something that Howdah doesn't have yet.
    pub fn unsupported(&mut self, what: impl std::fmt::Display) -> Thrown {
        self.fatal(format!("Howdah does not support {what} yet"))
    }

    pub(super) fn fail(&mut self, error: LastError, with_trace: bool) -> Thrown {
        self.errors.has_failed = true;
        if self.errors.keeps_fatal {
            let options = TraceOptions { limit: FATAL_TRACE_LIMIT, args: false, ..TraceOptions::default() };
            let trace = self.backtrace(options);
            self.errors.fatal.get_or_insert((error, trace));
            return self.start_unwinding(Unwind::Fatal);
        }
        self.mark_response_failed();
        let mut trace = Vec::new();
        if with_trace && self.ini.flag("fatal_error_backtraces") {
            let args = !self.ini.flag("zend.exception_ignore_args");
            let frames = self.backtrace(TraceOptions { limit: FATAL_TRACE_LIMIT, args, ..TraceOptions::default() });
            trace = [b"Stack trace:\n", &self.format_trace(&frames, true)[..], b"\n"].concat();
        }
        // The script ends either way, so it doesn't matter if showing the error fails too.
        let _ = self.display(error, &trace);
        self.start_unwinding(Unwind::Fatal)
    }

    fn display(&mut self, error: LastError, trace: &[u8]) -> Result<()> {
        if self.is_ignored_repetition(&error) {
            return Ok(());
        }
        let is_reported = self.errors.reporting() & error.level.0 != 0;
        self.errors.last = Some(error.clone());
        self.errors.was_last_silenced = !is_reported;
        if !is_reported {
            return Ok(());
        }
        let line = format!(" on line {}\n", error.line);
        let label = error.level.label().as_bytes();
        let text = [&error.message, &b" in "[..], &error.file, line.as_bytes(), trace].concat();
        let is_held_back = self.ini.is_starting() && !self.ini.flag("display_startup_errors");
        if is_held_back || self.ini.flag("log_errors") {
            self.library.log(self, &[b"PHP ", label, b":  ", &text[..text.len() - 1]].concat());
        }
        let mode = self.ini.get("display_errors").unwrap_or_default();
        let is_for_stderr = mode.eq_ignore_ascii_case(b"stderr") || mode == b"2";
        if is_held_back {
            Ok(())
        } else if is_for_stderr && !self.is_serving() {
            self.host.write_error(&[label, b": ", &text].concat());
            Ok(())
        } else if self.displays_errors() {
            let before = self.ini.get("error_prepend_string").unwrap_or_default();
            let after = self.ini.get("error_append_string").unwrap_or_default();
            let shown = match self.ini.flag("html_errors") {
                true => crate::html_errors::format(&error, label, trace),
                false => [b"\n", label, b": ", &text].concat(),
            };
            self.echo(&[before, &shown, after].concat())
        } else {
            Ok(())
        }
    }

    pub(crate) fn displays_errors(&self) -> bool {
        let mode = self.ini.get("display_errors").unwrap_or_default();
        mode.eq_ignore_ascii_case(b"stdout") || mode.eq_ignore_ascii_case(b"stderr") || crate::ini::is_on(mode)
    }

    /// Whether `ignore_repeated_errors` hides an error, because it is the same as the last.
    fn is_ignored_repetition(&self, error: &LastError) -> bool {
        let Some(last) = self.errors.last.as_ref().filter(|_| self.ini.ignores_repeated_errors) else { return false };
        let is_same_place = last.file == error.file && last.line == error.line;
        last.message == error.message && (is_same_place || self.ini.flag("ignore_repeated_source"))
    }

    /// Throws a new exception of a built-in class.
    #[cold]
    pub fn throw(&mut self, class: &str, message: impl AsRef<[u8]>) -> Thrown {
        match self.new_exception(class, message.as_ref()) {
            Ok(exception) => self.throw_object(exception),
            Err(thrown) => thrown,
        }
    }

    pub fn error(&mut self, message: impl AsRef<[u8]>) -> Thrown {
        self.throw("Error", message)
    }

    pub fn type_error(&mut self, message: impl AsRef<[u8]>) -> Thrown {
        self.throw("TypeError", message)
    }

    pub fn new_exception(&mut self, class: &str, message: &[u8]) -> Result<Object> {
        let class = self.require_class(class.as_bytes())?;
        let exception = self.instantiate(&class)?;
        self.set_exception_field(&exception, "message", message.into());
        Ok(exception)
    }

    /// Fills in where a new `Exception` or `Error` was made.
    pub fn record_origin(&mut self, exception: &Object) -> Result<()> {
        let (file, line) = self.shown_location().unwrap_or_else(|| ("[no active file]".into(), 0));
        let args = !self.ini.flag("zend.exception_ignore_args");
        let trace = self.backtrace(TraceOptions { args, ..TraceOptions::default() });
        self.set_exception_field(exception, "file", file.into());
        self.set_exception_field(exception, "line", line.into());
        self.set_exception_field(exception, "trace", trace.into());
        Ok(())
    }

    pub fn exception_field(&self, exception: &Object, name: &str) -> Value {
        self.declared_cell(exception, name).map_or(Value::NULL, |cell| cell.get().or_null())
    }

    pub fn set_exception_field(&self, exception: &Object, name: &str, value: Value) {
        self.set_declared_prop(exception, name, value);
    }

    /// An exception, its previous one, and so on. Reflection can make that a loop, which is followed once.
    pub fn exception_chain(&self, exception: &Object) -> Vec<Object> {
        let (previous, mut seen) =
            (|link: &Object| self.exception_field(link, "previous").into_object().ok(), FxHashSet::default());
        std::iter::successors(Some(exception.clone()), previous).take_while(|link| seen.insert(link.id())).collect()
    }

    /// Puts `previous` at the end of an exception's chain, unless that would close a loop.
    pub(crate) fn chain_exception(&self, exception: &Object, previous: Object) {
        let (ours, theirs) = (self.exception_chain(exception), self.exception_chain(&previous));
        if let Some(last) = ours.last().filter(|last| !theirs.contains(last) && !ours.contains(&previous)) {
            self.set_exception_field(last, "previous", previous.into());
        }
    }

    /// Reports an exception that nothing caught, as a fatal error.
    pub(super) fn report_uncaught(&mut self, exception: &Object) -> Thrown {
        self.report(exception, false)
    }

    /// One that `is_nested` was thrown by another's `__toString`, and its own may throw too.
    fn report(&mut self, exception: &Object, is_nested: bool) -> Thrown {
        let class = self.class_of(exception).name.clone();
        let text = |value: Value| value.into_str().unwrap_or_default();
        let file = text(self.exception_field(exception, "file"));
        let line = self.exception_field(exception, "line").as_int().unwrap_or(0) as u32;
        let (level, message) = match &*class {
            b"ParseError" => (Level::PARSE, text(self.exception_field(exception, "message"))),
            b"CompileError" => (Level::COMPILE_ERROR, text(self.exception_field(exception, "message"))),
            _ => match self.to_str(&exception.into()) {
                Ok(description) => (Level::ERROR, Str::concat(&[b"Uncaught ", &description, b"\n  thrown"])),
                Err(thrown) => match self.catch(thrown) {
                    Ok(inner) if self.class_of(&inner).name != class && !is_nested => return self.report(&inner, true),
                    Ok(_) => (Level::ERROR, Str::concat(&[b"Uncaught ", &class, b"\n  thrown"])),
                    Err(thrown) => return thrown,
                },
            },
        };
        // Unlike other fatal errors, this one leaves the destructors to run.
        let had_failed = self.errors.has_failed;
        let thrown = self.fail(LastError { level, message, file, line }, false);
        self.errors.has_failed = had_failed;
        thrown
    }
}

impl ErrorState {
    /// `error_reporting`. It is kept in the heap, where compiled code changes it for an `@`.
    #[inline]
    pub fn reporting(&self) -> i64 {
        globals().error_reporting.get()
    }

    #[inline]
    pub fn set_reporting(&mut self, levels: i64) {
        globals().error_reporting.set(levels);
    }

    /// Starts an `@`, and gives the level to go back to.
    #[inline]
    pub fn silence(&mut self) -> i64 {
        let saved = self.reporting();
        self.set_reporting(saved & Level::FATAL);
        saved
    }

    /// Ends an `@`. A level that the silenced code chose for itself stays.
    #[inline]
    pub fn unsilence(&mut self, saved: &Value) {
        let is_silent = self.reporting() & !Level::FATAL == 0;
        if let Some(saved) = saved.as_int().filter(|saved| is_silent && saved & !Level::FATAL != 0) {
            self.set_reporting(saved);
        }
    }
}
