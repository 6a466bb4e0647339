//! Chooses the major of naga, by the rule by which gputest-runtime chooses that of wgpu.
//!
//! Code in `src/ir` then asks for `cfg(naga_since = "31")`, which holds for that major and all later ones.

/// Newest first.
const MAJORS: [&str; 3] = ["31", "30", "29"];

/// The major of the feature `naga-fallback`, which counts only if no other is on.
const FALLBACK: &str = "31";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let values = MAJORS.map(|major| format!("\"{major}\"")).join(", ");
    println!("cargo::rustc-check-cfg=cfg(naga, naga_since, values({values}))");

    let mut chosen = MAJORS.into_iter().find(|major| has_feature(major));
    if chosen.is_none() && has_feature("FALLBACK") {
        chosen = Some(FALLBACK);
    }
    // This crate is built before the runtime, so the message is about the runtime's features.
    let Some(chosen) = chosen else {
        println!(
            "cargo::error=gputest-runtime needs a major of wgpu: turn on one of its features {}",
            MAJORS.map(|major| format!("`wgpu-{major}`")).join(", ")
        );
        return;
    };
    println!("cargo::rustc-cfg=naga=\"{chosen}\"");
    for major in MAJORS.into_iter().skip_while(|major| *major != chosen) {
        println!("cargo::rustc-cfg=naga_since=\"{major}\"");
    }
}

fn has_feature(suffix: &str) -> bool {
    std::env::var_os(format!("CARGO_FEATURE_NAGA_{suffix}")).is_some()
}
