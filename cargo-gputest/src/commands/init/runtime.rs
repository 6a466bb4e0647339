//! The entry for the runtime among a package's dev-dependencies.

use std::path::Path;

use toml_edit::{DocumentMut, InlineTable, Item, Value};

use crate::discover::major;
use crate::discover::workspace::RUNTIME;
use crate::error::Error;

/// A manifest's entry for the runtime.
pub struct RuntimeDependency {
    pub entry: InlineTable,
    /// The major of wgpu that the entry builds the runtime on.
    pub major: u64,
}

impl RuntimeDependency {
    /// Makes the entry for a package that uses the major `wanted`, if any. `source` is the value of
    /// `--runtime`, and `root` is the manifest in `root_directory`.
    pub fn new(
        source: Option<&str>,
        wanted: Option<u64>,
        root: &DocumentMut,
        root_directory: &Path,
    ) -> Result<Self, Error> {
        let shared = root
            .get("workspace")
            .and_then(|workspace| workspace.get("dependencies")?.get(RUNTIME));
        let location = match (source, shared) {
            (Some(url), _) if url.contains("://") => InlineTable::from_iter([("git", url)]),
            (Some(directory), _) => location_in(Path::new(directory))?,
            (None, Some(shared)) => {
                return Ok(Self::from_workspace(shared, wanted, root_directory));
            }
            (None, None) => location_of_our_source(),
        };
        Ok(Self::at(location, wanted.unwrap_or(major::DEFAULT)))
    }

    /// Adds the choice of a major to an entry that says only where the runtime is.
    fn at(mut entry: InlineTable, major: u64) -> Self {
        if major != major::DEFAULT {
            entry.insert("default-features", false.into());
            entry.insert("features", Value::from_iter([major::feature(major)]));
        }
        Self { entry, major }
    }

    /// Makes the entry from `shared`, which is the one in `[workspace.dependencies]`.
    fn from_workspace(shared: &Item, wanted: Option<u64>, root_directory: &Path) -> Self {
        let inherited = major_of_entry(shared);
        let major = wanted.or(inherited).unwrap_or(major::DEFAULT);
        // A member can add features to the workspace's, but can take none away.
        if inherited.is_some_and(|inherited| inherited > major) {
            return Self::at(location_of_entry(shared, root_directory), major);
        }
        let mut entry = InlineTable::from_iter([("workspace", true)]);
        if inherited != Some(major) {
            entry.insert("features", Value::from_iter([major::feature(major)]));
        }
        Self { entry, major }
    }
}

/// Gives the newest major that an entry for the runtime turns on.
fn major_of_entry(entry: &Item) -> Option<u64> {
    let mut features = Vec::new();
    if let Some(listed) = entry.get("features").and_then(Item::as_array) {
        features.extend(listed.iter().filter_map(Value::as_str));
    }
    if entry.get("default-features").and_then(Item::as_bool) != Some(false) {
        features.push("default");
    }
    major::asked_for_by(&features).first().copied()
}

/// Copies those keys of an entry that say where the runtime is. Its path starts at `directory`.
pub fn location_of_entry(entry: &Item, directory: &Path) -> InlineTable {
    if let Some(version) = entry.as_str() {
        return InlineTable::from_iter([("version", version)]);
    }
    let mut location = InlineTable::new();
    for key in ["version", "registry", "git", "branch", "tag", "rev"] {
        if let Some(text) = entry.get(key).and_then(Item::as_str) {
            location.insert(key, text.into());
        }
    }
    // The workspace's path starts at its root, and a member's would start at the member.
    if let Some(path) = entry.get("path").and_then(Item::as_str) {
        location.insert("path", directory.join(path).display().to_string().into());
    }
    location
}

/// Gives the runtime that goes with this program.
fn location_of_our_source() -> InlineTable {
    if let Some(location) = location_of_git_install() {
        return location;
    }
    // The runtime lies beside our own source if this program was built from a checkout.
    let beside_us = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(RUNTIME);
    location_in(&beside_us)
        .unwrap_or_else(|_| InlineTable::from_iter([("version", env!("CARGO_PKG_VERSION"))]))
}

/// Gives the repository and commit that `cargo install --git` took this program from, if it did.
fn location_of_git_install() -> Option<InlineTable> {
    // Cargo lists what it has installed beside `bin`, each as `NAME VERSION (git+URL?QUERY#COMMIT)`.
    let program = std::env::current_exe().ok()?;
    let list = program.parent()?.with_file_name(".crates.toml");
    let list: DocumentMut = std::fs::read_to_string(list).ok()?.parse().ok()?;
    let start = format!(
        "{} {} (git+",
        env!("CARGO_PKG_NAME"),
        env!("CARGO_PKG_VERSION")
    );
    let mut installed = list.get("v1")?.as_table()?.iter();
    let source = installed.find_map(|(id, _)| id.strip_prefix(&start)?.strip_suffix(')'))?;
    let (address, commit) = source.rsplit_once('#')?;
    let url = address.split('?').next()?;
    Some(InlineTable::from_iter([("git", url), ("rev", commit)]))
}

/// Gives the absolute path of `directory`, which must hold a package.
fn location_in(directory: &Path) -> Result<InlineTable, Error> {
    std::fs::metadata(directory.join("Cargo.toml"))
        .map_err(Error::file("find gputest-runtime in", directory))?;
    let absolute = std::path::absolute(directory).map_err(Error::file("find", directory))?;
    Ok(InlineTable::from_iter([(
        "path",
        absolute.display().to_string(),
    )]))
}
