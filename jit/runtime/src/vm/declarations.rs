//! The functions and constants that a request declares, or loads from the library.

use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{Attribute, Bytes, Function, FunctionKind, Origin, SourceKind, Unit, find_attribute};

use crate::class::{NameMap, lowercase};
use crate::heap::Lasting;
use crate::program::{LoadedUnit, Name, NameKind, constant_key, is_bound};
use crate::{Body, Builtin, Func, FuncId, Level, LibraryFunction, Result, Str, Thrown, Value, Vm};

#[derive(Default)]
pub(super) struct Declared {
    /// The program's own, in order.
    functions: Vec<FuncId>,
    /// By [`constant_key`]. The library's are here only if each request has its own, and they have no origin.
    constants: NameMap<(Value, Option<Arc<Origin>>)>,
    /// The deprecated constants whose messages are being worked out, as those may use the constants themselves.
    deprecating: Vec<smallvec::SmallVec<[u8; 64]>>,
}

fn deprecation(origin: &Origin) -> Option<&Attribute> {
    find_attribute(&origin.attributes, "Deprecated")
}

fn keyword_constant(key: &[u8]) -> Option<Value> {
    let keywords = [("null", Value::NULL), ("true", Value::TRUE), ("false", Value::FALSE)];
    keywords.into_iter().find(|(keyword, _)| key.eq_ignore_ascii_case(keyword.as_bytes())).map(|(_, value)| value)
}

impl Vm {
    pub fn has_library_function(&self, key: &[u8]) -> bool {
        let is_disabled = self.ini.disabled_functions.iter().any(|disabled| disabled == key);
        self.library.function(key).is_some() && !is_disabled && self.library.is_offered(self, key)
    }

    /// A function that has been declared or loaded already.
    pub fn known_function(&self, name: &[u8]) -> Option<&Rc<Func>> {
        Some(self.func(self.known_name(NameKind::Function, name)?.func()?))
    }

    pub fn find_function(&mut self, name: &[u8]) -> Result<Option<Rc<Func>>> {
        let name = match self.known_name(NameKind::Function, name) {
            Some(name) => name,
            None if self.has_library_function(&lowercase(name.strip_prefix(b"\\").unwrap_or(name))) => {
                self.name(NameKind::Function, name)
            }
            None => return Ok(None),
        };
        self.function_of(&name)
    }

    /// [`Self::find_function`], for a string that is likely to come again.
    pub fn function_spelled(&mut self, name: &Str) -> Result<Option<Rc<Func>>> {
        if let Some(func) = self.bound_function(name) {
            return Ok(Some(func));
        }
        match self.name_spelled(NameKind::Function, name) {
            Some(name) => self.function_of(&name),
            None => self.find_function(name),
        }
    }

    /// The function that a name means. One of the library's is loaded if it hasn't been.
    pub(crate) fn function_of(&mut self, name: &Name) -> Result<Option<Rc<Func>>> {
        if name.is_permanent && !name.is_bound() {
            let (decl, body) = match self.library.function(name.library_key()) {
                None => return Ok(None),
                Some(LibraryFunction::Native(builtin)) => {
                    (builtin.declaration(FunctionKind::Function).into(), Body::Builtin(builtin))
                }
                Some(LibraryFunction::Prelude(source)) => match self.compile_prelude(source)?.functions.first() {
                    Some(decl) => (decl.clone(), Body::Bytecode),
                    None => return Ok(None),
                },
            };
            let func = self.add_func(Func::new(decl, None, body));
            // Taking a backtrace can't load a class.
            if func.has_sensitive_params() {
                self.require_class(b"SensitiveParameterValue")?;
            }
            self.bind(name, func.id.into());
        }
        Ok(name.func().map(|id| self.func(id).clone()))
    }

    /// One of the prelude's functions that the VM itself relies on.
    pub(crate) fn prelude_function(&mut self, name: &'static str) -> Result<Rc<Func>> {
        self.function_spelled(&Str::of_static(name))?
            .ok_or_else(|| self.fatal(format!("The library has no function {name}")))
    }

    pub(crate) fn declare_function(&mut self, decl: &Arc<Function>) -> Result<()> {
        let function = (self.name(NameKind::Function, &decl.name), self.func_of(decl, None));
        self.declare_functions(&[function])
    }

