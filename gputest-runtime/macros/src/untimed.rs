//! Telling from a test's source that it has no timed work, so that `perf` need not run it.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{FnArg, ItemFn, Pat};

/// The methods of `Gpu` and `Host` that time nothing and run no closure with the handle. Any other
/// may be one that the user has added in a trait.
const HARMLESS_METHODS: &str = "adapter allow allow_line allow_variable block_on cached cached_by \
    check cooperative_matrices device distrust_zeroing download download_byte_range download_texture has \
    host in_out input instance is_sanitizing kernel note npy npy_bytes output queue random rng \
    scratch scratch_from subgroup_sizes values waive";

/// Any other macro may bring code that names the handle, as `include!` does.
const HARMLESS_MACROS: &str = "assert assert_eq assert_ne concat dbg eprintln format include_bytes \
    include_str include_wgsl matches panic println unreachable vec";

/// Whether the function does nothing with its handle but call methods that time nothing. A helper
/// that is given the handle might, and so might another attribute.
pub fn is_untimed(function: &ItemFn) -> bool {
    let Some(FnArg::Typed(first)) = function.sig.inputs.first() else {
        return false;
    };
    let Pat::Ident(handle) = &*first.pat else {
        return false;
    };
    let is_inert = |attribute: &syn::Attribute| {
        let names = ["allow", "cfg", "doc", "expect", "gputest"];
        names.iter().any(|name| attribute.path().is_ident(name))
    };
    function.attrs.iter().all(is_inert)
        && has_only_harmless_uses(function.block.to_token_stream(), &handle.ident)
}

fn has_only_harmless_uses(code: TokenStream, handle: &Ident) -> bool {
    let tokens: Vec<_> = code.into_iter().collect();
    (0..tokens.len()).all(|index| match &tokens[index..] {
        [TokenTree::Group(group), ..] => has_only_harmless_uses(group.stream(), handle),
        [
            TokenTree::Ident(name),
            TokenTree::Punct(dot),
            TokenTree::Ident(method),
            ..,
        ] if name == handle && dot.as_char() == '.' => HARMLESS_METHODS
            .split_whitespace()
            .any(|known| method == known),
        [
            TokenTree::Ident(name),
            TokenTree::Punct(mark),
            TokenTree::Group(_),
            ..,
        ] if mark.as_char() == '!' => HARMLESS_MACROS
            .split_whitespace()
            .any(|known| name == known),
        [TokenTree::Ident(name), ..] => name != handle,
        _ => true,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_handle_that_is_never_passed_on_shows_that_nothing_is_timed() {
        let verdict = |body: &str| {
            is_untimed(&syn::parse_str(&format!("fn case(gpu: &Gpu) {{ {body} }}")).unwrap())
        };
        assert!(verdict(
            "let y = gpu.output::<f32>(1); assert!(gpu.has(F16));"
        ));
        assert!(!verdict("if n > 1 { gpu.timed(work, || {}); }"));
        assert!(!verdict("helper(gpu);"));
        assert!(!verdict(r#"include!("body.rs")"#));
        assert!(!verdict("bench!(gpu, 1);"));
        assert!(!verdict("gpu.own_extension();"));
    }
}
