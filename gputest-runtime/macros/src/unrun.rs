//! The code by which a test that never runs is found out.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gputest_source::{Kind, Site};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};

use crate::spans::private_path;

/// The root file of the crate that is being compiled. Only the compiler's command line tells it, so
/// there is none in an editor.
static ROOT: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    std::env::args_os()
        .map(PathBuf::from)
        .find(|path| has_rust_extension(path) && path.is_file())
});

/// The places in that crate that may declare tests. The source is read once for all of its macros.
static SITES: LazyLock<Vec<Site>> = LazyLock::new(|| match ROOT.as_deref() {
    Some(root) => gputest_source::sites(root),
    None => Vec::new(),
});

fn has_rust_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

/// Whether the crate that is being compiled is an integration test or a benchmark.
fn in_test_target() -> bool {
    // Cargo sets this variable for those alone.
    std::env::var_os("CARGO_TARGET_TMPDIR").is_some()
}

/// Leaves a line in every binary that holds `function`, which `cargo gputest` reads without running
/// the binary. The layout is `gputest_metadata::protocol::unrun::Trace`'s.
pub fn mark(function: &str) -> TokenStream {
    let private = private_path(Span::mixed_site());
    let start = format!(
        "\u{7f}gputest trace;{};{function};",
        u8::from(in_test_target())
    );
    quote! {
        #private::submit! {
            #private::Mark(::core::concat!(
                #start, ::core::module_path!(), ";", ::core::file!(), ":", ::core::line!(), "\n",
            ))
        }
    }
}

/// In an integration test, a test for libtest's harness, which would otherwise pass over the case
/// without a word.
pub fn stand_in_test(function: &str) -> TokenStream {
    // A library's cases run from another crate.
    if !in_test_target() {
        return TokenStream::new();
    }
    let site = proc_macro::Span::call_site();
    // A function may carry several attributes.
    let name = format_ident!(
        "{function}_at_{}_{}_needs_a_suite",
        site.line(),
        site.column()
    );
    quote! {
        #[::core::prelude::v1::test]
        fn #name() {
            ::core::panic!(
                "this GPU test did not run: its target needs `gputest_runtime::main!();`, and a \
                 [[test]] table in Cargo.toml with `harness = false`"
            );
        }
    }
}

/// Whether the attribute that is being expanded, on `function`, exists only in the unit tests of a
/// library or a binary.
pub fn is_among_unit_tests(function: &str) -> bool {
    // The runtime's own unit tests declare functions in order to list them.
    let is_runtime =
        std::env::var_os("CARGO_PKG_NAME").is_some_and(|name| name == "gputest-runtime");
    let under_libtest = std::env::args_os().any(|argument| argument == "--test");
    if !under_libtest || is_runtime || in_test_target() {
        return false;
    }
    let Some(file) = proc_macro::Span::call_site().local_file() else {
        return false;
    };
    gputest_source::is_for_tests(&SITES, &file, function)
}

/// An array with the name and file of each `#[test]` in this suite. The compiler drops those
/// functions from a target with a harness of its own, so the source is all that shows them.
pub fn stray_tests() -> TokenStream {
    let mut strays: Vec<_> = SITES
        .iter()
        .filter(|site| site.kind == Kind::Test)
        .collect();
    if !strays.is_empty() {
        let elsewhere = sites_under_libtest();
        strays.retain(|stray| !elsewhere.iter().any(|site| site.file == stray.file));
    }
    // Cargo starts the compiler at the workspace root.
    let workspace = std::env::current_dir()
        .and_then(|directory| directory.canonicalize())
        .unwrap_or_default();
    let mut entries = Vec::new();
    for stray in strays {
        let name = &stray.name;
        let path = stray.file.strip_prefix(&workspace).unwrap_or(&stray.file);
        let file = path.display().to_string();
        // Only the compiler can tell whether the test's conditions hold, so the entry repeats them.
        let conditions = stray
            .conditions
            .iter()
            .filter_map(|text| text.parse::<TokenStream>().ok());
        entries.push(quote!(#[cfg(all(#(#conditions),*))] (#name, #file)));
    }
    quote!([#(#entries),*])
}

/// The sites of the package's library and of its tests that are not suites. A `#[test]` in a file
/// that the suite shares with one of them does run.
fn sites_under_libtest() -> Vec<Site> {
    let own_root = ROOT.as_ref().and_then(|root| root.canonicalize().ok());
    let mut found = Vec::new();
    for root in usual_crate_roots() {
        if root.canonicalize().ok() == own_root {
            continue;
        }
        let sites = gputest_source::sites(&root);
        let is_suite = sites.iter().any(|site| site.name == "main!");
        if !is_suite {
            found.extend(sites);
        }
    }
    found
}

/// The files in which cargo looks for the package's library, binary and integration tests.
fn usual_crate_roots() -> Vec<PathBuf> {
    let package = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let mut roots = vec![package.join("src/lib.rs"), package.join("src/main.rs")];
    let Ok(entries) = package.join("tests").read_dir() else {
        return roots;
    };
    for entry in entries.flatten() {
        let path = entry.path();
        if path.is_dir() {
            roots.push(path.join("main.rs"));
        } else if has_rust_extension(&path) {
            roots.push(path);
        }
    }
    roots
}
