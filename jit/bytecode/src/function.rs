//! Compiled files and functions.

use std::{ops::Range, sync::Arc};

use crate::*;

/// One compiled file or `eval` string.
#[derive(Clone, Debug)]
pub struct Unit {
    pub main: Arc<Function>,
    /// Top-level functions, declared before `main` runs.
    pub functions: Vec<Arc<Function>>,
    /// Top-level classes, declared before `main` runs where PHP would do so.
    pub classes: Vec<Arc<ClassDecl>>,
    /// Warnings and deprecations found while compiling, to raise before running.
    pub diagnostics: Vec<Diagnostic>,
    /// Where the data after `__halt_compiler();` begins.
    pub halt_offset: Option<u32>,
}

/// Something wrong with a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: Bytes,
    pub line: u32,
}

/// Why a source has no unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    pub error: Diagnostic,
    /// What PHP says of the source before it comes to the error.
    pub warnings: Vec<Diagnostic>,
}

impl From<Diagnostic> for Rejection {
    fn from(error: Diagnostic) -> Self {
        Self { error, warnings: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// Thrown as `ParseError`.
    Syntax,
    /// `E_COMPILE_ERROR`
    Fatal,
    /// `E_COMPILE_WARNING`
    Warning,
    /// `E_WARNING`, which an error handler gets to see.
    PlainWarning,
    Deprecated,
}

/// How a piece of source is to be compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SourceKind {
    /// The script that was asked for, which may open with a shebang.
    Script,
    Included,
    /// Starts in PHP mode, and returns null rather than 1.
    Eval,
    /// A part of the standard library that is written in PHP. Starts in PHP mode.
    Prelude,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum FunctionKind {
    #[default]
    Function,
    Method,
    Closure,
    /// A hook of the named property.
    Hook(Bytes, HookKind),
    /// Top-level code, whose variables are those of whatever runs it.
    Script,
    /// Computes a constant expression.
    Initializer,
}

/// A function's signature and code.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// With its namespace but without its class. A closure's is PHP's `{closure:…}`.
    pub name: Bytes,
    pub kind: FunctionKind,
    pub modifiers: Modifiers,
    pub origin: Origin,
    pub strict_types: bool,
    /// Part of the standard library: PHP sees it as built in, without a file or lines.
    pub is_prelude: bool,
    pub params: Vec<Param>,
    pub return_type: Option<TypeDecl>,
    pub returns_ref: bool,
    pub is_generator: bool,
    /// It may reach its variables by name (`$$x`, `compact`, `extract`, `include` and their kin), so they must be
    /// in its frame at every call.
    pub needs_frame: bool,
    /// It calls `func_get_args` or its kin.
    pub reads_arguments: bool,
    /// The local after the parameters keeps a list of any further arguments, which the VM otherwise has to put aside.
    /// That is for a function that reads them, and for a closure, as a callback is often given more than it takes.
    pub keeps_arguments: bool,
    /// The names, without `$`, of the first locals. The parameters come first.
    pub local_names: Vec<Bytes>,
    /// Including the unnamed temporaries.
    pub local_count: u32,
    /// For a closure, the variables that it captures, in order.
    pub captures: Vec<Local>,
    /// The names of its static variables.
    pub statics: Vec<Bytes>,
    pub literals: Vec<Literal>,
    /// Empty if the function is abstract. The main entry is at 0.
    pub code: Vec<Op>,
    /// The line of each instruction.
    pub lines: Vec<u32>,
    /// Innermost first.
    pub handlers: Vec<Handler>,
}

/// Where something was declared, and the notes that its source attaches to it.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub file: Bytes,
    pub first_line: u32,
    pub last_line: u32,
    pub doc_comment: Option<Bytes>,
    pub attributes: Vec<Attribute>,
}

/// A constant expression.
#[derive(Clone, Debug)]
pub enum Initializer {
    Literal(Literal),
    /// A function without parameters, to run in the declaring scope, and the expression as PHP prints it.
    Computed(Arc<Function>, Bytes),
}

