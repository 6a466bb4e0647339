//! The code that registers a test: a `Definition`, and the functions that it points to.
//!
//! Those functions have the test's generics, so that the user's expressions can name them.

mod cases;
pub mod keys;
mod requirements;
mod variables;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Generics, TypeParam, WherePredicate, parse_quote};

use crate::attribute::Assignment;
use crate::function::Test;
use crate::spans::private_path;

/// All that `#[gputest]` adds to make the function's cases known to the harness.
pub fn registration(test: &Test, is_unit_test: bool) -> TokenStream {
    let span = Span::mixed_site();
    let private = private_path(span);
    let family = test.family();
    let generics = static_generics(&test.signature.generics);
    let (generics, _, bounds) = generics.split_for_impl();
    let variables = variables::names(test);
    let types = test.arguments.iter().map(|argument| &argument.owned);

    let declare_keys = keys::declare(test);
    let compute_requirements = requirements::compute(test);
    let enumerate_cases = cases::enumerate(test);
    let build_case = cases::build(test);
    let function = test.signature.ident.to_string();
    let regressions = &test.fuzzing.regressions;
    let is_untimed = test.is_untimed;
    let state_domains = state_domains(test);
    let instances = generic_combinations(test)
        .into_iter()
        .map(|choices| instance(test, &choices));
    // The unnamed constant keeps these functions out of the user's module, where those of a second
    // attribute would clash with them.
    quote_spanned! {span=>
        const _: () = {
            fn __gputest_keys #generics (keys: &mut #private::Keys) #bounds {
                #declare_keys
            }
            fn __gputest_requirements #generics (#(#variables: &#private::Case<#types>),*)
                -> #private::Requirements #bounds
            {
                #compute_requirements
            }
            fn __gputest_cases #generics (collector: &mut #private::Collector<'_>)
                -> #private::Result<()> #bounds
            {
                #enumerate_cases
                ::core::result::Result::Ok(())
            }
            fn __gputest_build #generics (values: &mut #private::ValueReader<'_>)
                -> #private::Result<#private::BoundTest> #bounds
            {
                #build_case
            }
            fn __gputest_domains(domains: &mut #private::Domains) -> #private::Result<()> {
                #state_domains
                ::core::result::Result::Ok(())
            }
            #private::submit! {
                #private::Definition {
                    module: ::core::module_path!(),
                    file: ::core::file!(),
                    line: ::core::line!(),
                    function: #function,
                    family: #family,
                    is_unit_test: #is_unit_test,
                    is_untimed: #is_untimed,
                    instances: &[#(#instances),*],
                    regressions: &[#(#regressions),*],
                    domains: __gputest_domains,
                }
            }
        };
    }
}

/// The statements that tell `domains` what `domain(..)` and `pin(..)` say.
fn state_domains(test: &Test) -> TokenStream {
    let span = Span::mixed_site();
    let mut statements = quote_spanned!(span=> let _ = &domains;);
    for Assignment { key, value } in &test.fuzzing.domains {
        let key = key.unraw().to_string();
        statements.extend(quote_spanned!(span=> domains.allow(#key, #value)?;));
    }
    for key in &test.fuzzing.pinned {
        let key = key.unraw().to_string();
        statements.extend(quote_spanned!(span=> domains.pin(#key);));
    }
    statements
}

/// Makes every type parameter `'static`. A body outlives the call that built it, so the types in it
/// must too.
fn static_generics(declared: &Generics) -> Generics {
    let mut generics = declared.clone();
    let mut predicates = Vec::<WherePredicate>::new();
    // Each bound joins the user's own, since clippy objects to bounds in two places.
    for TypeParam { ident, bounds, .. } in generics.type_params_mut() {
        if bounds.is_empty() {
            predicates.push(parse_quote!(#ident: 'static));
        } else {
            bounds.push(parse_quote!('static));
        }
    }
    generics.make_where_clause().predicates.extend(predicates);
    generics
}

/// Every way to take one choice for each generic parameter. A test without any has one way.
fn generic_combinations<'a>(test: &'a Test) -> Vec<Vec<&'a TokenStream>> {
    let mut combinations = vec![Vec::new()];
    for generic in &test.generics {
        for earlier in std::mem::take(&mut combinations) {
            for choice in &generic.choices {
                let mut longer = earlier.clone();
                longer.push(choice);
                combinations.push(longer);
            }
        }
    }
    combinations
}

/// The `Instance` for one choice of each generic parameter.
fn instance(test: &Test, choices: &[&TokenStream]) -> TokenStream {
    let mut spellings = Vec::new();
    let mut arguments = Vec::new();
    for (generic, &choice) in test.generics.iter().zip(choices) {
        spellings.push(keys::spell_choice(generic, choice));
        if generic.const_type.is_some() {
            // Only in braces may a const argument be any expression.
            arguments.push(quote!({ #choice }));
        } else {
            arguments.push(quote!(#choice));
        }
    }
    let private = private_path(Span::mixed_site());
    let turbofish = quote!(::<#(#arguments),*>);
    quote! {
        #private::Instance {
            generics: || ::std::vec![#(#spellings),*],
            keys: __gputest_keys #turbofish,
            cases: __gputest_cases #turbofish,
            build: __gputest_build #turbofish,
        }
    }
}
