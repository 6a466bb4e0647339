//! The majors of wgpu that the runtime can be built on.

use cargo_metadata::semver::{Op, Version, VersionReq};
use cargo_metadata::{Dependency, Package};

/// Newest first, which is the order in which the runtime's features win.
pub const SUPPORTED: [u64; 3] = [31, 30, 29];

/// The major of the runtime's default features.
pub const DEFAULT: u64 = 31;

/// Gives the name of the runtime's feature for a major.
pub fn feature(major: u64) -> String {
    format!("wgpu-{major}")
}

/// Gives the majors that these features of the runtime ask for, newest first.
pub fn asked_for_by(features: &[&str]) -> Vec<u64> {
    let mut majors = Vec::new();
    for major in SUPPORTED {
        let is_named = features.contains(&feature(major).as_str());
        let is_by_default = major == DEFAULT && features.contains(&"default");
        if is_named || is_by_default {
            majors.push(major);
        }
    }
    majors
}

/// Spells out the supported majors, as in `31, 30 and 29`.
pub fn supported_in_words() -> String {
    let [others @ .., last] = SUPPORTED.map(|major| major.to_string());
    format!("{} and {last}", others.join(", "))
}

/// Gives the package's own dependencies on wgpu, of any kind and under any name.
pub fn wgpu_dependencies(package: &Package) -> Vec<&Dependency> {
    let dependencies = package.dependencies.iter();
    dependencies
        .filter(|dependency| dependency.name == "wgpu")
        .collect()
}

/// Gives the major of a requirement that allows only one, as `30` and `=30.0.1` do.
pub fn only_one_in(requirement: &VersionReq) -> Option<u64> {
    let keeps_to_its_major = [Op::Caret, Op::Tilde, Op::Exact, Op::Wildcard];
    let mut bounds = requirement.comparators.iter();
    let bound = bounds.find(|bound| keeps_to_its_major.contains(&bound.op))?;
    Some(bound.major)
}

/// Whether some release of this major meets the requirement.
pub fn is_allowed_by(requirement: &VersionReq, major: u64) -> bool {
    match only_one_in(requirement) {
        Some(only) => only == major,
        // A range such as `>=29.0.2, <31` holds the late releases of each major that it allows.
        None => requirement.matches(&Version::new(major, 0, 99)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_requirement_allows_the_majors_that_cargo_could_choose() {
        let allowed = |requirement: &str| {
            let requirement = requirement.parse().unwrap();
            let mut majors = SUPPORTED.to_vec();
            majors.retain(|&major| is_allowed_by(&requirement, major));
            majors
        };
        assert_eq!(allowed("30"), [30]);
        assert_eq!(allowed("=29.0.1"), [29]);
        assert_eq!(allowed("31.2"), [31]);
        assert_eq!(allowed("30.*"), [30]);
        assert_eq!(allowed(">=29.0.2, <31"), [30, 29]);
        assert_eq!(allowed("*"), SUPPORTED);
        assert!(allowed("0.20").is_empty());
    }

    #[test]
    fn the_runtime_has_a_feature_for_each_major_and_no_other() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../gputest-runtime/Cargo.toml");
        let text = std::fs::read_to_string(path).unwrap();
        let manifest: toml_edit::DocumentMut = text.parse().unwrap();
        let features = manifest["features"].as_table().unwrap();
        let mut majors = Vec::new();
        for (name, _) in features {
            if let Ok(major) = name.trim_start_matches("wgpu-").parse::<u64>() {
                majors.push(major);
            }
        }
        assert_eq!(majors, SUPPORTED);
        assert_eq!(features["default"][0].as_str().unwrap(), feature(DEFAULT));
    }
}
