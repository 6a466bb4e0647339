//! What each crate would publish.

use serde_json::Value;
use xshell::{Shell, cmd};

#[test]
fn every_published_crate_has_its_metadata_readme_and_licences() {
    let sh = Shell::new().unwrap();
    let metadata = cmd!(sh, "cargo metadata --no-deps --format-version 1")
        .read()
        .unwrap();
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    let packages = metadata["packages"].as_array().unwrap().iter();
    // cargo gives `publish = false` as an empty list of registries, and the default as null.
    let published: Vec<_> = packages
        .filter(|package| package["publish"].is_null())
        .collect();
    assert_eq!(published.len(), 7);
    for package in published {
        let name = package["name"].as_str().unwrap();
        for key in ["description", "license", "readme", "rust_version"] {
            assert!(package[key].is_string(), "{name} has no {key}");
        }
        let files = cmd!(sh, "cargo package --list --allow-dirty --package {name}")
            .read()
            .unwrap();
        for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
            assert!(
                files.lines().any(|packed| packed == file),
                "{name} lacks {file}"
            );
        }
    }
}
