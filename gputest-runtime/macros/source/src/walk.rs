//! Following a crate's modules from file to file, by the compiler's rules.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Attribute, FnArg, Item, ItemFn, ItemMacro, ItemMod, LitStr, Type};

use crate::attributes::{self, AppliedAttribute};
use crate::{Kind, Site};

/// The name of the attribute that declares a GPU test.
const ATTRIBUTE: &str = "gputest";

pub fn sites(root: &Path) -> Vec<Site> {
    let mut walk = Walk::default();
    walk.visit_file(root, parent(root), Vec::new());
    walk.sites
}

#[derive(Default)]
struct Walk {
    sites: Vec<Site>,
    /// What each `macro_rules!` so far expands to.
    macros: HashMap<String, Kind>,
    /// Those of them that write `#[cfg(test)]`.
    test_macros: HashSet<String>,
    /// The files that are being read. A file under a `cfg` that is off may include itself.
    open_files: Vec<PathBuf>,
}

/// Where in the crate some items stand.
#[derive(Clone)]
struct Place {
    file: PathBuf,
    /// Whether the file's text has the attribute's name in it. Few have, and the others need no
    /// search of their functions' bodies.
    mentions_attribute: bool,
    /// Where `mod name;` finds its file.
    modules: PathBuf,
    /// What a `#[path]` is relative to.
    paths: PathBuf,
    conditions: Vec<TokenStream>,
}

impl Place {
    /// This place, inside an item that has these attributes.
    fn with_cfgs(&self, attributes: &[Attribute]) -> Self {
        let mut place = self.clone();
        place.conditions.extend(attributes::conditions(attributes));
        place
    }

    /// This place, where `attribute` is in force.
    fn with_conditions_of(&self, attribute: &AppliedAttribute) -> Self {
        let mut place = self.clone();
        place
            .conditions
            .extend(attribute.conditions.iter().map(ToTokens::to_token_stream));
        place
    }
}

impl Walk {
    fn visit_file(&mut self, path: &Path, modules: PathBuf, conditions: Vec<TokenStream>) {
        // The compiler complains of a missing file, unless a `cfg` leaves it out.
        let Ok(file) = path.canonicalize() else {
            return;
        };
        if self.open_files.contains(&file) {
            return;
        }
        let text = std::fs::read_to_string(path).unwrap_or_default();
        let mentions_attribute = text.contains(ATTRIBUTE);
        let place = Place {
            file,
            mentions_attribute,
            modules,
            paths: parent(path),
            conditions,
        };
        let Ok(parsed) = syn::parse_file(&text) else {
            // The compiler may know syntax that the parser does not.
            self.add(&place, String::new(), Kind::Opaque);
            return;
        };
        self.open_files.push(place.file.clone());
        self.visit_items(&parsed.items, &place.with_cfgs(&parsed.attrs));
        self.open_files.pop();
    }

    fn visit_items(&mut self, items: &[Item], place: &Place) {
        for item in items {
            match item {
                Item::Fn(function) => {
                    self.visit_function(function, &place.with_cfgs(&function.attrs))
                }
                Item::Mod(module) => self.visit_module(module, &place.with_cfgs(&module.attrs)),
                Item::Macro(call) => self.visit_macro(call, &place.with_cfgs(&call.attrs)),
                Item::Const(constant) => {
                    self.visit_body(&constant.expr, &place.with_cfgs(&constant.attrs))
                }
                _ => {}
            }
        }
    }

    fn visit_function(&mut self, function: &ItemFn, place: &Place) {
        let name = function.sig.ident.unraw().to_string();
        let applied = attributes::applied(&function.attrs);
        // A GPU test takes `&Gpu`, perhaps under another name.
        let may_take_gpu = match function.sig.inputs.first() {
            Some(FnArg::Typed(first)) => matches!(*first.ty, Type::Reference(_) | Type::Path(_)),
            _ => false,
        };
        if let Some(test) = applied.iter().find(|attribute| attribute.is_test()) {
            self.add(&place.with_conditions_of(test), name, Kind::Test);
        } else if may_take_gpu
            && let Some(unknown) = applied.iter().find(|attribute| attribute.may_be_macro())
        {
            self.add(&place.with_conditions_of(unknown), name, Kind::Case);
        }
        self.visit_body(&function.block, place);
    }

