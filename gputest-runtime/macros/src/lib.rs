//! The attribute and derive macros of `gputest-runtime`, which re-exports and documents them.
//!
//! This crate is internal. What it generates names only `::gputest_runtime::__private`.

mod attribute;
mod derive;
mod executor;
mod expand;
mod function;
mod spans;
mod unit_test;
mod unrun;
mod untimed;

use proc_macro::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{DeriveInput, Error, ItemFn, parse_macro_input};

#[expect(
    missing_docs,
    reason = "documented where it is re-exported, so that examples can run"
)]
#[proc_macro_attribute]
pub fn gputest(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item as ItemFn);
    // The function stays even after an error, so that editors keep working inside it.
    let mut output = item.to_token_stream();
    match function::Test::new(&item, attribute.into()) {
        Ok(test) => {
            let function = item.sig.ident.unraw().to_string();
            let is_unit_test = unrun::is_among_unit_tests(&function);
            output.extend(expand::registration(&test, is_unit_test));
            output.extend(unrun::mark(&function));
            if is_unit_test {
                output.extend(unit_test::entry_points(&item, &test.family()));
            } else {
                output.extend(unrun::stand_in_test(&function));
            }
        }
        Err(error) => output.extend(error.into_compile_error()),
    }
    output.into()
}

#[expect(
    missing_docs,
    reason = "documented where it is re-exported, so that examples can run"
)]
#[proc_macro_derive(Param, attributes(param))]
pub fn derive_param(item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item as DeriveInput);
    derive::param(&item)
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

#[expect(
    missing_docs,
    reason = "documented where it is re-exported, so that examples can run"
)]
#[proc_macro_derive(Params, attributes(param))]
pub fn derive_params(item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item as DeriveInput);
    derive::params(&item)
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

/// Gives `main!` the `#[test]` functions in the suite's source, as an array of names and files.
#[proc_macro]
pub fn stray_tests(_: TokenStream) -> TokenStream {
    unrun::stray_tests().into()
}

/// Shows that `main!` was expanded, even where nothing calls the `main` that it makes.
#[proc_macro]
pub fn mark_main(_: TokenStream) -> TokenStream {
    unrun::mark("main!").into()
}
