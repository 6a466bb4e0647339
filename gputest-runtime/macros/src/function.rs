//! A test function joined with its attribute: each parameter with its values and its default.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{
    Error, Expr, FnArg, GenericParam, Ident, ItemFn, Pat, Result, Safety, Signature, Token, Type,
    bracketed, parse_quote,
};

use crate::attribute::{Assignment, Attribute, Category, Need, Source};

/// One `#[gputest]`, checked.
pub struct Test<'a> {
    pub signature: &'a Signature,
    pub name: Option<Expr>,
    pub generics: Vec<Generic<'a>>,
    /// Those after `gpu`, in the function's order.
    pub arguments: Vec<Argument<'a>>,
    /// Indices into `arguments` in the attribute's order, which is how their loops nest.
    pub nesting: Vec<usize>,
    pub categories: Vec<Category>,
    pub needs: Vec<Need>,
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
    /// As the function takes it.
    pub written: &'a Type,
    /// As a case holds it.
    pub owned: Type,
    pub by_reference: bool,
    /// Whether it is the `Params` struct of `cases(..)`, whose fields are the keys.
    pub is_struct: bool,
    /// Expressions whose items are chained.
    pub sources: Vec<TokenStream>,
    pub default: Option<TokenStream>,
}

impl<'a> Test<'a> {
    pub fn new(item: &'a ItemFn, attribute: TokenStream) -> Result<Self> {
        check_shape(item)?;
        let signature = &item.sig;
        let is_type = |key: &Ident| {
            signature
                .generics
                .type_params()
                .any(|param| same(&param.ident, key))
        };
        let Attribute {
            sources,
            defaults,
            name,
            categories,
            needs,
        } = Attribute::parse(attribute, &is_type)?;
        let mut test = Self {
            signature,
            name,
            generics: signature
                .generics
                .params
                .iter()
                .map(Generic::new)
                .collect::<Result<_>>()?,
            arguments: signature
                .inputs
                .iter()
                .skip(1)
                .map(Argument::new)
                .collect::<Result<_>>()?,
            nesting: Vec::new(),
            categories,
            needs,
        };
        for default in defaults {
            test.set_default(default)?;
        }
        test.set_sources(sources)?;
        test.fall_back_on_defaults()?;
        Ok(test)
    }

    fn generic(&mut self, key: &Ident) -> Option<&mut Generic<'a>> {
        self.generics
            .iter_mut()
            .find(|generic| same(generic.ident, key))
    }

    fn argument_index(&self, key: &Ident) -> Result<usize> {
        self.arguments
            .iter()
            .position(|argument| same(argument.ident, key))
            .ok_or_else(|| {
                let hint = match key.to_string().as_str() {
                    option @ ("name" | "category" | "cases" | "requires" | "optional"
                    | "memory" | "limits" | "requires_with") => {
                        format!("for the option, write `{option}(..)`")
                    }
                    _ => "add it after `gpu`, or correct the key".to_owned(),
                };
                let function = &self.signature.ident;
                Error::new(
                    key.span(),
                    format!("`{function}` has no parameter `{key}`: {hint}"),
                )
            })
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
                    list_depth.get_or_insert(self.nesting.len());
                    lists.push(list.into_token_stream());
                }
            }
        }
        let Some(depth) = list_depth else {
            return Ok(());
        };
        let is_free =
            |argument: &Argument| argument.sources.is_empty() && argument.default.is_none();
        let free: Vec<_> = (0..self.arguments.len())
            .filter(|&index| is_free(&self.arguments[index]))
            .collect();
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
        let repeated = if let Some(generic) = self.generic(&key) {
            let parse = if generic.const_type.is_some() {
                choices::<Expr>
            } else {
                choices::<Type>
            };
            !std::mem::replace(&mut generic.choices, parse.parse2(value)?).is_empty()
        } else {
            let index = self.argument_index(&key)?;
            self.nesting.push(index);
            !std::mem::replace(&mut self.arguments[index].sources, vec![value]).is_empty()
        };
        if repeated {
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
        for generic in self
            .generics
            .iter_mut()
            .filter(|generic| generic.choices.is_empty())
        {
            generic.choices.push(
                generic
                    .default
                    .clone()
                    .ok_or_else(|| no_values(generic.ident))?,
            );
        }
        for (index, argument) in self.arguments.iter_mut().enumerate() {
            if argument.sources.is_empty() {
                let default = argument
                    .default
                    .as_ref()
                    .ok_or_else(|| no_values(argument.ident))?;
                argument.sources.push(quote!([#default]));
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
fn check_shape(item: &ItemFn) -> Result<()> {
    for attribute in &item.attrs {
        let message = match attribute
            .path()
            .get_ident()
            .map(Ident::to_string)
            .as_deref()
        {
            Some("ignore") => {
                "`#[ignore]` has no effect on a GPU test: put it in an opt-in category, or give \
                 it an `[[expect]]` with `result = \"skip\"` in gputest.toml"
            }
            Some("should_panic") => {
                "`#[should_panic]` has no effect on a GPU test: use `gpu.must_fail(..)`, or give \
                 it an `[[expect]]` with `result = \"fail\"` in gputest.toml"
            }
            Some("test" | "bench") => "`#[gputest]` registers the function: remove this attribute",
            _ => continue,
        };
        return Err(Error::new_spanned(attribute, message));
    }
    let signature = &item.sig;
    if let Some(token) = &signature.asyncness {
        let message = "a GPU test cannot be `async`: reads and checks wait for the device";
        return Err(Error::new_spanned(token, message));
    }
    if let Safety::Unsafe(token) = &signature.safety {
        return Err(Error::new_spanned(
            token,
            "a GPU test cannot be `unsafe`: use a block inside",
        ));
    }
    let message = "the first parameter of a GPU test is `gpu: &Gpu`";
    match signature.inputs.first() {
        Some(FnArg::Typed(gpu)) if matches!(ungrouped(&gpu.ty), Type::Reference(_)) => Ok(()),
        Some(other) => Err(Error::new_spanned(other, message)),
        None => Err(Error::new(signature.paren_token.span.join(), message)),
    }
}

/// The items of `[a, b]`, which must be spelled out since each is compiled separately.
fn choices<T: Parse + ToTokens>(input: ParseStream) -> Result<Vec<TokenStream>> {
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

fn same(a: &Ident, b: &Ident) -> bool {
    a.unraw() == b.unraw()
}
