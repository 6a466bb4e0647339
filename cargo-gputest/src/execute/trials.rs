//! Running one name after another in a warm worker, for a search or a watch.

use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use gputest_metadata::protocol::{RUN_DIR_VARIABLE, RunDir, SHADER_DIR_VARIABLE, Settings};
use gputest_metadata::trial::{self, ANSWER_PREFIX, Answer, Request};

use crate::discover::{Project, SuiteBinary};
use crate::error::Error;
use crate::interrupt::Scratch;

/// The directory from which the processes of a search take their settings.
pub struct TrialDirectory {
    run_dir: RunDir,
    shader_dir: PathBuf,
    _directory: Scratch,
}

/// A suite's process that keeps one worker, and runs the names that it is sent.
pub struct TrialServer {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl TrialDirectory {
    pub fn new(project: &Project, settings: &Settings) -> Result<Self, Error> {
        let directory = Scratch::new(&RunDir::parent())?;
        let run_dir = RunDir(directory.path().to_owned());
        super::write_settings(&run_dir, settings)?;
        Ok(Self {
            run_dir,
            shader_dir: project.build.shader_dir(),
            _directory: directory,
        })
    }

    /// Starts a server. It opens no device until it has a name to run.
    pub fn start(&self, suite: &SuiteBinary) -> Result<TrialServer, Error> {
        let mut command: Command = suite.command();
        command
            .arg(trial::FLAG)
            .env(RUN_DIR_VARIABLE, &self.run_dir.0)
            .env(SHADER_DIR_VARIABLE, &self.shader_dir)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let failed = || Error::system("start a suite");
        let mut process = command.spawn().map_err(failed())?;
        let answers = process.stdout.take().ok_or(io::ErrorKind::BrokenPipe);
        Ok(TrialServer {
            answers: BufReader::new(answers.map_err(io::Error::from).map_err(failed())?),
            process,
        })
    }
}

impl TrialServer {
    pub fn run(&mut self, request: &Request) -> Result<Answer, Error> {
        self.exchange(request)
            .map_err(Error::system("have a suite run a case"))
    }

    fn exchange(&mut self, request: &Request) -> io::Result<Answer> {
        let requests = self.process.stdin.as_mut();
        let mut line = serde_json::to_string(request)? + "\n";
        requests
            .ok_or(io::ErrorKind::BrokenPipe)?
            .write_all(line.as_bytes())?;
        loop {
            line.clear();
            if self.answers.read_line(&mut line)? == 0 {
                return Err(io::Error::other("its process has ended"));
            }
            if let Some((_, json)) = line.split_once(ANSWER_PREFIX) {
                return Ok(serde_json::from_str(json)?);
            }
        }
    }
}

impl Drop for TrialServer {
    fn drop(&mut self) {
        // Waiting closes its input, at which it ends its worker and itself.
        self.process.wait().ok();
    }
}
