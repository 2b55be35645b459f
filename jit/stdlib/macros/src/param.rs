//! One parameter of a built-in: its declaration, its type test, and the code that reads it.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Expr, LitStr, Pat, PatType, Type, parse_quote};

pub struct Param {
    pub name: String,
    rust_type: Type,
    /// The Rust type as text, without spaces.
    spelling: String,
    declared: Option<String>,
    omitted: Omitted,
    passing: Option<Ident>,
    is_forwarded: bool,
    is_checked: bool,
    is_sensitive: bool,
}

/// What happens if a call leaves the parameter out.
enum Omitted {
    Error,
    Default(Box<Expr>),
    /// It is `None`, which no argument could make it. PHP shows this text as its default.
    Absent(String),
}

const BUILT_IN_TYPES: [&str; 12] =
    ["null", "false", "true", "bool", "int", "float", "string", "array", "object", "callable", "iterable", "mixed"];

impl Param {
    /// Reads a parameter, and removes its attributes.
    pub fn take(input: &mut PatType) -> syn::Result<Self> {
        let Pat::Ident(pattern) = &*input.pat else { return Err(syn::Error::new_spanned(input, "expected a name")) };
        let mut param = Self {
            name: pattern.ident.unraw().to_string().trim_start_matches('_').to_owned(),
            rust_type: (*input.ty).clone(),
            spelling: input.ty.to_token_stream().to_string().replace(' ', ""),
            declared: None,
            omitted: Omitted::Error,
            passing: None,
            is_forwarded: false,
            is_checked: true,
            is_sensitive: false,
        };
        for attribute in input.attrs.drain(..) {
            match attribute.path().require_ident()?.to_string().as_str() {
                "default" => param.omitted = Omitted::Default(attribute.parse_args()?),
                "optional" => {
                    let shown = attribute.parse_args::<LitStr>().map_or("<default>".to_owned(), |text| text.value());
                    param.omitted = Omitted::Absent(shown);
                }
                "unchecked" => {
                    param.declared = Some(attribute.parse_args::<LitStr>()?.value());
                    param.is_checked = false;
                }
                "sensitive" => param.is_sensitive = true,
                "typed" => param.declared = Some(attribute.parse_args::<LitStr>()?.value()),
                "named" => param.name = attribute.parse_args::<LitStr>()?.value(),
                "by_ref" => param.passing = Some(format_ident!("ByRef")),
                "prefer_ref" => param.passing = Some(format_ident!("PreferRef")),
                "forwarded" => param.is_forwarded = true,
                _ => return Err(syn::Error::new_spanned(attribute, "unknown attribute")),
            }
        }
        Ok(param)
    }

    fn is_variadic(&self) -> bool {
        self.spelling == "&[Value]"
    }

    pub fn is_leaf(&self) -> bool {
        self.spelling == "&mutLeaf"
    }

    pub fn may_be_omitted(&self) -> bool {
        !matches!(self.omitted, Omitted::Error) || self.is_variadic() || self.spelling.starts_with("Option<")
    }

    pub fn default_to_null(&mut self) {
        if matches!(self.omitted, Omitted::Error) && !self.is_variadic() {
            self.omitted = Omitted::Default(parse_quote!(null));
        }
    }

    /// The type that implements `Param`.
    fn reader(&self) -> TokenStream {
        let rust_type = &self.rust_type;
        match self.omitted {
            _ if self.is_variadic() => quote!(&howdah_runtime::Value),
            Omitted::Absent(_) => quote!(<#rust_type as IntoIterator>::Item),
            _ => quote!(#rust_type),
        }
    }

    pub fn declaration(&self) -> TokenStream {
        let (name, reader, is_variadic) = (&self.name, self.reader(), self.is_variadic());
        let accepts = self.declared.as_deref().map_or(quote!(<#reader as Param>::TYPE), declared_type);
        let passing = match &self.passing {
            Some(passing) => quote!(howdah_runtime::builtin::Passing::#passing),
            None => quote!(<#reader as Param>::PASSING),
        };
        let default = match &self.omitted {
            Omitted::Error => quote!(None),
            Omitted::Absent(shown) => quote!(Some(#shown)),
            Omitted::Default(value) => {
                let source = php_source(value);
                quote!(Some(#source))
            }
        };
        let Self { is_forwarded, is_checked, is_sensitive, .. } = self;
        quote!(howdah_runtime::BuiltinParam {
            name: #name, accepts: #accepts, default: #default, passing: #passing, is_variadic: #is_variadic,
            is_forwarded: #is_forwarded, is_checked: #is_checked, is_sensitive: #is_sensitive,
        })
    }

    /// Whether the argument needs no coercion.
    pub fn check(&self, position: usize) -> TokenStream {
        let test = if self.is_variadic() { quote!(rest_have_tags) } else { quote!(has_tag) };
        quote!(signature::#test(args, #position, const { PARAMS[#position].exact_tags() }))
    }

    /// Statements that put the argument in `local`.
    pub fn read(&self, position: usize, local: &Ident, is_in_leaf: bool) -> TokenStream {
        let reader = self.reader();
        let read = if is_in_leaf { quote!(read_in_leaf) } else { quote!(read) };
        let read = quote!(<#reader as Param>::#read(vm, value, #position)?);
        let (present, absent) = match &self.omitted {
            _ if self.is_variadic() => return quote!(let #local = args.get(#position..).unwrap_or(&[]);),
            Omitted::Error => return quote!(let value = &args[#position]; let #local = #read;),
            Omitted::Absent(_) => (quote!(Some(#read)), quote!(None)),
            Omitted::Default(default) => match (self.spelling.as_str(), default.to_token_stream().to_string().as_str())
            {
                ("i64" | "f64" | "bool", _) => (read, quote!(#default)),
                ("&[u8]", _) => (read, quote!(#default.as_bytes())),
                (spelling, "null") if spelling.starts_with("Option<") => (read, quote!(None)),
                (_, source) => {
                    let value = match source {
                        "null" => quote!(()),
                        "[]" => quote!(howdah_runtime::Array::new()),
                        _ => quote!(#default),
                    };
                    return quote! {
                        let default;
                        let value = match signature::given(args, #position) {
                            Some(value) => value,
                            None => { default = howdah_runtime::Value::from(#value); &default }
                        };
                        let #local = #read;
                    };
                }
            },
        };
        quote!(let #local = match signature::given(args, #position) { Some(value) => #present, None => #absent };)
    }
}

/// A default as PHP spells it.
fn php_source(default: &Expr) -> String {
    let source = default.to_token_stream().to_string();
    let respellings = [("- ", "-"), (" :: ", "::"), ("0o", "0"), (r"\x0b", r"\v"), (r"\x0c", r"\f"), (r"\0", r"\x00")];
    respellings.iter().fold(source, |source, (rust, php)| source.replace(rust, php))
}

/// A `BuiltinType` from PHP's spelling of a union, which may name one class.
fn declared_type(source: &str) -> TokenStream {
    let source = source.replace('?', "null|");
    let (built_in, classes): (Vec<_>, Vec<_>) =
        source.split('|').filter(|part| !part.is_empty()).partition(|part| BUILT_IN_TYPES.contains(part));
    let masks = built_in.iter().map(|name| format_ident!("{}", name.to_uppercase()));
    let class = classes.first().map_or(quote!(None), |class| quote!(Some(#class)));
    quote!(howdah_runtime::builtin::BuiltinType {
        mask: howdah_bytecode::TypeMask::NONE #(.or(howdah_bytecode::TypeMask::#masks))*,
        class: #class,
    })
}
