//! Finds `#[builtin]`, `#[behavior]`, `constants!`, `SETTINGS`, `WRAPPERS` and `FILTERS` in Rust files.

use std::path::Path;

use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, Item, LitStr, MetaNameValue, Token};

use crate::Index;

pub fn index(index: &mut Index, path: &Path, text: &str) {
    // The compiler reports a syntax error better than this script could.
    let Ok(file) = syn::parse_file(text) else { return };
    let path = path.with_extension("");
    let names = path.iter().skip(1).filter_map(|part| part.to_str()).filter(|&part| part != "mod");
    let module = names.fold(String::from("crate"), |module, name| format!("{module}::{name}"));
    for item in file.items {
        match item {
            Item::Fn(function) => {
                if let Some(attribute) = function.attrs.iter().find(|attribute| attribute.path().is_ident("builtin")) {
                    crate::builtin::index(index, &module, &function.sig.ident.unraw().to_string(), attribute);
                }
            }
            Item::Const(constant) if constant.ident == "SETTINGS" => {
                index.settings.push(format!("({}, {module}::SETTINGS)", index.extension));
            }
            Item::Const(constant) if constant.ident == "WRAPPERS" => index.wrappers.push(format!("{module}::WRAPPERS")),
            Item::Const(constant) if constant.ident == "FILTERS" => index.filters.push(format!("{module}::FILTERS")),
            Item::Const(constant) => {
                for class in names_in(&constant.attrs, "behavior").unwrap_or_default() {
                    index.class(&class).behavior = Some(format!("{module}::{}", constant.ident));
                }
            }
            Item::Macro(item) if item.mac.path.is_ident("constants") => {
                let (kind, names) = item.mac.parse_body_with(parse_constants).expect("malformed constants!");
                for name in names {
                    index.constant_extensions.insert(name.to_string(), index.extension.clone());
                    index.constants.insert(name.to_string(), format!("Constant::{kind}({module}::{name})"));
                }
            }
            _ => {}
        }
    }
}

/// The strings given to an attribute, if it is there.
fn names_in(attributes: &[Attribute], name: &str) -> Option<Vec<String>> {
    let attribute = attributes.iter().find(|attribute| attribute.path().is_ident(name))?;
    let names = attribute.parse_args_with(Punctuated::<LitStr, Token![,]>::parse_terminated).unwrap_or_default();
    Some(names.iter().map(LitStr::value).collect())
}

fn parse_constants(input: ParseStream) -> syn::Result<(Ident, Vec<Ident>)> {
    let kind = input.parse()?;
    input.parse::<Token![:]>()?;
    let definitions = Punctuated::<MetaNameValue, Token![,]>::parse_terminated(input)?;
    Ok((kind, definitions.iter().filter_map(|definition| definition.path.get_ident().cloned()).collect()))
}
