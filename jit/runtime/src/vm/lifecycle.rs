//! Running a script from start to end, in PHP's order.

use howdah_bytecode::{IncludeKind, SourceKind};

use super::{LastError, Scope, Unwind};
use crate::heap::{self, ObjectFlags};
use crate::program::LoadedUnit;
use crate::{Array, Callable, Key, Object, Resource, Result, Str, Thrown, Value, Vm};

/// The functions that a program has asked the VM to call.
#[derive(Default)]
pub struct Callbacks {
    pub autoloaders: crate::class::Autoloaders,
    /// Each with its arguments.
    pub shutdown: Vec<(Callable, Vec<Value>)>,
    /// What extensions do last of all, once the output has ended: saving the session, or removing uploads.
    pub at_end: Vec<fn(&mut Vm) -> Result<()>>,
}

/// What has ended an [attempt](Vm::attempt) early.
pub enum Ending {
    Exception(Object),
    Exit(i32),
    /// With its backtrace.
    Fatal(LastError, Array),
}

const FAILURE: i32 = 255;

impl Vm {
    /// Runs a script, its shutdown functions and its destructors. Returns the exit status.
    pub fn run_script(&mut self, source: &[u8], path: &[u8], kind: SourceKind) -> i32 {
        let main = |vm: &mut Self| vm.run_source(source, path, kind).map(drop);
        self.run_to_end(|vm| if kind == SourceKind::Script { vm.between_auto_files(path, main) } else { main(vm) })
    }

    /// Runs the script at `path` by way of `main`, after `auto_prepend_file` and before `auto_append_file`.
    pub fn between_auto_files(&mut self, path: &[u8], main: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.ini.text("auto_prepend_file").is_some() {
            self.included.insert(path.into());
        }
        self.run_auto_file("auto_prepend_file")?;
        main(self)?;
        self.run_auto_file("auto_append_file")
    }

    fn run_auto_file(&mut self, setting: &str) -> Result<()> {
        let Some(name) = self.ini.text(setting).map(Str::from) else { return Ok(()) };
        self.require_in_global_scope(&name).map(drop)
    }

    pub fn require_in_global_scope(&mut self, name: &Str) -> Result<Value> {
        match self.load(IncludeKind::Require, name)? {
            Ok(loaded) => self.run_unit(&loaded),
            Err(_) => Ok(Value::NULL),
        }
    }

    /// Runs a request's scripts by way of `main`, and then all that follows them. Returns the exit status.
    pub fn run_to_end(&mut self, main: impl FnOnce(&mut Self) -> Result<()>) -> i32 {
        let mut status = 0;
        self.phase(&mut status, main);
        self.phase(&mut status, Self::run_shutdown_functions);
        self.phase(&mut status, Self::destruct_all);
        self.phase(&mut status, Self::end_output);
        self.phase(&mut status, Self::send_head);
        while let Some(finish) = self.callbacks.at_end.pop() {
            self.phase(&mut status, finish);
        }
        for resource in Resource::all().into_iter().rev() {
            if resource.any_native().is_some_and(|native| native.needs_closing()) {
                self.phase(&mut status, |vm| vm.close_resource(&resource));
            }
        }
        status
    }

    /// Runs the top-level code of a file that a request names, and gives what it returns.
    pub fn run_file(&mut self, path: &[u8]) -> Result<Value> {
        let real = self.cached_real_path(path).unwrap_or_else(|| path.to_vec());
        match self.unit_of_file(&real, SourceKind::Script)? {
            Ok(loaded) => {
                self.included.insert(real[..].into());
                self.run_unit(&loaded)
            }
            Err(error) => {
                self.warn(format!("Unknown: Failed to open stream: {}", crate::host::describe(&error)))?;
                let searched = Str::from(self.ini.get("include_path").unwrap_or_default());
                Err(self.fatal(format!("Failed opening required '{}' (include_path='{searched}')", Str::from(path))))
            }
        }
    }

    /// Compiles a script without running it. Returns the exit status.
    pub fn check_script(&mut self, source: &[u8], path: &[u8]) -> i32 {
        let mut status = 0;
        self.phase(&mut status, |vm| vm.compile(source, path, SourceKind::Script).map(drop));
        status
    }

