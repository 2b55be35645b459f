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

fn describe(function: &mut ItemFn) -> syn::Result<proc_macro2::TokenStream> {
    let (mut leading, mut params, mut is_static) = (Vec::new(), Vec::new(), true);
    for input in &mut function.sig.inputs {
        let FnArg::Typed(input) = input else { return Err(syn::Error::new_spanned(input, "expected `this: &Object`")) };
        let param = Param::take(input)?;
        match param.name.as_str() {
            "vm" => leading.push(quote!(vm)),
            "called" => leading.push(quote!(args.context())),
            "this" | "_this" => {
                is_static = false;
                leading.push(quote!(crate::signature::this(args)));
            }
            _ => params.push(param),
        }
    }
    params.iter_mut().rev().take_while(|param| param.may_be_omitted()).for_each(Param::default_to_null);

    let intrinsic = take_intrinsic(function)?;
    let ident = &function.sig.ident;
    let name = ident.unraw().to_string();
    let descriptor = format_ident!("{}_BUILTIN", name.to_uppercase());
    let returns = match &function.sig.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, returns) => quote!(#returns),
    };
    let declarations = params.iter().map(Param::declaration);
    let checks = params.iter().enumerate().map(|(position, param)| param.check(position));
    let locals: Vec<_> = (0..params.len()).map(|position| format_ident!("arg{position}")).collect();
    let reads = params.iter().zip(&locals).enumerate().map(|(position, (param, local))| param.read(position, local));
    Ok(quote! {
        pub(crate) const #descriptor: howdah_runtime::Builtin = {
            use crate::signature::{self, Outcome, Param};
            const PARAMS: &[howdah_runtime::BuiltinParam] = &[#(#declarations),*];
            #[allow(unused_variables)]
            fn call_with_args(
                vm: &mut howdah_runtime::Vm,
                args: &mut howdah_runtime::Args,
            ) -> howdah_runtime::Result<howdah_runtime::Step> {
                if !(true #(&& #checks)*) {
                    signature::coerce(vm, args, PARAMS)?;
                }
                #(#reads)*
                self::#ident(#(#leading,)* #(#locals),*).into_step()
            }
            howdah_runtime::Builtin {
                name: #name,
                params: PARAMS,
                returns: <#returns as Outcome>::TYPE,
                is_static: #is_static,
                attributes: &[],
                intrinsic: #intrinsic,
                call: call_with_args,
            }
        };
    })
}

/// Removes the function's `#[intrinsic(..)]`, and gives what it says as an `Option<Intrinsic>`.
fn take_intrinsic(function: &mut ItemFn) -> syn::Result<proc_macro2::TokenStream> {
    let Some(position) = function.attrs.iter().position(|attribute| attribute.path().is_ident("intrinsic")) else {
        return Ok(quote!(None));
    };
    let variant: syn::Expr = function.attrs.remove(position).parse_args()?;
    Ok(quote!(Some(howdah_runtime::intrinsic::Intrinsic::#variant)))
}
