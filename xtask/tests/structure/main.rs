//! The tree against docs/architecture.md.

mod graph;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use graph::Graph;

const SOURCES: [&str; 8] = [
    "cargo-gputest/src",
    "gputest-kernels/src",
    "gputest-runtime/src",
    "gputest-runtime/macros/src",
    "gputest-runtime/macros/source/src",
    "gputest-runtime/metadata/src",
    "gputest-runtime/sanitizer/src",
    "xtask/src",
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn architecture() -> String {
    fs::read_to_string(root().join("docs/architecture.md")).unwrap()
}

fn code_spans(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

fn rust_files(path: PathBuf) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if path.is_dir() {
        for entry in path.read_dir().unwrap() {
            files.extend(rust_files(entry.unwrap().path()));
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        files.push(path);
    }
    files
}

/// Asserts that the code of `source` has some of `words`, and has them only in the `doors`.
#[track_caller]
fn assert_behind(source: &str, words: &[&str], doors: &[&str]) {
    let source = root().join(source);
    let has_word = |file: &PathBuf| {
        let text = fs::read_to_string(file).unwrap();
        let mut code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        code.any(|line| words.iter().any(|word| line.contains(word)))
    };
    let mut files = rust_files(source.clone());
    files.retain(has_word);
    let is_a_door = |file: &PathBuf| doors.iter().any(|door| file.starts_with(source.join(door)));
    let (inside, outside): (Vec<_>, Vec<_>) = files.into_iter().partition(is_a_door);
    assert!(
        !inside.is_empty() && outside.is_empty(),
        "{words:?} in {outside:#?}"
    );
}

#[test]
fn no_modules_form_a_cycle() {
    let cycles = SOURCES.map(|source| Graph::of_crate(&root().join(source)).cycles());
    assert_eq!(
        Vec::from_iter(cycles.iter().flatten()),
        [] as [&(String, String); 0]
    );
}

#[test]
fn a_cycle_is_found_through_a_re_export() {
    let cycles = |last: &str| {
        let source = format!(
            "mod a {{ use crate::Far; }} pub use b::inner::Far;
             mod b {{ pub mod inner {{ pub struct Far; fn call() {{ {last} }} }} }}"
        );
        Graph::new(&|_| source.clone()).cycles().len()
    };
    assert_eq!(cycles("std::process::abort()"), 0);
    assert_eq!(cycles("super::super::a::back()"), 2);
}

#[test]
fn the_tables_list_every_module_after_those_that_it_uses() {
    let text = architecture();
    for name in ["cargo-gputest", "gputest-runtime", "gputest-kernels"] {
        let section = text
            .split("\n## ")
            .find(|section| section.starts_with(name))
            .unwrap();
        let first_cells = section
            .lines()
            .filter_map(|row| row.strip_prefix("| ")?.split('|').next());
        let listed: Vec<_> = first_cells.flat_map(code_spans).collect();
        let graph = Graph::of_crate(&root().join(name).join("src"));
        assert_eq!(
            BTreeSet::from_iter(listed.iter().copied()),
            graph.top_modules()
        );

        let row = |module: &str| listed.iter().position(|listed| *listed == module);
        for (user, used) in graph.uses() {
            assert!(
                row(&used) <= row(&user),
                "in {name}, `{user}` uses the later `{used}`"
            );
        }
    }
}

#[test]
fn every_path_in_the_architecture_exists() {
    let text = architecture();
    let paths = code_spans(&text).filter(|span| span.contains('/') && !span.contains(' '));
    let missing: Vec<_> = paths.filter(|path| !root().join(path).exists()).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn nextest_wgpu_and_unix_each_have_one_door() {
    let unix = [
        "(unix)",
        "os::unix",
        "rustix",
        "libc::",
        "target_os",
        "(windows)",
    ];
    assert_behind(
        "cargo-gputest/src",
        &["nextest_metadata", "\"NEXTEST_TEST"],
        &["nextest"],
    );
    assert_behind("cargo-gputest/src", &unix, &["os.rs"]);
    assert_behind(
        "gputest-runtime/src",
        &["NEXTEST_"],
        &["harness/nextest.rs"],
    );
    // The verdict on a buffer, and the harness, must work without a device.
    let with_a_device = [
        "api",
        "compat",
        "device",
        "dispatch",
        "instrument",
        "proxy",
        "probe",
        "run",
        "tests",
    ];
    let with_shaders = [&with_a_device[..], &["reflect"]].concat();
    assert_behind("gputest-runtime/src", &["wgpu::"], &with_shaders);
    assert_behind(
        "gputest-runtime/src",
        &["wgpu::Device", "wgpu::Buffer"],
        &with_a_device,
    );
    assert_behind(
        "gputest-runtime/src",
        &["naga"],
        &[
            "compat",
            "device/pipeline.rs",
            "proxy/shaders.rs",
            "reflect",
            "tests",
        ],
    );
    // Every pass goes through the first, so none can bind or dispatch in a way of its own. The others
    // copy bytes, and forward a library's calls.
    assert_behind(
        "gputest-runtime/src",
        &["create_bind_group(", "dispatch_workgroups"],
        &[
            "dispatch/command.rs",
            "device/download.rs",
            "proxy",
            "tests",
        ],
    );
    assert_behind(
        "gputest-runtime/src",
        &unix[1..],
        &["harness/warm", "support/pages.rs", "tests"],
    );
}
