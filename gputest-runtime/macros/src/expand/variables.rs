//! The variables in which generated code keeps one case's values, and how the user's code gets them.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Ident;

use crate::function::{Argument, Test};
use crate::spans::{private_path, span_at};

/// The variable of each parameter, which holds its value in a `Case`. The user cannot name them.
pub fn names(test: &Test) -> Vec<Ident> {
    (0..test.arguments.len())
        .map(|index| format_ident!("value_{index}", span = Span::mixed_site()))
        .collect()
}

/// The value of every parameter, in the form that the test function takes.
pub fn call_arguments(test: &Test) -> Vec<TokenStream> {
    let mut values = Vec::new();
    for (argument, variable) in test.arguments.iter().zip(names(test)) {
        values.push(call_argument(argument, &variable));
    }
    values
}

fn call_argument(argument: &Argument, variable: &Ident) -> TokenStream {
    let private = private_path(span_at(argument.written));
    let owned = &argument.owned;
    if argument.by_reference {
        quote!(#private::borrowed::<#owned>(&#variable))
    } else {
        quote_spanned!(span_at(owned)=> #private::cloned::<#owned>(&#variable))
    }
}

/// The statements that bring a parameter into scope under its own name, for the user's expressions.
pub fn bind(argument: &Argument, variable: &Ident) -> TokenStream {
    let Argument { ident, written, .. } = argument;
    let value = call_argument(argument, variable);
    // The second statement spares the user a warning where no expression uses the parameter.
    quote!(let #ident: #written = #value; let _ = &#ident;)
}

/// A block that evaluates `value` with every parameter in scope.
pub fn with_parameters(test: &Test, value: impl ToTokens) -> TokenStream {
    let mut bindings = Vec::new();
    for (argument, variable) in test.arguments.iter().zip(names(test)) {
        bindings.push(bind(argument, &variable));
    }
    quote_spanned!(Span::mixed_site()=> { #(#bindings)* let value = #value; value })
}
