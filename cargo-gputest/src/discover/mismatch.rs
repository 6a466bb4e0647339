//! Explaining why a package and the runtime do not share their types.

use cargo_metadata::Package;

use super::cargo_lock::LockedPackage;
use super::workspace::{self, KERNELS, RUNTIME, Workspace};
use super::{groups, major};
use crate::args::CargoArgs;

/// Gives a diagnosis if Cargo.lock has the runtime from two places, or in two versions.
pub fn two_runtimes(workspace: &Workspace) -> Option<String> {
    let lockfile = std::fs::read_to_string(workspace.root().join("Cargo.lock")).ok()?;
    let mut copies = Vec::new();
    for package in LockedPackage::all_in(&lockfile) {
        if package.name == RUNTIME {
            let source = package.source.as_deref().unwrap_or("a path");
            copies.push(format!("{} from {source}", package.version));
        }
    }
    if copies.len() < 2 {
        return None;
    }
    Some(format!(
        "Cargo.lock has {RUNTIME} more than once ({}), and the types of two copies never match. Take \
         it and {KERNELS} from one place, with the same version or `rev`",
        copies.join("; ")
    ))
}

/// Gives a diagnosis if a selected package depends on a wgpu whose types are not the runtime's.
pub fn other_wgpu(workspace: &Workspace, cargo: &CargoArgs) -> Option<String> {
    // This is only advice, so there is none if cargo cannot say which features are on.
    for group in groups::split(workspace, cargo).ok()? {
        let turned_on = groups::majors_turned_on(&group.cargo).ok()?;
        let of_runtime = turned_on.first().copied().unwrap_or(major::DEFAULT);
        for package in group.packages {
            if let Some(diagnosis) = diagnose(package, of_runtime) {
                return Some(diagnosis);
            }
        }
    }
    None
}

fn diagnose(package: &Package, of_runtime: u64) -> Option<String> {
    let dependencies = major::wgpu_dependencies(package);
    let requirement = &dependencies.first()?.req;
    let fits = dependencies
        .iter()
        .any(|wgpu| major::is_allowed_by(&wgpu.req, of_runtime));
    if fits || !workspace::uses_runtime(package) {
        return None;
    }
    let fitting = major::SUPPORTED
        .into_iter()
        .find(|&major| major::is_allowed_by(requirement, major));
    let remedy = match fitting {
        Some(major) => format!(
            "Give {RUNTIME} `default-features = false, features = [\"{}\"]`, and let nothing else in \
             the package's dependencies turn on a newer major",
            major::feature(major)
        ),
        None => format!(
            "Move the crate to one of wgpu {}, or test its WGSL through `gpu.kernel(..)` and \
             `gputest_runtime::wgpu` alone",
            major::supported_in_words()
        ),
    };
    Some(format!(
        "{} depends on wgpu {requirement}, but {RUNTIME} is built on wgpu {of_runtime}, and the types of \
         two major versions never match. {remedy}",
        package.name
    ))
}
