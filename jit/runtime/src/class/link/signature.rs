//! A method's signature, as errors about inheritance quote it.

use howdah_bytecode::{Bytes, Initializer, Literal, Param};

use crate::{ClassId, Func, Vm, ops};

/// How much of a string default is shown.
const QUOTED_LENGTH: usize = 10;

impl Vm {
    /// `scope` is what `self` means, which for a trait's method is the class that uses it.
    pub(super) fn signature(&self, method: &Func, scope: Option<ClassId>) -> String {
        let params: Vec<_> = method.decl.params.iter().map(|param| self.param_text(method, param, scope)).collect();
        let by_ref = if method.decl.returns_ref { "& " } else { "" };
        let result = method.return_type.as_ref().map(|check| format!(": {}", self.type_text(check, scope)));
        let owner = method.scope.map(|id| format!("{}::", self.class(id))).unwrap_or_default();
        format!("{by_ref}{owner}{}({}){}", method.name, params.join(", "), result.unwrap_or_default())
    }

    fn param_text(&self, method: &Func, param: &Param, scope: Option<ClassId>) -> String {
        let accepts = param.type_decl.as_ref().map(|decl| format!("{} ", self.resolved_type(decl, scope)));
        let (by_ref, variadic) = (if param.by_ref { "&" } else { "" }, if param.is_variadic { "..." } else { "" });
        let default =
            param.default.as_ref().map(|default| format!(" = {}", default_text(&default.value, method.is_internal())));
        format!("{}{by_ref}{variadic}${}{}", accepts.unwrap_or_default(), param.name, default.unwrap_or_default())
    }
}

fn default_text(default: &Initializer, is_internal: bool) -> String {
    let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\\' | b':' | 0x80..);
    match default {
        Initializer::Computed(_, text) if is_internal || text.iter().all(is_name_byte) => {
            text.to_string().trim_start_matches('\\').to_owned()
        }
        Initializer::Computed(..) => "<expression>".to_owned(),
        Initializer::Literal(Literal::Null) => "null".to_owned(),
        Initializer::Literal(Literal::Bool(bool)) => bool.to_string(),
        Initializer::Literal(Literal::Int(int)) => int.to_string(),
        Initializer::Literal(Literal::Float(float)) => ops::float_to_str(*float, 14).to_string(),
        Initializer::Literal(Literal::Str(text)) if is_internal => format!("\"{text}\""),
        Initializer::Literal(Literal::Str(text)) if text.len() > QUOTED_LENGTH => {
            format!("'{}...'", Bytes::from(&text[..QUOTED_LENGTH]))
        }
        Initializer::Literal(Literal::Str(text)) => format!("'{text}'"),
        Initializer::Literal(Literal::Array(entries)) => (if entries.is_empty() { "[]" } else { "[...]" }).to_owned(),
    }
}
