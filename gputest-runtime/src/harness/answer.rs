//! What a suite tells `cargo gputest` and nextest before any case runs.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use gputest_metadata::catalog::{Case, SuiteCatalog, Traits};
use gputest_metadata::protocol::RunDir;
use gputest_metadata::protocol::unrun::{self, Survey};
use gputest_metadata::query::{Adhoc, Query};
use gputest_metadata::trace;

use super::error::HarnessError;
use super::{ModulePaths, StrayTests, nextest, warm};
use crate::declare::{DeclareError, Registry};
use crate::probe::probe;

/// How long a driver may take to list and open its adapters.
const PROBE_LIMIT: Duration = Duration::from_secs(60);

/// Answers the query in `file`.
pub fn query(
    file: &Path,
    modules: ModulePaths,
    stray_tests: StrayTests,
) -> Result<(), HarnessError> {
    trace::start_in_query();
    warm::end_with_parent();
    match Query::read(file)? {
        Query::Catalog => {
            let catalog = catalog(modules).map_err(|error| error.diagnostic().to_string());
            Query::answer(file, &catalog)?;
        }
        Query::Adhoc(names) => Query::answer(file, &adhoc(modules, &names)?)?,
        Query::Survey => Query::answer(file, &survey(modules, stray_tests))?,
        Query::Devices(backend) => {
            abort_if_the_driver_hangs();
            Query::answer(file, &probe(backend))?;
        }
    }
    Ok(())
}

/// Prints the tests that the plan gives this suite.
pub fn listing(args: &[OsString], run_dir: &RunDir) -> Result<(), HarnessError> {
    if !args.iter().any(|arg| arg == "--list") {
        return Err(HarnessError::NotStartedByNextest);
    }
    // nextest asks a second time for the tests to ignore. The plan has left those out already.
    if args.iter().any(|arg| arg == "--ignored") {
        return Ok(());
    }
    let suite = nextest::suite().unwrap_or_default();
    let mut listing = File::open(run_dir.listing(&suite))?;
    std::io::copy(&mut listing, &mut std::io::stdout())?;
    Ok(())
}

fn catalog(modules: ModulePaths) -> Result<SuiteCatalog, DeclareError> {
    Registry::new(modules)?.catalog()
}

fn adhoc(modules: ModulePaths, names: &[String]) -> Result<Adhoc, DeclareError> {
    let mut registry = Registry::new(modules)?;
    let mut answer = Adhoc::default();
    let mut unsorted = SuiteCatalog::default();
    for name in names {
        let case = match registry.resolve(name, true) {
            Ok(case) => case,
            Err(error) => {
                answer.names.push(Err(error.diagnostic().to_string()));
                continue;
            }
        };
        let index = unsorted.cases.len();
        unsorted.signatures.push(case.signature);
        unsorted.traits.push(Traits {
            needs: case.requirements.needs(),
            ..Traits::default()
        });
        unsorted.cases.push(Case {
            name: case.name.clone(),
            signature: index,
            traits: index,
        });
        answer.names.push(Ok(case.name));
    }
    // A catalog is sorted and has no name twice, though two of the names may spell one case.
    answer.catalog.absorb(&unsorted);
    Ok(answer)
}

fn survey(modules: ModulePaths, stray_tests: StrayTests) -> Survey {
    let functions = match Registry::new(modules) {
        Ok(registry) => registry.locations(),
        // The answer to the query for the catalog reports this error.
        Err(_) => Vec::new(),
    };
    let warnings = stray_tests
        .iter()
        .map(|(name, file)| unrun::test_in_a_suite(name, file))
        .collect();
    Survey {
        functions,
        warnings,
    }
}

fn abort_if_the_driver_hangs() {
    std::thread::spawn(|| {
        std::thread::sleep(PROBE_LIMIT);
        eprintln!("the driver did not answer within {PROBE_LIMIT:?}");
        // An ordinary exit would run the driver's exit handlers, which may hang too.
        std::process::abort();
    });
}
