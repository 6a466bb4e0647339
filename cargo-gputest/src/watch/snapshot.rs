//! Noticing that source files have changed.
//!
//! The files are polled. A system's own events would have to be asked for in every directory, those
//! of the build included, and do not cross into containers and network shares.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use gputest_metadata::shader_files;

use crate::discover::workspace::{KERNELS, RUNTIME, Workspace};

/// Any other file may be one that a run writes, which would set off the next.
const EXTENSIONS: [&str; 9] = [
    "comp", "glsl", "hlsl", "rs", "slang", "spv", "toml", "wesl", "wgsl",
];

const SHORTEST_PAUSE: Duration = Duration::from_millis(15);

/// A pause is so many times as long as the look before it, which bounds the cost in a large workspace.
const PAUSE_PER_LOOK: u32 = 10;

/// The directories that are watched.
pub struct Roots(BTreeSet<PathBuf>);

/// The time and the length of each source file.
#[derive(Clone, PartialEq)]
pub struct Snapshot(BTreeMap<PathBuf, (Option<SystemTime>, u64)>);

impl Roots {
    /// The workspace, and the packages outside it that its members name by a path, but for ours.
    pub fn of(workspace: &Workspace) -> Self {
        let mut roots = BTreeSet::from([workspace.root().to_owned()]);
        for package in workspace.metadata.workspace_packages() {
            for dependency in &package.dependencies {
                if let Some(path) = &dependency.path
                    && !path.starts_with(workspace.root())
                    && ![RUNTIME, KERNELS].contains(&dependency.name.as_str())
                {
                    roots.insert(path.clone().into());
                }
            }
        }
        Self(roots)
    }

    pub fn look(&self) -> Snapshot {
        let mut files = BTreeMap::new();
        for root in &self.0 {
            for path in shader_files::find_by_extension(root, &EXTENSIONS) {
                if let Ok(metadata) = path.metadata() {
                    files.insert(path, (metadata.modified().ok(), metadata.len()));
                }
            }
        }
        Snapshot(files)
    }

    /// Waits until the files differ from `known` and have come to rest, since an editor may save in
    /// several steps. Gives `None` as soon as `is_wanted` says no.
    pub fn wait_for_change(
        &self,
        known: &Snapshot,
        is_wanted: impl Fn() -> bool,
    ) -> Option<Snapshot> {
        let mut last = known.clone();
        while is_wanted() {
            let began = Instant::now();
            let now = self.look();
            if now == last && now != *known {
                return Some(now);
            }
            let mut pause = SHORTEST_PAUSE;
            if now == *known {
                pause = pause.max(began.elapsed() * PAUSE_PER_LOOK);
            }
            last = now;
            std::thread::park_timeout(pause);
        }
        None
    }
}

impl Snapshot {
    pub(super) fn with_extension(&self, extension: &str) -> impl Iterator<Item = &Path> {
        let paths = self.0.keys().map(PathBuf::as_path);
        paths.filter(move |path| path.extension().is_some_and(|own| own == extension))
    }

    /// The files that have changed, come or gone.
    pub(super) fn differences(&self, other: &Self) -> BTreeSet<PathBuf> {
        let paths = self.0.keys().chain(other.0.keys());
        let changed = paths.filter(|&path| self.0.get(path) != other.0.get(path));
        changed.cloned().collect()
    }
}
