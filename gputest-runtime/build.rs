//! Chooses the major of wgpu: the newest whose feature is on.
//!
//! Code in `src/compat` then asks for `cfg(wgpu = "30")`, or for `cfg(wgpu_since = "30")`, which
//! holds for that major and all later ones.

/// Newest first.
const MAJORS: [&str; 3] = ["31", "30", "29"];

/// The major of the feature `wgpu-fallback`, which counts only if no other is on.
const FALLBACK: &str = "31";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let values = MAJORS.map(|major| format!("\"{major}\"")).join(", ");
    println!("cargo::rustc-check-cfg=cfg(wgpu, wgpu_since, values({values}))");

    let mut chosen = MAJORS.into_iter().find(|major| has_feature(major));
    if chosen.is_none() && has_feature("FALLBACK") {
        chosen = Some(FALLBACK);
    }
    let Some(chosen) = chosen else {
        println!(
            "cargo::error=gputest-runtime needs a major of wgpu: turn on one of its features {}",
            MAJORS.map(|major| format!("`wgpu-{major}`")).join(", ")
        );
        return;
    };
    println!("cargo::rustc-env=GPUTEST_WGPU_MAJOR={chosen}");
    println!("cargo::rustc-cfg=wgpu=\"{chosen}\"");
    for major in MAJORS.into_iter().skip_while(|major| *major != chosen) {
        println!("cargo::rustc-cfg=wgpu_since=\"{major}\"");
    }
}

fn has_feature(suffix: &str) -> bool {
    std::env::var_os(format!("CARGO_FEATURE_WGPU_{suffix}")).is_some()
}
