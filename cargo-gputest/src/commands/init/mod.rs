//! `cargo gputest init`.

mod kernels;
mod manifest;
pub(super) mod profile;
mod runtime;
mod wgpu;

use std::path::Path;

use cargo_metadata::Package;
use cargo_metadata::semver::VersionReq;
use gputest_metadata::config::{self, Config};
use toml_edit::{DocumentMut, InlineTable, Value};

use manifest::{EditedManifest, with_line_endings_of};
use runtime::RuntimeDependency;

use crate::args::{CargoArgs, InitArgs};
use crate::discover::workspace::{self, KERNELS, RUNTIME, Workspace};
use crate::discover::{self, major};
use crate::error::{Error, Exit};
use crate::{files, interrupt, terminal};

/// The oldest Rust that builds the runtime, which is released together with this program.
const OLDEST_RUST: &str = env!("CARGO_PKG_RUST_VERSION");

/// The name of the test target that is added.
const TARGET: &str = "gpu";

/// The target's files, each with its path in the package.
const FILES: [(&str, &str); 2] = [
    (
        "tests/gpu/main.rs",
        include_str!("../../../templates/main.rs"),
    ),
    (
        "tests/gpu/relu.wgsl",
        include_str!("../../../templates/relu.wgsl"),
    ),
];

pub fn init(args: &InitArgs) -> Result<Exit, Error> {
    let workspace = Workspace::read(&CargoArgs {
        package: args.package.iter().cloned().collect(),
        manifest_path: args.manifest_path.clone(),
        ..CargoArgs::default()
    })?;
    let package = only_package(&workspace)?;
    let manifest_path = package.manifest_path.as_std_path();
    let directory = manifest_path.parent().unwrap_or(workspace.root());
    let has_kernels = workspace::depends_on(package, KERNELS);
    let adds_kernels = args.kernels && !has_kernels;
    let adds_target = !has_target(package, directory);
    let can_add_kernels_alone = adds_kernels && workspace::uses_runtime(package);
    if !adds_target && !can_add_kernels_alone {
        return Err(Error::TargetExists {
            package: package.name.to_string(),
            target: TARGET,
        });
    }

    // Every edit is made in memory first, so that an error leaves the crate as it was.
    let root_path = workspace.root().join("Cargo.toml");
    let mut root = EditedManifest::read(&root_path)?;
    let old_root = root.document.clone();
    let mut runtime = None;
    if !workspace::uses_runtime(package) {
        let wanted = wgpu::major_of(&workspace, package)?;
        let source = args.runtime.as_deref();
        let dependency = RuntimeDependency::new(source, wanted, &old_root, workspace.root())?;
        runtime = Some(dependency);
    }
    let mut member = None;
    if manifest_path != root_path {
        member = Some(EditedManifest::read(manifest_path)?);
    }
    let manifest = member.as_mut().unwrap_or(&mut root);
    if adds_target {
        add_target(manifest, package, runtime);
    }
    if adds_kernels {
        let entry = kernels::entry_for(&manifest.document, &old_root, workspace.root())?;
        manifest.add_dev_dependency(KERNELS, entry, "for the catalog of ops");
    }
    // Cargo reads profiles only in the workspace's manifest.
    root.optimize(&profile::crates_to_optimize(
        has_kernels || adds_kernels,
        &old_root,
    ));
    let config_path = workspace.root().join(config::FILE_NAME);
    // Tests that are already there may have warnings, and must not start to fail.
    let config = if discover::has_suites(&workspace)? {
        None
    } else {
        strict_config(&config_path)?
    };

    let _deferral = interrupt::defer();
    if adds_target {
        for (name, contents) in FILES {
            let path = directory.join(name);
            files::write(&path, contents)?;
            terminal::status("Created", path.display());
        }
    }
    if let Some(member) = &member {
        member.save()?;
    }
    root.save()?;
    if let Some(text) = config {
        let verb = if config_path.exists() {
            "Updated"
        } else {
            "Created"
        };
        files::write_atomically(&config_path, &text)?;
        terminal::status(verb, config_path.display());
        terminal::status("Added", "`strict = true`, so that a warning fails its case");
    }
    note_older_rust(package);
    note_other_source_of_wgpu(package);
    terminal::note("run it with `cargo gputest`");
    Ok(Exit::Success)
}

fn only_package(workspace: &Workspace) -> Result<&Package, Error> {
    let selected: Vec<&Package> = workspace.selected().collect();
    match selected[..] {
        [package] => Ok(package),
        _ => Err(Error::SeveralPackages),
    }
}

/// Whether the package has a test of our target's name, or one of its files.
fn has_target(package: &Package, directory: &Path) -> bool {
    let mut targets = package.targets.iter();
    targets.any(|target| target.is_test() && target.name == TARGET)
        || FILES.iter().any(|(name, _)| directory.join(name).exists())
}

/// Gives the text of gputest.toml with `strict = true` at its top, or `None` if it sets that key.
fn strict_config(path: &Path) -> Result<Option<String>, Error> {
    let old = files::read_if_present(path)?.unwrap_or_default();
    Config::parse(&old, path.to_owned())?;
    // A `Config` cannot tell `strict = false` from a missing key.
    if let Ok(document) = old.parse::<DocumentMut>()
        && document.contains_key("strict")
    {
        return Ok(None);
    }
    // The key goes first, since anywhere later it could fall into a table.
    let top = if old.is_empty() {
        "strict = true\n"
    } else {
        "strict = true\n\n"
    };
    Ok(Some(with_line_endings_of(&old, top) + &old))
}

fn add_target(
    manifest: &mut EditedManifest,
    package: &Package,
    runtime: Option<RuntimeDependency>,
) {
    if let Some(RuntimeDependency { entry, major }) = runtime {
        manifest.add_dev_dependency(RUNTIME, entry, &format!("on wgpu {major}"));
    }
    // Its derives, which structs in buffers need, do not work through a re-export.
    if !workspace::depends_on(package, "bytemuck") {
        let features = Value::from_iter(["derive"]);
        let bytemuck = InlineTable::from_iter([("version", "1".into()), ("features", features)]);
        manifest.add_dev_dependency("bytemuck", bytemuck, "for structs in buffers");
    }
    manifest.add_suite(TARGET);
}

/// Says so if the package promises to build with a Rust that cannot build the runtime.
fn note_older_rust(package: &Package) {
    let Some(promised) = &package.rust_version else {
        return;
    };
    let older = VersionReq::parse(&format!("<{OLDEST_RUST}"));
    if older.is_ok_and(|older| older.matches(promised)) {
        terminal::note(format_args!(
            "{} has `rust-version = \"{}.{}\"`, but {RUNTIME} needs Rust {OLDEST_RUST}. Its users are \
             not affected. Where you check it with the older Rust, leave out its tests, examples and \
             benchmarks, which build dev-dependencies",
            package.name, promised.major, promised.minor
        ));
    }
}

/// Says so if the package's wgpu is a copy of its own, whose types are not those of crates.io.
fn note_other_source_of_wgpu(package: &Package) {
    for dependency in major::wgpu_dependencies(package) {
        let source = dependency.source.as_ref();
        if !source.is_some_and(|source| source.is_crates_io()) {
            terminal::note(format_args!(
                "{} does not take wgpu from crates.io, as {RUNTIME} does. To share a device with it, \
                 name the same copy of wgpu, and of naga, under [patch.crates-io]",
                package.name
            ));
            return;
        }
    }
}
