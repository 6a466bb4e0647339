//! A test function joined with its attribute: each parameter with its values and its default.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{
    Error, Expr, FnArg, GenericParam, Ident, ItemFn, Pat, Result, Safety, Signature, Token, Type,
    bracketed, parse_quote,
};

use crate::attribute::{Assignment, Attribute, Category, Fuzzing, Need, Source};
use crate::executor::Executor;
use crate::spans::private_path;

/// A function and its `#[gputest]`, which have been found to fit each other.
pub struct Test<'a> {
    pub signature: &'a Signature,
    /// The type that the first parameter borrows, which decides where the test runs.
    pub handle: TokenStream,
    pub name: Option<Expr>,
    pub generics: Vec<Generic<'a>>,
    /// The parameters after `gpu`, in the function's order.
    pub arguments: Vec<Argument<'a>>,
    /// Indices into `arguments` in the attribute's order, which is how their loops nest.
    pub nesting: Vec<usize>,
    pub categories: Vec<Category>,
    pub needs: Vec<Need>,
    /// Whether a case may pass without a check of the runtime's.
    pub has_own_verdict: bool,
    /// What runs the function, if it is `async`.
    pub executor: Option<Executor>,
    pub fuzzing: Fuzzing,
    /// Whether its source shows that it has no timed work.
    pub is_untimed: bool,
}

/// A type or const parameter.
pub struct Generic<'a> {
    pub ident: &'a Ident,
    /// The type of a const parameter.
    pub const_type: Option<&'a Type>,
    pub choices: Vec<TokenStream>,
    pub default: Option<TokenStream>,
}

/// A value parameter.
pub struct Argument<'a> {
    pub ident: &'a Ident,
    /// Its type as the function takes it.
    pub written: &'a Type,
    /// Its type as a case holds it.
    pub owned: Type,
    /// Whether the function borrows the value that the case holds.
    pub by_reference: bool,
    /// Whether it is the `Params` struct of `cases(..)`, whose fields are the keys.
    pub is_struct: bool,
    /// The expressions whose items, one after another, are its values.
    pub sources: Vec<TokenStream>,
    pub default: Option<TokenStream>,
}

impl<'a> Test<'a> {
    /// Parses the attribute, and gives each of the function's parameters its values.
    pub fn new(item: &'a ItemFn, attribute: TokenStream) -> Result<Self> {
        check_function(item)?;
        let signature = &item.sig;
        let handle = handle_type(signature)?;
        let is_type = |key: &Ident| {
            let mut types = signature.generics.type_params();
            types.any(|param| same_name(&param.ident, key))
        };
        let attribute = Attribute::parse(attribute, &is_type)?;
        let mut test = Self {
            signature,
            handle,
            name: attribute.name,
            generics: Vec::new(),
            arguments: Vec::new(),
            nesting: Vec::new(),
            categories: attribute.categories,
            needs: attribute.needs,
            has_own_verdict: attribute.has_own_verdict,
            executor: Executor::choose(item, attribute.tokio)?,
            fuzzing: attribute.fuzzing,
            is_untimed: crate::untimed::is_untimed(item),
        };
        for param in &signature.generics.params {
            test.generics.push(Generic::new(param)?);
        }
        // The first input is `gpu` or `host`.
        for input in signature.inputs.iter().skip(1) {
            test.arguments.push(Argument::new(input)?);
        }

        // The defaults come first, since `cases(..)` fills the parameter that has none.
        for default in attribute.defaults {
            test.set_default(default)?;
        }
        test.set_sources(attribute.sources)?;
        test.fall_back_on_defaults()?;
        Ok(test)
    }

    /// An expression for the family of its cases.
    pub fn family(&self) -> TokenStream {
        match &self.name {
            Some(name) => name.to_token_stream(),
            None => self.signature.ident.unraw().to_string().to_token_stream(),
        }
    }

