//! The functions and constants that a run has declared, or has loaded from the library.

use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{Attribute, Bytes, Function, FunctionKind, Origin, SourceKind, Unit, find_attribute};

use crate::class::NameMap;
use crate::{Body, Func, Level, LibraryFunction, Result, Value, Vm};

#[derive(Default)]
pub(super) struct Names {
    /// By lower-case name.
    functions: NameMap<Rc<Func>>,
    /// The built-ins in `disable_functions` that the prelude has called, which programs can't reach.
    disabled: NameMap<Rc<Func>>,
    /// By name with a lower-case namespace, and whether the program defined it.
    pub constants: NameMap<(Value, bool)>,
    /// Where the program defined each of its own.
    constant_origins: NameMap<Arc<Origin>>,
}

fn without_root(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"\\").unwrap_or(name)
}

fn constant_key(name: &[u8]) -> Vec<u8> {
    let mut key = without_root(name).to_vec();
    let namespace = key.iter().rposition(|&byte| byte == b'\\').unwrap_or(0);
    key[..namespace].make_ascii_lowercase();
    key
}

impl Vm {
    /// A function that has been declared or loaded already.
    pub fn known_function(&self, name: &[u8]) -> Option<&Rc<Func>> {
        self.names.functions.get(&without_root(name).to_ascii_lowercase()[..])
    }

    pub fn find_function(&mut self, name: &[u8]) -> Result<Option<Rc<Func>>> {
        let key = without_root(name).to_ascii_lowercase();
        if !self.names.functions.contains_key(&key[..])
            && !self.ini.disabled_functions.contains(&key)
            && let Some(func) = self.load_function(&key)?
        {
            self.names.functions.insert(key[..].into(), func);
        }
        Ok(self.names.functions.get(&key[..]).cloned())
    }

    /// The function that some code calls by a name. The prelude can call those that are disabled.
    pub(crate) fn find_function_for(&mut self, caller: &Function, name: &[u8]) -> Result<Option<Rc<Func>>> {
        if !self.is_exempt(caller, name) {
            return self.find_function(name);
        }
        if !self.names.disabled.contains_key(name)
            && let Some(func) = self.load_function(name)?
        {
            self.names.disabled.insert(name.into(), func);
        }
        Ok(self.names.disabled.get(name).cloned())
    }

    /// The function that some code calls by a name, if it has been declared or loaded already.
    pub fn known_function_for(&self, caller: &Function, name: &[u8]) -> Option<&Rc<Func>> {
        if self.is_exempt(caller, name) { self.names.disabled.get(name) } else { self.known_function(name) }
    }

    /// Whether this is the prelude's call to a disabled function. The prelude writes names in lower case.
    fn is_exempt(&self, caller: &Function, name: &[u8]) -> bool {
        caller.is_prelude && self.ini.disabled_functions.iter().any(|disabled| disabled == name)
    }

    fn load_function(&mut self, name: &[u8]) -> Result<Option<Rc<Func>>> {
        let (decl, body) = match self.library.function(name) {
            None => return Ok(None),
            Some(_) if self.library.is_for_serving(name) && !self.is_serving() => return Ok(None),
            Some(LibraryFunction::Native(builtin)) => {
                (builtin.declaration(FunctionKind::Function).into(), Body::Builtin(builtin))
            }
            Some(LibraryFunction::Prelude(source)) => match self.compile_prelude(source)?.functions.first() {
                Some(decl) => (decl.clone(), Body::Bytecode),
                None => return Ok(None),
            },
        };
        Ok(Some(self.add_func(Func::new(decl, None, body))))
    }

    /// One of the prelude's functions that the VM itself relies on.
    pub(crate) fn prelude_function(&mut self, name: &str) -> Result<Rc<Func>> {
        self.find_function(name.as_bytes())?.ok_or_else(|| self.fatal(format!("The library has no function {name}")))
    }

    fn add_function(&mut self, decl: Arc<Function>, body: Body) {
        let key = Bytes::from(decl.name.to_ascii_lowercase());
        if !self.names.functions.contains_key(&key) {
            let func = self.add_func(Func::new(decl, None, body));
            self.names.functions.insert(key, func);
        }
    }

    pub(crate) fn declare_function(&mut self, decl: &Arc<Function>) -> Result<()> {
        let Some(earlier) = self.find_function(&decl.name)? else {
            self.add_function(decl.clone(), Body::Bytecode);
            return Ok(());
        };
        let mut message = format!("Cannot redeclare function {}()", decl.name);
        if !earlier.is_internal() {
            let origin = &earlier.decl.origin;
            message += &format!(" (previously declared in {}:{})", origin.file, origin.first_line);
        }
        Err(self.fatal_at(Level::COMPILE_ERROR, message.as_bytes(), &decl.origin.file, decl.origin.first_line))
    }

