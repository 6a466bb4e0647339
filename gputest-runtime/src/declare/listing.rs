//! Enumerating functions' cases into a catalog.

use gputest_metadata::catalog::SuiteCatalog;

use super::collect::{Collector, TraitTable};
use super::definition::Definition;
use super::error::{DeclareError, Problem, Result, catch};

/// Every case of these functions. Signatures are in the order of `definitions`.
pub(super) fn catalog(
    definitions: &[&Definition],
) -> std::result::Result<SuiteCatalog, DeclareError> {
    let mut catalog = SuiteCatalog::default();
    let mut traits = TraitTable::default();
    for definition in definitions {
        add(definition, &mut catalog, &mut traits).map_err(|problem| definition.error(problem))?;
    }
    catalog.traits = traits.distinct;
    // Stable, and quick on the sorted runs that loops produce.
    catalog.cases.sort_by(|a, b| a.name.cmp(&b.name));
    if let Some([first, second]) = catalog
        .cases
        .array_windows()
        .find(|[a, b]| a.name == b.name)
    {
        return Err(DeclareError::Duplicate {
            name: first.name.clone(),
            first: catalog.signature(first).location.clone(),
            second: catalog.signature(second).location.clone(),
        });
    }
    Ok(catalog)
}

fn add(definition: &Definition, catalog: &mut SuiteCatalog, traits: &mut TraitTable) -> Result<()> {
    let signature = definition.signature()?;
    let earlier = catalog.cases.len();
    for instance in definition.instances {
        let enumerate = || {
            (instance.cases)(&mut Collector::new(
                &signature,
                (instance.generics)(),
                catalog,
                traits,
            )?)
        };
        catch(enumerate, Problem::Panic)?;
    }
    if catalog.cases.len() == earlier {
        return Err(Problem::NoCases);
    }
    catalog.signatures.push(signature);
    Ok(())
}
