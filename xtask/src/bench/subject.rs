//! What is measured: a release build of the command, as `cargo install` gives it, and the bench
//! suite in the test profile, as users build theirs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use wait4::Wait4;
use xshell::{Shell, TempDir, cmd};

use crate::{root, setup};

const ARCHIVE: &str = "bench.tar.zst";

/// The targets are for one device, and a machine's GL adapter would be a second.
pub const VULKAN: [&str; 2] = ["--backend", "vulkan"];

pub struct Subject {
    pub program: PathBuf,
    /// The flags that find the suite.
    source: Vec<OsString>,
    /// The suite's workspace, unless it comes from an archive.
    workspace: Option<PathBuf>,
    scratch: TempDir,
}

pub struct Cost {
    pub seconds: f64,
    /// Of the command and the processes that it waited for. Other work on the machine adds little.
    pub processor_seconds: f64,
    /// The peak of the largest process that the command waited for.
    pub megabytes: f64,
}

/// A run in which every case passed.
pub struct Run {
    /// The first line of its results.
    pub header: Value,
    seconds: f64,
    cases: usize,
    notes: Vec<String>,
}

impl Subject {
    pub fn build(sh: &Shell) -> Result<Self> {
        setup::nextest(sh)?;
        setup::drivers(sh, setup::Need::AnyVulkanDriver);
        let _in_root = sh.push_dir(root());
        cmd!(sh, "cargo build --release --package cargo-gputest").run()?;
        let metadata: Value =
            serde_json::from_str(&cmd!(sh, "cargo metadata --no-deps --format-version 1").read()?)?;
        let target = Path::new(
            metadata["target_directory"]
                .as_str()
                .context("no target folder")?,
        );

        let workspace = root().join("xtask/bench-suite");
        sh.copy_file("Cargo.lock", &workspace)?;
        let manifest = workspace.join("Cargo.toml");
        cmd!(
            sh,
            "cargo test --no-run --manifest-path {manifest} --target-dir {target}"
        )
        .run()?;
        let subject = Self {
            program: target.join("release/cargo-gputest"),
            source: vec![
                "--manifest-path".into(),
                manifest.into(),
                "--target-dir".into(),
                target.into(),
            ],
            workspace: Some(workspace),
            scratch: sh.create_temp_dir()?,
        };
        subject.unlock();
        Ok(subject)
    }

    pub fn packed(sh: &Shell, directory: &Path) -> Result<Self> {
        Ok(Self {
            program: directory.join("cargo-gputest"),
            source: vec!["--archive-file".into(), directory.join(ARCHIVE).into()],
            workspace: None,
            scratch: sh.create_temp_dir()?,
        })
    }

    pub fn pack(&self, sh: &Shell, directory: &Path) -> Result<()> {
        sh.create_dir(directory)?;
        sh.copy_file(&self.program, directory)?;
        sh.copy_file(std::env::current_exe()?, directory)?;
        let archive = directory.join(ARCHIVE).display().to_string();
        self.cost(1, &["archive", "--archive-file", &archive])
            .map(drop)
    }

    /// Gives the workspace a lockfile, as a real one has, for every command to check.
    pub fn lock(&self, cases: usize) -> Result<()> {
        self.workspace
            .as_ref()
            .map_or(Ok(()), |_| self.cost(cases, &["lock"]).map(drop))
    }

    pub fn unlock(&self) {
        if let Some(workspace) = &self.workspace {
            std::fs::remove_file(workspace.join("gputest.lock")).ok();
        }
    }

    /// Makes `directory` a workspace with the same suite, whose gputest.toml is free to be written,
    /// and returns the flags that find it. An archive's cannot be changed.
    pub fn copy_workspace(&self, sh: &Shell, directory: &Path) -> Result<Option<Vec<OsString>>> {
        let Some(workspace) = &self.workspace else {
            return Ok(None);
        };
        let absolute = |path: PathBuf| Value::from(path.display().to_string()).to_string();
        let runtime = absolute(root().join("gputest-runtime"));
        let suite = absolute(workspace.join("tests/gpu.rs"));
        let manifest = sh
            .read_file(workspace.join("Cargo.toml"))?
            .replace(r#""../../gputest-runtime""#, &runtime)
            .replace("[[test]]", &format!("[[test]]\npath = {suite}"));
        sh.write_file(directory.join("Cargo.toml"), manifest)?;
        sh.copy_file(workspace.join("Cargo.lock"), directory)?;
        let own_manifest = workspace.join("Cargo.toml");
        let moved = |flag: &OsString| match flag {
            flag if *flag == *own_manifest => directory.join("Cargo.toml").into(),
            flag => flag.clone(),
        };
        Ok(Some(self.source.iter().map(moved).collect()))
    }

    /// Runs a command that must succeed, with `cases` small cases in the catalog.
    pub fn cost(&self, cases: usize, args: &[&str]) -> Result<Cost> {
        let cases = cases.to_string();
        self.cost_of(
            self.command()
                .args(args)
                .args(&self.source)
                .env("BENCH_CASES", cases),
        )
    }

    /// The program alone, for the commands that need no suite.
    pub fn command(&self) -> Command {
        Command::new(&self.program)
    }

    pub fn cost_of(&self, command: &mut Command) -> Result<Cost> {
        let log = self.scratch.path().join("stderr");
        command
            .stdout(Stdio::null())
            .stderr(std::fs::File::create(&log)?);
        let start = Instant::now();
        let ended = command.spawn()?.wait4()?;
        let seconds = start.elapsed().as_secs_f64();
        ensure!(
            ended.status.success(),
            "{command:?} failed:\n{}",
            std::fs::read_to_string(log)?
        );
        let processor_seconds = (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
        Ok(Cost {
            seconds,
            processor_seconds,
            megabytes: ended.rusage.maxrss as f64 / 1e6,
        })
    }

    pub fn run(&self, cases: usize, args: &[&str]) -> Result<Run> {
        let results = self
            .scratch
            .path()
            .join("results.jsonl")
            .display()
            .to_string();
        let args = [args, &VULKAN, &["--results", &results]].concat();
        let Cost { seconds, .. } = self.cost(cases, &args)?;
        let mut run = Run {
            header: Value::Null,
            seconds,
            cases: 0,
            notes: Vec::new(),
        };
        for line in std::fs::read_to_string(results)?.lines() {
            let line: Value = serde_json::from_str(line)?;
            if line["type"] == "run" {
                run.header = line.clone();
            }
            run.cases += usize::from(line["status"] == "pass");
            let notes = line["notes"].as_array().into_iter().flatten();
            run.notes
                .extend(notes.filter_map(Value::as_str).map(str::to_owned));
        }
        Ok(run)
    }
}

impl Run {
    pub fn rate(&self) -> f64 {
        self.cases as f64 / self.seconds
    }

    /// The numbers in the notes `NAME NUMBER`, in the order in which their cases ended.
    pub fn figures(&self, name: &str) -> Vec<f64> {
        let figure = |note: &String| note.strip_prefix(name)?.strip_prefix(' ')?.parse().ok();
        self.notes.iter().filter_map(figure).collect()
    }
}
