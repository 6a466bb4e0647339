//! What generated code needs so that a test which never runs is found out.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gputest_metadata::config::Config;
use gputest_metadata::protocol::unrun;

/// Ends the report of a test that fails only for standing in the wrong place.
pub(crate) const STRICT_NOTE: &str = "note: this fails because gputest.toml says `strict = true`";

/// A line for `cargo gputest` to find in the binary. It is registered so that the linker keeps it.
pub struct Trace(pub &'static str);

inventory::collect!(Trace);

/// The body of the test that stands in for a `#[gputest]` among a crate's unit tests.
pub fn outside_a_suite(function: &str, file: &str, line: u32) {
    let warning = unrun::case_outside_a_suite(function, &format!("{file}:{line}"));
    let is_strict = |root: PathBuf| Config::load(&root).is_ok_and(|config| config.strict);
    if cargo_workspace().is_ok_and(is_strict) {
        panic!("{warning}\n  {STRICT_NOTE}");
    }
    // libtest would hide what `eprintln!` prints in a test that passes.
    writeln!(io::stderr(), "warning: {warning}").ok();
}

/// cargo starts a test in its package's directory, and keeps `Cargo.lock` at the workspace root.
pub(crate) fn cargo_workspace() -> io::Result<PathBuf> {
    let package = std::env::current_dir()?;
    let root = package
        .ancestors()
        .find(|dir| dir.join("Cargo.lock").exists());
    Ok(root.map_or(package.clone(), Path::to_owned))
}
