//! `nextest run`.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use gputest_metadata::protocol::{RUN_DIR_VARIABLE, RunDir, SHADER_DIR_VARIABLE};
use nextest_metadata::{NextestExitCode, TestListSummary};

use super::{
    Build, Nextest, SHOWN_ABOVE, Schedule, UserArgs, parse_json, stdout_of, tool_config_flag,
};
use crate::error::Error;
use crate::files;
use crate::terminal::Relay;
use crate::terminal::trace::ProcessTrace;

const FAIL_FAST_FLAGS: [&str; 5] = [
    "--fail-fast",
    "--no-fail-fast",
    "--max-fail",
    "--ff",
    "--nff",
];

/// The file that takes nextest's stderr, unless the user is to see that.
const HIDDEN_LOG: &str = "nextest.log";

/// The files that take nextest's two streams if the user is to see them.
const SHOWN_STDOUT: &str = "nextest.stdout";
const SHOWN_STDERR: &str = "nextest.stderr";

/// How much of the end of the hidden log a message may quote.
const MOST_QUOTED_LINES: usize = 60;
const MOST_QUOTED_BYTES: u64 = 64 << 10;

/// One `nextest run`.
pub struct Run<'a> {
    pub nextest: &'a Nextest,
    pub build: &'a Build,
    pub run_dir: &'a RunDir,
    pub user: &'a UserArgs,
}

impl Run<'_> {
    /// Gives the suite and name of each listed test that the user's filtersets match.
    pub fn tests_in_user_filtersets(&self) -> Result<BTreeSet<(String, String)>, Error> {
        let mut command = self.command("list")?;
        command.args(["--message-format=json", "--ignore-default-filter"]);
        for filterset in &self.user.filtersets {
            command.arg(format!("--filterset={filterset}"));
        }
        let json = stdout_of(&mut command, "apply the filterset after `--`")?;
        let listing: TestListSummary = parse_json(&json)?;

        let mut tests = BTreeSet::new();
        for (id, suite) in listing.rust_suites {
            for (name, test) in suite.test_cases {
                if test.filter_match.is_match() {
                    tests.insert((id.to_string(), name.to_string()));
                }
            }
        }
        Ok(tests)
    }

    /// Starts nextest, to run each listed test that `filterset` matches `repeat` times.
    pub fn start(
        &self,
        schedule: &Schedule,
        filterset: Option<&str>,
        repeat: u32,
    ) -> Result<(Child, ProcessTrace), Error> {
        let config = self.file("nextest.toml");
        files::write(&config, schedule.to_toml())?;
        let mut command = self.command("run")?;
        command.arg(tool_config_flag(&config)).stdin(Stdio::null());
        if let Some(filterset) = filterset {
            command.arg(format!("--filterset={filterset}"));
        }
        // Every planned case is to run, whatever the user's configuration says. nextest refuses a
        // flag that is given twice.
        if !self.user.has_any(&["--ignore-default-filter"]) {
            command.arg("--ignore-default-filter");
        }
        if !self.user.has_any(&FAIL_FAST_FLAGS) {
            command.arg("--no-fail-fast");
        }
        if repeat > 1 {
            command.arg(format!("--stress-count={repeat}"));
        }
        if self.user.has_any(&["--no-capture", "--nocapture"]) {
            // This tells the suites that nextest does not hold what they print.
            command.env("NEXTEST_NO_CAPTURE", "true");
        }
        // Starting each test through a copy of nextest would take four times as long as the case.
        if std::env::var_os("NEXTEST_DOUBLE_SPAWN").is_none() {
            command.env("NEXTEST_DOUBLE_SPAWN", "0");
        }
        self.redirect_output(&mut command)?;
        command.args(&self.user.rest);

        let trace = ProcessTrace::start(&command);
        let child = command
            .spawn()
            .map_err(Error::system("run cargo-nextest"))?;
        Ok((child, trace))
    }

    fn redirect_output(&self, command: &mut Command) -> Result<(), Error> {
        if self.user.shows_nextest() {
            // Tests' words are in this output, so it cannot go straight to our own streams.
            command.stdout(files::create(&self.file(SHOWN_STDOUT))?);
            command.stderr(files::create(&self.file(SHOWN_STDERR))?);
        } else {
            // As variables, these give way to the user's flags without a clash.
            command
                .env("NEXTEST_STATUS_LEVEL", "none")
                .env("NEXTEST_FINAL_STATUS_LEVEL", "none")
                .env("NEXTEST_SUCCESS_OUTPUT", "never")
                .env("NEXTEST_FAILURE_OUTPUT", "final");
            command.stderr(files::create(&self.file(HIDDEN_LOG))?);
        }
        Ok(())
    }

    /// Makes what shows nextest's output once it has started, if the user asked to see that.
    pub fn relays(&self) -> Result<Vec<Relay>, Error> {
        if !self.user.shows_nextest() {
            return Ok(Vec::new());
        }
        Ok(vec![
            Relay::to_stdout(&self.file(SHOWN_STDOUT))?,
            Relay::to_stderr(&self.file(SHOWN_STDERR))?,
        ])
    }

    /// Whether nextest found fault with a test. Any other failure of its own is an error.
    pub fn saw_failures(&self, status: ExitStatus) -> Result<bool, Error> {
        match status.code() {
            Some(NextestExitCode::OK | NextestExitCode::NO_TESTS_RUN) => Ok(false),
            Some(NextestExitCode::TEST_RUN_FAILED | NextestExitCode::INCOMPLETE_RUN) => Ok(true),
            // It was killed. That leaves cases without a record, and those are reported.
            None => Ok(true),
            Some(_) => Err(Error::NextestFailed {
                action: "run the tests",
                output: self.last_output(),
            }),
        }
    }

    /// Gives the last of what nextest printed, unless the user has seen it.
    pub fn last_output(&self) -> String {
        // There is no such log if the output was shown.
        let Ok(tail) = read_tail(&self.file(HIDDEN_LOG), MOST_QUOTED_BYTES) else {
            return SHOWN_ABOVE.to_owned();
        };
        let tail = String::from_utf8_lossy(&tail);
        let lines: Vec<&str> = tail.lines().collect();
        let first = lines.len().saturating_sub(MOST_QUOTED_LINES);
        lines[first..].join("\n")
    }

    fn file(&self, name: &str) -> PathBuf {
        self.run_dir.0.join(name)
    }

    fn command(&self, subcommand: &str) -> Result<Command, Error> {
        let mut command = self.nextest.command(subcommand);
        self.build.add_to_command(&mut command, &self.run_dir.0)?;
        command.env(RUN_DIR_VARIABLE, &self.run_dir.0);
        command.env(SHADER_DIR_VARIABLE, self.build.shader_dir());
        Ok(command)
    }
}

/// Reads at most the last `length` bytes of a file.
fn read_tail(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let start = file.metadata()?.len().saturating_sub(length);
    file.seek(SeekFrom::Start(start))?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail)?;
    Ok(tail)
}
