//! The code that registers a test: a `Definition`, and the functions that it points to.
//!
//! Those functions have the test's generics, so that the user's expressions can name them.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{BinOp, Expr, Generics, Ident, ReturnType, TypeParam, WherePredicate, parse_quote};

use crate::attribute::{Category, Need};
use crate::function::{Argument, Generic, Test};
use crate::{at, private};

pub fn registration(test: &Test) -> TokenStream {
    let span = Span::mixed_site();
    let private = private(span);
    let family = match &test.name {
        Some(name) => name.to_token_stream(),
        None => test.signature.ident.unraw().to_string().to_token_stream(),
    };
    let generics = static_generics(&test.signature.generics);
    let (generics, _, bounds) = generics.split_for_impl();
    let held = held(test);
    let types = test.arguments.iter().map(|argument| &argument.owned);
    let (keys, cases, build) = (keys(test), cases(test), build(test));
    let (requirements, instances) = (requirements(test), instances(test));
    quote_spanned! {span=>
        const _: () = {
            fn __gputest_keys #generics (keys: &mut #private::Keys) #bounds {
                #keys
            }
            fn __gputest_requirements #generics (#(#held: &#private::Case<#types>),*)
                -> #private::Requirements #bounds
            {
                #requirements
            }
            fn __gputest_cases #generics (collector: &mut #private::Collector<'_>)
                -> #private::Result<()> #bounds
            {
                #cases
                ::core::result::Result::Ok(())
            }
            fn __gputest_build #generics (values: &mut #private::Values<'_>)
                -> #private::Result<#private::Built> #bounds
            {
                #build
            }
            #private::submit! {
                #private::Definition {
                    module: ::core::module_path!(),
                    file: ::core::file!(),
                    line: ::core::line!(),
                    family: #family,
                    instances: &[#(#instances),*],
                }
            }
        };
    }
}

/// A body outlives the call that built it, so the types in it must too.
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

/// The variables that hold one case's values, each in a `Case`. The user cannot name them.
fn held(test: &Test) -> Vec<Ident> {
    let name = |index| format_ident!("held_{index}", span = Span::mixed_site());
    (0..test.arguments.len()).map(name).collect()
}

