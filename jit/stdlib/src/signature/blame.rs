//! Diagnostics that name the running built-in, and its arguments.

use howdah_runtime::{Level, Ref, Result, Thrown, Value, Vm};

/// Arguments are numbered from 1, as in PHP's messages.
pub trait Blame {
    /// The running built-in, as `name` or `Class::name`.
    fn builtin_name(&self) -> String;

    /// `Argument #1 ($name)`
    fn argument_label(&self, number: usize) -> String;

    /// Raises `name(): message`.
    fn raise_here(&mut self, level: Level, message: &[u8]) -> Result<()>;

    /// Throws `name(): message`.
    fn throw_here(&mut self, class: &str, message: &str) -> Thrown;

    fn argument_error(&mut self, class: &str, number: usize, problem: &str) -> Thrown;

    fn wrong_type(&mut self, number: usize, expected: &str, given: &Value) -> Thrown;

    /// Warns, though an exception is on its way, and then lets that go on.
    fn warn_despite(&mut self, thrown: Thrown, message: &str) -> Thrown;

    /// Assigns to a by-reference argument, if the call passed it.
    fn give_back(&mut self, target: Option<&Ref>, value: impl Into<Value>) -> Result<()>;

    fn warn_here(&mut self, message: impl AsRef<[u8]>) -> Result<()> {
        self.raise_here(Level::WARNING, message.as_ref())
    }

    fn notice_here(&mut self, message: impl AsRef<[u8]>) -> Result<()> {
        self.raise_here(Level::NOTICE, message.as_ref())
    }

    fn deprecate_here(&mut self, message: impl AsRef<[u8]>) -> Result<()> {
        self.raise_here(Level::DEPRECATED, message.as_ref())
    }

    /// Warns, and gives the result that stands for failure: `None` or `false`.
    fn fail_with<T: Default>(&mut self, message: impl AsRef<[u8]>) -> Result<T> {
        self.warn_here(message).map(|()| T::default())
    }

    /// Throws a `ValueError` about an argument.
    fn invalid(&mut self, number: usize, problem: impl AsRef<str>) -> Thrown {
        self.argument_error("ValueError", number, problem.as_ref())
    }

    #[inline(always)]
    fn require(&mut self, holds: bool, number: usize, problem: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.invalid(number, problem)) }
    }

    #[inline]
    fn not_empty(&mut self, number: usize, text: &[u8]) -> Result<()> {
        self.require(!text.is_empty(), number, "must not be empty")
    }

    #[inline]
    fn non_negative(&mut self, number: usize, int: i64) -> Result<usize> {
        self.require(int >= 0, number, "must be greater than or equal to 0").map(|()| crate::span::to_size(int))
    }

    #[inline]
    fn positive(&mut self, number: usize, int: i64) -> Result<usize> {
        self.require(int > 0, number, "must be greater than 0").map(|()| crate::span::to_size(int))
    }
}

impl Blame for Vm {
    fn builtin_name(&self) -> String {
        if let Some(kind) = self.including().filter(|_| !self.running().is_internal()) {
            return kind.to_string();
        }
        // One of the prelude's helpers speaks for the built-in that called it.
        self.func_name(self.activations().map(|it| it.func).find(|func| !func.is_hidden()).unwrap_or(self.running()))
    }

    fn argument_label(&self, number: usize) -> String {
        match self.running().decl.params.get(number - 1).filter(|param| !param.is_variadic) {
            Some(param) => format!("Argument #{number} (${})", param.name),
            None => format!("Argument #{number}"),
        }
    }

    #[cold]
    fn raise_here(&mut self, level: Level, message: &[u8]) -> Result<()> {
        if self.ini.is_starting() {
            return self.raise(level, [b"PHP Startup: ", message].concat());
        }
        self.raise(level, [self.builtin_name().as_bytes(), b"(): ", message].concat())
    }

    #[cold]
    fn throw_here(&mut self, class: &str, message: &str) -> Thrown {
        self.throw(class, format!("{}(): {message}", self.builtin_name()))
    }

    #[cold]
    fn argument_error(&mut self, class: &str, number: usize, problem: &str) -> Thrown {
        self.throw_here(class, &format!("{} {problem}", self.argument_label(number)))
    }

    #[cold]
    fn wrong_type(&mut self, number: usize, expected: &str, given: &Value) -> Thrown {
        self.argument_error(
            "TypeError",
            number,
            &format!("must be of type {expected}, {} given", self.type_name(given)),
        )
    }

    #[cold]
    fn warn_despite(&mut self, thrown: Thrown, message: &str) -> Thrown {
        match self.catch(thrown).and_then(|exception| self.warn_here(message).map(|()| exception)) {
            Ok(exception) => self.throw_object(exception),
            Err(thrown) => thrown,
        }
    }

    #[inline]
    fn give_back(&mut self, target: Option<&Ref>, value: impl Into<Value>) -> Result<()> {
        match target {
            Some(target) => self.assign_ref(target, value.into(), false).map(drop),
            None => Ok(()),
        }
    }
}
