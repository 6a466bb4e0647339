//! Which crates need optimising in a test build, and whether a manifest sees to that.

use toml_edit::{DocumentMut, Item};

use crate::discover::workspace::{KERNELS, RUNTIME};

/// The test profile inherits from the dev profile.
const PROFILES: [&str; 2] = ["test", "dev"];

/// Gives the crates that take most of a case's time, and that the manifest `root` leaves slow.
pub fn crates_to_optimize(has_kernels: bool, root: &DocumentMut) -> Vec<&'static str> {
    // They check buffers, compile shaders and validate commands.
    let mut names = vec![RUNTIME, "naga", "wgpu-core"];
    // These compute the built-in references. Cargo warns of a profile for a crate that is absent.
    if has_kernels {
        names.extend([KERNELS, "matrixmultiply"]);
    }
    // A level that is set for one crate by name was meant, even if it is 0.
    names.retain(|name| level_for(root, name).is_none() && !is_optimized(root, name));
    names
}

/// Whether the workspace's manifest gives a dependency an opt-level above 0 in tests.
pub fn is_optimized(root: &DocumentMut, name: &str) -> bool {
    let of_profile = PROFILES
        .iter()
        .find_map(|profile| root.get("profile")?.get(profile)?.get("opt-level"));
    let level = level_for(root, name)
        .or(level_for(root, "*"))
        .or(of_profile);
    level.is_some_and(|level| level.as_integer() != Some(0))
}

/// Gives the opt-level under `[profile.test.package.SPEC]`, or else under that of the dev profile.
fn level_for<'a>(root: &'a DocumentMut, spec: &str) -> Option<&'a Item> {
    PROFILES.iter().find_map(|profile| {
        let packages = root.get("profile")?.get(profile)?.get("package")?;
        packages.get(spec)?.get("opt-level")
    })
}
