//! Noticing that source files have changed.
//!
//! The files are polled. A system's own events would have to be asked for in every directory, those
//! of the build included, and do not cross into containers and network shares.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use gputest_metadata::shader_files;

use super::inputs::{self, LocalPackage};
use crate::discover::Project;
use crate::discover::workspace::{KERNELS, RUNTIME, Workspace};
use crate::error::Error;

/// Any other file that no build has read may be one that a run writes, which would set off the next.
const EXTENSIONS: [&str; 9] = [
    "comp", "glsl", "hlsl", "rs", "slang", "spv", "toml", "wesl", "wgsl",
];

const SHORTEST_PAUSE: Duration = Duration::from_millis(15);

/// A pause is so many times as long as the look before it, which bounds the cost in a large workspace.
const PAUSE_PER_LOOK: u32 = 10;

/// What is watched.
#[derive(Default)]
pub struct Roots {
    directories: BTreeSet<PathBuf>,
    packages: Vec<LocalPackage>,
    /// The files that the last build has read.
    inputs: BTreeSet<PathBuf>,
}

/// The time and the length of each source file.
#[derive(Clone, Default, PartialEq)]
pub struct Snapshot(BTreeMap<PathBuf, (Option<SystemTime>, u64)>);

impl Roots {
    /// Watches the workspace, and the packages that its members name by a path, but for ours.
    pub fn follow(&mut self, workspace: &Workspace) {
        let mut packages = Vec::new();
        for package in workspace.metadata.workspace_packages() {
            let targets = package.targets.iter();
            packages.push(LocalPackage {
                name: package.name.to_string(),
                directory: package.manifest_path.with_file_name("").into(),
                crates: targets.map(|target| target.name.clone()).collect(),
            });
            for dependency in &package.dependencies {
                if let Some(path) = &dependency.path
                    && ![RUNTIME, KERNELS].contains(&dependency.name.as_str())
                {
                    packages.push(LocalPackage {
                        name: dependency.name.clone(),
                        directory: path.clone().into(),
                        crates: vec![dependency.name.clone()],
                    });
                }
            }
        }
        let directories = packages.iter().map(|package| package.directory.as_path());
        let outside = directories.filter(|path| !path.starts_with(workspace.root()));
        // The inputs are canonical too, so that no file is known by two paths.
        self.directories = outside
            .chain([workspace.root()])
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        self.packages = packages;
    }

    /// Also watches all that the suites of `project` were built from.
    pub fn add_inputs(&mut self, project: &Project) {
        let directories = project.suites.iter().map(|suite| suite.directory());
        self.inputs = BTreeSet::from_iter(directories)
            .into_iter()
            .flat_map(|deps| inputs::find(&self.packages, &project.root, deps))
            .collect();
    }

    pub(super) fn is_input(&self, path: &Path) -> bool {
        self.inputs.contains(path)
    }

    pub fn look(&self) -> Snapshot {
        let find = |root: &PathBuf| shader_files::find_by_extension(root, &EXTENSIONS);
        let mut paths = self.inputs.clone();
        paths.extend(self.directories.iter().flat_map(find));
        let mut files = BTreeMap::new();
        for path in paths {
            if let Ok(metadata) = path.metadata() {
                files.insert(path, (metadata.modified().ok(), metadata.len()));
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
    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    /// Gives the present time to each file that has been replaced by one from before `built`, as when a
    /// backup is moved back. Cargo goes by times alone, and would take it for unchanged.
    pub fn renew_older_files(&self, now: &Self, built: SystemTime) -> Result<(), Error> {
        for (path, state @ (modified, _)) in &now.0 {
            let is_replaced = self.0.get(path).is_some_and(|before| before != state);
            if is_replaced && modified.is_some_and(|time| time <= built) {
                File::open(path)
                    .and_then(|file| file.set_modified(SystemTime::now()))
                    .map_err(Error::file("set the time of", path))?;
            }
        }
        Ok(())
    }

    /// The files that have changed, come or gone.
    pub(super) fn differences(&self, other: &Self) -> BTreeSet<PathBuf> {
        let paths = self.0.keys().chain(other.0.keys());
        let changed = paths.filter(|&path| self.0.get(path) != other.0.get(path));
        changed.cloned().collect()
    }
}
