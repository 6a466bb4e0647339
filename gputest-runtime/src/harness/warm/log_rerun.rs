//! Running a failed case again in a process that has our loggers, to add its log to its report.
//!
//! The rerun never changes a verdict. So a test that installs a logger of its own, which it cannot
//! do there, is judged as if we had none.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use gputest_metadata::outcome::FailureKind;
use rustix::process::Signal;
use tracing::debug;

use super::child::{WaitingClient, WorkerProcess};
use super::policy::JobEnd;
use crate::harness::case_log::{self, LINE_PREFIX};
use crate::harness::job::Job;
use crate::run::reruns;

/// How many failures of one seat run again. A broken kernel fails by the hundred, and each rerun
/// opens a device.
const MOST_RERUNS: usize = 8;

/// A rerun that hangs is ended after this long, since plain cargo has no timeout.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// A report has this many of the last errors and warnings, and as many of the last other lines.
const MOST_LINES: usize = 20;

/// An unfinished line that grows longer than this is a test's own output, and is not held.
const LONGEST_PENDING: usize = 1 << 16;

/// The reruns of one seat.
#[derive(Default)]
pub struct LogReruns {
    count: usize,
    /// Whether any of them has logged a line.
    found_a_log: bool,
}

impl LogReruns {
    /// Adds a note with the log of a job that has ended, if it has failed and logs anything.
    pub fn add_log(&mut self, job: &Job, client: Option<WaitingClient<'_>>, end: &mut JobEnd) {
        if !deserves_a_log(end) {
            return;
        }
        if self.count == MOST_RERUNS {
            if self.found_a_log {
                let note = "after so many failures its log was left out: run it alone to see that";
                end.result.outcome.notes.push(note.to_owned());
            }
            return;
        }
        self.count += 1;
        match rerun(job, client) {
            Ok(Some(note)) => {
                self.found_a_log = true;
                end.result.outcome.notes.push(note);
            }
            Ok(None) => {}
            // The failure stands without its log.
            Err(cause) => debug!(%cause, "could not run the job again for its log"),
        }
    }
}

fn deserves_a_log(end: &JobEnd) -> bool {
    let outcome = &end.result.outcome;
    let Some(failure) = &outcome.failure else {
        return false;
    };
    let user_has_chosen = !matches!(case_log::requested_level(), Ok(None));
    // The system kills a process for want of memory, and might pick another the next time.
    let was_killed = end.signal == Some(Signal::KILL.as_raw());
    let is_expected = end.result.expectation.is_some() && failure.kind.is_wrong_result();
    if user_has_chosen || was_killed || is_expected || !end.started || end.abandoned {
        return false;
    }
    reruns::for_its_log(failure, outcome.seconds)
}

/// Gives the note for the report, or `None` if the case logs nothing.
fn rerun(job: &Job, client: Option<WaitingClient<'_>>) -> io::Result<Option<String>> {
    debug!(test = %job.test_name(), "running the job again for its log");
    let job = Job {
        is_for_its_log: true,
        ..job.clone()
    };
    // This process is not the seat's worker, so its devices must not be taken for that one's.
    let client = client.map(|client| WaitingClient {
        on_start: &|_| {},
        ..client
    });
    let mut log = Log::default();
    let mut worker = WorkerProcess::start_for_a_log(&job.device, TIME_LIMIT)?;
    let end = worker.run(&job, client, &mut |output| log.read(output))?;
    let ending = match end.result.outcome.failure_kind() {
        None => ", and passed that time",
        Some(FailureKind::Timeout) => ", and was stopped",
        Some(_) => "",
    };
    let Some(lines) = log.into_text() else {
        return Ok(None);
    };
    Ok(Some(format!("it ran again for its log{ending}:\n{lines}")))
}

/// The last lines of a log, each with its number among them all.
#[derive(Default)]
struct Log {
    /// Errors and warnings are kept apart, so that a flood of lesser lines cannot push them out.
    severe: VecDeque<(usize, String)>,
    lesser: VecDeque<(usize, String)>,
    count: usize,
    /// The start of a line of output that is still being written.
    pending: String,
}

impl Log {
    /// Picks the lines of the log out of the next piece of a case's output.
    fn read(&mut self, output: &str) {
        for piece in output.split_inclusive('\n') {
            if self.pending.len() > LONGEST_PENDING {
                self.pending.clear();
            }
            self.pending.push_str(piece);
            if piece.ends_with('\n') {
                let line = std::mem::take(&mut self.pending);
                if let Some((_, entry)) = line.split_once(LINE_PREFIX) {
                    self.add(entry.trim_end());
                }
            }
        }
    }

    fn add(&mut self, entry: &str) {
        let first_word = entry.split(' ').next().unwrap_or_default();
        let kept = match first_word.parse() {
            Ok(log::Level::Error | log::Level::Warn) => &mut self.severe,
            _ => &mut self.lesser,
        };
        if kept.len() == MOST_LINES {
            kept.pop_front();
        }
        kept.push_back((self.count, entry.to_owned()));
        self.count += 1;
    }

    /// The kept lines in their order, or `None` if there are none.
    fn into_text(self) -> Option<String> {
        let mut entries: Vec<_> = self.severe.into_iter().chain(self.lesser).collect();
        if entries.is_empty() {
            return None;
        }
        entries.sort();
        let mut lines = Vec::new();
        let left_out = self.count - entries.len();
        if left_out > 0 {
            lines.push(format!("  ({left_out} of its lines are left out)"));
        }
        for (_, entry) in entries {
            lines.push(format!("  {entry}"));
        }
        Some(lines.join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_bounded_and_pushes_out_no_error() {
        let mut log = Log::default();
        log.read("printed\n[lo");
        log.read("g] ERROR library: the cause\n");
        for number in 0..1000 {
            log.read(&format!("[log] DEBUG library: step {number}\n"));
        }
        let text = log.into_text().unwrap();
        let lines: Vec<_> = text.lines().map(str::trim).collect();
        assert_eq!(lines.len(), MOST_LINES + 2);
        assert_eq!(lines[0], "(980 of its lines are left out)");
        assert_eq!(lines[1], "ERROR library: the cause");
        assert_eq!(lines[MOST_LINES + 1], "DEBUG library: step 999");
    }
}
