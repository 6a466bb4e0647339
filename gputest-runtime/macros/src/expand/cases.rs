//! The code that lists all of a test's cases, and the code that builds one from its name.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Ident, ReturnType};

use super::variables;
use crate::attribute::Category;
use crate::function::{Argument, Test};
use crate::spans::{private_path, span_at};

/// Nested loops over the values, which hand each combination to `collector`.
pub fn enumerate(test: &Test) -> TokenStream {
    let variables = variables::names(test);
    // The code grows from the innermost loop outwards.
    let mut code = collect_case(test, &variables);
    for &index in test.nesting.iter().rev() {
        let argument = &test.arguments[index];
        let variable = &variables[index];
        let values = all_values(argument);
        // The values of an inner loop may depend on this parameter.
        let binding = variables::bind(argument, variable);
        code = quote!(for #variable in #values { let #variable = #variable?; #binding #code });
    }
    code
}

/// An iterator over the items of all of a parameter's sources.
fn all_values(argument: &Argument) -> TokenStream {
    let owned = &argument.owned;
    let mut chain = TokenStream::new();
    for source in &argument.sources {
        let span = span_at(source);
        let private = private_path(span);
        let values = quote_spanned!(span=> #private::bounded_values::<#owned, _>(#source));
        if chain.is_empty() {
            chain = values;
        } else {
            chain = quote!(::core::iter::Iterator::chain(#chain, #values));
        }
    }
    chain
}

/// The body of the innermost loop, which hands one case to `collector`.
fn collect_case(test: &Test, variables: &[Ident]) -> TokenStream {
    let mut statements = Vec::new();
    // The values go in the function's order, whatever the order of the loops.
    for (argument, variable) in test.arguments.iter().zip(variables) {
        let owned = &argument.owned;
        let span = span_at(owned);
        let private = private_path(span);
        let function = if argument.is_struct {
            Ident::new("collect_struct", span)
        } else {
            Ident::new("collect_value", span)
        };
        statements
            .push(quote_spanned!(span=> #private::#function::<#owned>(collector, &#variable)?;));
    }
    for category in &test.categories {
        statements.push(collect_category(test, category));
    }
    let turbofish = turbofish(test);
    quote_spanned! {Span::mixed_site()=>
        #(#statements)*
        collector.finish(&|| __gputest_requirements #turbofish (#(&#variables),*))?;
    }
}

fn collect_category(test: &Test, category: &Category) -> TokenStream {
    let names = &category.names;
    let add = quote_spanned!(Span::mixed_site()=> collector.categories(&[#(#names),*]););
    let Some(condition) = &category.condition else {
        return add;
    };
    let condition = variables::with_parameters(test, condition);
    quote_spanned!(Span::mixed_site()=> let holds: bool = #condition; if holds { #add })
}

/// The code that parses the values of a name, and makes the case's requirements and body from them.
pub fn build(test: &Test) -> TokenStream {
    let variables = variables::names(test);
    let mut reads = Vec::new();
    for (argument, variable) in test.arguments.iter().zip(&variables) {
        reads.push(read_value(argument, variable));
    }
    let function = &test.signature.ident;
    let handle = &test.handle;
    let turbofish = turbofish(test);
    let arguments = variables::call_arguments(test);

    // With these spans, an error points at the return type or the first parameter that causes it.
    let span = match &test.signature.output {
        ReturnType::Type(_, returned) => span_at(returned),
        ReturnType::Default => span_at(function),
    };
    let gpu = Ident::new("gpu", span_at(&test.signature.inputs[0]));
    let private = private_path(span);
    let mut call = quote_spanned!(span=> #function #turbofish (#gpu, #(#arguments),*));
    if let Some(executor) = &test.executor {
        call = executor.run(&gpu, &call);
    }
    let mut preparation = TokenStream::new();
    if test.has_own_verdict {
        preparation = quote_spanned!(span=> #private::accept_own_verdict(#gpu););
    }
    quote_spanned! {span=>
        let _ = &values;
        #(#reads)*
        ::core::result::Result::Ok(#private::BoundTest::new::<#handle>(
            __gputest_requirements #turbofish (#(&#variables),*),
            move |#gpu| {
                #preparation
                #private::TestReturn::panic_on_error(#call)
            },
        ))
    }
}

/// The statement that takes a parameter's value from `values`.
fn read_value(argument: &Argument, variable: &Ident) -> TokenStream {
    let owned = &argument.owned;
    let span = span_at(owned);
    let private = private_path(span);
    let value = if argument.is_struct {
        quote_spanned!(span=> <#owned as #private::Params>::read_values(values)?)
    } else {
        quote_spanned!(span=> values.read::<#owned>()?)
    };
    quote_spanned!(span=> let #variable = #private::Case::<#owned>::from(#value);)
}

/// Passes a generated function's own generics on to another function.
fn turbofish(test: &Test) -> TokenStream {
    let generics = test.generics.iter().map(|generic| generic.ident);
    quote!(::<#(#generics),*>)
}
