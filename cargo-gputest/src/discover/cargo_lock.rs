//! Reading which packages cargo has chosen.

use cargo_metadata::Package;
use toml_edit::{DocumentMut, Item, Table};

/// One `[[package]]` of a Cargo.lock.
pub struct LockedPackage {
    pub name: String,
    pub version: String,
    /// The registry or repository that it comes from. A member of the workspace has none.
    pub source: Option<String>,
    pub dependencies: Vec<String>,
}

impl LockedPackage {
    /// Reads a Cargo.lock. A broken one has no packages, and is left for cargo to report.
    pub fn all_in(lockfile: &str) -> Vec<Self> {
        let document: DocumentMut = lockfile.parse().unwrap_or_default();
        match document.get("package").and_then(Item::as_array_of_tables) {
            Some(tables) => tables.iter().filter_map(Self::from_table).collect(),
            None => Vec::new(),
        }
    }

    fn from_table(table: &Table) -> Option<Self> {
        let mut dependencies = Vec::new();
        if let Some(entries) = table.get("dependencies").and_then(Item::as_array) {
            for entry in entries {
                dependencies.push(entry.as_str()?.to_owned());
            }
        }
        Some(Self {
            name: table.get("name")?.as_str()?.to_owned(),
            version: table.get("version")?.as_str()?.to_owned(),
            source: table
                .get("source")
                .and_then(Item::as_str)
                .map(str::to_owned),
            dependencies,
        })
    }

    /// Whether it is this member of the workspace.
    pub fn is_member(&self, member: &Package) -> bool {
        member.name == self.name && self.source.is_none()
    }

    /// Whether an entry of `dependencies` means this package. An entry is a name, which a version
    /// follows only if the file has several.
    pub fn is_meant_by(&self, dependency: &str) -> bool {
        let mut words = dependency.split(' ');
        let name = words.next();
        let version = words.next();
        name == Some(&self.name) && version.is_none_or(|version| version == self.version)
    }
}
