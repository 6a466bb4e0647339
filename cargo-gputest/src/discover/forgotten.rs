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

/// Finds the forgotten files beside these targets of `package`, and under its `tests`. `sites` are
/// those of every target, and `compiled` the files with tests that are known to be compiled. All
/// paths are canonical.
pub fn files(
    workspace: &Workspace,
    package: &Package,
    targets: &[Target<'_>],
    sites: &[&Site],
    compiled: &BTreeSet<PathBuf>,
) -> Vec<PathBuf> {
    let Some(package_dir) = directory_of(package) else {
        return Vec::new();
    };
    let mut roots = BTreeSet::new();
    let mut directories = BTreeSet::from([package_dir.join("tests")]);
    for target in targets {
        if let Ok(root) = target.cargo.src_path.canonicalize() {
            directories.extend(root.parent().map(Path::to_owned));
            roots.insert(root);
        }
    }
    // The targets of other packages have not been read, so all of their files would look forgotten.
    directories.retain(|directory| !is_in_unselected_package(workspace, directory));

    let mut sources = BTreeSet::new();
    for directory in &directories {
        collect_rust_files(directory, &mut sources);
    }
    let mut forgotten = Vec::new();
    for file in &sources {
        if !compiled.contains(file) && !roots.contains(file) && has_case(file) {
            forgotten.push(file.clone());
        }
    }
    // This is the usual end, and it saves reading every source file again.
    if forgotten.is_empty() {
        return forgotten;
    }

    let mut exempt = modules_in_macros(sites);
    for source in &sources {
        exempt.extend(data_named_in(source, &package_dir));
    }
    // A pattern such as `src/**/*.rs` is about the code, and does not make it data.
    exempt.retain(|path| {
        !directories
            .iter()
            .any(|directory| directory.starts_with(path))
    });
    forgotten
        .retain(|file| !is_compile_test(file) && !exempt.iter().any(|path| file.starts_with(path)));
    forgotten
}

fn directory_of(package: &Package) -> Option<PathBuf> {
    package.manifest_path.parent()?.canonicalize().ok()
}

fn is_in_unselected_package(workspace: &Workspace, directory: &Path) -> bool {
    let mut enclosing = Vec::new();
    for member in workspace.metadata.workspace_packages() {
        if let Some(member_dir) = directory_of(member)
            && directory.starts_with(&member_dir)
        {
            enclosing.push((member_dir.components().count(), member));
        }
    }
    // Packages may lie within each other, and the innermost owns the directory.
    let innermost = enclosing.into_iter().max_by_key(|(depth, _)| *depth);
    innermost.is_some_and(|(_, member)| !workspace.scope.selected.contains(member.name.as_str()))
}

/// Adds the Rust files in `directory` and below it, but not those of another package.
fn collect_rust_files(directory: &Path, files: &mut BTreeSet<PathBuf>) {
    let Ok(entries) = directory.read_dir() else {
        return;
    };
    let has_manifest = directory.join("Cargo.toml").exists();
    for entry in entries.flatten() {
        let path = entry.path();
        // This does not follow links, which could form a loop.
        if entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
            // Beside a manifest lie build output and much else, so there only modules are entered.
            if (!has_manifest || is_module(&path)) && !is_package_or_cache(&path) {
                collect_rust_files(&path, files);
            }
        } else if path.extension().is_some_and(|extension| extension == "rs")
            && let Ok(canonical) = path.canonicalize()
        {
            files.insert(canonical);
        }
    }
}

fn is_module(directory: &Path) -> bool {
    directory.join("mod.rs").exists() || directory.with_extension("rs").exists()
}

fn is_package_or_cache(directory: &Path) -> bool {
    directory.join("Cargo.toml").exists() || directory.join("CACHEDIR.TAG").exists()
}

/// Reads a file, and takes one that cannot be read for empty.
fn text_of(file: &Path) -> String {
    std::fs::read_to_string(file).unwrap_or_default()
}

fn has_case(file: &Path) -> bool {
    // A search for the word is much faster than parsing, and rules out most files.
    if !ATTRIBUTE.is_match(&text_of(file)) {
        return false;
    }
    let sites = gputest_source::sites(file);
    sites
        .iter()
        .any(|site| site.file == file && site.kind == SiteKind::Case)
}

/// Whether the compiler's expected output lies beside the file, as trybuild and its like keep it.
fn is_compile_test(file: &Path) -> bool {
    file.with_extension("stderr").exists()
}

/// Finds the files and directories that strings in `source` name, as in `pass("tests/ui/*.rs")` or
/// `include_str!("template.rs")`.
fn data_named_in(source: &Path, package_dir: &Path) -> Vec<PathBuf> {
    let mut candidates = Vec::new();
    for line in text_of(source).lines().map(str::trim_start) {
        // These name code, which would have been read if the line were in force.
        if line.starts_with("//") || line.starts_with("#[") || line.starts_with("include!") {
            continue;
        }
        for found in RUST_PATH.captures_iter(line) {
            // A pattern stands for the directory before its first wildcard.
            let path: PathBuf = Path::new(&found[1])
                .iter()
                .take_while(|part| !part.to_string_lossy().contains('*'))
                .collect();
            // A running test reads from its package's directory, and a macro from beside the source.
            candidates.push(package_dir.join(&path));
            if path.extension().is_some() {
                candidates.push(source.with_file_name(&path));
            }
        }
    }
    candidates
        .iter()
        .filter_map(|path| path.canonicalize().ok())
        .collect()
}

/// Gives the files and directories of the modules that a macro such as `cfg_if!` may declare. The
/// reader of the source cannot follow those.
fn modules_in_macros(sites: &[&Site]) -> Vec<PathBuf> {
    let files_with_macros: BTreeSet<&PathBuf> = sites
        .iter()
        .filter(|site| site.kind == SiteKind::Opaque && site.name != "main!")
        .map(|site| &site.file)
        .collect();
    let mut modules = Vec::new();
    for file in files_with_macros {
        for found in INNER_MODULE.captures_iter(&text_of(file)) {
            // The children of a root or a `mod.rs` lie beside it, and those of `a.rs` in `a`.
            let beside = file.with_file_name(&found[1]);
            let below = file.with_extension("").join(&found[1]);
            for module in [beside, below] {
                modules.push(module.with_extension("rs"));
                modules.push(module);
            }
        }
    }
    modules
}
