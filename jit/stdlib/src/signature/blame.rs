//! Diagnostics that name the running built-in, and its arguments.

use howdah_runtime::{Leaf, Level, Ref, Result, Thrown, Value, Vm};

/// Arguments are numbered from 1, as in PHP's messages.
pub trait Naming {
    /// The running built-in, as `name` or `Class::name`.
    fn builtin_name(&self) -> String;

    /// `Argument #1 ($name)`
    fn argument_label(&self, number: usize) -> String;
}

impl Naming for Vm {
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
}

/// A [`Leaf`] that has no frame declines in place of raising or throwing.
pub trait Blame {
    /// The VM, in the built-in's frame.
    fn in_frame(&mut self) -> Result<&mut Vm>;

    /// Assigns to a by-reference argument, if the call passed it.
    fn give_back(&mut self, target: Option<&Ref>, value: impl Into<Value>) -> Result<()>;

    fn throw_in_frame(&mut self, throw: impl FnOnce(&mut Vm) -> Thrown) -> Thrown {
        self.in_frame().map_or_else(|declined| declined, throw)
    }

    /// Raises `name(): message`.
    #[cold]
    fn raise_here(&mut self, level: Level, message: &[u8]) -> Result<()> {
        let vm = self.in_frame()?;
        if vm.ini.is_starting() {
            return vm.raise(level, [b"PHP Startup: ", message].concat());
        }
        vm.raise(level, [vm.builtin_name().as_bytes(), b"(): ", message].concat())
    }

    /// Throws `name(): message`.
    #[cold]
    fn throw_here(&mut self, class: &str, message: &str) -> Thrown {
        self.throw_in_frame(|vm| vm.throw(class, format!("{}(): {message}", vm.builtin_name())))
    }

    #[cold]
    fn argument_error(&mut self, class: &str, number: usize, problem: &str) -> Thrown {
        self.throw_in_frame(|vm| vm.throw_here(class, &format!("{} {problem}", vm.argument_label(number))))
    }

    #[cold]
    fn wrong_type(&mut self, number: usize, expected: &str, given: &Value) -> Thrown {
        self.throw_in_frame(|vm| {
            let problem = format!("must be of type {expected}, {} given", vm.type_name(given));
            vm.argument_error("TypeError", number, &problem)
        })
    }

    /// Warns, though an exception is on its way, and then lets that go on.
    #[cold]
    fn warn_despite(&mut self, thrown: Thrown, message: &str) -> Thrown {
        self.throw_in_frame(|vm| match vm.catch(thrown).and_then(|it| vm.warn_here(message).map(|()| it)) {
            Ok(exception) => vm.throw_object(exception),
            Err(thrown) => thrown,
        })
    }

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
    #[inline(always)]
    fn in_frame(&mut self) -> Result<&mut Vm> {
        Ok(self)
    }

    #[inline]
    fn give_back(&mut self, target: Option<&Ref>, value: impl Into<Value>) -> Result<()> {
        self.leaf().give_back(target, value)
    }
}

impl Blame for Leaf<'_> {
    #[inline(always)]
    fn in_frame(&mut self) -> Result<&mut Vm> {
        self.framed()
    }

    #[inline]
    fn give_back(&mut self, target: Option<&Ref>, value: impl Into<Value>) -> Result<()> {
        match target {
            Some(target) => self.assign_ref(target, value.into()),
            None => Ok(()),
        }
    }
}