    /// Declares a function of the host's, unless the name is taken.
    pub fn declare_builtin(&mut self, name: &[u8], builtin: &'static crate::Builtin) -> Result<Option<crate::FuncId>> {
        if self.find_function(name)?.is_some() {
            return Ok(None);
        }
        let decl = Function { name: name.into(), ..builtin.declaration(FunctionKind::Function) };
        self.add_function(decl.into(), Body::Builtin(builtin));
        Ok(self.known_function(name).map(|func| func.id))
    }

    /// The functions that the program has declared.
    pub fn user_functions(&self) -> impl Iterator<Item = &Rc<Func>> {
        self.names.functions.values().filter(|func| !func.is_internal())
    }

    pub fn compile_prelude(&mut self, source: &'static str) -> Result<Unit> {
        let unit = self.hooks.clone().compile(self, source.as_bytes(), b"[prelude]", SourceKind::Prelude);
        unit.map_err(|error| {
            self.fatal(format!("The library doesn't compile: {} on line {} of {source:.80}", error.message, error.line))
        })
    }

    pub fn constant_origin(&self, name: &[u8]) -> Option<&Arc<Origin>> {
        self.names.constant_origins.get(&constant_key(name)[..])
    }

    pub fn constant_deprecation(&self, name: &[u8]) -> Option<&Attribute> {
        find_attribute(&self.constant_origin(name)?.attributes, "Deprecated")
    }

    /// Fetches a constant as a program does, which is told if it is deprecated.
    pub fn use_constant(&mut self, name: &[u8]) -> Result<Option<Value>> {
        if let Some(attribute) = self.constant_deprecation(name).cloned() {
            // Its message may use the constant itself.
            let key = Bytes::from(constant_key(name));
            let origin = self.names.constant_origins.swap_remove(&key);
            let raised = self.raise_deprecation(
                &format!("Constant {}", Bytes::from(without_root(name))),
                &attribute,
                None,
                false,
            );
            self.names.constant_origins.extend(origin.map(|origin| (key, origin)));
            raised?;
        }
        Ok(self.find_constant(name))
    }

    /// A constant that has been defined or loaded already, and that is not deprecated.
    pub fn known_constant(&self, name: &[u8]) -> Option<&Value> {
        let known = self.names.constants.get(&constant_key(name)[..]).map(|(value, _)| value);
        known.filter(|_| self.constant_deprecation(name).is_none())
    }

    pub fn find_constant(&mut self, name: &[u8]) -> Option<Value> {
        let key = constant_key(name);
        if let Some((value, _)) = self.names.constants.get(&key[..]) {
            return Some(value.clone());
        }
        let special = [("null", Value::NULL), ("true", Value::TRUE), ("false", Value::FALSE)];
        if let Some((_, value)) = special.into_iter().find(|(special, _)| key.eq_ignore_ascii_case(special.as_bytes()))
        {
            return Some(value);
        }
        let value = self.library.constant(self, &key)?;
        self.names.constants.insert(key.into(), (value.clone(), false));
        Some(value)
    }

    /// Defines a constant, or warns and returns false if it is defined already.
    pub fn define_constant(&mut self, name: &[u8], value: Value) -> Result<bool> {
        let (file, first_line) = self.location();
        self.declare_constant(name, value, &Arc::new(Origin { file, first_line, ..Origin::default() }))
    }

    pub(crate) fn declare_constant(&mut self, name: &[u8], value: Value, origin: &Arc<Origin>) -> Result<bool> {
        let key = constant_key(name);
        if self.find_constant(name).is_some() || key == b"__COMPILER_HALT_OFFSET__" {
            let name = String::from_utf8_lossy(&key);
            return self
                .warn(format!("Constant {name} already defined, this will be an error in PHP 9"))
                .map(|()| false);
        }
        let key = Bytes::from(key);
        self.names.constant_origins.insert(key.clone(), origin.clone());
        self.names.constants.insert(key, (value, true));
        Ok(true)
    }

    /// The constants that the program has defined.
    pub fn user_constants(&self) -> impl Iterator<Item = (&Bytes, &Value)> {
        self.names.constants.iter().filter(|(_, (_, is_user))| *is_user).map(|(name, (value, _))| (name, value))
    }
}
