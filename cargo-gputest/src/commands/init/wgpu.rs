//! Which major of wgpu a package uses.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use cargo_metadata::semver::Version;
use cargo_metadata::{Dependency, DependencyKind, Package};

use crate::discover::cargo_lock::LockedPackage;
use crate::discover::major;
use crate::discover::workspace::{KERNELS, RUNTIME, Workspace};
use crate::error::Error;
use crate::{files, interrupt, terminal};

/// Gives the major to build the runtime on, or `None` if the package does not use wgpu. It is an
/// error if the package uses only majors that the runtime lacks.
pub fn major_of(workspace: &Workspace, package: &Package) -> Result<Option<u64>, Error> {
    let used = used_by(workspace, package)?;
    let Some(newest) = used.iter().max() else {
        return Ok(None);
    };
    for major in major::SUPPORTED {
        if used.iter().any(|version| version.major == major) {
            return Ok(Some(major));
        }
    }
    // Before wgpu 22, the second number told the releases apart.
    let found = match newest.major {
        0 => format!("0.{}", newest.minor),
        major => major.to_string(),
    };
    Err(Error::UnsupportedWgpu {
        package: package.name.to_string(),
        found,
        supported: major::supported_in_words(),
        is_newer: newest.major > major::SUPPORTED[0],
    })
}

/// Gives the versions of wgpu that the package depends on, or else those that its dependencies do.
fn used_by(workspace: &Workspace, package: &Package) -> Result<Vec<Version>, Error> {
    let mut direct = major::wgpu_dependencies(package);
    // The code under test comes before a build script's or a test's, and every platform before one.
    let rank = |dependency: &&Dependency| {
        (
            dependency.kind != DependencyKind::Normal,
            dependency.kind == DependencyKind::Build,
            dependency.target.is_some(),
        )
    };
    let best = direct.iter().map(rank).min();
    direct.retain(|dependency| Some(rank(dependency)) == best);
    let mut named = Vec::new();
    for dependency in &direct {
        if let Some(major) = major::only_one_in(&dependency.req) {
            let minor = dependency.req.comparators[0].minor.unwrap_or(0);
            named.push(Version::new(major, minor, 0));
        }
    }
    if !named.is_empty() || package.dependencies.is_empty() {
        return Ok(named);
    }

    // Only cargo's resolution tells what a range, a path or another library comes to.
    let locked = resolution(workspace, package)?;
    let mut found = nearest_wgpu(&locked, package);
    if found.is_empty() {
        for dependency in direct {
            let mut majors = major::SUPPORTED.into_iter();
            let newest = majors.find(|&major| major::is_allowed_by(&dependency.req, major));
            found.extend(newest.map(|major| Version::new(major, 0, 0)));
        }
    }
    Ok(found)
}

/// Gives the packages of Cargo.lock, or of the one that cargo would write if that is out of date.
fn resolution(workspace: &Workspace, package: &Package) -> Result<Vec<LockedPackage>, Error> {
    let path = workspace.root().join("Cargo.lock");
    let before = files::read_if_present(&path)?;
    let locked = LockedPackage::all_in(before.as_deref().unwrap_or_default());
    let is_locked =
        |dependency: &Dependency| locked.iter().any(|entry| entry.name == dependency.name);
    if locked.iter().any(|entry| entry.is_member(package))
        && package.dependencies.iter().all(is_locked)
    {
        return Ok(locked);
    }

    // Cargo resolves only into that file, and a refusal must leave the crate as it was.
    let _deferral = interrupt::defer();
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command
        .args(["update", "--workspace"])
        .current_dir(workspace.root())
        .stderr(Stdio::piped());
    let output = interrupt::output(&mut command).map_err(Error::system("run cargo"))?;
    if !output.status.success() {
        terminal::warning(format_args!(
            "cargo cannot resolve the dependencies of {}, so check that the major of wgpu below is theirs",
            package.name
        ));
        return Ok(locked);
    }
    let after = files::read(&path)?;
    match before {
        Some(text) => files::write_atomically(&path, &text)?,
        None => std::fs::remove_file(&path).map_err(Error::file("remove", &path))?,
    }
    Ok(LockedPackage::all_in(&after))
}

/// Gives the versions of wgpu that the fewest steps lead to from `start`.
fn nearest_wgpu(packages: &[LockedPackage], start: &Package) -> Vec<Version> {
    let mut level: Vec<&LockedPackage> = packages
        .iter()
        .filter(|package| package.is_member(start))
        .collect();
    let mut seen = BTreeSet::new();
    while !level.is_empty() {
        let mut next_level = Vec::new();
        for dependency in level.iter().flat_map(|package| &package.dependencies) {
            let Some(package) = packages
                .iter()
                .find(|package| package.is_meant_by(dependency))
            else {
                continue;
            };
            // The wgpu of our own crates is what is being chosen.
            let is_ours = [RUNTIME, KERNELS].contains(&package.name.as_str());
            if !is_ours && seen.insert(dependency) {
                next_level.push(package);
            }
        }
        let versions: Vec<Version> = next_level
            .iter()
            .filter(|package| package.name == "wgpu")
            .filter_map(|package| package.version.parse().ok())
            .collect();
        if !versions.is_empty() {
            return versions;
        }
        level = next_level;
    }
    Vec::new()
}