#[derive(Clone, Debug, Default)]
pub struct Param {
    pub name: Bytes,
    pub type_decl: Option<TypeDecl>,
    pub by_ref: bool,
    pub is_variadic: bool,
    pub is_promoted: bool,
    /// Only parameters after the last required one have a default.
    pub default: Option<ParamDefault>,
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Debug)]
pub struct ParamDefault {
    /// Where a call starts if this is its first missing argument. The code there fills in this and
    /// every later default that wasn't passed, and jumps to the main entry.
    pub entry: Pc,
    /// The same expression, for Reflection and error messages.
    pub value: Initializer,
}

/// Where an exception goes. The stack is first cut down to `depth`.
#[derive(Clone, Debug)]
pub struct Handler {
    pub covers: Range<Pc>,
    pub target: Pc,
    pub depth: u32,
    pub kind: HandlerKind,
}

impl Param {
    /// Whether backtraces hide its value.
    pub fn is_sensitive(&self) -> bool {
        find_attribute(&self.attributes, "SensitiveParameter").is_some()
    }
}

impl Initializer {
    /// The name of the constant or class constant that is all there is to it.
    pub fn constant_name(&self) -> Option<Bytes> {
        let Self::Computed(function, text) = self else { return None };
        match &function.code[..] {
            [Op::Constant { name }, _] => Some(function.name_at(name.name)),
            [Op::ClassConstant { .. }, _] => Some(text.strip_prefix(b"\\").unwrap_or(text).into()),
            _ => None,
        }
    }
}

impl Function {
    /// Whether the `Return` at `pc` gives the result of a `new`. If the caller doesn't use that, PHP destructs it
    /// before the locals.
    pub fn returns_new_object(&self, pc: Pc) -> bool {
        let maker = self.code[..pc as usize].iter().rfind(|op| !matches!(op, Op::VerifyReturn));
        let is_popped = matches!(self.code[pc as usize], Op::Return { src: Src::Pop });
        let is_new = matches!(
            maker,
            Some(
                Op::Call { result: CallResult::Constructed, .. } | Op::CallWith { result: CallResult::Constructed, .. }
            )
        );
        is_popped && is_new && !self.is_generator
    }

    /// What a static variable starts as, if that is a literal.
    pub fn static_default(&self, index: u32) -> Option<&Literal> {
        self.code.windows(3).find_map(|ops| match *ops {
            [Op::JumpIfStatic { index: at, .. }, Op::Push { src: Src::Lit(lit) }, Op::DefineStatic { .. }]
                if at == index =>
            {
                Some(self.literal(lit))
            }
            _ => None,
        })
    }

    pub fn literal(&self, lit: Lit) -> &Literal {
        &self.literals[lit.0 as usize]
    }

    /// The text of a literal that names something.
    pub fn name_at(&self, lit: Lit) -> Bytes {
        match self.literal(lit) {
            Literal::Str(name) => name.clone(),
            other => other.to_string().as_str().into(),
        }
    }

    /// A local as dumps show it: `$name`, or `$7` for a temporary.
    pub fn local_name(&self, local: Local) -> String {
        match self.local_names.get(local.0 as usize) {
            Some(name) => format!("${name}"),
            None => format!("${}", local.0),
        }
    }

    pub fn is_variadic(&self) -> bool {
        self.params.last().is_some_and(|param| param.is_variadic)
    }

    /// How many of the first locals hold arguments. A backtrace can read those at any time.
    pub fn argument_locals(&self) -> u32 {
        self.params.len() as u32 + u32::from(self.keeps_arguments)
    }

    /// How many arguments a call must pass.
    pub fn required_params(&self) -> u32 {
        self.params.iter().take_while(|param| param.default.is_none() && !param.is_variadic).count() as u32
    }

    /// Where a call with `passed` positional arguments starts.
    #[inline]
    pub fn entry_for(&self, passed: u32) -> Pc {
        let first_missing = self.params.get(passed as usize);
        first_missing.and_then(|param| param.default.as_ref()).map_or(0, |default| default.entry)
    }

    pub fn handlers_at(&self, pc: Pc) -> impl Iterator<Item = &Handler> {
        self.handlers.iter().filter(move |handler| handler.covers.contains(&pc))
    }
}
