//! `cargo gputest init`.

use std::path::Path;

use cargo_metadata::Package;
use gputest_metadata::config::{self, Config};
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value, value};

use crate::args::{CargoArgs, InitArgs};
use crate::discover::workspace::{self, RUNTIME, Workspace};
use crate::error::{Error, Exit};
use crate::{files, interrupt, terminal};

/// The name of the test target that is added.
const TARGET: &str = "gpu";

/// The target's files, each with its path in the package.
const FILES: [(&str, &str); 2] = [
    ("tests/gpu/main.rs", include_str!("../../templates/main.rs")),
    (
        "tests/gpu/relu.wgsl",
        include_str!("../../templates/relu.wgsl"),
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
    check_target_is_new(package, directory)?;

    // Every edit is made in memory first, so that an error leaves the crate as it was.
    let root_path = workspace.root().join("Cargo.toml");
    let mut root = workspace::read_manifest(&root_path)?;
    let dependency = runtime_dependency(args.runtime.as_deref(), &root)?;
    let mut member = None;
    if manifest_path == root_path {
        add_target(&mut root, package, dependency);
    } else {
        let mut manifest = workspace::read_manifest(manifest_path)?;
        add_target(&mut manifest, package, dependency);
        member = Some(manifest);
    }
    // Cargo reads profiles only in the workspace's manifest.
    if !optimizes_tests(&root) {
        let profiles = table(root.as_item_mut(), "profile");
        table(profiles, "test")["opt-level"] = value(2);
    }
    let config_path = workspace.root().join(config::FILE_NAME);
    // Tests that are already there may have warnings, and must not start to fail.
    let config = if workspace.has_suites()? {
        None
    } else {
        strict_config(&config_path)?
    };

    let _deferral = interrupt::defer();
    for (name, contents) in FILES {
        let path = directory.join(name);
        files::write(&path, contents)?;
        terminal::status("Created", path.display());
    }
    if let Some(member) = &member {
        save_manifest(manifest_path, member)?;
    }
    save_manifest(&root_path, &root)?;
    if let Some(text) = config {
        let verb = if config_path.exists() {
            "Updated"
        } else {
            "Created"
        };
        files::write_atomically(&config_path, &text)?;
        terminal::status(verb, config_path.display());
    }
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

fn check_target_is_new(package: &Package, directory: &Path) -> Result<(), Error> {
    let has_target = package
        .targets
        .iter()
        .any(|target| target.is_test() && target.name == TARGET);
    let has_file = FILES.iter().any(|(name, _)| directory.join(name).exists());
    if has_target || has_file {
        return Err(Error::TargetExists {
            package: package.name.to_string(),
            target: TARGET,
        });
    }
    Ok(())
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

/// Whether the workspace's manifest gives tests an opt-level above 0.
pub(super) fn optimizes_tests(root: &DocumentMut) -> bool {
    let level_of = |profile| root.get("profile")?.get(profile)?.get("opt-level");
    // The test profile inherits from the dev profile.
    let level = level_of("test").or_else(|| level_of("dev"));
    level.is_some_and(|level| level.as_integer() != Some(0))
}

fn add_target(manifest: &mut DocumentMut, package: &Package, runtime: InlineTable) {
    if !workspace::uses_runtime(package) {
        table(manifest.as_item_mut(), "dev-dependencies")[RUNTIME] = value(runtime);
    }
    // Its derives, which structs in buffers need, do not work through a re-export.
    if !workspace::depends_on(package, "bytemuck") {
        let features = Value::from_iter(["derive"]);
        let bytemuck = InlineTable::from_iter([("version", "1".into()), ("features", features)]);
        table(manifest.as_item_mut(), "dev-dependencies")["bytemuck"] = value(bytemuck);
    }
    let target = InlineTable::from_iter([("name", Value::from(TARGET)), ("harness", false.into())]);
    let tests = manifest
        .entry("test")
        .or_insert(ArrayOfTables::new().into());
    match tests {
        Item::Value(Value::Array(targets)) => targets.push(target),
        Item::ArrayOfTables(targets) => targets.push(target.into_table()),
        // cargo has read the manifest, and takes no other form.
        _ => {}
    }
}

/// Makes the manifest's entry for the runtime. `source` is the value of `--runtime`.
fn runtime_dependency(source: Option<&str>, root: &DocumentMut) -> Result<InlineTable, Error> {
    let shared = root
        .get("workspace")
        .and_then(|workspace| workspace.get("dependencies")?.get(RUNTIME));
    let entry = match source {
        Some(url) if url.contains("://") => ("git", url.into()),
        Some(directory) => ("path", path_of_runtime(Path::new(directory))?),
        None if shared.is_some() => ("workspace", true.into()),
        None => {
            // The runtime lies beside our own source if this program was built from a checkout.
            let beside_us = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(RUNTIME);
            match path_of_runtime(&beside_us) {
                Ok(path) => ("path", path),
                Err(_) => ("version", env!("CARGO_PKG_VERSION").into()),
            }
        }
    };
    Ok(InlineTable::from_iter([entry]))
}

/// Gives the absolute path of `directory`, which must hold a package.
fn path_of_runtime(directory: &Path) -> Result<Value, Error> {
    std::fs::metadata(directory.join("Cargo.toml"))
        .map_err(Error::file("find gputest-runtime in", directory))?;
    let absolute = std::path::absolute(directory).map_err(Error::file("find", directory))?;
    Ok(Value::from(absolute.display().to_string()))
}

/// Gives the table under `key`, which is made if it is not there.
fn table<'a>(parent: &'a mut Item, key: &str) -> &'a mut Item {
    let mut new = Table::new();
    // An implicit table gets no header of its own while it holds only other tables.
    new.set_implicit(true);
    parent[key].or_insert(new.into())
}

/// Writes the manifest if it changed, with the line endings that it had.
fn save_manifest(path: &Path, manifest: &DocumentMut) -> Result<(), Error> {
    let old = files::read(path)?;
    let new = with_line_endings_of(&old, &manifest.to_string());
    if old != new {
        files::write_atomically(path, &new)?;
        terminal::status("Updated", path.display());
    }
    Ok(())
}

/// Gives `text` the line endings of Windows if `model` has them.
fn with_line_endings_of(model: &str, text: &str) -> String {
    if model.contains("\r\n") {
        text.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        text.to_owned()
    }
}
