//! What attributes and a macro's tokens say about tests.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Lit, Meta, Token};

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
pub struct Applied {
    meta: Meta,
    /// The predicates of those `cfg_attr`.
    pub conditions: Vec<Meta>,
}

pub fn applied(attributes: &[Attribute]) -> Vec<Applied> {
    attributes
        .iter()
        .flat_map(|attribute| unwrap(&attribute.meta, &[]))
        .collect()
}

fn unwrap(meta: &Meta, conditions: &[Meta]) -> Vec<Applied> {
    if !meta.path().is_ident("cfg_attr") {
        return vec![Applied {
            meta: meta.clone(),
            conditions: conditions.to_vec(),
        }];
    }
    let arguments = arguments(meta);
    let Some((condition, inner)) = arguments.split_first() else {
        return Vec::new();
    };
    let conditions = [conditions, std::slice::from_ref(condition)].concat();
    inner
        .iter()
        .flat_map(|meta| unwrap(meta, &conditions))
        .collect()
}

fn arguments(meta: &Meta) -> Vec<Meta> {
    let parser = Punctuated::<Meta, Token![,]>::parse_terminated;
    let parsed = meta
        .require_list()
        .and_then(|list| list.parse_args_with(parser));
    parsed.map(Vec::from_iter).unwrap_or_default()
}

impl Applied {
    pub fn is_test(&self) -> bool {
        let last = self.meta.path().segments.last();
        last.is_some_and(|last| TEST_ATTRIBUTES.iter().any(|name| last.ident == name))
    }

    pub fn may_be_macro(&self) -> bool {
        !BUILT_IN.iter().any(|name| self.meta.path().is_ident(name))
    }

    /// The file that `#[path = ".."]` names.
    pub fn module_path(&self) -> Option<String> {
        let pair = self
            .meta
            .require_name_value()
            .ok()
            .filter(|pair| pair.path.is_ident("path"))?;
        match &pair.value {
            Expr::Lit(ExprLit {
                lit: Lit::Str(path),
                ..
            }) => Some(path.value()),
            _ => None,
        }
    }
}

/// The predicates of the `#[cfg(..)]` among `attributes`.
pub fn conditions(attributes: &[Attribute]) -> Vec<TokenStream> {
    let cfgs = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"));
    cfgs.filter_map(|cfg| Some(cfg.meta.require_list().ok()?.tokens.clone()))
        .collect()
}

/// Whether a `cfg` predicate can hold only in a test build.
pub fn needs_test(predicate: &Meta) -> bool {
    let path = predicate.path();
    if path.is_ident("all") {
        arguments(predicate).iter().any(needs_test)
    } else if path.is_ident("any") {
        arguments(predicate).iter().all(needs_test)
    } else {
        path.is_ident("test")
    }
}

/// Whether `word` is an identifier among the tokens, at any depth.
pub fn names(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == word,
        TokenTree::Group(group) => names(group.stream(), word),
        TokenTree::Punct(_) | TokenTree::Literal(_) => false,
    })
}

/// Whether `#[test]` or its like stands among the tokens, at any depth.
pub fn hold_test(tokens: TokenStream) -> bool {
    let mut after_hash = false;
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            let found = if after_hash && group.delimiter() == Delimiter::Bracket {
                let meta = syn::parse2(group.stream());
                meta.is_ok_and(|meta| {
                    Applied {
                        meta,
                        conditions: Vec::new(),
                    }
                    .is_test()
                })
            } else {
                hold_test(group.stream())
            };
            if found {
                return true;
            }
        }
        after_hash = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '#');
    }
    false
}
