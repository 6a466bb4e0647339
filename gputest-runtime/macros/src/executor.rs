//! What runs an `async` test.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Attribute, Error, Ident, ItemFn, Result};

use crate::spans::private_path;

/// The ways in which a test's future can be run.
pub enum Executor {
    /// The runtime's own, which needs no other crate.
    BuiltIn,
    /// A runtime of the user's own tokio, which the word at this place asks for.
    Tokio(Span),
}

impl Executor {
    /// Gives `None` if calling the function runs it to its end. `tokio` is that word of the attribute.
    pub fn choose(item: &ItemFn, tokio: Option<Ident>) -> Result<Option<Self>> {
        if let Some(attribute) = item.attrs.iter().find(|found| is_path_to(found, "test")) {
            let message = "`#[gputest]` registers the function: remove this attribute, and write \
                           `#[gputest(tokio)]` if the test needs tokio's runtime";
            return Err(Error::new_spanned(attribute, message));
        }
        // `#[tokio::main]` and its like expand after `#[gputest]`, and take the `async` away.
        let has_own_executor = item.attrs.iter().any(|found| is_path_to(found, "main"));
        let is_async = item.sig.asyncness.is_some() && !has_own_executor;
        match tokio {
            Some(word) if is_async => Ok(Some(Self::Tokio(word.span()))),
            Some(word) => Err(Error::new(
                word.span(),
                "`tokio` is for an `async fn` without an executor of its own: make the function \
                 `async`, or remove the word",
            )),
            None if is_async => Ok(Some(Self::BuiltIn)),
            None => Ok(None),
        }
    }

    /// An expression that runs `future` to its end, and has its output as its value.
    pub fn run(&self, gpu: &Ident, future: &TokenStream) -> TokenStream {
        let private = private_path(Span::mixed_site());
        match self {
            Self::BuiltIn => quote!(#private::block_on(#gpu, #future)),
            Self::Tokio(word) => {
                // With this span, the error for a missing dependency points at the word.
                let builder =
                    quote_spanned!(*word=> ::tokio::runtime::Builder::new_current_thread());
                quote! {
                    #builder
                        .enable_all()
                        .build()
                        .expect("tokio could not start a runtime")
                        .block_on(#private::polling_devices(#gpu, #future))
                }
            }
        }
    }
}

/// Whether the attribute is another crate's `name`, as `tokio::test` is for `test`.
fn is_path_to(attribute: &Attribute, name: &str) -> bool {
    let segments = &attribute.path().segments;
    segments.len() > 1 && segments.last().is_some_and(|last| last.ident == name)
}
