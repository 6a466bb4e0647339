//! The files that a build has read, whatever their names, by the notes that cargo and rustc leave.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// A package whose files the user may edit.
pub(super) struct LocalPackage {
    pub name: String,
    pub directory: PathBuf,
    /// The names of its targets.
    pub crates: Vec<String>,
}

/// What these packages were built from, where `deps` holds their binaries. `root` is the workspace's.
///
/// Notes of earlier builds lie there too, and only add some files.
pub(super) fn find(packages: &[LocalPackage], root: &Path, deps: &Path) -> BTreeSet<PathBuf> {
    let profile = deps.parent().unwrap_or(deps);
    let mut paths = Vec::new();
    for package in packages {
        for name in &package.crates {
            let outputs = outputs_of(&name.replace('-', "_"), deps);
            for file in outputs.filter(|it| it.extension().is_some_and(|own| own == "d")) {
                let text = std::fs::read_to_string(file).unwrap_or_default();
                paths.extend(prerequisites(&text).map(|path| root.join(path)));
            }
        }
        for run in outputs_of(&package.name, &profile.join("build")) {
            let text = std::fs::read_to_string(run.join("output")).unwrap_or_default();
            paths.extend(watched_by_script(&text).map(|path| package.directory.join(path)));
        }
    }

    // What a build writes itself would set off the next.
    let written = profile.canonicalize().unwrap_or_default();
    let existing = paths.iter().filter_map(|path| path.canonicalize().ok());
    let mut files = BTreeSet::new();
    for path in BTreeSet::from_iter(existing) {
        let entries = WalkDir::new(path).into_iter();
        let sources = entries.filter_entry(|entry| !entry.path().starts_with(&written));
        let own = sources
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        files.extend(own.map(walkdir::DirEntry::into_path));
    }
    files
}

/// The entries of `directory` that are called `name`, a hyphen and a hash.
fn outputs_of(name: &str, directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let name = name.to_owned();
    let entries = directory.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(move |path| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        stem.rsplit_once('-').is_some_and(|(own, _)| own == name)
    })
}

/// The files in rustc's notes for make, in which each has a rule of its own with nothing after it.
fn prerequisites(notes: &str) -> impl Iterator<Item = String> {
    let rules = notes.lines().filter_map(|line| line.strip_suffix(':'));
    rules.map(|path| path.replace("\\ ", " "))
}

fn watched_by_script(output: &str) -> impl Iterator<Item = &str> {
    let commands = output
        .lines()
        .filter_map(|line| line.strip_prefix("cargo:"));
    commands.filter_map(|it| it.trim_start_matches(':').strip_prefix("rerun-if-changed="))
}