    fn generic(&mut self, key: &Ident) -> Option<&mut Generic<'a>> {
        self.generics
            .iter_mut()
            .find(|generic| same_name(generic.ident, key))
    }

    fn argument_index(&self, key: &Ident) -> Result<usize> {
        for (index, argument) in self.arguments.iter().enumerate() {
            if same_name(argument.ident, key) {
                return Ok(index);
            }
        }
        let hint = match key.to_string().as_str() {
            "name" | "category" | "cases" | "requires" | "optional" | "memory" | "limits"
            | "requires_with" | "regression" | "domain" | "pin" => {
                format!("for the option, write `{key}(..)`")
            }
            _ => "add it after `gpu`, or correct the key".to_owned(),
        };
        let function = &self.signature.ident;
        let message = format!("`{function}` has no parameter `{key}`: {hint}");
        Err(Error::new(key.span(), message))
    }

    fn set_default(&mut self, Assignment { key, value }: Assignment) -> Result<()> {
        let earlier = if let Some(generic) = self.generic(&key) {
            generic.default.replace(value)
        } else {
            let index = self.argument_index(&key)?;
            self.arguments[index].default.replace(value)
        };
        match earlier {
            Some(_) => Err(Error::new(key.span(), format!("`{key}` has two defaults"))),
            None => Ok(()),
        }
    }

    fn set_sources(&mut self, sources: Vec<Source>) -> Result<()> {
        let mut lists = Vec::new();
        let mut list_depth = None;
        for source in sources {
            match source {
                Source::Key(assignment) => self.set_values(assignment)?,
                Source::Cases(list) => {
                    // All the lists share one loop, which stands where the first of them does.
                    list_depth.get_or_insert(self.nesting.len());
                    lists.push(list.into_token_stream());
                }
            }
        }
        let Some(depth) = list_depth else {
            return Ok(());
        };
        let mut free = Vec::new();
        for (index, argument) in self.arguments.iter().enumerate() {
            if argument.sources.is_empty() && argument.default.is_none() {
                free.push(index);
            }
        }
        let [index] = free[..] else {
            let message = format!(
                "`cases` fills the one parameter that has no `key = values`, a struct with \
                 `#[derive(Params)]`, but this function has {} such parameters",
                free.len()
            );
            return Err(Error::new_spanned(&lists[0], message));
        };
        self.arguments[index].is_struct = true;
        self.arguments[index].sources = lists;
        self.nesting.insert(depth, index);
        Ok(())
    }

    fn set_values(&mut self, Assignment { key, value }: Assignment) -> Result<()> {
        let earlier = if let Some(generic) = self.generic(&key) {
            let choices = if generic.const_type.is_some() {
                parse_choices::<Expr>.parse2(value)?
            } else {
                parse_choices::<Type>.parse2(value)?
            };
            std::mem::replace(&mut generic.choices, choices)
        } else {
            let index = self.argument_index(&key)?;
            self.nesting.push(index);
            std::mem::replace(&mut self.arguments[index].sources, vec![value])
        };
        if !earlier.is_empty() {
            let message = format!("`{key}` is given values twice: put them in one list");
            return Err(Error::new(key.span(), message));
        }
        Ok(())
    }

    /// A parameter with a default and no values takes its default alone.
    fn fall_back_on_defaults(&mut self) -> Result<()> {
        let no_values = |key: &Ident| {
            let message = format!("`{key}` has no values: add `{key} = [..]` to the attribute");
            Error::new(key.span(), message)
        };
        for generic in &mut self.generics {
            if generic.choices.is_empty() {
                let Some(default) = &generic.default else {
                    return Err(no_values(generic.ident));
                };
                generic.choices.push(default.clone());
            }
        }
        for (index, argument) in self.arguments.iter_mut().enumerate() {
            if argument.sources.is_empty() {
                let Some(default) = &argument.default else {
                    return Err(no_values(argument.ident));
                };
                argument.sources.push(quote!([#default]));
                // Its loop is the outermost, so that the values of all others can depend on it.
                self.nesting.insert(0, index);
            }
        }
        Ok(())
    }
}

impl<'a> Generic<'a> {
    fn new(param: &'a GenericParam) -> Result<Self> {
        let (ident, const_type) = match param {
            GenericParam::Type(param) => (&param.ident, None),
            GenericParam::Const(param) => (&param.ident, Some(&param.ty)),
            GenericParam::Lifetime(_) => {
                return Err(Error::new_spanned(
                    param,
                    "a test cannot have lifetime parameters",
                ));
            }
        };
        Ok(Self {
            ident,
            const_type,
            choices: Vec::new(),
            default: None,
        })
    }
}

impl<'a> Argument<'a> {
    fn new(input: &'a FnArg) -> Result<Self> {
        let unnamed =
            || Error::new_spanned(input, "a parameter needs a plain name, which is its key");
        let FnArg::Typed(typed) = input else {
            return Err(unnamed());
        };
        let Pat::Ident(pattern) = &*typed.pat else {
            return Err(unnamed());
        };
        let written = ungrouped(&typed.ty);
        let (owned, by_reference) = match written {
            Type::ImplTrait(_) => {
                let message = "`impl Trait` has no values: use a type parameter, `T = [f32, f16]`";
                return Err(Error::new_spanned(written, message));
            }
            Type::Reference(reference) if reference.mutability.is_some() => {
                return Err(Error::new_spanned(
                    written,
                    "take this parameter by value or by `&`",
                ));
            }
            Type::Reference(reference) => match ungrouped(&reference.elem) {
                // The values of a `&str` are kept as they are, and not borrowed from a `String`.
                Type::Path(path) if path.path.is_ident("str") => {
                    (parse_quote!(&'static str), false)
                }
                Type::Slice(syn::TypeSlice { elem, .. }) => {
                    (parse_quote!(::std::vec::Vec<#elem>), true)
                }
                other => (other.clone(), true),
            },
            other => (other.clone(), false),
        };
        Ok(Self {
            ident: &pattern.ident,
            written,
            owned,
            by_reference,
            is_struct: false,
            sources: Vec::new(),
            default: None,
        })
    }
}

/// Refuses what the harness would otherwise ignore, or could not call.
fn check_function(item: &ItemFn) -> Result<()> {
    for attribute in &item.attrs {
        let Some(name) = attribute.path().get_ident() else {
            continue;
        };
        let message = match name.to_string().as_str() {
            "ignore" => {
                "`#[ignore]` has no effect on a GPU test: put it in an opt-in category, or give \
                 it an `[[expect]]` with `result = \"skip\"` in gputest.toml"
            }
            "should_panic" => {
                "`#[should_panic]` has no effect on a GPU test: use `gpu.must_fail(..)`, or give \
                 it an `[[expect]]` with `result = \"fail\"` in gputest.toml"
            }
            "test" | "bench" => "`#[gputest]` registers the function: remove this attribute",
            _ => continue,
        };
        return Err(Error::new_spanned(attribute, message));
    }
    let signature = &item.sig;
    if let Safety::Unsafe(token) = &signature.safety {
        return Err(Error::new_spanned(
            token,
            "a GPU test cannot be `unsafe`: use a block inside",
        ));
    }
    Ok(())
}

/// The type that the first parameter borrows. Whether that is `Gpu` or `Host` is left to the
/// compiler, so that it may have any name.
fn handle_type(signature: &Signature) -> Result<TokenStream> {
    let message = "the first parameter of a test is `gpu: &Gpu`, or `host: &Host`";
    let Some(first) = signature.inputs.first() else {
        return Err(Error::new(signature.paren_token.span.join(), message));
    };
    if let FnArg::Typed(typed) = first
        && let Type::Reference(reference) = ungrouped(&typed.ty)
    {
        if is_some_implementor(&reference.elem) {
            let private = private_path(Span::mixed_site());
            return Ok(quote!(#private::Gpu));
        }
        return Ok(reference.elem.to_token_stream());
    }
    Err(Error::new_spanned(first, message))
}

/// Whether it is `impl Trait` or `dyn Trait`, for a trait that the user has given to `Gpu`.
fn is_some_implementor(ty: &Type) -> bool {
    match ungrouped(ty) {
        Type::Paren(inner) => is_some_implementor(&inner.elem),
        Type::ImplTrait(_) | Type::TraitObject(_) => true,
        _ => false,
    }
}

/// The items of `[a, b]`, which must be spelled out since each is compiled separately.
fn parse_choices<T: Parse + ToTokens>(input: ParseStream) -> Result<Vec<TokenStream>> {
    if !input.peek(syn::token::Bracket) {
        return Err(input.error("a const parameter takes a list written out, such as `[1, 2, 4]`"));
    }
    let content;
    let brackets = bracketed!(content in input);
    let items = content.parse_terminated(T::parse, Token![,])?;
    if items.is_empty() {
        return Err(Error::new(
            brackets.span.join(),
            "an empty list leaves the test no cases",
        ));
    }
    Ok(items.iter().map(T::to_token_stream).collect())
}

/// Looks through the invisible group around a `$ty` of `macro_rules!`.
fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        other => other,
    }
}

/// Whether two identifiers are one name, as `r#type` and `type` are.
fn same_name(a: &Ident, b: &Ident) -> bool {
    a.unraw() == b.unraw()
}
