//! The attributes with which `howdah-stdlib` declares built-ins. That crate's documentation explains them.

#![forbid(unsafe_code)]

mod param;

use proc_macro::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{FnArg, ItemFn, ReturnType, parse_macro_input};

use param::Param;

/// Adds the descriptor `<NAME>_BUILTIN` beside a function. The build script reads the arguments.
#[proc_macro_attribute]
pub fn builtin(_names: TokenStream, item: TokenStream) -> TokenStream {
    let mut function = parse_macro_input!(item as ItemFn);
    let descriptor = describe(&mut function).unwrap_or_else(syn::Error::into_compile_error);
    quote! {
        // The parameters are PHP's to choose.
        #[allow(clippy::too_many_arguments)]
        #function
        #descriptor
    }
    .into()
}

/// Marks a constant as the `Behavior` of the classes that it names. Only the build script acts on it.
#[proc_macro_attribute]
pub fn behavior(_classes: TokenStream, item: TokenStream) -> TokenStream {
    item
}

/// What a function takes before its PHP parameters.
#[derive(Default)]
struct Receivers {
    /// The expression for each.
    arguments: Vec<proc_macro2::TokenStream>,
    has_this: bool,
    /// Whether any of them takes a frame to give.
    needs_frame: bool,
}

fn take_params(function: &mut ItemFn) -> syn::Result<(Receivers, Vec<Param>)> {
    let mut receivers = Receivers::default();
    let mut params = Vec::new();
    for input in &mut function.sig.inputs {
        let FnArg::Typed(input) = input else { return Err(syn::Error::new_spanned(input, "expected `this: &Object`")) };
        let param = Param::take(input)?;
        let argument = match param.name.as_str() {
            "vm" => quote!(vm),
            "called" => quote!(frame.context()),
            "this" => quote!(crate::signature::this(frame)),
            _ => {
                params.push(param);
                continue;
            }
        };
        receivers.arguments.push(argument);
        receivers.has_this |= param.name == "this";
        receivers.needs_frame |= !param.is_leaf();
    }
    params.iter_mut().rev().take_while(|param| param.may_be_omitted()).for_each(Param::default_to_null);
    Ok((receivers, params))
}

fn describe(function: &mut ItemFn) -> syn::Result<proc_macro2::TokenStream> {
    let (receivers, params) = take_params(function)?;
    let intrinsic = take_intrinsic(function)?;
    let ident = &function.sig.ident;
    let name = ident.unraw().to_string();
    let descriptor = format_ident!("{}_BUILTIN", name.to_uppercase());
    let returns = match &function.sig.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, returns) => quote!(#returns),
    };
    let is_leaf = !receivers.needs_frame && !returns.to_string().contains("Step");
    let is_static = !receivers.has_this;
    let declarations = params.iter().map(Param::declaration);
    let checks = params.iter().enumerate().map(|(position, param)| param.check(position));
    let locals: Vec<_> = (0..params.len()).map(|position| format_ident!("arg{position}")).collect();
    let reads = params.iter().zip(&locals).enumerate().map(|(at, (param, local))| param.read(at, local, is_leaf));
    let leading = &receivers.arguments;
    let body = quote! {
        #(#reads)*
        self::#ident(#(#leading,)* #(#locals),*).into_step()
    };
    let entries = if is_leaf { leaf_entries(&body) } else { framed_entries(&body) };
    Ok(quote! {
        #[allow(unused_variables)]
        pub(crate) const #descriptor: howdah_runtime::Builtin = {
            use crate::signature::{self, Outcome, Param};
            const PARAMS: &[howdah_runtime::BuiltinParam] = &[#(#declarations),*];
            #[inline(always)]
            fn needs_no_coercion(args: &[howdah_runtime::Value]) -> bool {
                true #(&& #checks)*
            }
            fn call_with_args(
                vm: &mut howdah_runtime::Vm,
                frame: &mut howdah_runtime::Args,
            ) -> howdah_runtime::Result<howdah_runtime::Step> {
                if !needs_no_coercion(frame.as_slice()) {
                    signature::coerce(vm, frame, PARAMS)?;
                }
                call_coerced(vm, frame)
            }
            #entries
            howdah_runtime::Builtin {
                name: #name,
                params: PARAMS,
                returns: <#returns as Outcome>::TYPE,
                is_static: #is_static,
                attributes: &[],
                intrinsic: #intrinsic,
                call: call_with_args,
                frameless: FRAMELESS,
            }
        };
    })
}

/// Defines `call_coerced` and `FRAMELESS` for a function that always has a frame.
fn framed_entries(body: &proc_macro2::TokenStream) -> proc_macro2::TokenStream {
    quote! {
        #[inline(always)]
        fn call_coerced(
            vm: &mut howdah_runtime::Vm,
            frame: &howdah_runtime::Args,
        ) -> howdah_runtime::Result<howdah_runtime::Step> {
            let args = frame.as_slice();
            #body
        }
        const FRAMELESS: Option<howdah_runtime::builtin::FramelessCall> = None;
    }
}

/// Defines them for one that may have none. They share one copy of its code.
fn leaf_entries(body: &proc_macro2::TokenStream) -> proc_macro2::TokenStream {
    quote! {
        #[inline(always)]
        fn run(
            vm: &mut howdah_runtime::Leaf<'_>,
            args: &[howdah_runtime::Value],
        ) -> howdah_runtime::Result<howdah_runtime::Step> {
            #body
        }
        #[inline(never)]
        fn call_leaf(mut leaf: howdah_runtime::Leaf<'_>, args: &[howdah_runtime::Value]) -> howdah_runtime::Value {
            if !needs_no_coercion(args) && leaf.framed().is_err() {
                return howdah_runtime::Value::UNINIT;
            }
            signature::result_of_leaf(run(&mut leaf, args))
        }
        #[inline(always)]
        fn call_coerced(
            vm: &mut howdah_runtime::Vm,
            frame: &howdah_runtime::Args,
        ) -> howdah_runtime::Result<howdah_runtime::Step> {
            signature::call_leaf_in_frame(vm, frame, call_leaf)
        }
        const FRAMELESS: Option<howdah_runtime::builtin::FramelessCall> = Some(call_leaf);
    }
}

/// Removes the function's `#[intrinsic(..)]`, and gives what it says as an `Option<Intrinsic>`.
fn take_intrinsic(function: &mut ItemFn) -> syn::Result<proc_macro2::TokenStream> {
    let Some(position) = function.attrs.iter().position(|attribute| attribute.path().is_ident("intrinsic")) else {
        return Ok(quote!(None));
    };
    let variant: syn::Expr = function.attrs.remove(position).parse_args()?;
    Ok(quote!(Some(howdah_runtime::intrinsic::Intrinsic::#variant)))
}
