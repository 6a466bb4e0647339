//! From the files that have changed since a build to what must be done about them.

mod handover;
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
        for path in snapshot.with_extension("wgsl") {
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
    pub fn edits(&mut self, now: &Snapshot) -> Result<Vec<Edit>, Rebuild> {
        let mut edits = Vec::new();
        for path in self.snapshot.differences(now) {
            let current = std::fs::read_to_string(&path).ok();
            let Some((built, current)) = self.shaders.get(&path).cloned().zip(current) else {
                return Err(Rebuild::Source(path));
            };
            if built == current {
                continue;
            }
            // A worker knows a file only by its text.
            let is_unique = self.shaders.values().filter(|text| **text == built).count() == 1;
            if !is_unique || !self.is_handed_over(&path) {
                return Err(Rebuild::TextIsUsed(path));
            }
            edits.push(Edit { built, current });
        }
        Ok(edits)
    }

    fn is_handed_over(&mut self, shader: &Path) -> bool {
        if self.handed_over.iter().any(|known| known == shader) {
            return true;
        }
        let read = |path: &Path| Some((path.to_owned(), std::fs::read_to_string(path).ok()?));
        let sources: Vec<_> = self
            .snapshot
            .with_extension("rs")
            .filter_map(read)
            .collect();
        let is_handed_over = handover::is_only_compiled(shader, &sources);
        if is_handed_over {
            self.handed_over.push(shader.to_owned());
        }
        is_handed_over
    }
}
