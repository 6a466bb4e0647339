//! The code that declares a test's keys, and that spells values as they stand in a case's name.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::Type;
use syn::ext::IdentExt;

use crate::function::{Argument, Generic, Test};
use crate::spans::{private_path, span_at};

/// The statements that add all of the test's keys to `keys`, the generic parameters first.
pub fn declare(test: &Test) -> TokenStream {
    let mut statements = Vec::new();
    for generic in &test.generics {
        let default = generic.default.as_ref();
        let spelled = default.map(|default| spell_choice(generic, default));
        statements.push(add_key(&generic.ident.unraw().to_string(), spelled));
    }
    for argument in &test.arguments {
        statements.push(declare_argument(argument));
    }
    // A test without parameters would otherwise leave `keys` unused.
    quote_spanned!(Span::mixed_site()=> let _ = &keys; #(#statements)*)
}

fn declare_argument(argument: &Argument) -> TokenStream {
    let owned = &argument.owned;
    if argument.is_struct {
        let span = span_at(owned);
        let private = private_path(span);
        return quote_spanned!(span=> <#owned as #private::Params>::declare_keys(keys););
    }
    let default = argument.default.as_ref();
    let spelled = default.map(|default| spell_value(owned, default));
    add_key(&argument.ident.unraw().to_string(), spelled)
}

/// The statement that adds a key to `keys`.
pub fn add_key(key: &str, default: Option<TokenStream>) -> TokenStream {
    match default {
        Some(default) => quote_spanned!(Span::mixed_site()=> keys.with_default(#key, #default);),
        None => quote_spanned!(Span::mixed_site()=> keys.required(#key);),
    }
}

/// The expression that spells `value` as in a name.
pub fn spell_value(ty: &Type, value: &impl ToTokens) -> TokenStream {
    let span = span_at(value);
    let private = private_path(span);
    quote_spanned!(span=> #private::spell_item::<#ty>(#value))
}

/// The expression that spells one choice of a generic parameter.
pub fn spell_choice(generic: &Generic, choice: &TokenStream) -> TokenStream {
    if let Some(ty) = generic.const_type {
        return spell_value(ty, choice);
    }
    let word = type_words(choice.clone()).join("_");
    quote!(::std::string::String::from(#word))
}

/// The names and numbers in a type, without module paths: `[half::f16; 4]` has `f16` and `4`.
fn type_words(ty: TokenStream) -> Vec<String> {
    let mut words = Vec::new();
    let mut tokens = ty.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let is_module =
            matches!(tokens.peek(), Some(TokenTree::Punct(next)) if next.as_char() == ':');
        match token {
            TokenTree::Group(group) => words.extend(type_words(group.stream())),
            TokenTree::Ident(ident) if !is_module => words.push(ident.unraw().to_string()),
            TokenTree::Literal(literal) => words.push(literal.to_string()),
            TokenTree::Ident(_) | TokenTree::Punct(_) => {}
        }
    }
    words
}