/// A held value, in the form that the test function takes.
fn passed(argument: &Argument, held: &Ident) -> TokenStream {
    let (private, owned) = (private(at(argument.written)), &argument.owned);
    if argument.by_reference {
        quote!(#private::borrowed::<#owned>(&#held))
    } else {
        quote_spanned!(at(owned)=> #private::cloned::<#owned>(&#held))
    }
}

/// Brings a parameter into scope for the user's expressions, which need not use it.
fn bind(argument: &Argument, held: &Ident) -> TokenStream {
    let Argument { ident, written, .. } = argument;
    let value = passed(argument, held);
    quote!(let #ident: #written = #value; let _ = &#ident;)
}

/// `value`, with every parameter in scope.
fn in_scope(test: &Test, value: impl ToTokens) -> TokenStream {
    let bindings = std::iter::zip(&test.arguments, held(test));
    let bindings = bindings.map(|(argument, held)| bind(argument, &held));
    quote_spanned!(Span::mixed_site()=> { #(#bindings)* let value = #value; value })
}

/// Passes a generated function's own generics on to another.
fn turbofish(test: &Test) -> TokenStream {
    let generics = test.generics.iter().map(|generic| generic.ident);
    quote!(::<#(#generics),*>)
}

fn keys(test: &Test) -> TokenStream {
    let generics = test.generics.iter().map(|generic| {
        let key = generic.ident.unraw().to_string();
        let default = generic
            .default
            .as_ref()
            .map(|default| word(generic, default));
        add_key(&key, default)
    });
    let arguments = test.arguments.iter().map(|Argument { ident, owned, is_struct, default, .. }| {
        if *is_struct {
            let private = private(at(owned));
            return quote_spanned!(at(owned)=> <#owned as #private::Params>::declare_keys(keys););
        }
        add_key(&ident.unraw().to_string(), default.as_ref().map(|default| text(owned, default)))
    });
    quote_spanned!(Span::mixed_site()=> let _ = &keys; #(#generics)* #(#arguments)*)
}

/// The statement that adds a key to `keys`.
pub fn add_key(key: &str, default: Option<TokenStream>) -> TokenStream {
    match default {
        Some(default) => quote_spanned!(Span::mixed_site()=> keys.with_default(#key, #default);),
        None => quote_spanned!(Span::mixed_site()=> keys.required(#key);),
    }
}

/// The expression that spells `value` as in a name.
pub fn text(ty: &syn::Type, value: &impl ToTokens) -> TokenStream {
    let private = private(at(value));
    quote_spanned!(at(value)=> #private::text::<#ty>(#value))
}

/// The expression that spells one choice of a generic parameter.
fn word(generic: &Generic, choice: &TokenStream) -> TokenStream {
    if let Some(ty) = generic.const_type {
        return text(ty, choice);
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

/// One `Instance` for each combination of the generic parameters' choices.
fn instances(test: &Test) -> Vec<TokenStream> {
    let mut combinations = vec![Vec::new()];
    for generic in &test.generics {
        let extend = |earlier: &Vec<_>| {
            generic
                .choices
                .iter()
                .map(|choice| [&earlier[..], &[choice]].concat())
                .collect::<Vec<_>>()
        };
        combinations = combinations.iter().flat_map(extend).collect();
    }
    let private = private(Span::mixed_site());
    let instance = |choices: Vec<&TokenStream>| {
        let pairs = || std::iter::zip(&test.generics, &choices);
        let words = pairs().map(|(generic, choice)| word(generic, choice));
        let arguments = pairs().map(|(generic, choice)| match generic.const_type {
            Some(_) => quote!({ #choice }),
            None => quote!(#choice),
        });
        let arguments = quote!(::<#(#arguments),*>);
        quote! {
            #private::Instance {
                generics: || ::std::vec![#(#words),*],
                keys: __gputest_keys #arguments,
                cases: __gputest_cases #arguments,
                build: __gputest_build #arguments,
            }
        }
    };
    combinations.into_iter().map(instance).collect()
}

/// Nested loops over the values, which hand each combination to the collector.
fn cases(test: &Test) -> TokenStream {
    let held = held(test);
    let writes = std::iter::zip(&test.arguments, &held).map(|(argument, held)| {
        let (owned, span) = (&argument.owned, at(&argument.owned));
        let method = Ident::new(
            if argument.is_struct {
                "params"
            } else {
                "param"
            },
            span,
        );
        quote_spanned!(span=> collector.#method::<#owned>(&#held)?;)
    });
    let categories = test.categories.iter().map(|Category { names, condition }| {
        let add = quote_spanned!(Span::mixed_site()=> collector.categories(&[#(#names),*]););
        match condition {
            Some(condition) => {
                let condition = in_scope(test, condition);
                quote_spanned!(Span::mixed_site()=> let holds: bool = #condition; if holds { #add })
            }
            None => add,
        }
    });
    let turbofish = turbofish(test);
    let innermost = quote_spanned! {Span::mixed_site()=>
        #(#writes)*
        #(#categories)*
        collector.finish(&|| __gputest_requirements #turbofish (#(&#held),*))?;
    };
    test.nesting.iter().rev().fold(innermost, |inner, &index| {
        let (argument, held) = (&test.arguments[index], &held[index]);
        let owned = &argument.owned;
        let sources = argument.sources.iter().map(|source| {
            let private = private(at(source));
            quote_spanned!(at(source)=> #private::axis::<#owned, _>(#source))
        });
        let items = sources.reduce(|all, next| quote!(::core::iter::Iterator::chain(#all, #next)));
        let binding = bind(argument, held);
        quote!(for #held in #items { let #held = #held?; #binding #inner })
    })
}

fn requirements(test: &Test) -> TokenStream {
    let private = private(Span::mixed_site());
    let parts = test.needs.iter().map(|need| {
        let new = quote!(#private::Requirements::new());
        let declared = match need {
            Need::Features(value) => {
                let value = features(value);
                quote!(#new.requires(#value))
            }
            Need::Optional(value) => {
                let value = features(value);
                quote!(#new.optional(#value))
            }
            Need::Limit(field, value) => quote! {
                #new.limits(#private::Limits { #field: #value, ..#private::Limits::default() })
            },
            Need::Memory(bytes) => quote!(#new.memory(#bytes)),
            Need::Exclusive => quote!(#new.exclusive()),
            Need::Computed(function) => return computed(test, function),
        };
        in_scope(test, declared)
    });
    let held = held(test);
    quote! {
        #(let _ = #held;)*
        #private::Requirements::new() #(.and(#parts))*
    }
}

/// Calls the function of `requires_with`. The pointer type tells a closure its argument types.
fn computed(test: &Test, function: &Expr) -> TokenStream {
    let private = private(at(function));
    let types = test.arguments.iter().map(|argument| argument.written);
    let values = std::iter::zip(&test.arguments, held(test));
    let values = values.map(|(argument, held)| passed(argument, &held));
    quote_spanned! {at(function)=> {
        let function: fn(#(#types),*) -> #private::Requirements = #function;
        function(#(#values),*)
    }}
}

/// Reads bare upper-case names as constants of `Features`.
fn features(value: &Expr) -> TokenStream {
    let is_constant = |name: &Ident| !name.to_string().contains(char::is_lowercase);
    match value {
        Expr::Group(group) => features(&group.expr),
        Expr::Binary(both) if matches!(both.op, BinOp::BitOr(_)) => {
            let (left, right) = (features(&both.left), features(&both.right));
            quote!(::core::ops::BitOr::bitor(#left, #right))
        }
        Expr::Paren(inner) => features(&inner.expr),
        Expr::Path(path)
            if path.qself.is_none() && path.path.get_ident().is_some_and(is_constant) =>
        {
            let private = private(at(path));
            quote_spanned!(at(path)=> #private::Features::#path)
        }
        other => other.to_token_stream(),
    }
}

/// Parses the values of a name, and makes the case's requirements and body from them.
fn build(test: &Test) -> TokenStream {
    let held = held(test);
    let reads = std::iter::zip(&test.arguments, &held).map(|(argument, held)| {
        let (owned, span) = (&argument.owned, at(&argument.owned));
        let private = private(span);
        let value = if argument.is_struct {
            quote_spanned!(span=> <#owned as #private::Params>::read_values(values)?)
        } else {
            quote_spanned!(span=> values.read::<#owned>()?)
        };
        quote_spanned!(span=> let #held = #private::Case::<#owned>::from(#value);)
    });
    let (function, turbofish) = (&test.signature.ident, turbofish(test));
    let values =
        std::iter::zip(&test.arguments, &held).map(|(argument, held)| passed(argument, held));
    let span = match &test.signature.output {
        ReturnType::Type(_, returned) => at(returned),
        ReturnType::Default => at(function),
    };
    let private = private(span);
    let gpu = Ident::new("gpu", at(&test.signature.inputs[0]));
    quote_spanned! {span=>
        let _ = &values;
        #(#reads)*
        ::core::result::Result::Ok(#private::Built::new(
            __gputest_requirements #turbofish (#(&#held),*),
            move |#gpu| #private::Verdict::enforce(#function #turbofish (#gpu, #(#values),*)),
        ))
    }
}
