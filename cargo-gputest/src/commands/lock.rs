//! `cargo gputest lock`.

use super::inventory;
use crate::args::LockArgs;
use crate::discover::Project;
use crate::discover::workspace::Workspace;
use crate::error::{Error, Exit};
use crate::lockfile::{self, Drift, Lockfile};
use crate::terminal::{self, counted};
use crate::{files, interrupt};

pub fn lock(args: &LockArgs) -> Result<Exit, Error> {
    let project = Project::build(&Workspace::read(&args.cargo)?, &args.cargo)?;
    let check = args.check || args.cargo.locked;
    let catalog = project.catalog()?;

    // Held from the read to the write, so that two `lock -p` do not undo each other.
    let _guard = files::lock(&project.build.target_dir().join("gputest/lockfile.lock"))?;
    let old = match Lockfile::load(&project.root) {
        // With every suite in view, nothing in the file is worth keeping.
        Err(broken @ Error::LockBroken { .. })
            if !check && project.scope.others_with_suites.is_empty() =>
        {
            terminal::warning(format_args!("{broken}; writing the file anew"));
            None
        }
        loaded => loaded?,
    };
    let mut new = Lockfile::of(&catalog);
    let others = old
        .iter()
        .flat_map(|old| &old.suites)
        .filter(|(id, _)| !project.scope.holds(id));
    new.suites
        .extend(others.map(|(id, suite)| (id.clone(), suite.clone())));
    inventory::check_config_terms(&project, &catalog, Some(&new))?;

    let drift = old.as_ref().map(|old| Drift::between(old, &new, |_| true));
    terminal::print_lines(drift.iter().flat_map(Drift::lines))?;
    if check {
        let drift = drift.ok_or(Error::LockMissing)?;
        if !drift.is_empty() {
            return Err(Error::LockDiffers(format!("  {}", drift.summary())));
        }
    } else {
        let _deferral = interrupt::defer();
        files::write_atomically(&project.root.join(lockfile::FILE_NAME), &new.to_string())?;
    }
    let cases = counted(
        new.suites.values().map(|suite| suite.case_count()).sum(),
        "case",
    );
    let verb = if check { "Up to date" } else { "Locked" };
    terminal::status(
        verb,
        format_args!("{cases} in {}", counted(new.suites.len(), "suite")),
    );
    Ok(Exit::Success)
}
