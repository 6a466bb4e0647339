//! The built-in kernels beside ggml's Vulkan backend, on the same cases and with the host's clock.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Cmd, Shell, cmd};

use super::kernels;
use super::runner::{VULKAN, target_directory};
use super::table::{Table, Target};
use crate::root;

const ARCHIVE: &str = "ggml.tar.zst";

const LIBRARIES_VARIABLE: &str = "GGML_LIB_DIR";

/// The types of weights but f32 and bf16, which the cooperative path cannot round to f16.
const NARROW_TYPES: [&str; 14] = [
    "f16", "q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "q2_K", "q3_K", "q4_K", "q5_K", "q6_K",
    "iq4_nl", "iq4_xs", "mxfp4",
];

/// One case that both sides run.
struct Work {
    label: String,
    /// The name of the case, without its closing parenthesis.
    opening: String,
    /// How many times ggml computes it in one graph, which then lasts for some milliseconds.
    times: u8,
    /// The least speed, as a share of ggml's.
    target: f64,
    /// Whether ggml is kept to the cooperative matrices that wgpu can reach too.
    is_khr_only: bool,
}

fn product(type_a: &str, n: usize, target: f64) -> Work {
    Work {
        label: format!("MUL_MAT, {type_a}, n={n}"),
        opening: format!(
            "MUL_MAT(type_a={type_a},type_b=f32,m=4096,n={n},k=14336,bs=[1,1],nr=[1,1],per=[0,1,2,3]"
        ),
        times: if n == 1 { 250 } else { 50 },
        target,
        is_khr_only: false,
    }
}

fn attention(queries: usize, is_khr_only: bool) -> Work {
    let peer = if is_khr_only { " (KHR)" } else { "" };
    Work {
        label: format!("FLASH_ATTN_EXT, nb={queries}{peer}"),
        opening: format!(
            "FLASH_ATTN_EXT(hsk=128,hsv=128,nh=8,nr23=[4,1],kv=4096,nb={queries},mask=1,type_K=f16,type_V=f16"
        ),
        times: if queries == 1 { 250 } else { 50 },
        target: 1.0,
        is_khr_only,
    }
}

fn works() -> Vec<Work> {
    let mut works = Vec::from(NARROW_TYPES.map(|type_a| product(type_a, 512, 1.2)));
    works.extend([product("f32", 1, 1.0), product("bf16", 1, 1.0)]);
    works.extend(NARROW_TYPES.map(|type_a| product(type_a, 1, 1.0)));
    for queries in [1, 512] {
        works.extend([attention(queries, true), attention(queries, false)]);
    }
    works
}

pub fn is_installed() -> bool {
    std::env::var_os(LIBRARIES_VARIABLE).is_some()
}

/// Writes the example's suite to an archive in `directory`, if there is a ggml to list it with.
pub fn pack(sh: &Shell, program: &Path, directory: &Path) -> Result<()> {
    if is_installed() {
        let source = source_flags(sh, None)?;
        let archive = directory.join(ARCHIVE);
        cmd!(sh, "{program} archive {source...} --archive-file {archive}")
            .quiet()
            .run()?;
    }
    Ok(())
}

pub fn measure(sh: &Shell, program: &Path, packed: Option<&Path>, table: &mut Table) -> Result<()> {
    ensure!(
        is_installed(),
        "set {LIBRARIES_VARIABLE} to the folder that holds libggml-base and libggml-vulkan"
    );
    let our_source = &kernels::source_flags(packed);
    let their_source = &source_flags(sh, packed)?;
    // Only the device's work is timed, so a release build would gain nothing.
    let profile = if packed.is_none() {
        &["--profile", "test"][..]
    } else {
        &[]
    };
    let perf = || {
        cmd!(
            sh,
            "{program} perf --adhoc --host-clock --format json {profile...}"
        )
    };

    for work in works() {
        let Work { opening, times, .. } = &work;
        let ours = perf()
            .args(our_source)
            .args(VULKAN)
            .arg(format!("{opening})"));
        let mut theirs = perf()
            .args(their_source)
            .arg(format!("{opening},backend=vulkan,times={times})"));
        if work.is_khr_only {
            theirs = theirs.env("GGML_VK_DISABLE_COOPMAT2", "1");
        }
        let our_time = microseconds(ours)?;
        let their_time = microseconds(theirs)? / f64::from(*times);
        table.row(&format!("{}, µs", work.label), our_time, Target::None);
        let what = format!("  ggml's {their_time:.1} µs, over that");
        table.row(&what, their_time / our_time, Target::AtLeast(work.target));
    }
    Ok(())
}

/// The time of the one case that a `perf` command selects.
fn microseconds(command: Cmd<'_>) -> Result<f64> {
    let output = command.ignore_status().output()?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "the run failed:\n{stderr}");
    let rows: Value = serde_json::from_slice(&output.stdout)?;
    let seconds = rows[0]["seconds"]
        .as_f64()
        .context("the run timed nothing")?;
    Ok(seconds * 1e6)
}

/// The flags that find the example's suite: in the directory `packed`, or else in this checkout.
fn source_flags(sh: &Shell, packed: Option<&Path>) -> Result<Vec<OsString>> {
    if let Some(directory) = packed {
        return Ok(vec![
            "--archive-file".into(),
            directory.join(ARCHIVE).into(),
        ]);
    }
    Ok(vec![
        "--manifest-path".into(),
        root().join("examples/ggml/Cargo.toml").into(),
        "--target-dir".into(),
        target_directory(sh)?.into(),
    ])
}
