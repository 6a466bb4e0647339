//! Where a crate's source may declare tests.
//!
//! Only the compiler knows what a name or a macro stands for, and which `cfg` holds. So this lists
//! whatever could be a test, and hands on each condition for the compiler to judge.

mod attributes;
#[cfg(test)]
mod tests;
mod walk;

use std::path::{Path, PathBuf};

/// One item that is, or may expand to, a test.
#[derive(Clone, Debug)]
pub struct Site {
    /// The file that holds it, as a canonical path.
    pub file: PathBuf,
    /// The function's name, or the macro's with a `!`.
    pub name: String,
    /// What it looks like.
    pub kind: Kind,
    /// The `cfg` predicates, its own and its modules', under which it is compiled.
    pub conditions: Vec<String>,
    /// Whether those predicates ask for a test build, or take one among other ways.
    pub is_for_tests: bool,
}

/// What a [`Site`] looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A test for libtest's harness, or a macro that makes some.
    Test,
    /// A function with an attribute that could be `#[gputest]` under any name, or a macro that
    /// names that attribute.
    Case,
    /// Something that cannot be seen into, such as another crate's macro.
    Opaque,
}

/// The sites of the crate whose root is the file `root`, in all of its modules.
pub fn sites(root: &Path) -> Vec<Site> {
    walk::sites(root)
}

/// Whether the GPU test `function`, which the compiler places in `file`, is meant for a test
/// build of the crate that has these `sites`.
pub fn is_for_tests(sites: &[Site], file: &Path, function: &str) -> bool {
    let Ok(file) = file.canonicalize() else {
        return false;
    };
    let in_file = || {
        sites
            .iter()
            .filter(|site| site.file == file && site.kind != Kind::Test)
    };
    let mut origins: Vec<_> = in_file().filter(|site| site.name == function).collect();
    if origins.is_empty() {
        // A macro made the function.
        origins = in_file().filter(|site| site.name.ends_with('!')).collect();
    }
    !origins.is_empty() && origins.iter().all(|site| site.is_for_tests)
}
