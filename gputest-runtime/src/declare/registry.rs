//! The test functions of one suite: listing their cases, and finding a case by its name.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use gputest_metadata::catalog::SuiteCatalog;
use gputest_metadata::name::Name;

use super::definition::{Definition, Resolved};
use super::error::DeclareError;
use super::listing;

/// The functions that a test binary runs.
pub(crate) struct Registry {
    /// Sorted by family and then by location, since the linker's order is arbitrary.
    definitions: Vec<&'static Definition>,
    /// The cases of each family that had to be enumerated to resolve a name.
    enumerated: HashMap<&'static str, SuiteCatalog>,
}

impl Registry {
    /// The functions in these modules and below them. The first is the test crate itself, which
    /// alone may have none.
    pub(crate) fn new(scopes: &[&'static str]) -> Result<Self, DeclareError> {
        // `stringify!` may put spaces around `::`.
        let scopes: Vec<_> = scopes.iter().map(|scope| scope.replace(' ', "")).collect();
        let mut definitions: Vec<_> = inventory::iter::<Definition>()
            .filter(|definition| scopes.iter().any(|scope| holds(scope, definition)))
            .collect();
        let is_empty = |scope: &String| !definitions.iter().any(|found| holds(scope, found));
        if let Some(scope) = scopes.into_iter().skip(1).find(is_empty) {
            return Err(DeclareError::EmptyScope(scope));
        }
        definitions.sort_by_key(|found| (found.family, found.file, found.line, found.module));
        Ok(Self {
            definitions,
            enumerated: HashMap::new(),
        })
    }

    /// Every case.
    pub(crate) fn catalog(&self) -> Result<SuiteCatalog, DeclareError> {
        listing::catalog(&self.definitions)
    }

    /// The `file:line` of every function.
    pub(crate) fn locations(&self) -> Vec<String> {
        self.definitions
            .iter()
            .map(|definition| definition.location())
            .collect()
    }

    /// Builds a case from the values in its name. Unless `adhoc`, the case must be a declared one.
    pub(crate) fn resolve(&mut self, name: &str, adhoc: bool) -> Result<Resolved, DeclareError> {
        let malformed = |source| DeclareError::Malformed {
            name: name.to_owned(),
            source,
        };
        let family = Name::parse(name).map_err(malformed)?.family;
        let start = self
            .definitions
            .partition_point(|found| found.family < family);
        let end = self
            .definitions
            .partition_point(|found| found.family <= family);
        let functions = &self.definitions[start..end];
        if functions.is_empty() {
            return Err(DeclareError::UnknownFamily(family.to_owned()));
        }

        let (mut fits, mut misfits) = (Vec::new(), Vec::new());
        for (index, function) in functions.iter().enumerate() {
            match function.build(name) {
                Ok(case) => fits.push((index, case)),
                Err(problem) => misfits.push((function.location(), problem)),
            }
        }
        if fits.is_empty() {
            return Err(DeclareError::Misfit {
                name: name.to_owned(),
                misfits,
            });
        }
        if adhoc && fits.len() == 1 {
            return Ok(fits.remove(0).1);
        }

        let declared = match self.enumerated.entry(functions[0].family) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(listing::catalog(functions)?),
        };
        // Two functions may declare the same values under differently ordered keys.
        fits.sort_by_key(|(_, case)| case.name != name);
        let owns = |(index, case): &(usize, Resolved)| {
            declared
                .position(&case.name)
                .is_some_and(|at| declared.cases[at].signature == *index)
        };
        match fits.iter().position(owns) {
            Some(owner) => Ok(fits.swap_remove(owner).1),
            None if adhoc => Err(DeclareError::Ambiguous {
                name: name.to_owned(),
                locations: fits
                    .into_iter()
                    .map(|(_, case)| case.signature.location)
                    .collect(),
            }),
            None => Err(DeclareError::Undeclared(name.to_owned())),
        }
    }
}

fn holds(scope: &str, definition: &Definition) -> bool {
    definition
        .module
        .strip_prefix(scope)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}
