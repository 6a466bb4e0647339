//! The ordinary tests of an archive: all that nextest would run in its packages, beside the cases.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Project, Scope};
use crate::args::CargoArgs;
use crate::catalog::package_of;
use crate::error::Error;
use crate::files;
use crate::nextest::{self, Build, filterset};

/// The file among ours in an archive that lists the ids of the binaries with ordinary tests.
const LIST: &str = "ordinary-tests.json";

/// Cargo's flag for every target that `cargo test` runs, but for the doctests.
const ALL_TESTS: &str = "--tests";

/// Packs the suites, which `flags` build, together with all other tests. Our own files have been put
/// in `staging`, which is `root` below the target directory.
pub(super) fn write(
    project: &Project,
    cargo: &CargoArgs,
    mut flags: Vec<String>,
    staging: &Path,
    root: &str,
    file: &Path,
) -> Result<(), Error> {
    if !flags.iter().any(|flag| flag == ALL_TESTS) {
        flags.push(ALL_TESTS.to_owned());
    }
    // Archiving would build them too, but would not show the compiler's messages.
    let Some(binaries) = nextest::build(&project.nextest, cargo, &flags)? else {
        return Err(Error::Build { diagnosis: None });
    };
    let build = Build::new(binaries, project.build.cargo_metadata.clone());

    let mut ordinary = BTreeSet::new();
    for binary in build.test_binaries()? {
        let is_suite = project.suites.iter().any(|suite| suite.id == binary.id);
        if !is_suite || filterset::holds_unit_tests(&binary.id) {
            ordinary.insert(binary.id);
        }
    }
    files::write(&staging.join(LIST), serde_json::json!(ordinary).to_string())?;
    nextest::archive(&project.nextest, &build, cargo, &flags, root, file)
}

/// Keeps only the binaries with ordinary tests of the selected packages. `build` is that of
/// `archive`, whose own files lie in `root`.
pub(super) fn retain(
    build: &mut Build,
    scope: &Scope,
    root: &Path,
    archive: &Path,
) -> Result<(), Error> {
    let Some(json) = files::read_if_present(&root.join(LIST))? else {
        return Err(Error::NoOrdinaryTests(archive.to_owned()));
    };
    let ordinary: BTreeSet<String> =
        serde_json::from_str(&json).map_err(|cause| Error::Archive {
            path: archive.to_owned(),
            cause: cause.to_string(),
        })?;
    build.retain(|id| ordinary.contains(id) && scope.selected.contains(package_of(id)));
    Ok(())
}
