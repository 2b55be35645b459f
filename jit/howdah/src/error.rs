//! Errors as values.

use std::fmt;

use howdah_runtime::vm::{Ending, Stop};
use howdah_runtime::{Array, Level, Value, Vm};

/// Why an engine could not do what was asked.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    class: Option<String>,
    place: Option<(String, u32)>,
    backtrace: Vec<Frame>,
}

/// What sort of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source doesn't compile.
    Compile,
    /// PHP threw something that it didn't catch.
    Exception,
    /// A fatal error that has no kind of its own.
    Fatal,
    /// PHP needed more memory than it may have.
    MemoryLimit,
    /// PHP ran for longer than it may.
    TimeLimit,
    /// An [`Interrupter`](crate::Interrupter) stopped it.
    Interrupted,
    /// PHP called `exit`, with this status.
    Exit(i32),
    /// A value doesn't fit the type that it was to become.
    Conversion,
    /// The output could not be written, or there was too much of it to capture.
    Output,
    /// Whatever was reading the output has gone.
    OutputClosed,
    /// A setting, a folder or a name can't be used, or the system refused the engine its memory.
    Setup,
    /// The engine can run no more PHP. It has finished a script, or has had to abandon one.
    Ended,
    /// A fault in Howdah itself.
    Internal,
}

/// One call in a backtrace.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// What was called, as `f`, `Class::method` or `Class->method`.
    pub function: String,
    /// The file that called it, unless Rust or a built-in did.
    pub file: Option<String>,
    /// The line of the call in that file.
    pub line: Option<u32>,
}

/// A backtrace can be as long as memory allows, and its start says enough.
const MAX_FRAMES: usize = 1000;

fn text(value: &Value) -> Option<String> {
    value.read().as_str().map(ToString::to_string)
}

fn line(value: &Value) -> Option<u32> {
    value.read().as_int()?.try_into().ok()
}

fn frames(trace: &Array) -> Vec<Frame> {
    let frame = |entry: Array| Frame {
        function: ["class", "type", "function"].into_iter().filter_map(|name| text(entry.get_named(name)?)).collect(),
        file: entry.get_named("file").and_then(text),
        line: entry.get_named("line").and_then(line),
    };
    trace.values().take(MAX_FRAMES).filter_map(|entry| entry.into_array().ok()).map(frame).collect()
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), class: None, place: None, backtrace: Vec::new() }))
    }

    pub(crate) fn of_ending(vm: &Vm, ending: Ending) -> Self {
        let details = match ending {
            Ending::Exit(status) => return Self::new(ErrorKind::Exit(status), format!("exit({status}) was called")),
            Ending::Exception(exception) => {
                let (class, field) = (vm.class_of(&exception).to_string(), |name| vm.exception_field(&exception, name));
                Details {
                    kind: if class == "ParseError" { ErrorKind::Compile } else { ErrorKind::Exception },
                    message: text(&field("message")).unwrap_or_default(),
                    class: Some(class),
                    place: text(&field("file")).zip(line(&field("line"))).filter(|&(_, line)| line > 0),
                    backtrace: field("trace").read().as_array().map(frames).unwrap_or_default(),
                }
            }
            Ending::Fatal(error, trace) => Details {
                kind: match vm.limits.reached {
                    Some(Stop::Time) => ErrorKind::TimeLimit,
                    Some(Stop::Memory) => ErrorKind::MemoryLimit,
                    Some(Stop::Interrupt) => ErrorKind::Interrupted,
                    None if error.level == Level::COMPILE_ERROR => ErrorKind::Compile,
                    None => ErrorKind::Fatal,
                },
                message: error.message.to_string(),
                class: None,
                place: (error.line > 0).then(|| (error.file.to_string(), error.line)),
                backtrace: frames(&trace),
            },
        };
        Self(Box::new(details))
    }

    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, without the class, file or line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The class of what PHP threw.
    pub fn class(&self) -> Option<&str> {
        self.0.class.as_deref()
    }

    /// The PHP file where it happened.
    pub fn file(&self) -> Option<&str> {
        self.0.place.as_ref().map(|(file, _)| &file[..])
    }

    /// The line in that file, counting from 1.
    pub fn line(&self) -> Option<u32> {
        self.0.place.as_ref().map(|&(_, line)| line)
    }

    /// The calls that PHP was in, innermost first. A very long backtrace is cut short.
    pub fn backtrace(&self) -> &[Frame] {
        &self.0.backtrace
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.class().map_or(Ok(()), |class| write!(f, "{class}: "))?;
        f.write_str(self.message())?;
        self.0.place.as_ref().map_or(Ok(()), |(file, line)| write!(f, " in {file} on line {line}"))
    }
}

impl std::error::Error for Error {}
