//! Problems with documents, which are either warnings or kept for `libxml_get_errors`.

use crate::common::*;

constants! { Int: LIBXML_ERR_NONE = 0, LIBXML_ERR_WARNING = 1, LIBXML_ERR_ERROR = 2, LIBXML_ERR_FATAL = 3, LIBXML_VERSION = 21406 }
constants! { Text: LIBXML_DOTTED_VERSION = "2.14.6", LIBXML_LOADED_VERSION = "21406" }

#[derive(Clone, Default)]
pub struct Problem {
    pub level: i64,
    /// libxml2's number for it.
    pub code: i64,
    pub message: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The text of its line.
    pub context: String,
}

/// How an extension words a warning.
#[derive(Clone, Copy)]
pub enum Wording {
    Bare,
    /// With the file and the line after it.
    Placed,
    /// Three warnings, which show the line.
    Quoting,
}

#[derive(Default)]
pub struct State {
    keeps_errors: bool,
    kept: Vec<Problem>,
    last: Option<Problem>,
    pub context: Option<Resource>,
    pub entity_loader: Option<Value>,
    pub is_loader_disabled: bool,
}

impl Problem {
    pub fn error(code: i64, message: impl Into<String>, line: u32) -> Self {
        Self { level: LIBXML_ERR_ERROR, code, message: message.into(), line, ..Self::default() }
    }

    pub fn report(self, vm: &mut Vm, wording: Wording) -> Result<()> {
        let kept = vm.extension::<State>().kept.len();
        vm.reserve(kept, size_of::<Self>())?;
        let state = vm.extension::<State>();
        state.last = Some(self.clone());
        if state.keeps_errors {
            state.kept.push(self);
            return Ok(());
        }
        let Self { message, file, line, .. } = &self;
        match wording {
            Wording::Bare => vm.warn_here(message),
            Wording::Placed => {
                vm.warn_here(format!("{message} in {}, line: {line}", if file.is_empty() { "Entity" } else { file }))
            }
            Wording::Quoting => {
                let place = if file.is_empty() { format!("Entity: line {line}") } else { format!("{file}:{line}") };
                let kind = if self.level == LIBXML_ERR_FATAL { "parser" } else { "namespace" };
                vm.warn_here(format!("{place}: {kind} error : {message}"))?;
                vm.warn_here(&self.context)?;
                vm.warn_here(" ".repeat((self.column as usize).saturating_sub(1).min(self.context.len())) + "^")
            }
        }
    }

    fn to_object(&self, vm: &mut Vm) -> Result<Object> {
        let class = vm.require_class(b"LibXMLError")?;
        let error = vm.instantiate(&class)?;
        let fields = record! {
            "level" => self.level, "code" => self.code, "column" => self.column, "message" => format!("{}\n", self.message),
            "file" => &*self.file, "line" => self.line,
        };
        fields.iter().for_each(|(name, value)| vm.set_declared_prop(&error, &lossy(&name.to_str()), value.clone()));
        Ok(error)
    }
}

#[builtin]
fn libxml_use_internal_errors(vm: &mut Vm, use_errors: Option<bool>) -> bool {
    let state = vm.extension::<State>();
    let kept_errors = state.keeps_errors;
    state.keeps_errors = use_errors.unwrap_or(kept_errors);
    if !state.keeps_errors {
        state.kept.clear();
    }
    kept_errors
}

#[builtin(returns = "LibXMLError|false")]
fn libxml_get_last_error(vm: &mut Vm) -> Result<Option<Object>> {
    vm.extension::<State>().last.clone().map(|problem| problem.to_object(vm)).transpose()
}

#[builtin]
fn libxml_get_errors(vm: &mut Vm) -> Result<Array> {
    vm.extension::<State>().kept.clone().iter().map(|problem| problem.to_object(vm).map(Value::from)).collect()
}

#[builtin]
fn libxml_clear_errors(vm: &mut Vm) {
    let state = vm.extension::<State>();
    (state.kept, state.last) = (Vec::new(), None);
}

#[builtin]
fn libxml_set_streams_context(vm: &mut Vm, context: &Resource) -> Result<()> {
    howdah_stdlib::file::context::context_or_default(vm, Some(context))
        .map(|it| vm.extension::<State>().context = Some(it))
}

#[builtin(deprecated = "8.0, as external entity loading is disabled by default")]
fn libxml_disable_entity_loader(vm: &mut Vm, #[default(true)] disable: bool) -> bool {
    std::mem::replace(&mut vm.extension::<State>().is_loader_disabled, disable)
}

#[builtin(returns = "true")]
fn libxml_set_external_entity_loader(vm: &mut Vm, resolver_function: Option<Callable>) -> Result<bool> {
    let loader = resolver_function.map(|loader| vm.closure_of(loader)).transpose()?;
    vm.extension::<State>().entity_loader = loader.map(Value::from);
    Ok(true)
}

#[builtin(returns = "?callable")]
fn libxml_get_external_entity_loader(vm: &mut Vm) -> Value {
    vm.extension::<State>().entity_loader.clone().into()
}
