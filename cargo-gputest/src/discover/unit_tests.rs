//! Finding the libraries and binaries that may have GPU tests among their unit tests.

use cargo_metadata::{Package, Target};
use gputest_source::Kind as SiteKind;

use super::workspace::{self, RUNTIME};

/// Whether the source of a library or binary gives reason to build its unit tests. The marker in
/// that build then decides whether they are a suite.
pub fn may_hold_cases(package: &Package, target: &Target) -> bool {
    // The runtime's own unit tests declare functions only in order to list them.
    if !workspace::uses_runtime(package) || package.name == RUNTIME {
        return false;
    }
    let sites = gputest_source::sites(target.src_path.as_std_path());
    sites
        .iter()
        .any(|site| site.is_for_tests && site.kind == SiteKind::Case)
}
