//! A private copy of the fixture workspace, and the real programs to run in it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const CLI: &str = env!("CARGO_BIN_EXE_cargo-gputest");

/// The label of lavapipe. Tests name it, so that they do the same on a machine that has a GPU.
pub const DEVICE: &str = "vulkan-sw0";

/// A directory in which to run commands, which is removed when this is dropped.
pub struct Workspace {
    directory: TempDir,
    /// The commands' `TMPDIR`, so that what they leave behind can be seen.
    temp: TempDir,
    variables: Vec<(String, String)>,
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The root of this project's own workspace.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

impl Workspace {
    /// A directory with only our Cargo.lock, so that a crate made in it resolves as ours do.
    pub fn empty() -> Self {
        // The path must be short, since a run makes its sockets below it.
        let temp = tempfile::tempdir_in("/tmp").unwrap();
        let workspace = Self {
            directory: TempDir::new().unwrap(),
            temp,
            variables: Vec::new(),
        };
        fs::copy(
            repository().join("Cargo.lock"),
            workspace.path("Cargo.lock"),
        )
        .unwrap();
        workspace
    }

    /// The packages `kernels`, which is the default, and `faulty`.
    pub fn fixture() -> Self {
        let workspace = Self::empty();
        copy_tree(
            &repository().join("cargo-gputest/tests/fixture"),
            &workspace.path(""),
        );
        let runtime = repository().join("gputest-runtime");
        let dependency = format!("[workspace.dependencies]\ngputest-runtime.path = {runtime:?}\n");
        workspace.write(
            "Cargo.toml",
            workspace.read("Cargo.toml") + &dependency + PROFILES,
        );
        workspace
    }

    /// The fixture with one member, which may be one that it otherwise leaves out.
    pub fn package(name: &str) -> Self {
        let workspace = Self::fixture();
        let manifest = workspace.read("Cargo.toml");
        let others = manifest.lines().filter(|line| !line.contains("members = "));
        let manifest = others.collect::<Vec<_>>().join("\n");
        let members = format!("[workspace]\nmembers = ['{name}']");
        workspace.write("Cargo.toml", manifest.replace("[workspace]", &members));
        workspace
    }

    /// Sets an environment variable for every later command.
    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.variables.push((variable.to_owned(), value.to_owned()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Prepares any program, with none of the variables by which CI and the outer nextest would steer it.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars() {
            if steers_a_run(&name) {
                command.env_remove(name);
            }
        }
        // With our directory first, `cargo gputest` finds the program under test.
        let path = std::env::var("PATH").unwrap();
        command.env(
            "PATH",
            format!("{}:{path}", Path::new(CLI).parent().unwrap().display()),
        );
        // Every copy shares one build, which stays fresh because copies keep their files' times.
        command.env(
            "CARGO_TARGET_DIR",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("fixture"),
        );
        command
            .env("TMPDIR", self.temp.path())
            .env("GPUTEST_BACKEND", DEVICE);
        command.envs(self.variables.iter().cloned());
        command
            .current_dir(self.directory.path())
            .stdin(Stdio::null());
        command
    }

    /// Runs a line as a user would type it, through a real shell.
    pub fn shell(&self, line: &str) -> Ran {
        Ran::of(self.command("/bin/sh").args(["-c", line]))
    }

    /// Runs `cargo gputest ARGS`, with `args` split as a shell would.
    pub fn gputest(&self, args: &str) -> Ran {
        Ran::of(self.command(CLI).args(shlex::split(args).unwrap()))
    }

    /// Runs cases on lavapipe, and writes `results.jsonl`.
    pub fn run(&self, args: &str) -> Ran {
        self.gputest(&format!("-b {DEVICE} --results results.jsonl {args}"))
    }

    /// Gives the lines that `cargo gputest list ARGS` prints.
    pub fn list(&self, args: &str) -> Vec<String> {
        self.gputest(&format!("list {args}"))
            .exits(0)
            .stdout
            .lines()
            .map(str::to_owned)
            .collect()
    }

    /// The lines of a results file: its header, then its cases.
    pub fn results(&self, name: &str) -> (Value, Vec<Value>) {
        let text = self.read(name);
        let mut lines = text.lines().map(|line| serde_json::from_str(line).unwrap());
        (lines.next().unwrap(), lines.collect())
    }

    /// Each case of the last [`Self::run`], by name.
    pub fn records(&self) -> BTreeMap<String, Value> {
        let (_header, cases) = self.results("results.jsonl");
        let mut records = BTreeMap::new();
        for case in cases {
            records.insert(case["name"].as_str().unwrap().to_owned(), case);
        }
        records
    }

    /// `NAME STATUS` for each case of the last [`Self::run`], sorted.
    pub fn statuses(&self) -> Vec<String> {
        let mut statuses = Vec::new();
        for (name, case) in self.records() {
            statuses.push(format!("{name} {}", case["status"].as_str().unwrap()));
        }
        statuses
    }

    /// What the cases of `faulty` logged, each with its process id.
    pub fn events(&self) -> Vec<(String, u32)> {
        let log = fs::read_to_string(self.path("events")).unwrap_or_default();
        let mut events = Vec::new();
        for line in log.lines() {
            if let Some((event, process)) = line.split_once(' ') {
                events.push((event.to_owned(), process.parse().unwrap()));
            }
        }
        events
    }

    /// Lists what is in the commands' `TMPDIR`.
    pub fn temp_files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.temp.path())
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect()
    }

