//! The libraries' public items against their snapshots, and the snapshots against every release.
//!
//! `UPDATE_EXPECT=1` rewrites a snapshot. Nothing rewrites the copies in `api/released`, so a line or
//! a flag that has been released cannot be changed or removed unnoticed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};
use xshell::{Shell, cmd};

const LIBRARIES: [&str; 2] = ["gputest_runtime", "gputest_kernels"];

/// The runtime's modules that users can name. All its others are free to be renamed.
const PUBLIC_MODULES: [&str; 2] = ["prelude", "role"];

/// This private module stays in paths, since released lines name the supertrait in it.
const SEALED_MODULE: &str = "sealed";

/// These follow from private fields, and no test can be written against them.
const INCIDENTAL_TRAITS: [&str; 4] = ["::Freeze ", "::UnsafeUnpin ", "::Unpin ", "UnwindSafe "];

const INTERNAL_NAMES: [&str; 3] = ["gputest_metadata", "gputest_sanitizer", "__private"];

const HELP_SNAPSHOT: &str = "cargo-gputest/tests/cli/help.txt";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn snapshot(library: &str) -> String {
    read(&root().join(format!("xtask/tests/api/{library}.txt")))
}

/// The directory of each release.
fn releases() -> Vec<PathBuf> {
    let entries = root().join("xtask/tests/api/released").read_dir().unwrap();
    let releases: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!releases.is_empty(), "there is no release to compare with");
    releases
}

/// Each line that a release of `library` had and `listing` lacks.
fn lost_lines(library: &str, listing: &str) -> BTreeSet<String> {
    let current: BTreeSet<&str> = listing.lines().collect();
    let mut lost = BTreeSet::new();
    for release in releases() {
        for line in read(&release.join(format!("{library}.txt"))).lines() {
            if !current.contains(line) {
                lost.insert(line.to_owned());
            }
        }
    }
    lost
}

#[track_caller]
fn assert_keeps_released_lines(library: &str, listing: &str) {
    let lost = lost_lines(library, listing);
    assert!(
        lost.is_empty(),
        "{library} has changed or removed these released items, which would break its users. \
         Restore them, and add new items beside them: {lost:#?}"
    );
}

/// Each command, flag and listed value of a flag in the text of every `--help`, as it is typed.
fn command_lines(help: &str) -> BTreeSet<String> {
    let heading = Regex::new(r"^\$ (.*) --help$").unwrap();
    let flags = Regex::new(r"^ +(?:(?<short>-\w), )?(?<long>--[\w-]+)").unwrap();
    let values = Regex::new(r"\[possible values: (.*?)\]").unwrap();

    let mut found = BTreeSet::new();
    let mut command = String::new();
    for line in help.lines() {
        if let Some(heading) = heading.captures(line) {
            command = heading[1].to_owned();
            found.insert(command.clone());
            continue;
        }
        // A line with no flag can still list the values of a positional argument.
        let mut before_value = command.clone();
        if let Some(flags) = flags.captures(line) {
            before_value = format!("{command} {}", &flags["long"]);
            found.insert(before_value.clone());
            if let Some(short) = flags.name("short") {
                found.insert(format!("{command} {}", short.as_str()));
            }
        }
        if let Some(values) = values.captures(line) {
            for value in values[1].split(", ") {
                found.insert(format!("{before_value} {value}"));
            }
        }
    }
    found
}

/// Each command, flag and value that a release had and `help` lacks.
fn lost_command_lines(help: &str) -> BTreeSet<String> {
    let mut released = BTreeSet::new();
    for release in releases() {
        released.extend(command_lines(&read(&release.join("help.txt"))));
    }
    &released - &command_lines(help)
}

/// Drops the runtime's private modules from every path. rustdoc names an item of another crate by
/// the module that defines it, which may move.
fn without_private_modules(listing: &str) -> String {
    // Types start with a capital, and `__private` must stay to be found.
    let modules = Regex::new(r"\bgputest_runtime::((?:[a-z][a-z0-9_]*::)+)").unwrap();
    let replaced = modules.replace_all(listing, |found: &Captures<'_>| {
        let mut path = String::from("gputest_runtime::");
        for module in found[1].split("::") {
            if PUBLIC_MODULES.contains(&module) || module == SEALED_MODULE {
                path += &format!("{module}::");
            }
        }
        path
    });
    replaced.into_owned()
}

/// Has rustdoc describe the libraries as JSON, and gives the directory of the files.
fn write_rustdoc_json() -> PathBuf {
    let sh = Shell::new().unwrap();
    sh.change_dir(root());
    cmd!(sh, "cargo doc --workspace --lib --no-deps --locked")
        .env("RUSTDOC", root().join(".ci/rustdoc-unstable"))
        .env("RUSTDOCFLAGS", "-Z unstable-options --output-format json")
        .run()
        .unwrap();

    // `CARGO_TARGET_TMPDIR` would not do, since `build.build-dir` moves it away from the docs.
    let metadata = cmd!(sh, "cargo metadata --no-deps --format-version 1")
        .read()
        .unwrap();
    let metadata: serde_json::Value = serde_json::from_str(&metadata).unwrap();
    Path::new(metadata["target_directory"].as_str().unwrap()).join("doc")
}