    /// A GPU test registers itself even from inside a block.
    fn visit_body(&mut self, body: &impl ToTokens, place: &Place) {
        if place.mentions_attribute && attributes::contains_word(body.to_token_stream(), ATTRIBUTE)
        {
            self.add(place, String::new(), Kind::Case);
        }
    }

    fn visit_module(&mut self, module: &ItemMod, place: &Place) {
        let name = module.ident.unraw().to_string();
        // Each `#[path]` is taken only if none before it was, and the usual file if none is.
        let mut otherwise = place.clone();
        for attribute in attributes::applied(&module.attrs) {
            let Some(path) = attribute.module_path() else {
                continue;
            };
            let path = place.paths.join(path);
            let chosen = otherwise.with_conditions_of(&attribute);
            match &module.content {
                Some((_, items)) => self.visit_inline_module(items, path, chosen),
                None => self.visit_file(&path, parent(&path), chosen.conditions),
            }
            let conditions = &attribute.conditions;
            if conditions.is_empty() {
                return;
            }
            otherwise
                .conditions
                .push(quote!(not(all(#(#conditions),*))));
        }

        let directory = place.modules.join(&name);
        if let Some((_, items)) = &module.content {
            self.visit_inline_module(items, directory, otherwise);
            return;
        }
        for file in [
            place.modules.join(format!("{name}.rs")),
            directory.join("mod.rs"),
        ] {
            self.visit_file(&file, directory.clone(), otherwise.conditions.clone());
        }
    }

    fn visit_inline_module(&mut self, items: &[Item], directory: PathBuf, place: Place) {
        let inside = Place {
            modules: directory.clone(),
            paths: directory,
            ..place
        };
        self.visit_items(items, &inside);
    }

    fn visit_macro(&mut self, item: &ItemMacro, place: &Place) {
        let Some(last) = item.mac.path.segments.last() else {
            return;
        };
        let name = last.ident.to_string();
        let tokens = &item.mac.tokens;
        let by_tokens = if attributes::contains_word(tokens.clone(), ATTRIBUTE) {
            Kind::Case
        } else if attributes::contains_test(tokens.clone()) {
            Kind::Test
        } else {
            Kind::Opaque
        };

        if let Some(defined) = &item.ident {
            // A definition declares nothing until it is called.
            self.macros.insert(defined.to_string(), by_tokens);
            if tokens.to_string().replace(' ', "").contains("cfg(test)") {
                self.test_macros.insert(defined.to_string());
            }
        } else if name == "include"
            && let Ok(included) = item.mac.parse_body::<LitStr>()
        {
            let path = parent(&place.file).join(included.value());
            self.visit_file(&path, parent(&path), place.conditions.clone());
        } else if name != "thread_local" {
            // A call whose own tokens show nothing makes what the macro's definition shows.
            let kind = match self.macros.get(&name) {
                Some(&by_definition) if by_tokens == Kind::Opaque => by_definition,
                _ => by_tokens,
            };
            let mut place = place.clone();
            if self.test_macros.contains(&name) {
                place.conditions.push(quote!(test));
            }
            self.add(&place, format!("{name}!"), kind);
        }
    }

    fn add(&mut self, place: &Place, name: String, kind: Kind) {
        let asks_for_test = |condition: &TokenStream| {
            syn::parse2(condition.clone()).is_ok_and(|meta| attributes::asks_for_test(&meta))
        };
        self.sites.push(Site {
            file: place.file.clone(),
            name,
            kind,
            conditions: place.conditions.iter().map(ToString::to_string).collect(),
            is_for_tests: place.conditions.iter().any(asks_for_test),
        });
    }
}

fn parent(file: &Path) -> PathBuf {
    file.parent().unwrap_or(file).to_owned()
}
