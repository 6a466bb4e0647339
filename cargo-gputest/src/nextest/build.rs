//! Building, archiving and unpacking test binaries.

use std::path::Path;

use nextest_metadata::{BinaryListSummary, NextestExitCode};

use super::binaries::{Build, Unpacked};
use super::{Nextest, SHOWN_ABOVE, filterset, parse_json, stdout_of, tool_config_flag};
use crate::args::CargoArgs;
use crate::error::Error;
use crate::{files, interrupt};

/// Builds, with cargo's messages on our stderr. `None` means that the build failed.
pub fn build(
    nextest: &Nextest,
    cargo: &CargoArgs,
    targets: &[String],
) -> Result<Option<BinaryListSummary>, Error> {
    let mut command = nextest.command("list");
    // A full listing would run the binaries, of which some may not be ours.
    command.args(["--list-type=binaries-only", "--message-format=json"]);
    command.args(cargo.flags("--cargo-profile")).args(targets);
    let output = interrupt::output(&mut command).map_err(Error::system("run cargo-nextest"))?;
    match output.status.code() {
        Some(NextestExitCode::OK) => Ok(Some(parse_json(&output.stdout)?)),
        Some(NextestExitCode::BUILD_FAILED | NextestExitCode::CARGO_METADATA_FAILED) => Ok(None),
        _ => Err(Error::NextestFailed {
            action: "start the build",
            output: SHOWN_ABOVE.to_owned(),
        }),
    }
}

/// Archives the build's binaries, and the directory `extra` below its target directory.
pub fn archive(
    nextest: &Nextest,
    build: &Build,
    cargo: &CargoArgs,
    targets: &[String],
    extra: &str,
    file: &Path,
) -> Result<(), Error> {
    // This is a profile of our own, since the user's list of extra files would replace ours.
    let config = build.target_dir().join(extra).with_extension("toml");
    let include =
        format!("{{ path = \"{extra}\", relative-to = \"target\", on-missing = \"error\" }}");
    files::write(
        &config,
        format!("[profile.gputest-archive]\narchive.include = [{include}]\n"),
    )?;

    let mut command = nextest.command("archive");
    command.arg(tool_config_flag(&config));
    command.arg("--profile=gputest-archive");
    // The flags for cargo may build more than the suites.
    for id in build.binaries.rust_binaries.keys() {
        command.arg(format!(
            "--filterset={}",
            filterset::whole_suite(id.as_str())
        ));
    }
    command.args(cargo.flags("--cargo-profile")).args(targets);
    command.arg("--archive-file").arg(file);
    stdout_of(&mut command, "write the archive")?;
    Ok(())
}

/// Unpacks an archive into `directory`. `root`, below the target directory in it, is to stand in
/// for the workspace root.
pub fn unpack(
    nextest: &Nextest,
    file: &Path,
    directory: &Path,
    root: &str,
) -> Result<Build, Error> {
    // nextest wants a manifest in the directory that it is to take for the workspace.
    files::write(&directory.join("Cargo.toml"), "")?;
    // Listing the binaries unpacks the archive, and runs none of them.
    let mut command = nextest.command("list");
    command.args([
        "--list-type=binaries-only",
        "--profile=default",
        "--archive-format=tar-zst",
    ]);
    command.arg("--archive-file").arg(file);
    command
        .arg("--extract-to")
        .arg(directory)
        .arg("--workspace-remap")
        .arg(directory);
    stdout_of(&mut command, "unpack it").map_err(|cause| Error::Archive {
        path: file.to_owned(),
        cause: cause.to_string(),
    })?;

    let target_dir = directory.join("target");
    let binaries = files::read(&target_dir.join("nextest/binaries-metadata.json"))?;
    Ok(Build {
        binaries: parse_json(binaries.as_bytes())?,
        cargo_metadata: files::read(&target_dir.join("nextest/cargo-metadata.json"))?,
        unpacked: Some(Unpacked {
            workspace_root: target_dir.join(root),
            target_dir,
        }),
    })
}
