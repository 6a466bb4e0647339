//! `cargo xtask pictures`: the pictures of the manual, from real runs.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::bench::target_directory;
use crate::{gputest, root, setup};

/// The exit code of a run in which a case failed.
const FAILED: i32 = 100;

/// Leaves only the result that is open on a page.
const ONLY_THE_CASE: &str =
    "<style>header, section:not(#cases), #cases > :not(#list) { display: none }
    summary { outline: 0 !important }</style>";

struct Picture {
    name: &'static str,
    /// The flags of its run.
    flags: &'static [&'static str],
    /// The result that it shows alone, as an address names it.
    case: Option<&'static str>,
    height: u32,
}

const PICTURES: [Picture; 2] = [
    Picture {
        name: "failure",
        flags: &["-b", "vulkan-sw0", "-o", "blur(rows=13,columns=45)"],
        case: Some("kernels::gpu+vulkan-sw0::blur(rows=13,columns=45)"),
        height: 556,
    },
    Picture {
        name: "report",
        flags: &["-b", "vulkan-sw0,gl-sw0", "--sanitize"],
        case: None,
        height: 810,
    },
];

pub fn make(sh: &Shell) -> Result<()> {
    setup::nextest(sh)?;
    setup::drivers(sh, setup::Need::SoftwareDrivers);
    setup::browser(sh);
    sh.change_dir(root());
    let browser = setup::browser_program(sh)?;
    // With the same versions and target directory, the dependencies are not built again.
    sh.set_var("CARGO_TARGET_DIR", target_directory(sh)?);
    sh.copy_file("Cargo.lock", "xtask/pictured-suite")?;
    let directory = sh.create_dir("docs/pictures")?;
    sh.change_dir("xtask/pictured-suite");

    let scratch = sh.create_temp_dir()?;
    let results = scratch.path().join("results.jsonl");
    let page = scratch.path().join("report.html");
    let profile = scratch.path().join("profile");
    // The pages show the command that a user types.
    let command = || gputest(sh).env_remove("GPUTEST_COMMAND");
    for Picture {
        name,
        flags,
        case,
        height,
    } in PICTURES
    {
        let run = command().args(flags).arg("--results").arg(&results);
        let status = std::process::Command::from(run).status()?;
        ensure!(
            status.code() == Some(FAILED),
            "the run for `{name}` should have failed for its bugs, but ended with {status}"
        );
        let report = command().arg("report").arg(&results);
        report.arg("--html").arg(&page).run()?;
        let mut address = String::new();
        if let Some(case) = case {
            address = format!("#case={case}");
            sh.write_file(&page, sh.read_file(&page)? + ONLY_THE_CASE)?;
        }

        let picture = directory.join(name).with_extension("png");
        let height = height.to_string();
        // Chromium's sandbox does not start as root, and the page is our own.
        cmd!(
            sh,
            "{browser} --headless --no-sandbox --disable-gpu --hide-scrollbars
                --disable-background-networking --disable-component-update
                '--host-resolver-rules=MAP * ~NOTFOUND' --user-data-dir={profile}
                --window-size=1100,{height} --screenshot={picture} file://{page}{address}"
        )
        .ignore_stderr()
        .run()?;
    }
    Ok(())
}
