//! `#[derive(Param)]` and `#[derive(Params)]`.

use heck::ToSnakeCase;
use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Data, DeriveInput, Error, Expr, Fields, Ident, LitStr, Result};

use crate::expand::keys::{add_key, spell_value};
use crate::spans::{private_path, span_at};

/// What `#[param(..)]` says of a field or a variant.
#[derive(Default)]
struct Options {
    name: Option<LitStr>,
    default: Option<Expr>,
    alias: Option<LitStr>,
    is_flattened: bool,
}

impl Options {
    fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut options = Self::default();
        for attribute in attributes {
            if attribute.path().is_ident("param") {
                attribute.parse_nested_meta(|meta| options.parse_one(&meta))?;
            }
        }
        Ok(options)
    }

    fn parse_one(&mut self, meta: &ParseNestedMeta) -> Result<()> {
        let is_repeated = if meta.path.is_ident("name") {
            let earlier = self.name.replace(meta.value()?.parse()?);
            earlier.is_some()
        } else if meta.path.is_ident("default") {
            let earlier = self.default.replace(meta.value()?.parse()?);
            earlier.is_some()
        } else if meta.path.is_ident("alias") {
            let earlier = self.alias.replace(meta.value()?.parse()?);
            earlier.is_some()
        } else if meta.path.is_ident("flatten") {
            std::mem::replace(&mut self.is_flattened, true)
        } else {
            let message =
                "expected `name = \"..\"`, `alias = \"..\"`, `default = value` or `flatten`";
            return Err(meta.error(message));
        };
        if is_repeated {
            return Err(meta.error("this is given twice"));
        }
        Ok(())
    }

    /// Adds this item's name to `names`: the one given, or else `usual`.
    fn claim_name(&self, item: &Ident, usual: String, names: &mut Vec<String>) -> Result<()> {
        let (name, span) = match &self.name {
            Some(name) => (name.value(), name.span()),
            None => (usual, item.span()),
        };
        if names.contains(&name) {
            let message =
                format!("`{name}` is taken: choose another with `#[param(name = \"..\")]`");
            return Err(Error::new(span, message));
        }
        names.push(name);
        Ok(())
    }
}

fn refuse_options_on_type(item: &DeriveInput) -> Result<()> {
    for attribute in &item.attrs {
        if attribute.path().is_ident("param") {
            let message = "`#[param]` belongs on a field or a variant";
            return Err(Error::new_spanned(attribute, message));
        }
    }
    Ok(())
}

/// Implements `Param` for an enum, by writing each variant as one word.
pub fn param(item: &DeriveInput) -> Result<TokenStream> {
    let Data::Enum(data) = &item.data else {
        let message = "`Param` is derived for enums; a struct of parameters derives `Params`";
        return Err(Error::new_spanned(&item.ident, message));
    };
    refuse_options_on_type(item)?;
    let mut words = Vec::new();
    for variant in &data.variants {
        if !matches!(variant.fields, Fields::Unit) {
            let message = "a variant is written as one word, so it cannot have fields";
            return Err(Error::new_spanned(&variant.fields, message));
        }
        let options = Options::parse(&variant.attrs)?;
        if let Some(default) = &options.default {
            let message = "a default belongs to a key: declare it where this enum is a parameter";
            return Err(Error::new_spanned(default, message));
        }
        if options.alias.is_some() || options.is_flattened {
            let message = "`alias` and `flatten` belong on a field of a struct";
            return Err(Error::new_spanned(&variant.ident, message));
        }
        let usual = variant.ident.unraw().to_string().to_snake_case();
        options.claim_name(&variant.ident, usual, &mut words)?;
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let accepted = format!("one of {}", words.join(", "));
    let name = &item.ident;
    let span = Span::mixed_site();
    let private = private_path(span);
    let (generics, arguments, bounds) = item.generics.split_for_impl();
    Ok(quote_spanned! {span=>
        #[automatically_derived]
        impl #generics #private::Param for #name #arguments #bounds {
            fn write_value(&self, text: &mut ::std::string::String) {
                text.push_str(match *self { #(Self::#variants => #words,)* });
            }
            fn parse_value(text: &str) -> ::core::option::Option<Self> {
                #private::find_variant(text, [#((#words, Self::#variants)),*])
            }
            fn accepted_values() -> ::std::string::String {
                ::std::string::String::from(#accepted)
            }
        }
    })
}

/// Implements `Params` for a struct, by making each field a key.
pub fn params(item: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(syn::DataStruct {
        fields: Fields::Named(fields),
        ..
    }) = &item.data
    else {
        let message = "`Params` is derived for structs with named fields; an enum derives `Param`";
        return Err(Error::new_spanned(&item.ident, message));
    };
    refuse_options_on_type(item)?;
    let mut names = Vec::new();
    let mut keys = Vec::new();
    let mut writes = Vec::new();
    let mut reads = Vec::new();
    for field in &fields.named {
        let ident = field.ident.as_ref().expect("the fields are named");
        let ty = &field.ty;
        let options = Options::parse(&field.attrs)?;
        if options.is_flattened {
            if options.name.is_some() || options.alias.is_some() || options.default.is_some() {
                let message = "a flattened field is no key: put the other options on its fields";
                return Err(Error::new_spanned(ident, message));
            }
            let private = private_path(span_at(ty));
            let inner = quote_spanned!(span_at(ty)=> <#ty as #private::Params>);
            keys.push(quote_spanned!(span_at(ty)=> #inner::declare_keys(keys);));
            writes.push(
                quote_spanned!(span_at(ty)=> #inner::write_values(&self.#ident, collector)?;),
            );
            reads.push(quote_spanned!(span_at(ty)=> #ident: #inner::read_values(values)?));
            continue;
        }
        options.claim_name(ident, ident.unraw().to_string(), &mut names)?;
        let key = names.last().expect("the name was just claimed");
        let default = options.default.map(|default| spell_value(ty, &default));
        keys.push(add_key(key, default));
        if let Some(alias) = &options.alias {
            keys.push(quote_spanned!(Span::mixed_site()=> keys.alias(#alias, #key);));
        }
        // With this span, the error about a type that is no `Param` points at the field.
        writes.push(quote_spanned!(span_at(ty)=> collector.value::<#ty>(&self.#ident)?;));
        reads.push(quote_spanned!(span_at(ty)=> #ident: values.read::<#ty>()?));
    }
    let name = &item.ident;
    let span = Span::mixed_site();
    let private = private_path(span);
    let (generics, arguments, bounds) = item.generics.split_for_impl();
    Ok(quote_spanned! {span=>
        #[automatically_derived]
        impl #generics #private::Params for #name #arguments #bounds {
            fn declare_keys(keys: &mut #private::Keys) {
                #(#keys)*
            }
            fn write_values(&self, collector: &mut #private::Collector<'_>) -> #private::Result<()> {
                #(#writes)*
                ::core::result::Result::Ok(())
            }
            fn read_values(values: &mut #private::ValueReader<'_>) -> #private::Result<Self> {
                ::core::result::Result::Ok(Self { #(#reads),* })
            }
        }
    })
}