    /// The command lines of the live processes that this workspace's commands started.
    pub fn processes(&self) -> Vec<String> {
        // They inherit a `TMPDIR` that no other has, even those whose parent has gone.
        let mark = format!("TMPDIR={}\0", self.temp.path().display());
        let mut command_lines = Vec::new();
        for entry in fs::read_dir("/proc").unwrap().flatten() {
            let process = entry.path();
            if read_or_empty(&process.join("environ")).contains(&mark) {
                command_lines.push(read_or_empty(&process.join("cmdline")));
            }
        }
        command_lines
    }

    /// Asserts that the commands have left no process and no temporary file.
    #[track_caller]
    pub fn assert_nothing_left(&self) {
        // A watchdog does its work only after its command has ended.
        eventually(|| self.processes().is_empty() && self.temp_files().is_empty());
        assert_eq!(self.processes(), Vec::<String>::new());
        assert_eq!(self.temp_files(), Vec::<PathBuf>::new());
    }
}

/// The profiles of the real workspace, for the crates that the tests make.
pub const PROFILES: &str = r#"
[profile.dev]
opt-level = 1
debug = false
lto = "off"
"#;

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no `{text}` in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stderr.contains(text),
            "`{text}` is in:\n{}",
            self.stderr
        );
        self
    }

    /// Asserts that stdout holds `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no `{text}` in:\n{}",
            self.stdout
        );
        self
    }

    /// The first command that it offered for repeating a failure.
    pub fn rerun(&self) -> &str {
        self.stderr
            .lines()
            .find_map(|line| line.trim().strip_prefix("rerun: "))
            .unwrap()
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

/// Waits for a condition, and gives up long after any healthy machine would have met it.
pub fn eventually(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Whether an environment variable would change what the programs under test do.
fn steers_a_run(name: &str) -> bool {
    let prefixes = ["NEXTEST", "__NEXTEST", "GPUTEST", "GITHUB_"];
    let names = ["CI", "CARGO", "CARGO_TERM_COLOR", "RUST_BACKTRACE"];
    prefixes.iter().any(|prefix| name.starts_with(prefix)) || names.contains(&name)
}

/// Reads a file of a process, which may have ended since it was listed.
fn read_or_empty(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// Copies a directory, and keeps the times of its files.
fn copy_tree(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap() {
        let entry = entry.unwrap();
        let metadata = entry.metadata().unwrap();
        let copy = to.join(entry.file_name());
        if metadata.is_dir() {
            copy_tree(&entry.path(), &copy);
        } else {
            fs::copy(entry.path(), &copy).unwrap();
            let file = fs::File::open(copy).unwrap();
            file.set_modified(metadata.modified().unwrap()).unwrap();
        }
    }
}
