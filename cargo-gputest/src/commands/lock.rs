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
    let workspace = Workspace::read(&args.cargo)?;
    let project = Project::build(&workspace, &args.cargo)?;
    let only_check = args.check || args.cargo.locked;
    let catalog = project.catalog()?;

    // This is held from the read to the write, so that two `lock -p` do not undo each other.
    let _guard = files::lock(&project.build.target_dir().join("gputest/lockfile.lock"))?;
    let old = load_old(&project, only_check)?;
    let mut new = Lockfile::from_catalog(&catalog);
    if let Some(old) = &old {
        // The suites of other packages were not built, so they stay as they are.
        for (id, suite) in &old.suites {
            if !project.scope.holds(id) {
                new.suites.insert(id.clone(), suite.clone());
            }
        }
    }
    inventory::check_config_terms(&project, &catalog, Some(&new))?;

    if let Some(old) = &old {
        let drift = Drift::between(old, &new, |_| true);
        terminal::print_lines(drift.lines())?;
        if only_check && !drift.is_empty() {
            return Err(Error::LockDiffers {
                lines: vec![drift.summary()],
            });
        }
    } else if only_check {
        return Err(Error::LockMissing);
    }
    if !only_check {
        let _deferral = interrupt::defer();
        files::write_atomically(&project.root.join(lockfile::FILE_NAME), &new.to_string())?;
    }

    let verb = if only_check { "Up to date" } else { "Locked" };
    let cases = counted(new.case_count(), "case");
    let suites = counted(new.suites.len(), "suite");
    terminal::status(verb, format_args!("{cases} in {suites}"));
    Ok(Exit::Success)
}

/// Reads the lockfile, and takes a broken one for none if this command is to replace all of it.
fn load_old(project: &Project, only_check: bool) -> Result<Option<Lockfile>, Error> {
    let replaces_every_suite = !only_check && project.scope.others_with_suites.is_empty();
    match Lockfile::load(&project.root) {
        Err(broken @ Error::LockBroken { .. }) if replaces_every_suite => {
            terminal::warning(format_args!("{broken}; writing the file anew"));
            Ok(None)
        }
        loaded => loaded,
    }
}