    /// Runs PHP for a host that wants errors as values rather than as output, and may run more afterwards.
    pub fn attempt<T>(&mut self, action: impl FnOnce(&mut Self) -> Result<T>) -> std::result::Result<T, Ending> {
        self.errors.keeps_fatal = true;
        let result = action(self).and_then(|result| self.serve_interrupts().map(|()| result));
        let result = result.map_err(|_| self.take_ending());
        let ended = self.end_output().map_err(|_| self.take_ending());
        (self.errors.keeps_fatal, self.errors.has_failed) = (false, false);
        // Running out of memory raises the limit, for shutdown functions.
        if self.limits.reached.is_some() {
            heap::set_limit(self.ini.int("memory_limit").try_into().ok());
        }
        result.and_then(|result| ended.map(|()| result))
    }

    fn take_ending(&mut self) -> Ending {
        self.serve_while_unwinding();
        match (self.unwinding.take(), self.errors.fatal.take()) {
            (_, Some((error, trace))) => Ending::Fatal(error, trace),
            (Some(Unwind::Exception(exception)), None) => Ending::Exception(exception),
            (Some(Unwind::Exit(status)), None) => Ending::Exit(status),
            (Some(Unwind::Fatal | Unwind::Close) | None, None) => Ending::Exit(FAILURE),
        }
    }

    /// Runs a source's top-level code, and gives what it returns.
    pub fn run_source(&mut self, source: &[u8], path: &[u8], kind: SourceKind) -> Result<Value> {
        if kind == SourceKind::Script {
            self.included.insert(path.into());
        }
        let loaded = self.unit_for(source, path, kind)?;
        self.run_unit(&loaded)
    }

    fn run_unit(&mut self, loaded: &LoadedUnit) -> Result<Value> {
        self.run_from_rust(|vm| vm.enter_unit(loaded, Scope::Global, None, Value::NULL, true))
    }

    /// Runs one part of a script's life, and deals with whatever ends it early.
    pub fn phase(&mut self, status: &mut i32, action: impl FnOnce(&mut Self) -> Result<()>) {
        let mut result = action(self).and_then(|()| self.serve_interrupts());
        while result.is_err() {
            self.serve_while_unwinding();
            result = match self.unwinding.take() {
                Some(Unwind::Exception(exception)) => match self.errors.exception_handler.take() {
                    Some(handler) => self.handle_uncaught(handler, exception),
                    None => Err::<(), Thrown>(self.report_uncaught(&exception)),
                },
                Some(Unwind::Exit(code)) => return *status = code,
                Some(Unwind::Fatal | Unwind::Close) | None => return *status = FAILURE,
            };
        }
    }

    /// The handler counts as displaced while it runs, and is restored unless it throws or installs another.
    fn handle_uncaught(&mut self, handler: (Value, Callable), exception: Object) -> Result<()> {
        let callee = handler.1.clone();
        self.errors.displaced_exception_handlers.push(Some(handler));
        self.call(&callee, [exception.into()])?;
        if self.errors.exception_handler.is_none() {
            self.errors.exception_handler = self.errors.displaced_exception_handlers.pop().flatten();
        }
        Ok(())
    }

    fn run_shutdown_functions(&mut self) -> Result<()> {
        let mut index = 0;
        while let Some((callee, args)) = self.callbacks.shutdown.get(index).cloned() {
            self.call(&callee, args)?;
            index += 1;
        }
        Ok(())
    }

    /// First the objects that only a global holds, newest variable first; then the rest, by id.
    fn destruct_all(&mut self) -> Result<()> {
        let mut freed_any = true;
        while std::mem::take(&mut freed_any) {
            let names: Vec<Str> = self.globals.others.keys().rev().map(Key::to_str).collect();
            for name in &names {
                let value = self.globals.others.get(Key::Str(name));
                if value.and_then(Value::as_object).is_some_and(|object| object.count() == 1) {
                    self.globals.remove_other(name);
                    self.run_destructors()?;
                    freed_any = true;
                }
            }
        }
        for object in heap::live_objects() {
            if object.has(ObjectFlags::DESTRUCTIBLE) && !self.errors.has_failed {
                object.mark(ObjectFlags::DESTRUCTIBLE, false);
                self.destruct(&object)?;
                self.run_destructors()?;
            }
        }
        Ok(())
    }
}
