//! Reads the arguments of `#[builtin]`: the names that a function has in PHP, and options.
//!
//! An option applies to the names before it.

use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Lit, Token};

use crate::Index;

const TYPE_KEYWORDS: [&str; 15] = [
    "null", "false", "true", "bool", "int", "float", "string", "array", "object", "callable", "iterable", "mixed",
    "void", "never", "static",
];

/// A name, and the options that apply to it.
#[derive(Default)]
struct Entry {
    name: String,
    returns: Option<String>,
    deprecated: Option<String>,
    no_discard: Option<String>,
}

pub fn index(index: &mut Index, module: &str, function: &str, attribute: &Attribute) {
    let descriptor = format!("{module}::{}_BUILTIN", function.to_uppercase());
    for entry in entries(function, attribute) {
        let fields = entry.overrides(&descriptor);
        match entry.name.split_once("::") {
            Some((class, method)) => index
                .class(class)
                .methods
                .push(format!("howdah_runtime::Builtin {{ name: {method:?}, {fields} ..{descriptor} }}")),
            None => {
                let builtin = format!(
                    "howdah_runtime::Builtin {{ name: {:?}, is_static: false, {fields} ..{descriptor} }}",
                    entry.name
                );
                index.add_function(&entry.name, format!("howdah_runtime::LibraryFunction::Native(&{builtin})"))
            }
        }
    }
}

fn entries(function: &str, attribute: &Attribute) -> Vec<Entry> {
    let named = |name: String| Entry { name, ..Entry::default() };
    let arguments = attribute.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated).unwrap_or_default();
    let mut entries = Vec::new();
    if !matches!(arguments.first(), Some(Expr::Lit(_))) {
        entries.push(named(function.to_owned()));
    }
    for argument in &arguments {
        let Expr::Assign(option) = argument else {
            entries.push(named(text_of(argument)));
            continue;
        };
        for entry in &mut entries {
            let field = match &*option.left {
                Expr::Path(key) if key.path.is_ident("returns") => &mut entry.returns,
                Expr::Path(key) if key.path.is_ident("deprecated") => &mut entry.deprecated,
                Expr::Path(key) if key.path.is_ident("no_discard") => &mut entry.no_discard,
                _ => panic!("{function} has an unknown option"),
            };
            field.get_or_insert_with(|| text_of(&option.right));
        }
    }
    entries
}

fn text_of(argument: &Expr) -> String {
    match argument {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => text.value(),
        _ => panic!("#[builtin] takes only strings"),
    }
}

type NamedArguments = Vec<(&'static str, String)>;

impl Entry {
    /// The fields of `Builtin` that the options change, as Rust.
    fn overrides(&self, descriptor: &str) -> String {
        let returns = self.returns.as_ref().map(|source| format!("returns: {},", self.result_type(source)));
        let attribute = self.attribute().map(|(name, args, announce)| {
            format!(
                "attributes: &[howdah_runtime::builtin::BuiltinAttribute {{ name: {name:?}, args: &{args:?} }}], \
                 call: |vm, args| {{ crate::engine::attributes::{announce}(vm, 0)?; ({descriptor}.call)(vm, args) }}, \
                 frameless: None,"
            )
        });
        returns.unwrap_or_default() + &attribute.unwrap_or_default()
    }

    /// The attribute's name and arguments, and the function that acts on it.
    fn attribute(&self) -> Option<(&str, NamedArguments, &str)> {
        if let Some(text) = &self.deprecated {
            let parts = text.splitn(2, ", ").map(str::to_owned);
            return Some(("Deprecated", ["since", "message"].into_iter().zip(parts).collect(), "announce_deprecation"));
        }
        let message = self.no_discard.as_ref()?.replace("{}", &self.name);
        Some(("NoDiscard", vec![("message", message)], "announce_unused_result"))
    }

    /// A `BuiltinType` from PHP's spelling of a union, in which `self` is the method's class.
    fn result_type(&self, source: &str) -> String {
        let mut mask = String::from("howdah_bytecode::TypeMask::NONE");
        let mut class = None;
        for part in source.replace('?', "null|").split('|').filter(|part| !part.is_empty()) {
            match part {
                "self" => class = self.name.split("::").next().map(str::to_owned),
                _ if TYPE_KEYWORDS.contains(&part) => {
                    mask += &format!(".or(howdah_bytecode::TypeMask::{})", part.to_uppercase())
                }
                _ => class = Some(part.to_owned()),
            }
        }
        format!("howdah_runtime::builtin::BuiltinType {{ mask: {mask}, class: {class:?} }}")
    }
}
