//! Loading code: the main script, `include` and its kin, and `eval`.

use std::rc::Rc;

use howdah_bytecode::{Diagnostic, IncludeKind, Rejection, Severity, SourceKind, Unit};

use super::Scope;
use crate::builtin::Included;
use crate::exec::Flow;
use crate::program::LoadedUnit;
use crate::sampling::Activity;
use crate::{Callable, ClassId, Level, Result, Step, Str, Thrown, Value, Vm, host};

/// What became of looking for the code that an `include` names.
enum Found {
    /// With the path that it goes by.
    Unit(Rc<LoadedUnit>, Str),
    /// It is to be included once, and has been.
    Already,
    Nothing,
}

impl Vm {
    /// Compiles source that won't be run, and raises what the front end has to say about it.
    pub fn compile(&mut self, source: &[u8], path: &[u8], kind: SourceKind) -> Result<Rc<LoadedUnit>> {
        let loaded = self.unit_for(source, path, kind)?;
        self.raise_diagnostics(&loaded.unit.diagnostics, path).map(|()| loaded)
    }

    /// Throws if source doesn't parse. What only compiling would refuse is no error here.
    pub fn check_syntax(&mut self, source: &[u8]) -> Result<()> {
        match self.hooks.clone().compile(self, source, b"", SourceKind::Included) {
            Err(Rejection { error, .. }) if error.severity == Severity::Syntax => Err(self.reject(&error, b"")),
            _ => self.check_clock(),
        }
    }

    pub(crate) fn run_front_end(&mut self, source: &[u8], path: &[u8], kind: SourceKind) -> Result<Unit> {
        let compiled = self.sampled_as(Activity::Loading, |vm| vm.hooks.clone().compile(vm, source, path, kind));
        let Rejection { error, warnings } = match compiled {
            Ok(unit) => return Ok(unit),
            Err(rejection) => rejection,
        };
        // As in PHP, no handler runs between these and the fatal error.
        let handler = self.errors.handler.take();
        let raised = self.raise_diagnostics(&warnings, path);
        self.errors.handler = handler;
        raised.and_then(|()| Err(self.reject(&error, path)))
    }

    fn raise_diagnostics(&mut self, diagnostics: &[Diagnostic], path: &[u8]) -> Result<()> {
        for Diagnostic { severity, message, line } in diagnostics {
            let level = match severity {
                Severity::Deprecated => Level::DEPRECATED,
                Severity::PlainWarning => Level::WARNING,
                Severity::Warning | Severity::Syntax | Severity::Fatal => Level::COMPILE_WARNING,
            };
            self.raise_at(level, message, path, *line)?;
        }
        Ok(())
    }

    fn reject(&mut self, error: &Diagnostic, path: &[u8]) -> Thrown {
        // The front end gives up when the time does.
        if let Err(thrown) = self.check_clock() {
            return thrown;
        }
        if error.severity != Severity::Syntax {
            return self.fatal_at(Level::COMPILE_ERROR, &error.message, path, error.line);
        }
        match self.new_exception("ParseError", &error.message) {
            Ok(exception) => {
                self.set_exception_field(&exception, "file", path.into());
                self.set_exception_field(&exception, "line", error.line.into());
                self.throw_object(exception)
            }
            Err(thrown) => thrown,
        }
    }

    /// Declares what a unit hoists, and enters its top-level code.
    pub(crate) fn enter_unit(
        &mut self,
        loaded: &LoadedUnit,
        scope: Scope,
        class: Option<ClassId>,
        context: Value,
        ends_run: bool,
    ) -> Result<Flow> {
        // An error handler may use what the unit declares. Without one, the warnings come before any fatal error.
        let has_handler = self.errors.handler.is_some();
        let raise = |vm: &mut Self| vm.raise_diagnostics(&loaded.unit.diagnostics, &loaded.unit.main.origin.file);
        if loaded.has_diagnostics && !has_handler {
            raise(self)?;
        }
        self.declare_functions_of(loaded)?;
        loaded.classes.iter().try_for_each(|class| self.hoist_class(class))?;
        if loaded.has_diagnostics && has_handler {
            raise(self)?;
        }
        let func = self.main_of(loaded, class);
        self.program.trail.note_with(|trail| {
            trail.note(&*func);
            trail.note(&func.decl.local_names);
            trail.note(&func.decl.statics);
            trail.note(&func.decl.kind);
        });
        let frame = self.push_call(Callable { func: func.clone(), context }, Default::default(), None)?;
        self.set_return(frame, None, ends_run);
        let flow = self.enter(frame)?;
        self.attach_variables(&func, self.frame, scope);
        Ok(flow)
    }

