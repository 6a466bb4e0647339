//! The macros and the registry together. Each test reads the functions of its own module.

#![forbid(unsafe_code)]

mod listing;
mod refusals;
mod resolving;
mod round_trip;

use gputest_metadata::catalog::{SuiteCatalog, Traits};

use super::Registry;

fn registry(module: &'static str) -> Registry {
    Registry::new(&[module]).unwrap()
}

fn catalog(module: &'static str) -> SuiteCatalog {
    registry(module).catalog().unwrap()
}

/// The module's names, after checking that each resolves to itself with the listed needs.
fn names(module: &'static str) -> Vec<String> {
    let catalog = catalog(module);
    let mut registry = registry(module);
    for case in &catalog.cases {
        let resolved = registry.resolve(&case.name, false).unwrap();
        assert_eq!(resolved.name, case.name);
        assert_eq!(&resolved.signature, catalog.signature(case));
        assert_eq!(resolved.requirements.needs(), catalog.traits(case).needs);
    }
    catalog.cases.into_iter().map(|case| case.name).collect()
}

fn traits(module: &'static str, name: &str) -> Traits {
    let catalog = catalog(module);
    catalog
        .traits(&catalog.cases[catalog.position(name).unwrap()])
        .clone()
}

#[track_caller]
fn assert_says(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
}

/// A test with a module of its own, whose path is `HERE`.
macro_rules! scoped {
    ($name:ident { $($item:item)* } => $check:block) => {
        mod $name {
            use super::*;
            const HERE: &str = module_path!();
            $($item)*
            #[test]
            fn holds() $check
        }
    };
}
use scoped;
