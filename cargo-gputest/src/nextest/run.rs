//! `nextest run`, and the user's own arguments for it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};

use gputest_metadata::protocol::{RUN_DIR_VARIABLE, RunDir};
use nextest_metadata::{NextestExitCode, TestListSummary};

use super::{Build, Nextest, Schedule, parse, stdout_of, tool_config_flag};
use crate::error::Error;
use crate::files;
use crate::terminal::Relay;

/// With any of these the user wants to see what nextest prints.
const DISPLAY_FLAGS: [&str; 10] = [
    "--no-capture",
    "--nocapture",
    "--status-level",
    "--final-status-level",
    "--success-output",
    "--failure-output",
    "--show-progress",
    "--verbose",
    "--help",
    "-h",
];

const FAIL_FAST_FLAGS: [&str; 5] = [
    "--fail-fast",
    "--no-fail-fast",
    "--max-fail",
    "--ff",
    "--nff",
];

/// What the user put after `--`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UserArgs {
    /// Kept apart because nextest would take their union with ours.
    pub filtersets: Vec<String>,
    rest: Vec<String>,
}

/// One `nextest run`.
pub struct Run<'a> {
    pub nextest: &'a Nextest,
    pub build: &'a Build,
    pub run_dir: &'a RunDir,
    pub user: &'a UserArgs,
}

impl UserArgs {
    pub fn new(args: &[String]) -> Self {
        let mut user = Self::default();
        let mut args = args.iter().peekable();
        while let Some(arg) = args.next() {
            let attached = ["--filterset", "--filter-expr", "-E"]
                .iter()
                .find_map(|flag| arg.strip_prefix(flag));
            match attached {
                Some("") if args.peek().is_some() => user.filtersets.extend(args.next().cloned()),
                Some("") | None => user.rest.push(arg.clone()),
                Some(value) => user
                    .filtersets
                    .push(value.trim_start_matches('=').to_owned()),
            }
        }
        user
    }

    pub fn shows_nextest(&self) -> bool {
        self.has(&DISPLAY_FLAGS)
    }

    fn has(&self, flags: &[&str]) -> bool {
        self.rest
            .iter()
            .any(|arg| flags.contains(&arg.split('=').next().unwrap_or(arg)))
    }
}