    /// Finds and compiles what an `Include` instruction names. If there is nothing to run, gives its result.
    pub(crate) fn load(
        &mut self,
        kind: IncludeKind,
        operand: &Str,
    ) -> Result<std::result::Result<Rc<LoadedUnit>, Step>> {
        if kind == IncludeKind::Eval {
            let (file, line) = self.location();
            let path = [&file, format!("({line}) : eval()'d code").as_bytes()].concat();
            return self.unit_for(operand, &path, SourceKind::Eval).map(Ok);
        }
        if operand.is_empty() {
            return Err(self.throw("ValueError", "Path must not be empty"));
        }
        if kind.is_once() && self.has_included(operand) {
            return Ok(Err(Step::done(true)));
        }
        let outer = self.including.replace(kind);
        let found = self.sampled_as(Activity::Loading, |vm| vm.find_included(kind, operand));
        self.including = outer;
        match found? {
            Found::Unit(loaded, path) => {
                self.included.insert(path);
                return Ok(Ok(loaded));
            }
            Found::Already => return Ok(Err(Step::done(true))),
            Found::Nothing => {}
        }
        let searched = format!("(include_path='{}')", Str::from(self.ini.get("include_path").unwrap_or_default()));
        if matches!(kind, IncludeKind::Require | IncludeKind::RequireOnce) {
            return Err(self.error(format!("Failed opening required '{operand}' {searched}")));
        }
        self.warn(format!("{kind}(): Failed opening '{operand}' for inclusion {searched}"))?;
        Ok(Err(Step::done(false)))
    }

    fn find_included(&mut self, kind: IncludeKind, name: &Str) -> Result<Found> {
        let is_once = kind.is_once();
        if let Some((loaded, path)) = self.settled_unit(name).filter(|_| self.library.includes_plainly(self)) {
            if is_once && self.included.contains(&path) {
                return Ok(Found::Already);
            }
            self.skip_resource_id();
            return Ok(Found::Unit(loaded, path));
        }
        let is_done = |vm: &Self, path: &[u8]| is_once && vm.included.contains(&Str::from(path));
        let path = self.library.resolve_include(self, name)?.unwrap_or_else(|| name.to_vec());
        if is_done(self, &path) {
            return Ok(Found::Already);
        }
        match self.library.open_include(self, name, &path)? {
            Included::Nothing => Ok(Found::Nothing),
            Included::Text { path, .. } if is_done(self, &path) => Ok(Found::Already),
            Included::Text { path, source } => {
                Ok(Found::Unit(self.unit_for(&source, &path, SourceKind::Included)?, path.into()))
            }
            Included::File(path) => match self.unit_of_file(&path, SourceKind::Included)? {
                Ok(loaded) => {
                    self.skip_resource_id();
                    Ok(Found::Unit(loaded, path.into()))
                }
                Err(error) => {
                    let caller =
                        if self.frame.caller().is_some() { format!("{kind}({name})") } else { "Unknown".into() };
                    self.warn(format!("{caller}: Failed to open stream: {}", host::describe(&error)))?;
                    Ok(Found::Nothing)
                }
            },
        }
    }

    /// The kind of `include` whose file is being opened, which warnings then name.
    pub fn including(&self) -> Option<IncludeKind> {
        self.including
    }

    /// Whether a file has been included by just this absolute path, so that there is no need to resolve it.
    pub fn has_included(&self, path: &Str) -> bool {
        path.starts_with(b"/") && self.included.contains(path)
    }

    pub fn included_files(&self) -> impl Iterator<Item = &Str> {
        self.included.iter()
    }
}
