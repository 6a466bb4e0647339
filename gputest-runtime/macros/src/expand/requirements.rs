//! The code that works out what one case asks of a device.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{BinOp, Expr, ExprPath};

use super::variables;
use crate::attribute::Need;
use crate::function::Test;
use crate::spans::{private_path, span_at};

/// The body of a function that takes a case's values, and returns the sum of the test's needs.
pub fn compute(test: &Test) -> TokenStream {
    let private = private_path(Span::mixed_site());
    let variables = variables::names(test);
    let parts = test.needs.iter().map(|need| requirements_of(test, need));
    let handle = &test.handle;
    // A test without needs would otherwise leave the variables unused.
    quote! {
        #(let _ = #variables;)*
        <#handle as #private::Handle>::requirements(#private::Requirements::new() #(.and(#parts))*)
    }
}

/// The expression for the `Requirements` that hold this need alone.
fn requirements_of(test: &Test, need: &Need) -> TokenStream {
    let private = private_path(Span::mixed_site());
    let empty = quote!(#private::Requirements::new());
    let requirements = match need {
        Need::Features(value) => {
            let features = qualify_features(value);
            quote!(#empty.requires(#features))
        }
        Need::Optional(value) => {
            let features = qualify_features(value);
            quote!(#empty.optional(#features))
        }
        Need::Limit(field, value) => quote! {
            #empty.limits(#private::Limits { #field: #value, ..#private::Limits::default() })
        },
        Need::Memory(bytes) => quote!(#empty.memory(#bytes)),
        Need::Flag(method) => quote!(#empty.#method()),
        // This function takes the parameters as arguments, so they need not be in scope.
        Need::Computed(function) => return call_requires_with(test, function),
    };
    variables::with_parameters(test, requirements)
}

fn call_requires_with(test: &Test, function: &Expr) -> TokenStream {
    let span = span_at(function);
    let private = private_path(span);
    let types = test.arguments.iter().map(|argument| argument.written);
    let arguments = variables::call_arguments(test);
    // The pointer type tells a closure the types of its arguments.
    quote_spanned! {span=> {
        let function: fn(#(#types),*) -> #private::Requirements = #function;
        function(#(#arguments),*)
    }}
}

/// Reads bare upper-case names as constants of `Features`.
fn qualify_features(value: &Expr) -> TokenStream {
    match value {
        Expr::Group(group) => qualify_features(&group.expr),
        Expr::Paren(inner) => qualify_features(&inner.expr),
        Expr::Binary(both) if matches!(both.op, BinOp::BitOr(_)) => {
            let left = qualify_features(&both.left);
            let right = qualify_features(&both.right);
            // A call keeps the grouping, although the parentheses have been dropped.
            quote!(::core::ops::BitOr::bitor(#left, #right))
        }
        Expr::Path(path) if is_bare_upper_case(path) => {
            let span = span_at(path);
            let private = private_path(span);
            quote_spanned!(span=> #private::Features::#path)
        }
        other => other.to_token_stream(),
    }
}

fn is_bare_upper_case(path: &ExprPath) -> bool {
    let Some(name) = path.path.get_ident() else {
        return false;
    };
    path.qself.is_none() && !name.to_string().contains(char::is_lowercase)
}