impl Run<'_> {
    /// The suite and name of each listed test that the user's filtersets match.
    pub fn users_matches(&self) -> Result<BTreeSet<(String, String)>, Error> {
        let mut command = self.command("list")?;
        command.args(["--message-format=json", "--ignore-default-filter"]);
        command.args(
            self.user
                .filtersets
                .iter()
                .map(|filterset| format!("--filterset={filterset}")),
        );
        let listed: TestListSummary =
            parse(&stdout_of(&mut command, "apply the filterset after `--`")?)?;
        let matches = listed.rust_suites.into_iter().flat_map(|(suite, listed)| {
            let matching = listed
                .test_cases
                .into_iter()
                .filter(|(_, case)| case.filter_match.is_match());
            matching.map(move |(name, _)| (suite.to_string(), name.to_string()))
        });
        Ok(matches.collect())
    }

    pub fn start(
        &self,
        schedule: &Schedule,
        filterset: Option<&str>,
        repeat: u32,
    ) -> Result<Child, Error> {
        let config = self.run_dir.0.join("nextest.toml");
        files::write(&config, schedule.to_toml())?;
        let mut command = self.command("run")?;
        command.arg(tool_config_flag(&config)).stdin(Stdio::null());
        command.args(filterset.map(|filterset| format!("--filterset={filterset}")));
        if !self.user.has(&["--ignore-default-filter"]) {
            command.arg("--ignore-default-filter");
        }
        if !self.user.has(&FAIL_FAST_FLAGS) {
            command.arg("--no-fail-fast");
        }
        if repeat > 1 {
            command.arg(format!("--stress-count={repeat}"));
        }
        if self.user.has(&["--no-capture", "--nocapture"]) {
            // Tells the suites that nextest does not hold what they print.
            command.env("NEXTEST_NO_CAPTURE", "true");
        }
        // Starting each test through a copy of nextest would take four times as long as the case.
        if std::env::var_os("NEXTEST_DOUBLE_SPAWN").is_none() {
            command.env("NEXTEST_DOUBLE_SPAWN", "0");
        }
        if !self.user.shows_nextest() {
            // As variables, these give way to the user's flags without a clash.
            command
                .env("NEXTEST_STATUS_LEVEL", "none")
                .env("NEXTEST_FINAL_STATUS_LEVEL", "none");
            command
                .env("NEXTEST_SUCCESS_OUTPUT", "never")
                .env("NEXTEST_FAILURE_OUTPUT", "final");
            command.stderr(files::create(&self.log())?);
        } else {
            let [stdout, stderr] = self.shown_logs();
            command
                .stdout(files::create(&stdout)?)
                .stderr(files::create(&stderr)?);
        }
        command
            .args(&self.user.rest)
            .spawn()
            .map_err(Error::system("run cargo-nextest"))
    }

    /// What shows nextest's output once it has started, if the user asked to see it. Tests' words are
    /// in it, so it cannot go straight to our own streams.
    pub fn relays(&self) -> Result<Vec<Relay>, Error> {
        if !self.user.shows_nextest() {
            return Ok(Vec::new());
        }
        let [stdout, stderr] = self.shown_logs();
        Ok(vec![Relay::to_stdout(&stdout)?, Relay::to_stderr(&stderr)?])
    }

    /// Whether nextest found fault with a test. Any other failure of its own is an error.
    pub fn saw_failures(&self, status: ExitStatus) -> Result<bool, Error> {
        match status.code() {
            Some(NextestExitCode::OK | NextestExitCode::NO_TESTS_RUN) => Ok(false),
            // Killed, it leaves cases without a record, and those are reported.
            Some(NextestExitCode::TEST_RUN_FAILED | NextestExitCode::INCOMPLETE_RUN) | None => {
                Ok(true)
            }
            Some(_) => Err(Error::NextestRefused {
                action: "run the tests",
                said: self.said(),
            }),
        }
    }

    /// The last of what nextest printed, unless the user has seen it.
    pub fn said(&self) -> String {
        const MOST_LINES: usize = 60;
        const MOST_BYTES: u64 = 64 * 1024;
        let Ok(mut file) = File::open(self.log()) else {
            return "see above".to_owned();
        };
        let start = file
            .metadata()
            .map_or(0, |found| found.len().saturating_sub(MOST_BYTES));
        let mut log = Vec::new();
        file.seek(SeekFrom::Start(start))
            .and_then(|_| file.read_to_end(&mut log))
            .ok();
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(MOST_LINES)..].join("\n")
    }

    fn shown_logs(&self) -> [PathBuf; 2] {
        ["nextest.stdout", "nextest.stderr"].map(|name| self.run_dir.0.join(name))
    }

    fn log(&self) -> PathBuf {
        self.run_dir.0.join("nextest.log")
    }

    fn command(&self, subcommand: &str) -> Result<Command, Error> {
        let mut command = self.nextest.command(subcommand);
        self.build.hand_to(&mut command, &self.run_dir.0)?;
        command.env(RUN_DIR_VARIABLE, &self.run_dir.0);
        Ok(command)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filtersets_are_taken_out_in_every_spelling() {
        let args = [
            "-E",
            "a()",
            "--retries",
            "2",
            "-Eb()",
            "--filterset=c()",
            "--filter-expr",
            "d()",
        ];
        let user = UserArgs::new(&args.map(String::from));
        assert_eq!(user.filtersets, ["a()", "b()", "c()", "d()"]);
        assert_eq!(user.rest, ["--retries", "2"]);
    }
}
