//! Finding the files that hold GPU tests and that no target reads, and telling them from test data.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cargo_metadata::Package;
use gputest_source::{Kind as SiteKind, Site};
use regex::Regex;

use super::targets::Target;
use super::workspace::Workspace;

/// The attribute's name as a word, which the runtime's own name is not.
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u:\b)gputest(?-u:\b)"));

/// A string that is the path of a Rust file, or a pattern for several.
static RUST_PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r#""([^" ]+\.rs)""#));

/// A `mod` that is not at the top level of its file.
static INNER_MODULE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]+(?:pub[^ ]* )?mod ([[:word:]]+);"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a valid constant")
}

/// The forgotten files beside these targets of `package`, and under its `tests`. `sites` are those
/// of every target, and `read` the files with tests that are known to be compiled. All paths are
/// canonical.
pub fn files(
    workspace: &Workspace,
    package: &Package,
    targets: &[Target<'_>],
    sites: &[&Site],
    read: &BTreeSet<PathBuf>,
) -> Vec<PathBuf> {
    let Some(home) = directory_of(package) else {
        return Vec::new();
    };
    let roots = targets
        .iter()
        .filter_map(|target| target.cargo.src_path.canonicalize().ok());
    let roots = BTreeSet::from_iter(roots);
    let mut directories = BTreeSet::from([home.join("tests")]);
    directories.extend(
        roots
            .iter()
            .filter_map(|root| Some(root.parent()?.to_owned())),
    );
    directories.retain(|directory| !is_in_unselected_package(workspace, directory));

    let mut sources = BTreeSet::new();
    for directory in &directories {
        collect_rust_files(directory, &mut sources);
    }
    let unread = sources
        .iter()
        .filter(|file| !read.contains(*file) && !roots.contains(*file));
    let mut forgotten = Vec::from_iter(unread.filter(|file| has_case(file)).cloned());
    if forgotten.is_empty() {
        return forgotten;
    }

    let mut excused = modules_in_macros(sites);
    for source in &sources {
        excused.extend(data_named_in(source, &home));
    }
    // A pattern such as `src/**/*.rs` is about the code, and does not make it data.
    excused.retain(|path| {
        !directories
            .iter()
            .any(|directory| directory.starts_with(path))
    });
    forgotten.retain(|file| {
        !is_compile_test(file) && !excused.iter().any(|path| file.starts_with(path))
    });
    forgotten
}

fn directory_of(package: &Package) -> Option<PathBuf> {
    package.manifest_path.parent()?.canonicalize().ok()
}

/// The targets of such a package have not been read, so all of its files would look forgotten.
fn is_in_unselected_package(workspace: &Workspace, directory: &Path) -> bool {
    let members = workspace.metadata.workspace_packages().into_iter();
    let homes = members.filter_map(|member| Some((directory_of(member)?, member)));
    let around = homes.filter(|(home, _)| directory.starts_with(home));
    let nearest = around.max_by_key(|(home, _)| home.components().count());
    nearest.is_some_and(|(_, member)| !workspace.scope.selected.contains(member.name.as_str()))
}

/// Adds the Rust files in `directory` and below it, but not those of another package.
fn collect_rust_files(directory: &Path, files: &mut BTreeSet<PathBuf>) {
    // Beside a manifest lie build output and much else, so there only modules are entered.
    let has_manifest = directory.join("Cargo.toml").exists();
    for entry in directory.read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_type().is_ok_and(|found| found.is_dir()) {
            let is_module = path.join("mod.rs").exists() || path.with_extension("rs").exists();
            let is_foreign = ["Cargo.toml", "CACHEDIR.TAG"]
                .iter()
                .any(|it| path.join(it).exists());
            if !is_foreign && (is_module || !has_manifest) {
                collect_rust_files(&path, files);
            }
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.extend(path.canonicalize());
        }
    }
}

fn text_of(file: &Path) -> String {
    std::fs::read_to_string(file).unwrap_or_default()
}

fn has_case(file: &Path) -> bool {
    let is_case = |site: &Site| site.file == file && site.kind == SiteKind::Case;
    ATTRIBUTE.is_match(&text_of(file)) && gputest_source::sites(file).iter().any(is_case)
}

/// Whether the compiler's expected output lies beside it, as trybuild and its like keep it.
fn is_compile_test(file: &Path) -> bool {
    file.with_extension("stderr").exists()
}

/// The files and directories that strings in `source` name, as in `pass("tests/ui/*.rs")` or
/// `include_str!("template.rs")`.
fn data_named_in(source: &Path, home: &Path) -> Vec<PathBuf> {
    let mut named = Vec::new();
    for line in text_of(source).lines().map(str::trim_start) {
        // These name code, which would have been read if the line were in force.
        if ["//", "#[", "include!"]
            .iter()
            .any(|start| line.starts_with(start))
        {
            continue;
        }
        for found in RUST_PATH.captures_iter(line) {
            let parts = Path::new(&found[1]).iter();
            let before_wildcard = parts.take_while(|part| !part.to_string_lossy().contains('*'));
            let path = PathBuf::from_iter(before_wildcard);
            named.extend(home.join(&path).canonicalize());
            if path.extension().is_some() {
                named.extend(source.with_file_name(&path).canonicalize());
            }
        }
    }
    named
}

/// The files and directories of the modules that a macro such as `cfg_if!` may declare. The reader
/// of the source cannot follow those.
fn modules_in_macros(sites: &[&Site]) -> Vec<PathBuf> {
    let macros = sites
        .iter()
        .filter(|site| site.kind == SiteKind::Opaque && site.name != "main!");
    let mut modules = Vec::new();
    for file in BTreeSet::from_iter(macros.map(|site| &site.file)) {
        for found in INNER_MODULE.captures_iter(&text_of(file)) {
            for module in [
                file.with_file_name(&found[1]),
                file.with_extension("").join(&found[1]),
            ] {
                modules.push(module.with_extension("rs"));
                modules.push(module);
            }
        }
    }
    modules
}
