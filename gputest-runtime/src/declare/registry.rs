//! The test functions of one suite: listing their cases, and finding a case by its name.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use gputest_metadata::catalog::SuiteCatalog;
use gputest_metadata::name::Name;

use super::definition::{Definition, ResolvedCase};
use super::error::{DeclareError, Refusal};
use super::listing;

/// The functions that a test binary runs.
pub(crate) struct Registry {
    /// These are sorted by family and then by location, since the linker's order is arbitrary.
    definitions: Vec<&'static Definition>,
    /// The cases of each family that had to be enumerated to resolve a name.
    enumerated: HashMap<&'static str, SuiteCatalog>,
}

/// The case that one function of a family makes of a name.
struct BuiltCase {
    /// The function's index among those of its family.
    function: usize,
    case: ResolvedCase,
}

impl Registry {
    /// The functions in these modules and below them. The first is the test crate itself, which
    /// alone may have none. No modules at all stand for the unit tests of the crate.
    pub(crate) fn new(modules: &[&'static str]) -> Result<Self, DeclareError> {
        // `stringify!` may put spaces around `::`.
        let modules: Vec<_> = modules.iter().map(|path| path.replace(' ', "")).collect();
        let mut definitions: Vec<_> = inventory::iter::<Definition>()
            .filter(|definition| is_chosen(definition, &modules))
            .collect();
        for module in modules.into_iter().skip(1) {
            if !definitions
                .iter()
                .any(|definition| is_within(definition, &module))
            {
                return Err(DeclareError::EmptyModule(module));
            }
        }
        definitions.sort_by_key(|definition| {
            (
                definition.family,
                definition.file,
                definition.line,
                definition.module,
            )
        });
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
    pub(crate) fn resolve(
        &mut self,
        name: &str,
        adhoc: bool,
    ) -> Result<ResolvedCase, DeclareError> {
        let parsed = Name::parse(name).map_err(|source| DeclareError::Malformed {
            name: name.to_owned(),
            source,
        })?;
        let functions = functions_of_family(&self.definitions, parsed.family);
        if functions.is_empty() {
            return Err(DeclareError::UnknownFamily(parsed.family.to_owned()));
        }
        let mut built = build_with_each(functions, name)?;
        // This is a worker's usual way, and spares it from enumerating the family.
        if adhoc && built.len() == 1 {
            return Ok(built.remove(0).case);
        }

        let declared = match self.enumerated.entry(functions[0].family) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(listing::catalog(functions)?),
        };
        // Two functions may declare the same values under differently ordered keys. The one that
        // spells the name as it was given comes first.
        built.sort_by_key(|candidate| candidate.case.name != name);
        if let Some(owner) = built
            .iter()
            .position(|candidate| candidate.is_declared_in(declared))
        {
            return Ok(built.swap_remove(owner).case);
        }
        if !adhoc {
            return Err(DeclareError::Undeclared(name.to_owned()));
        }
        // Each attribute of a function makes the same case, but perhaps for its requirements.
        let first = functions[built[0].function];
        let mut others = built.iter().map(|candidate| functions[candidate.function]);
        if others.all(|other| other.shares_function_with(first)) {
            return Ok(built.swap_remove(0).case);
        }
        let locations = built
            .into_iter()
            .map(|candidate| candidate.case.signature.location);
        Err(DeclareError::Ambiguous {
            name: name.to_owned(),
            locations: locations.collect(),
        })
    }
}

impl BuiltCase {
    /// Whether the catalog of its family has the case, and has it from the same function.
    fn is_declared_in(&self, family: &SuiteCatalog) -> bool {
        match family.position(&self.case.name) {
            Some(index) => family.cases[index].signature == self.function,
            None => false,
        }
    }
}

fn functions_of_family<'a>(
    sorted: &'a [&'static Definition],
    family: &str,
) -> &'a [&'static Definition] {
    let start = sorted.partition_point(|definition| definition.family < family);
    let end = sorted.partition_point(|definition| definition.family <= family);
    &sorted[start..end]
}

/// The cases that these functions make of `name`. It is an error if none of them can.
fn build_with_each(functions: &[&Definition], name: &str) -> Result<Vec<BuiltCase>, DeclareError> {
    let mut built = Vec::new();
    let mut refusals = Vec::new();
    for (function, definition) in functions.iter().enumerate() {
        match definition.build(name) {
            Ok(case) => built.push(BuiltCase { function, case }),
            Err(problem) => refusals.push(Refusal {
                location: definition.location(),
                problem,
            }),
        }
    }
    if built.is_empty() {
        return Err(DeclareError::NoFunctionFits {
            name: name.to_owned(),
            refusals,
        });
    }
    Ok(built)
}

fn is_chosen(definition: &Definition, modules: &[String]) -> bool {
    if modules.is_empty() {
        // The crate's other cases run from the suite that names it, and must not run twice.
        return definition.is_unit_test;
    }
    modules.iter().any(|module| is_within(definition, module))
}

/// Whether the function is in `module` or in a module below it.
fn is_within(definition: &Definition, module: &str) -> bool {
    match definition.module.strip_prefix(module) {
        // `math` must not take in `mathematics`.
        Some(rest) => rest.is_empty() || rest.starts_with("::"),
        None => false,
    }
}
