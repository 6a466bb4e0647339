//! The libraries' public items against their snapshots. A release may add a line to a snapshot, and
//! never change or remove one. `UPDATE_EXPECT=1` rewrites them.

use std::path::Path;

use regex::Regex;
use xshell::{Shell, cmd};

#[test]
#[ignore = "reads the JSON of Rust 1.95's rustdoc, which other releases write differently"]
fn the_public_api_is_as_recorded() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let sh = Shell::new().unwrap();
    sh.change_dir(root);
    cmd!(sh, "cargo doc --workspace --lib --no-deps --locked")
        .env("RUSTDOC", root.join(".ci/rustdoc-unstable"))
        .env("RUSTDOCFLAGS", "-Z unstable-options --output-format json")
        .run()
        .unwrap();

    let docs = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("doc");
    // rustdoc names a foreign item by its private module, which may move.
    let private_path = Regex::new(r"gputest_runtime::(gpu|check|declare)::\w+::").unwrap();
    for library in ["gputest_runtime", "gputest_kernels"] {
        let json = docs.join(library).with_extension("json");
        let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true);
        let api = api.build().unwrap().to_string();
        // These follow from private fields, and no test can be written against them.
        let incidental = ["::Freeze ", "::UnsafeUnpin ", "::Unpin ", "UnwindSafe "];
        let lines = api
            .lines()
            .filter(|line| !incidental.iter().any(|name| line.contains(name)));
        let api: String = lines.map(|line| format!("{line}\n")).collect();
        let api = private_path.replace_all(&api, "gputest_runtime::");
        for internal in ["gputest_metadata", "gputest_sanitizer", "__private"] {
            assert!(
                !api.contains(internal),
                "{library} shows {internal}:\n{api}"
            );
        }
        expect_test::expect_file![format!("api/{library}.txt")].assert_eq(&api);
    }
}
