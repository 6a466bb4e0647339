//! The code by which a GPU test runs among a crate's unit tests, where `main` is libtest's.
//!
//! The runtime's `harness::unit_tests` says how the two entry points work together.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ItemFn;
use syn::ext::IdentExt;

use crate::spans::private_path;

/// Attributes that are known not to be a second `#[gputest]` under another name.
const INERT_ATTRIBUTES: [&str; 4] = ["allow", "cfg", "doc", "expect"];

/// A `#[test]` that runs the function's cases, and a function that runs before `main`.
pub fn entry_points(item: &ItemFn, family: &TokenStream) -> TokenStream {
    let private = private_path(Span::mixed_site());
    let name = test_name(item);
    let test = format_ident!("{name}");
    quote! {
        #[::core::prelude::v1::test]
        #[allow(non_snake_case)]
        fn #test() {
            #private::run_unit_test(
                #private::suite_marker!(),
                #family,
                ::core::concat!(::core::file!(), ":", ::core::line!()),
            );
        }

        #[cfg(test)]
        const _: () = {
            extern "C" fn before_main() {
                #private::before_libtest(::core::module_path!(), #name);
            }

            // The system's start-up code calls each function in these sections.
            #[used]
            #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
            #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
            #[cfg_attr(not(any(target_vendor = "apple", windows)), unsafe(link_section = ".init_array"))]
            static BEFORE_MAIN: extern "C" fn() = before_main;
        };
    }
}

/// The name that libtest shows. It must match `gputest_metadata::protocol::UNIT_TEST_PATTERN`. With
/// its two underscores, no ordinary test is taken for one of these.
fn test_name(item: &ItemFn) -> String {
    let function = item.sig.ident.unraw();
    let is_last_attribute = item.attrs.iter().all(|attribute| {
        let path = attribute.path();
        INERT_ATTRIBUTES.iter().any(|name| path.is_ident(name))
    });
    if is_last_attribute {
        return format!("{function}__gputest");
    }
    // Each of a function's several attributes needs a name of its own.
    let site = proc_macro::Span::call_site();
    format!("{function}__gputest_{}_{}", site.line(), site.column())
}