    /// Declares the functions that a unit hoists.
    pub(super) fn declare_functions_of(&mut self, loaded: &LoadedUnit) -> Result<()> {
        match loaded.bindings.get() {
            Some(bindings) if bindings.iter().all(|&(cell, _)| !is_bound(cell)) => {
                for &(cell, func) in bindings {
                    cell.init(func.into());
                    self.declared.functions.push(func);
                }
            }
            _ => {
                self.declare_functions(&loaded.functions)?;
                let binding = |(name, func): &(Rc<Name>, Rc<Func>)| (name.cell(), func.id);
                loaded.bindings.get_or_init(|| loaded.functions.iter().map(binding).collect());
            }
        }
        Ok(())
    }

    /// Declares all of these or none, so that code can count on the functions of its own file.
    fn declare_functions(&mut self, functions: &[(Rc<Name>, Rc<Func>)]) -> Result<()> {
        for (done, (name, func)) in functions.iter().enumerate() {
            if let Some(earlier) = self.function_of(name)? {
                functions[..done].iter().for_each(|(name, _)| name.unbind());
                return Err(self.refuse_redeclaration(&func.decl, &earlier));
            }
            self.bind(name, func.id.into());
        }
        self.declared.functions.extend(functions.iter().map(|(_, func)| func.id));
        Ok(())
    }

    fn refuse_redeclaration(&mut self, decl: &Function, earlier: &Func) -> Thrown {
        let mut message = format!("Cannot redeclare function {}()", decl.name);
        if !earlier.is_internal() {
            let origin = &earlier.decl.origin;
            message += &format!(" (previously declared in {}:{})", origin.file, origin.first_line);
        }
        self.fatal_at(Level::COMPILE_ERROR, message.as_bytes(), &decl.origin.file, decl.origin.first_line)
    }

    /// Declares a function of the host's, for this request and all later ones, unless the name is taken.
    pub fn declare_builtin(&mut self, name: &[u8], builtin: &'static Builtin) -> Result<Option<FuncId>> {
        if self.find_function(name)?.is_some() {
            return Ok(None);
        }
        let decl = Function { name: name.into(), ..builtin.declaration(FunctionKind::Function) };
        let id = self.add_func(Func::new(decl.into(), None, Body::Builtin(builtin))).id;
        let name = self.name(NameKind::Function, name);
        self.bind(&name, id.into());
        self.program.host_functions.push((name, id));
        Ok(Some(id))
    }

    pub(super) fn declare_host_functions(&mut self) {
        for (name, id) in self.program.host_functions.clone() {
            self.bind(&name, id.into());
        }
    }

    /// The functions that the program has declared.
    pub fn user_functions(&self) -> impl Iterator<Item = &Rc<Func>> {
        self.declared.functions.iter().map(|&id| self.func(id))
    }

    pub fn compile_prelude(&mut self, source: &'static str) -> Result<Unit> {
        let unit = self.hooks.clone().compile(self, source.as_bytes(), b"[prelude]", SourceKind::Prelude);
        unit.map_err(|howdah_bytecode::Rejection { error, .. }| {
            self.fatal(format!("The library doesn't compile: {} on line {} of {source:.80}", error.message, error.line))
        })
    }

    pub fn constant_origin(&self, name: &[u8]) -> Option<&Arc<Origin>> {
        self.declared.constants.get(&constant_key(name)[..])?.1.as_ref()
    }

    pub fn constant_deprecation(&self, name: &[u8]) -> Option<Attribute> {
        match self.constant_origin(name) {
            Some(origin) => deprecation(origin).cloned(),
            None => Some(self.library.constant_deprecation(&constant_key(name))?.declaration()),
        }
    }

    /// Fetches a constant as a program does, which is told if it is deprecated.
    pub fn use_constant(&mut self, name: &[u8]) -> Result<Option<Value>> {
        if let Some(attribute) = self.constant_deprecation(name)
            && !self.declared.deprecating.contains(&constant_key(name))
        {
            self.declared.deprecating.push(constant_key(name));
            let subject = format!("Constant {}", Bytes::from(name.strip_prefix(b"\\").unwrap_or(name)));
            let raised = self.raise_deprecation(&subject, &attribute, None, self.constant_origin(name).is_none());
            self.declared.deprecating.pop();
            raised?;
        }
        Ok(self.find_constant(name))
    }

