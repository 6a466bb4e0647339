//! What attributes and a macro's tokens say about tests.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Lit, Meta, Token};

/// The attributes that make a function a test for libtest, by the last word of their path, so that
/// `tokio::test` and the like count too.
const TEST_ATTRIBUTES: [&str; 4] = ["test", "rstest", "test_case", "quickcheck"];

/// The attributes of functions that are the compiler's own, and so cannot be a macro.
const BUILT_IN: [&str; 13] = [
    "allow",
    "cfg",
    "cold",
    "deny",
    "deprecated",
    "doc",
    "expect",
    "forbid",
    "inline",
    "must_use",
    "track_caller",
    "unsafe",
    "warn",
];

/// An attribute, taken out of any `cfg_attr` around it.
pub struct AppliedAttribute {
    meta: Meta,
    /// The predicates of those `cfg_attr`.
    pub conditions: Vec<Meta>,
}

/// Every attribute that `attributes` may apply, in their order.
pub fn applied(attributes: &[Attribute]) -> Vec<AppliedAttribute> {
    let mut found = Vec::new();
    for attribute in attributes {
        expand_cfg_attr(&attribute.meta, Vec::new(), &mut found);
    }
    found
}

/// Adds `meta` to `found`, or the attributes inside it if it is a `cfg_attr`.
fn expand_cfg_attr(meta: &Meta, mut conditions: Vec<Meta>, found: &mut Vec<AppliedAttribute>) {
    if !meta.path().is_ident("cfg_attr") {
        found.push(AppliedAttribute {
            meta: meta.clone(),
            conditions,
        });
        return;
    }
    let arguments = arguments(meta);
    let Some((condition, inner_attributes)) = arguments.split_first() else {
        return;
    };
    conditions.push(condition.clone());
    for inner in inner_attributes {
        expand_cfg_attr(inner, conditions.clone(), found);
    }
}

/// What stands between the parentheses of `meta`. Wrong syntax is for the compiler to report.
fn arguments(meta: &Meta) -> Vec<Meta> {
    let Meta::List(list) = meta else {
        return Vec::new();
    };
    match list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated) {
        Ok(arguments) => arguments.into_iter().collect(),
        Err(_) => Vec::new(),
    }
}

fn is_test_attribute(meta: &Meta) -> bool {
    let Some(last) = meta.path().segments.last() else {
        return false;
    };
    TEST_ATTRIBUTES.iter().any(|name| last.ident == name)
}

impl AppliedAttribute {
    /// Whether it makes a function a test for libtest.
    pub fn is_test(&self) -> bool {
        is_test_attribute(&self.meta)
    }

    /// Whether it could be `#[gputest]` under another name.
    pub fn may_be_macro(&self) -> bool {
        !BUILT_IN.iter().any(|name| self.meta.path().is_ident(name))
    }

    /// The file that `#[path = ".."]` names.
    pub fn module_path(&self) -> Option<String> {
        if let Meta::NameValue(pair) = &self.meta
            && pair.path.is_ident("path")
            && let Expr::Lit(literal) = &pair.value
            && let Lit::Str(path) = &literal.lit
        {
            return Some(path.value());
        }
        None
    }
}

/// The predicates of the `#[cfg(..)]` among `attributes`.
pub fn conditions(attributes: &[Attribute]) -> Vec<TokenStream> {
    let mut predicates = Vec::new();
    for attribute in attributes {
        if let Meta::List(list) = &attribute.meta
            && list.path.is_ident("cfg")
        {
            predicates.push(list.tokens.clone());
        }
    }
    predicates
}

/// Whether a test build is one way, or the only one, for a `cfg` predicate to hold.
pub fn asks_for_test(predicate: &Meta) -> bool {
    let path = predicate.path();
    if path.is_ident("all") || path.is_ident("any") {
        arguments(predicate).iter().any(asks_for_test)
    } else {
        path.is_ident("test")
    }
}

/// Whether `word` is an identifier among the tokens, at any depth.
pub fn contains_word(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == word,
        TokenTree::Group(group) => contains_word(group.stream(), word),
        TokenTree::Punct(_) | TokenTree::Literal(_) => false,
    })
}

/// Whether `#[test]` or its like stands among the tokens, at any depth.
pub fn contains_test(tokens: TokenStream) -> bool {
    let mut after_hash = false;
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            let found = if after_hash && group.delimiter() == Delimiter::Bracket {
                syn::parse2(group.stream()).is_ok_and(|meta| is_test_attribute(&meta))
            } else {
                contains_test(group.stream())
            };
            if found {
                return true;
            }
        }
        after_hash = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '#');
    }
    false
}
