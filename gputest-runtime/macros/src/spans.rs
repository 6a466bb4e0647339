//! The spans and paths that all generated code uses.

use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::spanned::Spanned;

/// A span for generated code: type errors point at `source`, but lints know that a macro wrote it,
/// and its local variables cannot meet the user's.
pub fn span_at(source: &impl Spanned) -> Span {
    Span::mixed_site().located_at(source.span())
}

/// The path of the runtime's hidden module.
pub fn private_path(span: Span) -> TokenStream {
    quote_spanned!(span=> ::gputest_runtime::__private)
}
