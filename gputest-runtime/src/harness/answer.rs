//! What a suite tells `cargo gputest` and nextest before any case runs.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use gputest_metadata::catalog::{Case, SuiteCatalog, Traits};
use gputest_metadata::protocol::RunDir;
use gputest_metadata::protocol::unrun::{self, Survey};
use gputest_metadata::query::{Adhoc, Query};

use super::{HarnessError, Scopes, StrayTests, nextest, warm};
use crate::declare::Registry;
use crate::gpu;

/// How long a driver may take to list and open its adapters.
const PROBE_LIMIT: Duration = Duration::from_secs(60);

/// Answers the query in `file`.
pub fn query(file: &Path, scopes: Scopes, stray_tests: StrayTests) -> Result<(), HarnessError> {
    warm::end_with_parent();
    match Query::read(file)? {
        Query::Catalog => {
            let catalog = Registry::new(scopes).and_then(|registry| registry.catalog());
            Query::answer(file, &catalog.map_err(|error| error.to_string()))?;
        }
        Query::Adhoc(names) => Query::answer(file, &adhoc(&mut Registry::new(scopes)?, &names))?,
        Query::Survey => {
            // A registry that cannot be made is reported in the catalog's place.
            let functions = Registry::new(scopes)
                .map(|it| it.locations())
                .unwrap_or_default();
            let warnings = stray_tests
                .iter()
                .map(|(name, at)| unrun::test_in_a_suite(name, at));
            Query::answer(
                file,
                &Survey {
                    functions,
                    warnings: warnings.collect(),
                },
            )?;
        }
        Query::Devices(backend) => {
            std::thread::spawn(|| {
                std::thread::sleep(PROBE_LIMIT);
                eprintln!("the driver did not answer within {PROBE_LIMIT:?}");
                std::process::abort();
            });
            Query::answer(file, &gpu::probe(backend))?;
        }
    }
    Ok(())
}

/// Prints the tests that the plan gives this suite. It has none that nextest should ignore.
pub fn listing(args: &[OsString], run_dir: &RunDir) -> Result<(), HarnessError> {
    if !args.iter().any(|arg| arg == "--list") {
        return Err(
            std::io::Error::other("a planned suite can only be listed, or run by nextest").into(),
        );
    }
    if !args.iter().any(|arg| arg == "--ignored") {
        let suite = nextest::suite().unwrap_or_default();
        std::io::copy(
            &mut std::fs::File::open(run_dir.listing(&suite))?,
            &mut std::io::stdout(),
        )?;
    }
    Ok(())
}

fn adhoc(registry: &mut Registry, names: &[String]) -> Adhoc {
    let mut built = SuiteCatalog::default();
    let mut build = |name: &String| {
        let case = registry
            .resolve(name, true)
            .map_err(|error| error.to_string())?;
        let index = built.cases.len();
        built.signatures.push(case.signature);
        built.traits.push(Traits {
            needs: case.requirements.needs(),
            ..Traits::default()
        });
        built.cases.push(Case {
            name: case.name.clone(),
            signature: index,
            traits: index,
        });
        Ok(case.name)
    };
    let mut answer = Adhoc {
        names: names.iter().map(&mut build).collect(),
        ..Adhoc::default()
    };
    answer.catalog.absorb(&built);
    answer
}