    /// What the cell of a constant's name should hold, if the constant is defined.
    pub(crate) fn constant_binding(&self, key: &[u8]) -> Option<Value> {
        match self.declared.constants.get(key) {
            Some((_, Some(origin))) if deprecation(origin).is_some() => Some(Value::UNSET),
            Some((value, _)) => Some(value.clone()),
            None if self.library.constant_deprecation(key).is_some() => Some(Value::UNSET),
            None => Lasting::copy_of(&self.library.fixed_constant(key)?).map(Lasting::get),
        }
    }

    /// A constant's value, if some code has its name, and fetching it raises nothing.
    pub fn bound_constant(&self, name: &Str) -> Option<Value> {
        self.binding_spelled(NameKind::Constant, name).map(|cell| cell.get()).filter(|value| !value.is_uninit())
    }

    /// The cell that is bound whenever the constant of a name is defined, if the program alone can define that.
    pub fn cell_of_own_constant(&self, name: &[u8]) -> Option<crate::heap::Cell> {
        let known =
            self.known_name(NameKind::Constant, name).filter(|_| crate::class::split_member_name(name).is_none())?;
        let is_built_in = known.is_permanent
            || keyword_constant(&known.key).is_some()
            || self.library.has_request_constant(&known.key);
        (!is_built_in).then(|| known.cell())
    }

    pub fn is_constant_defined(&mut self, name: &Str) -> bool {
        if self.binding_spelled(NameKind::Constant, name).is_some_and(is_bound) {
            return true;
        }
        match self.name_spelled(NameKind::Constant, name) {
            // A name that some code uses is bound as soon as its constant is defined.
            Some(known) if keyword_constant(&known.key).is_none() => self.request_constant(&known.key).is_some(),
            _ => self.find_constant(name).is_some(),
        }
    }

    pub fn find_constant(&mut self, name: &[u8]) -> Option<Value> {
        let key = constant_key(name);
        if let Some((value, _)) = self.declared.constants.get(&key[..]) {
            return Some(value.clone());
        }
        if let Some(value) = keyword_constant(&key) {
            return Some(value);
        }
        // A name that code uses knows whether it is the library's, which spares the search.
        let may_be_fixed = self.known_name(NameKind::Constant, name).is_none_or(|known| known.is_permanent);
        if may_be_fixed && let Some(value) = self.library.fixed_constant(&key) {
            return Some(value);
        }
        self.request_constant(&key)
    }

    /// Defines one of the library's constants that each request has its own value for.
    fn request_constant(&mut self, key: &[u8]) -> Option<Value> {
        let value = self.library.constant(self, key)?;
        self.add_constant(key, value.clone(), None);
        Some(value)
    }

    fn add_constant(&mut self, key: &[u8], value: Value, origin: Option<Arc<Origin>>) {
        self.declared.constants.insert(key.into(), (value, origin));
        if let Some((name, binding)) = self.known_name(NameKind::Constant, key).zip(self.constant_binding(key)) {
            self.bind(&name, binding);
        }
    }

    /// Defines a constant, or warns and returns false if it is defined already.
    pub fn define_constant(&mut self, name: &Str, value: Value) -> Result<bool> {
        // A literal gets a name, for the next request to find.
        self.name_spelled(NameKind::Constant, name);
        let (file, first_line) = self.location();
        self.declare_constant(name, value, &Arc::new(Origin { file, first_line, ..Origin::default() }))
    }

    pub(crate) fn declare_constant(&mut self, name: &[u8], value: Value, origin: &Arc<Origin>) -> Result<bool> {
        let key = constant_key(name);
        if self.find_constant(name).is_some() || *key == *b"__COMPILER_HALT_OFFSET__" {
            let name = String::from_utf8_lossy(&key);
            return self
                .warn(format!("Constant {name} already defined, this will be an error in PHP 9"))
                .map(|()| false);
        }
        self.add_constant(&key, value, Some(origin.clone()));
        Ok(true)
    }

    /// The constants that the program has defined.
    pub fn user_constants(&self) -> impl Iterator<Item = (&Bytes, &Value)> {
        let defined = self.declared.constants.iter().filter(|(_, (_, origin))| origin.is_some());
        defined.map(|(name, (value, _))| (name, value))
    }
}
