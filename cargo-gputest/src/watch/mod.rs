//! From the files that have changed since a build to what must be done about them.

mod handover;
mod inputs;
mod snapshot;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gputest_metadata::trial::Edit;

pub use snapshot::{Roots, Snapshot};

/// The sources that the suites were built from.
pub struct Built {
    snapshot: Snapshot,
    /// The text of each `.wgsl` file.
    shaders: BTreeMap<PathBuf, String>,
    /// Those of them that tests are known to hand to a device as they are.
    handed_over: Vec<PathBuf>,
}

/// Why edits cannot be given to the suites as they were built.
#[derive(Debug, PartialEq)]
pub enum Rebuild {
    /// This file is no shader, or is new or gone.
    Source(PathBuf),
    /// Rust code may do more with the text of this shader than compile it.
    TextIsUsed(PathBuf),
}

impl Built {
    /// Reads the shaders of `snapshot`, which was taken before the build.
    pub fn new(snapshot: Snapshot) -> Self {
        let mut shaders = BTreeMap::new();
        for path in snapshot.paths().filter(|path| has_extension(path, "wgsl")) {
            if let Ok(text) = std::fs::read_to_string(path) {
                shaders.insert(path.to_owned(), text);
            }
        }
        Self {
            snapshot,
            shaders,
            handed_over: Vec::new(),
        }
    }

    /// Gives the edits that bring the suites up to the files of `now`.
    pub fn edits(&mut self, roots: &Roots, now: &Snapshot) -> Result<Vec<Edit>, Rebuild> {
        let mut edits = Vec::new();
        for path in self.snapshot.differences(now) {
            let current = std::fs::read_to_string(&path).ok();
            let Some((built, current)) = self.shaders.get(&path).cloned().zip(current) else {
                return Err(Rebuild::Source(path));
            };
            if built == current {
                continue;
            }
            if !self.is_handed_over(roots, &path) {
                return Err(Rebuild::TextIsUsed(path));
            }
            edits.push(Edit { built, current });
        }
        Ok(edits)
    }

    fn is_handed_over(&mut self, roots: &Roots, shader: &Path) -> bool {
        if self.handed_over.iter().any(|known| known == shader) {
            return true;
        }
        let mut sources = Vec::new();
        for path in self.snapshot.paths() {
            if path == shader || !(roots.is_input(path) || path.ends_with("build.rs")) {
                continue;
            }
            let read = || std::fs::read_to_string(path).ok();
            let text = self.shaders.get(path).cloned().or_else(read);
            sources.extend(text.map(|text| (path.to_owned(), text)));
        }
        // A worker knows a file only by its text.
        let built = self.shaders[shader].trim();
        let is_unique = !sources.iter().any(|(path, text)| {
            text.trim() == built || (has_extension(path, "rs") && text.contains(built))
        });
        sources.retain(|(path, _)| has_extension(path, "rs"));
        let is_handed_over = is_unique && handover::is_only_compiled(shader, &sources);
        if is_handed_over {
            self.handed_over.push(shader.to_owned());
        }
        is_handed_over
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}