/// The public items of a library as they are in the code, one to a line.
fn fresh_listing(json_directory: &Path, library: &str) -> String {
    let json = json_directory.join(library).with_extension("json");
    let api = public_api::Builder::from_rustdoc_json(json)
        .omit_blanket_impls(true)
        .build()
        .unwrap();
    let mut listing = String::new();
    for line in api.to_string().lines() {
        if !INCIDENTAL_TRAITS.iter().any(|name| line.contains(name)) {
            // wgpu is renamed where it is exported, which is the same to a user as a `pub use`.
            listing += &line.replace("pub extern crate ", "pub use ");
            listing.push('\n');
        }
    }
    without_private_modules(&listing)
}

#[test]
#[ignore = "reads the JSON of Rust 1.95's rustdoc, which other releases write differently"]
fn the_public_api_is_as_recorded() {
    let json_directory = write_rustdoc_json();
    let listings = LIBRARIES.map(|library| fresh_listing(&json_directory, library));
    for (library, listing) in LIBRARIES.iter().zip(&listings) {
        for name in INTERNAL_NAMES {
            assert!(
                !listing.contains(name),
                "{library} shows {name}:\n{listing}"
            );
        }
        assert_keeps_released_lines(library, listing);
    }
    // This comes after all other checks, since it is what `UPDATE_EXPECT=1` turns into a rewrite.
    for (library, listing) in LIBRARIES.iter().zip(&listings) {
        expect_test::expect_file![format!("api/{library}.txt")].assert_eq(listing);
    }
}

#[test]
fn the_snapshots_have_every_released_line() {
    for library in LIBRARIES {
        assert_keeps_released_lines(library, &snapshot(library));
    }
}

#[test]
fn a_removed_or_changed_line_is_found_and_an_added_one_passes() {
    let library = "gputest_runtime";
    let released = "pub struct gputest_runtime::Gpu";
    let lost_when_it_becomes = |replacement: &str| {
        let listing = snapshot(library).replace(&format!("{released}\n"), replacement);
        Vec::from_iter(lost_lines(library, &listing))
    };
    let with_new_line = format!("{released}\npub struct gputest_runtime::New\n");
    assert!(lost_when_it_becomes(&with_new_line).is_empty());
    assert_eq!(lost_when_it_becomes(""), [released]);
    assert_eq!(
        lost_when_it_becomes(&format!("{released}<'a>\n")),
        [released]
    );
}

#[test]
fn the_help_has_every_released_command_and_flag() {
    let lost = lost_command_lines(&read(&root().join(HELP_SNAPSHOT)));
    assert!(
        lost.is_empty(),
        "these were released, and are missing from {HELP_SNAPSHOT}. Restore them: {lost:#?}"
    );
}

#[test]
fn a_removed_flag_is_found_and_a_reworded_one_passes() {
    let help = read(&root().join(HELP_SNAPSHOT));
    let lost_after = |from: &str, to: &str| {
        assert!(help.contains(from), "{from}");
        lost_command_lines(&help.replace(from, to))
    };
    assert!(lost_after("--families  ", "--families  In other words: ").is_empty());
    assert!(lost_after("--families", "--kinds").contains("cargo gputest list --families"));
    assert!(lost_after("-j, --jobs", "    --jobs").contains("cargo gputest run -j"));
    assert!(lost_after("csv, ", "").contains("cargo gputest perf --format csv"));
    assert!(
        lost_after("gputest doctor --help", "gputest check --help")
            .contains("cargo gputest doctor")
    );
}

#[test]
fn only_private_modules_are_dropped_from_a_path() {
    for (path, expected) in [
        ("Gpu::kernel", "Gpu::kernel"),
        ("api::Gpu", "Gpu"),
        ("run::policy::v2::Gpu::kernel", "Gpu::kernel"),
        ("role::Input", "role::Input"),
        ("api::buffer::role::Input", "role::Input"),
        ("api::buffer::role::sealed::Role", "role::sealed::Role"),
        ("api::roles::Input", "Input"),
        ("prelude::f16", "prelude::f16"),
        ("declare::__private::Entry", "__private::Entry"),
    ] {
        let found = without_private_modules(&format!("&gputest_runtime::{path}, core::fmt::Error"));
        assert_eq!(
            found,
            format!("&gputest_runtime::{expected}, core::fmt::Error")
        );
    }
}

/// A public module that was taken for private would be dropped from the paths of its items.
#[test]
fn the_list_of_public_modules_is_complete() {
    let listing = snapshot("gputest_runtime");
    let modules: BTreeSet<&str> = listing
        .lines()
        .filter_map(|line| line.strip_prefix("pub mod gputest_runtime::"))
        .collect();
    assert_eq!(modules, BTreeSet::from(PUBLIC_MODULES));
}
