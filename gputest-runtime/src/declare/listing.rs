//! Enumerating functions' cases into a catalog.

use gputest_metadata::catalog::{Case, SuiteCatalog};
use gputest_metadata::name::Name;

use super::collect::Collector;
use super::definition::Definition;
use super::error::{DeclareError, Problem, Result, catch_panic};
use super::traits_table::TraitsTable;

/// The category of the cases of `regression(..)`.
const REGRESSION: &str = "regression";

/// Every case of these functions. Signatures are in the order of `definitions`.
pub(super) fn catalog(
    definitions: &[&Definition],
) -> std::result::Result<SuiteCatalog, DeclareError> {
    let mut catalog = SuiteCatalog::default();
    let mut traits = TraitsTable::default();
    for definition in definitions {
        add_cases(definition, &mut catalog, &mut traits)
            .map_err(|problem| definition.error(problem))?;
    }
    catalog.traits = traits.distinct;
    // This sort is stable, and quick on the sorted runs that loops produce.
    catalog.cases.sort_by(|a, b| a.name.cmp(&b.name));
    for [first, second] in catalog.cases.array_windows() {
        if first.name == second.name {
            return Err(DeclareError::Duplicate {
                name: first.name.clone(),
                first: catalog.signature(first).location.clone(),
                second: catalog.signature(second).location.clone(),
            });
        }
    }
    Ok(catalog)
}

fn add_cases(
    definition: &Definition,
    catalog: &mut SuiteCatalog,
    traits: &mut TraitsTable,
) -> Result<()> {
    let mut signature = definition.signature()?;
    definition.domains(&signature)?;
    let count_before = catalog.cases.len();
    for instance in definition.instances {
        let enumerated = catch_panic(|| {
            let mut collector = Collector::new(&signature, (instance.generics)(), catalog, traits)?;
            (instance.cases)(&mut collector)
        });
        enumerated.map_err(Problem::Panic)??;
    }
    for keys in definition.regressions {
        let name = format!(
            "{}({})",
            definition.family,
            keys.replace(char::is_whitespace, "")
        );
        let case = Name::parse(&name)
            .map_err(Problem::from)
            .and_then(|_| definition.build(&name))
            .map_err(|problem| Problem::Regression {
                keys: (*keys).to_owned(),
                problem: Box::new(problem),
            })?;
        // A case with a variation has its keys too, and the others leave those at their defaults.
        if case.signature.keys.len() > signature.keys.len() {
            signature = case.signature;
        }
        catalog.cases.push(Case {
            name: case.name,
            signature: catalog.signatures.len(),
            traits: traits.index_of(&[REGRESSION], case.requirements)?,
        });
    }
    if catalog.cases.len() == count_before {
        return Err(Problem::NoCases);
    }
    catalog.signatures.push(signature);
    Ok(())
}
