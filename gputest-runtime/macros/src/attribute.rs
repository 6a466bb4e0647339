//! The syntax between the parentheses of `#[gputest(...)]`.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Ident, LitStr, Result, Token, parenthesized, token};

const OPTIONS: &str = "name, category, default, cases, requires, optional, limits, requires_with, \
                       adapter_features, adapter_limits, memory, exclusive, own_verdict, tokio, \
                       regression, domain and pin";

/// The options that are one word.
const FLAGS: [&str; 5] = [
    "adapter_features",
    "adapter_limits",
    "exclusive",
    "own_verdict",
    "tokio",
];

/// Everything that one attribute says.
#[derive(Default)]
pub struct Attribute {
    /// Each `key = values` and `cases(..)`, in the order written.
    pub sources: Vec<Source>,
    pub defaults: Vec<Assignment>,
    /// The family, where it is not the function's name.
    pub name: Option<Expr>,
    pub categories: Vec<Category>,
    pub needs: Vec<Need>,
    /// Whether a case may pass without a check of the runtime's.
    pub has_own_verdict: bool,
    /// The word `tokio`, if the attribute has it.
    pub tokio: Option<Ident>,
    pub fuzzing: Fuzzing,
}

/// What an attribute says for `fuzz`, and keeps of what that has found.
#[derive(Default)]
pub struct Fuzzing {
    /// Each `key = values` of `domain(..)`.
    pub domains: Vec<Assignment>,
    /// The keys of `pin(..)`.
    pub pinned: Vec<Ident>,
    /// The texts of `regression(..)`.
    pub regressions: Vec<LitStr>,
}

/// Where a parameter's values come from.
pub enum Source {
    Key(Assignment),
    Cases(Expr),
}

/// One `key = value`. The value stays as tokens until the function tells whether it names types.
pub struct Assignment {
    pub key: Ident,
    pub value: TokenStream,
}

/// One `category("a", "b", if condition)`.
pub struct Category {
    pub names: Vec<Expr>,
    pub condition: Option<Expr>,
}

/// One thing that a test asks of a device.
pub enum Need {
    Features(Expr),
    Optional(Expr),
    Limit(Ident, Expr),
    Memory(Expr),
    /// One of [`FLAGS`], which is also the name of its method on `Requirements`.
    Flag(Ident),
    /// The function of `requires_with` works it out.
    Computed(Expr),
}

impl Attribute {
    /// Reads an attribute. `is_type` tells which keys are type parameters.
    pub fn parse(tokens: TokenStream, is_type: &dyn Fn(&Ident) -> bool) -> Result<Self> {
        let mut attribute = Self::default();
        let parser = |input: ParseStream| {
            while !input.is_empty() {
                attribute.parse_entry(input, is_type)?;
                comma_or_end(input)?;
            }
            Ok(())
        };
        parser.parse2(tokens)?;
        Ok(attribute)
    }

    /// Reads one `key = values` or `option(..)`.
    fn parse_entry(&mut self, input: ParseStream, is_type: &dyn Fn(&Ident) -> bool) -> Result<()> {
        // A key may be a keyword, such as `type`.
        let word = Ident::parse_any(input)
            .map_err(|error| Error::new(error.span(), "expected `key = values` or `option(..)`"))?;
        if input.parse::<Option<Token![=]>>()?.is_some() {
            let value = if is_type(&word) {
                type_list(input)?
            } else {
                tokens_of::<Expr>(input)?
            };
            self.sources
                .push(Source::Key(Assignment { key: word, value }));
        } else if input.peek(token::Paren) {
            let content;
            parenthesized!(content in input);
            self.parse_option(&word, &content, is_type)?;
        } else if word == "own_verdict" {
            self.has_own_verdict = true;
        } else if word == "tokio" {
            self.tokio = Some(word);
        } else if FLAGS.iter().any(|flag| word == flag) {
            self.needs.push(Need::Flag(word));
        } else {
            let message = format!("expected `{word} = values` or `option(..)`, one of {OPTIONS}");
            return Err(Error::new(word.span(), message));
        }
        Ok(())
    }

