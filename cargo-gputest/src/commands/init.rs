//! `cargo gputest init`.

use std::path::Path;

use cargo_metadata::Package;
use gputest_metadata::config::{self, Config};
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value, value};

use crate::args::{CargoArgs, InitArgs};
use crate::discover::workspace::{self, RUNTIME, Workspace};
use crate::error::{Error, Exit};
use crate::{files, interrupt, terminal};

const TARGET: &str = "gpu";

const FILES: [(&str, &str); 2] = [
    ("tests/gpu/main.rs", include_str!("../../templates/main.rs")),
    (
        "tests/gpu/relu.wgsl",
        include_str!("../../templates/relu.wgsl"),
    ),
];

pub fn init(args: &InitArgs) -> Result<Exit, Error> {
    let cargo = CargoArgs {
        package: args.package.iter().cloned().collect(),
        manifest_path: args.manifest_path.clone(),
        ..CargoArgs::default()
    };
    let workspace = Workspace::read(&cargo)?;
    let [package] = workspace.selected().collect::<Vec<_>>()[..] else {
        let problem = "this workspace has several packages".to_owned();
        return Err(Error::Init {
            problem,
            next: "say which one gets the test, with -p NAME",
        });
    };
    let manifest_path = package.manifest_path.as_std_path();
    let directory = manifest_path.parent().unwrap_or(workspace.root());
    let target_exists = package
        .targets
        .iter()
        .any(|target| target.is_test() && target.name == TARGET);
    if target_exists || FILES.iter().any(|(name, _)| directory.join(name).exists()) {
        let problem = format!(
            "{} already has a test called `{TARGET}`, so nothing was changed",
            package.name
        );
        return Err(Error::Init {
            problem,
            next: "run `cargo gputest`, or rename that test first",
        });
    }

    let root_path = workspace.root().join("Cargo.toml");
    let mut root = workspace::read_manifest(&root_path)?;
    let dependency = dependency(args.runtime.as_deref(), &root)?;
    let mut member = (manifest_path != root_path)
        .then(|| workspace::read_manifest(manifest_path))
        .transpose()?;
    add_target(member.as_mut().unwrap_or(&mut root), package, dependency);
    if !optimizes_tests(&root) {
        table(table(root.as_item_mut(), "profile"), "test")["opt-level"] = value(2);
    }
    // Tests that are already there may have warnings, and must not start to fail.
    let config_path = workspace.root().join(config::FILE_NAME);
    let config = if workspace.has_suites()? {
        None
    } else {
        strict_config(&config_path)?
    };

    let _deferral = interrupt::defer();
    for (name, contents) in FILES {
        files::write(&directory.join(name), contents)?;
        terminal::status("Created", directory.join(name).display());
    }
    for (path, manifest) in member
        .iter()
        .map(|member| (manifest_path, member))
        .chain([(&*root_path, &root)])
    {
        save(path, manifest)?;
    }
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

/// The text of gputest.toml with `strict = true` at its top, unless it sets that key already.
fn strict_config(path: &Path) -> Result<Option<String>, Error> {
    let old = files::read_if_present(path)?.unwrap_or_default();
    Config::parse(&old, path.to_owned())?;
    if old
        .parse::<DocumentMut>()
        .is_ok_and(|config| config.contains_key("strict"))
    {
        return Ok(None);
    }
    let mut top = String::from("strict = true\n");
    if !old.is_empty() {
        top += "\n";
    }
    if old.contains("\r\n") {
        top = top.replace('\n', "\r\n");
    }
    Ok(Some(top + &old))
}

/// Whether the workspace's manifest gives tests an opt-level above 0.
pub(super) fn optimizes_tests(root: &DocumentMut) -> bool {
    let level = |profile| root.get("profile")?.get(profile)?.get("opt-level");
    level("test")
        .or_else(|| level("dev"))
        .is_some_and(|level| level.as_integer() != Some(0))
}

fn add_target(manifest: &mut DocumentMut, package: &Package, dependency: InlineTable) {
    if !workspace::uses_runtime(package) {
        table(manifest.as_item_mut(), "dev-dependencies")[RUNTIME] = value(dependency);
    }
    // Its derives, which structs in buffers need, do not work through a re-export.
    if !package
        .dependencies
        .iter()
        .any(|dependency| dependency.name == "bytemuck")
    {
        let features = Value::from_iter(["derive"]);
        let bytemuck = InlineTable::from_iter([("version", "1".into()), ("features", features)]);
        table(manifest.as_item_mut(), "dev-dependencies")["bytemuck"] = value(bytemuck);
    }
    let target = InlineTable::from_iter([("name", Value::from(TARGET)), ("harness", false.into())]);
    match manifest
        .entry("test")
        .or_insert(ArrayOfTables::new().into())
    {
        Item::Value(Value::Array(targets)) => targets.push(target),
        Item::ArrayOfTables(targets) => targets.push(target.into_table()),
        // cargo has read the manifest, and takes no other form.
        _ => {}
    }
}

fn dependency(source: Option<&str>, root: &DocumentMut) -> Result<InlineTable, Error> {
    let shared = root
        .get("workspace")
        .and_then(|workspace| workspace.get("dependencies")?.get(RUNTIME));
    let built_from = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(RUNTIME);
    let path = |directory: &Path| {
        directory
            .join("Cargo.toml")
            .metadata()
            .map_err(Error::file("find gputest-runtime in", directory))?;
        let absolute = std::path::absolute(directory).map_err(Error::file("find", directory))?;
        Ok::<_, Error>(("path", Value::from(absolute.display().to_string())))
    };
    let entry = match source {
        Some(url) if url.contains("://") => ("git", url.into()),
        Some(directory) => path(Path::new(directory))?,
        None if shared.is_some() => ("workspace", true.into()),
        None => path(&built_from).unwrap_or_else(|_| ("version", env!("CARGO_PKG_VERSION").into())),
    };
    Ok(InlineTable::from_iter([entry]))
}

/// The table under `key`, which is made if it is not there.
fn table<'a>(parent: &'a mut Item, key: &str) -> &'a mut Item {
    let mut new = Table::new();
    new.set_implicit(true);
    parent[key].or_insert(new.into())
}

/// Writes the manifest if it changed, with the line endings that it had.
fn save(path: &Path, manifest: &DocumentMut) -> Result<(), Error> {
    let (old, mut new) = (files::read(path)?, manifest.to_string());
    if old.contains("\r\n") {
        new = new.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    if old != new {
        files::write_atomically(path, &new)?;
        terminal::status("Updated", path.display());
    }
    Ok(())
}
