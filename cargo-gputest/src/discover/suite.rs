//! Telling our test binaries from others without running any, and starting ours.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Command;

use aho_corasick::AhoCorasick;
use gputest_metadata::protocol::{self, MARKER_PREFIX};
use gputest_metadata::query::Query;
use serde::de::DeserializeOwned;

use super::Scope;
use crate::catalog::package_of;
use crate::error::Error;
use crate::nextest::Build;
use crate::os::LIBRARY_PATH;

/// One suite's executable.
#[derive(Clone, Debug)]
pub struct SuiteBinary {
    pub id: String,
    path: PathBuf,
    package_dir: PathBuf,
    library_path: OsString,
}

impl SuiteBinary {
    /// Starts the suite as nextest would.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.current_dir(&self.package_dir).env("CARGO_MANIFEST_DIR", &self.package_dir);
        command.env(LIBRARY_PATH, &self.library_path);
        command
    }

    pub fn ask<T: DeserializeOwned>(&self, query: &Query) -> Result<T, Error> {
        let answer = query.ask(self.command());
        answer.map_err(|cause| Error::Declaration {
            suite: self.id.clone(),
            cause: cause.to_string(),
        })
    }
}

/// Drops every binary from the build but the suites in scope, and returns those.
pub fn keep_suites(build: &mut Build, scope: &Scope) -> Result<Vec<SuiteBinary>, Error> {
    let inherited = std::env::var_os(LIBRARY_PATH);
    let libraries =
        build.library_dirs().into_iter().chain(inherited.iter().flat_map(std::env::split_paths));
    let library_path =
        std::env::join_paths(libraries).map_err(|cause| Error::Workspace(cause.to_string()))?;

    let mut suites = Vec::new();
    for (id, path, package_dir) in build.test_binaries()? {
        if !scope.selected.contains(package_of(&id)) {
            continue;
        }
        match protocol_of(&path).map_err(Error::file("read", &path))? {
            Some(protocol::VERSION) => {
                suites.push(SuiteBinary {
                    id,
                    path,
                    package_dir,
                    library_path: library_path.clone(),
                });
            }
            Some(found) => return Err(Error::Protocol { suite: id, found }),
            None => {}
        }
    }
    if suites.is_empty() {
        return Err(scope.no_suite());
    }
    build.binaries.rust_binaries.retain(|id, _| suites.iter().any(|suite| suite.id == id.as_str()));
    Ok(suites)
}

/// The version in the marker that `gputest_runtime::main!` leaves in a binary.
fn protocol_of(binary: &Path) -> io::Result<Option<u32>> {
    let searcher = AhoCorasick::new([MARKER_PREFIX]).map_err(io::Error::other)?;
    for found in searcher.stream_find_iter(File::open(binary)?) {
        let mut file = File::open(binary)?;
        file.seek(SeekFrom::Start(found?.end() as u64))?;
        let mut version = Vec::new();
        BufReader::new(file.take(10)).read_until(b';', &mut version)?;
        let version =
            str::from_utf8(&version).ok().and_then(|text| text.strip_suffix(';')?.parse().ok());
        if version.is_some() {
            return Ok(version);
        }
    }
    Ok(None)
}