    /// Reads what stands between the parentheses of the option `word`.
    fn parse_option(
        &mut self,
        word: &Ident,
        input: ParseStream,
        is_type: &dyn Fn(&Ident) -> bool,
    ) -> Result<()> {
        let refuse = |message: &str| Err(Error::new(word.span(), message));
        match word.to_string().as_str() {
            flag if FLAGS.contains(&flag) => {
                return refuse(&format!("`{flag}` takes no parentheses"));
            }
            "name" if self.name.is_some() => return refuse("`name` is given twice"),
            "name" => self.name = Some(one_value(input)?),
            "cases" => self.sources.push(Source::Cases(one_value(input)?)),
            "memory" => self.needs.push(Need::Memory(one_value(input)?)),
            "requires_with" => self.needs.push(Need::Computed(one_value(input)?)),
            "requires" => self.needs.extend(feature_list(input)?.map(Need::Features)),
            "optional" => self.needs.extend(feature_list(input)?.map(Need::Optional)),
            "category" => self.categories.push(input.parse()?),
            "limits" => self.parse_limits(input)?,
            "default" => self.parse_defaults(input, is_type)?,
            "domain" => self.parse_domains(input)?,
            "pin" => {
                let keys = input.parse_terminated(Ident::parse_any, Token![,])?;
                self.fuzzing.pinned.extend(keys);
            }
            "regression" => {
                let cases = input.parse_terminated(<LitStr as Parse>::parse, Token![,])?;
                self.fuzzing.regressions.extend(cases);
            }
            _ => {
                return refuse(&format!(
                    "unknown option `{word}`: the options are {OPTIONS}"
                ));
            }
        }
        Ok(())
    }

    fn parse_limits(&mut self, input: ParseStream) -> Result<()> {
        while !input.is_empty() {
            let field = key_and_equals(input)?;
            self.needs.push(Need::Limit(field, input.parse()?));
            comma_or_end(input)?;
        }
        Ok(())
    }

    fn parse_domains(&mut self, input: ParseStream) -> Result<()> {
        while !input.is_empty() {
            let key = key_and_equals(input)?;
            let value = tokens_of::<Expr>(input)?;
            self.fuzzing.domains.push(Assignment { key, value });
            comma_or_end(input)?;
        }
        Ok(())
    }

    fn parse_defaults(
        &mut self,
        input: ParseStream,
        is_type: &dyn Fn(&Ident) -> bool,
    ) -> Result<()> {
        while !input.is_empty() {
            let key = key_and_equals(input)?;
            let value = if is_type(&key) {
                tokens_of::<syn::Type>(input)?
            } else {
                tokens_of::<Expr>(input)?
            };
            self.defaults.push(Assignment { key, value });
            comma_or_end(input)?;
        }
        Ok(())
    }
}

impl Parse for Category {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut category = Self {
            names: Vec::new(),
            condition: None,
        };
        let start = input.span();
        while !input.is_empty() {
            if category.condition.is_some() {
                return Err(input.error("the `if` comes last; repeat `category(..)` for another"));
            }
            match input.parse::<Option<Token![if]>>()? {
                Some(_) => category.condition = Some(input.parse()?),
                None => category.names.push(input.parse()?),
            }
            comma_or_end(input)?;
        }
        if category.names.is_empty() {
            return Err(Error::new(
                start,
                "expected a category, as in `category(\"smoke\")`",
            ));
        }
        Ok(category)
    }
}

/// Takes the comma after an entry of a list, which the last entry need not have.
fn comma_or_end(input: ParseStream) -> Result<()> {
    if !input.is_empty() {
        input.parse::<Token![,]>()?;
    }
    Ok(())
}

fn key_and_equals(input: ParseStream) -> Result<Ident> {
    let key = Ident::parse_any(input)?;
    input.parse::<Token![=]>()?;
    Ok(key)
}

fn one_value(input: ParseStream) -> Result<Expr> {
    let value = input.parse()?;
    input.parse::<Option<Token![,]>>()?;
    if input.is_empty() {
        Ok(value)
    } else {
        Err(input.error("this option takes one value"))
    }
}

fn feature_list(input: ParseStream) -> Result<impl Iterator<Item = Expr>> {
    if input.is_empty() {
        return Err(input.error("expected features, such as `SHADER_F16`"));
    }
    Ok(Punctuated::<Expr, Token![,]>::parse_terminated(input)?.into_iter())
}

/// Parses a `T` only to find where it ends, since it may hold commas of its own.
fn tokens_of<T: Parse + quote::ToTokens>(input: ParseStream) -> Result<TokenStream> {
    Ok(input.parse::<T>()?.into_token_stream())
}

fn type_list(input: ParseStream) -> Result<TokenStream> {
    if !input.peek(token::Bracket) {
        return Err(input.error("a type parameter takes a list of types, such as `[f32, f16]`"));
    }
    tokens_of::<proc_macro2::TokenTree>(input)
}
