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

/// Runs the command on the bench suite, and measures it.
pub struct Runner {
    pub program: PathBuf,
    /// The flags that find the suite.
    source: Vec<OsString>,
    /// The suite's workspace, unless it comes from an archive.
    workspace: Option<PathBuf>,
    scratch: TempDir,
}

/// What one command took.
pub struct Cost {
    pub seconds: f64,
    /// The time of the command and of the processes that it waited for. Other work on the machine
    /// adds little to it.
    pub processor_seconds: f64,
    /// The peak of the largest process that the command waited for.
    pub megabytes: f64,
}

impl Cost {
    /// Measures `tries` times, and gives the cost whose time is the median.
    pub fn median_of(tries: usize, measure: impl Fn() -> Result<Self>) -> Result<Self> {
        let mut costs = Vec::new();
        for _ in 0..tries {
            costs.push(measure()?);
        }
        costs.sort_by(|left, right| left.seconds.total_cmp(&right.seconds));
        Ok(costs.swap_remove(tries / 2))
    }
}

/// A run in which every case passed.
pub struct Run {
    /// The first line of its results.
    pub header: Value,
    seconds: f64,
    cases: usize,
    notes: Vec<String>,
}

impl Runner {
    /// Builds the command and the suite from this checkout.
    pub fn build(sh: &Shell) -> Result<Self> {
        setup::nextest(sh)?;
        setup::drivers(sh, setup::Need::AnyVulkanDriver);
        let _in_root = sh.push_dir(root());
        cmd!(sh, "cargo build --release --package cargo-gputest").run()?;
        let target = &target_directory(sh)?;

        let workspace = root().join("xtask/bench-suite");
        // With the same versions and target directory, the dependencies are not built again.
        sh.copy_file("Cargo.lock", &workspace)?;
        let manifest = workspace.join("Cargo.toml");
        cmd!(
            sh,
            "cargo test --no-run --manifest-path {manifest} --target-dir {target}"
        )
        .run()?;
        let runner = Self {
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
        runner.unlock();
        Ok(runner)
    }

    /// Takes the command and the suite from what [`Self::pack`] wrote to `directory`.
    pub fn packed(sh: &Shell, directory: &Path) -> Result<Self> {
        Ok(Self {
            program: directory.join("cargo-gputest"),
            source: vec!["--archive-file".into(), directory.join(ARCHIVE).into()],
            workspace: None,
            scratch: sh.create_temp_dir()?,
        })
    }

    /// Writes the command, the suite and xtask itself to `directory`.
    pub fn pack(&self, sh: &Shell, directory: &Path) -> Result<()> {
        sh.create_dir(directory)?;
        sh.copy_file(&self.program, directory)?;
        sh.copy_file(std::env::current_exe()?, directory)?;
        let archive = directory.join(ARCHIVE).display().to_string();
        self.cost(1, &["archive", "--archive-file", &archive])?;
        Ok(())
    }

    /// Gives the workspace a lockfile, as a real one has, for every command to check.
    pub fn lock(&self, cases: usize) -> Result<()> {
        if self.workspace.is_some() {
            self.cost(cases, &["lock"])?;
        }
        Ok(())
    }

    /// Removes the lockfile, which fits only one number of cases.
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
        let runtime = quoted(&root().join("gputest-runtime"));
        let suite = quoted(&workspace.join("tests/gpu.rs"));
        let manifest = sh
            .read_file(workspace.join("Cargo.toml"))?
            .replace(r#""../../gputest-runtime""#, &runtime)
            .replace("[[test]]", &format!("[[test]]\npath = {suite}"));
        sh.write_file(directory.join("Cargo.toml"), manifest)?;
        sh.copy_file(workspace.join("Cargo.lock"), directory)?;

        let own_manifest = workspace.join("Cargo.toml");
        let mut source = self.source.clone();
        for argument in &mut source {
            if *argument == own_manifest {
                *argument = directory.join("Cargo.toml").into();
            }
        }
        Ok(Some(source))
    }

    /// Runs a command that must succeed, with `cases` small cases in the catalog.
    pub fn cost(&self, cases: usize, args: &[&str]) -> Result<Cost> {
        let mut command = self.command();
        command
            .args(args)
            .args(&self.source)
            .env("BENCH_CASES", cases.to_string());
        self.cost_of(&mut command)
    }

    /// The program alone, for the commands that need no suite.
    pub fn command(&self) -> Command {
        Command::new(&self.program)
    }

    /// Runs any command, which must succeed.
    pub fn cost_of(&self, command: &mut Command) -> Result<Cost> {
        let log = self.log();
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

    /// The file that has the standard error of the last command.
    fn log(&self) -> PathBuf {
        self.scratch.path().join("stderr")
    }

    /// Runs `fuzz` on Vulkan, and gives the names that passed in a second.
    pub fn fuzz_rate(&self, args: &[&str]) -> Result<f64> {
        let cost = self.cost(1, &[&["fuzz"], args, &VULKAN].concat())?;
        let log = std::fs::read_to_string(self.log())?;
        let (before, _) = log
            .split_once(" passed,")
            .context("`fuzz` printed no summary")?;
        let passed: f64 = before.rsplit(' ').next().unwrap_or_default().parse()?;
        Ok(passed / cost.seconds)
    }

    /// Runs cases on Vulkan, with `cases` small cases in the catalog, and reads their results.
    pub fn run(&self, cases: usize, args: &[&str]) -> Result<Run> {
        let results = self
            .scratch
            .path()
            .join("results.jsonl")
            .display()
            .to_string();
        let args = [args, &VULKAN, &["--results", &results]].concat();
        let Cost { seconds, .. } = self.cost(cases, &args)?;
        Run::from_results(&std::fs::read_to_string(results)?, seconds)
    }
}

pub fn target_directory(sh: &Shell) -> Result<PathBuf> {
    let metadata = cmd!(sh, "cargo metadata --no-deps --format-version 1").read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let directory = metadata["target_directory"].as_str();
    Ok(directory
        .context("`cargo metadata` names no target directory")?
        .into())
}

/// A path as a string for a manifest. TOML reads the escapes that JSON writes.
fn quoted(path: &Path) -> String {
    Value::from(path.display().to_string()).to_string()
}

impl Run {
    fn from_results(results: &str, seconds: f64) -> Result<Self> {
        let mut run = Self {
            header: Value::Null,
            seconds,
            cases: 0,
            notes: Vec::new(),
        };
        for line in results.lines() {
            let record: Value = serde_json::from_str(line)?;
            if record["status"] == "pass" {
                run.cases += 1;
            }
            if let Some(notes) = record["notes"].as_array() {
                let texts = notes.iter().filter_map(Value::as_str);
                run.notes.extend(texts.map(str::to_owned));
            }
            if record["type"] == "run" {
                run.header = record;
            }
        }
        Ok(run)
    }

    /// The cases that passed in a second.
    pub fn rate(&self) -> f64 {
        self.cases as f64 / self.seconds
    }

    /// The numbers in the notes `NAME NUMBER`, in the order in which their cases ended.
    pub fn figures(&self, name: &str) -> Vec<f64> {
        let prefix = format!("{name} ");
        self.notes
            .iter()
            .filter_map(|note| note.strip_prefix(&prefix))
            .filter_map(|number| number.parse().ok())
            .collect()
    }
}
