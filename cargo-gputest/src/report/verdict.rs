//! Whether a result is green: the one place that decides it, for the exit code of `run`, `perf` and
//! `merge`, and for all that they and `report` write.

use gputest_metadata::record::{Record, Status};

use crate::error::{Error, Exit};
use crate::results::{Header, Problem, Recorded};
use crate::terminal::{self, counted};

const NO_CASE_LEFT: &str = "no case is left to run";
const ALL_SKIPPED: &str = "every selected case was skipped, so nothing was tested";
const STRICT_WARNINGS: &str = "under --strict, a warning that has no case fails the run";

/// What a header and its records show.
#[derive(Default)]
pub struct Evidence {
    is_shard: bool,
    wants_sanitizing: bool,
    wants_timing: bool,
    has_strict_warnings: bool,
    failures: usize,
    passes: usize,
    skips: usize,
    runs: usize,
    sanitized: usize,
    timed: usize,
}

pub struct Verdict {
    pub exit: Exit,
    /// How many records did not go as expected.
    pub failures: usize,
    /// Every other reason why it is not green.
    pub problems: Vec<Problem>,
    ran_any: bool,
}

impl Evidence {
    pub fn new(header: &Header) -> Self {
        Self {
            is_shard: header.shard.is_some(),
            wants_sanitizing: header.is_sanitized(),
            wants_timing: header.perf,
            has_strict_warnings: header.is_strict() && !header.warnings.is_empty(),
            ..Self::default()
        }
    }

    pub fn add(&mut self, record: &Record) {
        if record.status == Status::Skip {
            self.skips += 1;
            return;
        }
        let coverage = record.sanitizer.as_ref();
        self.runs += 1;
        self.failures += usize::from(!record.is_as_expected());
        self.passes += usize::from(record.status == Status::Pass);
        self.sanitized += usize::from(coverage.is_some_and(|it| it.reasons.is_empty()));
        self.timed += usize::from(record.timing.is_some());
    }

    pub fn has_failures(&self) -> bool {
        self.failures > 0
    }

    /// `problems` are those that the records do not show.
    pub fn verdict(&self, mut problems: Vec<Problem>) -> Verdict {
        let is_told = problems
            .iter()
            .any(|problem| problem.message.ends_with(STRICT_WARNINGS));
        if self.has_strict_warnings && !is_told {
            problems.push(Problem::new(Exit::CaseFailed, STRICT_WARNINGS));
        }
        if !self.has_failures() && problems.is_empty() {
            problems.extend(self.lack());
        }
        // Incomplete results come last, since each of the others may be why they are.
        let holds = |exit: &Exit| {
            (*exit == Exit::CaseFailed && self.has_failures())
                || problems.iter().any(|problem| problem.exit() == *exit)
        };
        let gravest_first = [
            Exit::CaseFailed,
            Exit::Usage,
            Exit::NothingRan,
            Exit::Incomplete,
        ];
        let exit = gravest_first
            .into_iter()
            .find(holds)
            .unwrap_or(Exit::Success);
        Verdict {
            exit,
            failures: self.failures,
            problems,
            ran_any: self.runs > 0,
        }
    }

    /// Why records that are all as expected prove nothing, if they do not. Another device's records
    /// can make up for an implied lack, when they are merged.
    fn lack(&self) -> Option<Problem> {
        if self.wants_timing && self.timed == 0 && self.passes > 0 {
            Some(Problem::from(&Error::NothingTimed))
        } else if self.is_shard {
            // It may have nothing to run or to sanitize: `merge` judges all shards together.
            None
        } else if self.runs == 0 && self.skips == 0 {
            let help = "check the filterset after `--`, and --exclude-ops";
            Some(Problem::new(Exit::NothingRan, NO_CASE_LEFT).with_help(help))
        } else if self.runs == 0 {
            let help = "`cargo gputest support` shows what each device can run";
            Some(
                Problem::new(Exit::NothingRan, ALL_SKIPPED)
                    .with_help(help)
                    .implied(),
            )
        } else if self.wants_timing && self.timed == 0 {
            Some(Problem::from(&Error::NothingTimed))
        } else if self.wants_sanitizing && self.sanitized == 0 {
            Some(Problem::from(&Error::NothingSanitized).implied())
        } else {
            None
        }
    }
}

impl Verdict {
    /// That of the command which wrote the file, or a worse one if the file has been cut since.
    pub fn of_file(recorded: &Recorded) -> Self {
        let mut evidence = Evidence::new(&recorded.header);
        recorded.records().for_each(|record| evidence.add(record));
        let shortfalls = recorded.devices.iter().flat_map(|device| &device.shortfall);
        let gaps = shortfalls.map(Problem::incomplete);
        evidence.verdict(gaps.chain(recorded.problems.iter().cloned()).collect())
    }

    pub fn is_green(&self) -> bool {
        self.exit == Exit::Success
    }

    /// The problems that need a line in a results file.
    pub fn stored_problems(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(|problem| !problem.is_implied)
    }

    /// A few words for a title.
    pub fn headline(&self) -> String {
        let words = match self.exit {
            _ if self.failures > 0 => return format!("{} failed", self.failures),
            Exit::Success if self.ran_any => "as expected",
            Exit::Success => "nothing to run in this shard",
            Exit::CaseFailed => "failed",
            Exit::NothingRan if self.ran_any => "inconclusive",
            Exit::NothingRan => "nothing ran",
            Exit::Usage => "ended in an error",
            _ => "incomplete",
        };
        words.to_owned()
    }

    pub fn print_problems(&self) {
        const MOST_PRINTED: usize = 100;
        for problem in self.problems.iter().take(MOST_PRINTED) {
            terminal::error(&problem.message, &problem.help);
        }
        if self.problems.len() > MOST_PRINTED {
            let more = counted(self.problems.len() - MOST_PRINTED, "more problem");
            terminal::say(format_args!("and {more}, which --results and --junit hold"));
        }
    }
}

#[cfg(test)]
mod tests {
    use gputest_metadata::record::Status::{Flaky, Pass, Skip, Xfail};
    use gputest_metadata::timing::Timing;
    use gputest_metadata::warning::Warning;

    use super::*;
    use crate::results::samples::Sample;
    use crate::shard::Shard;

    /// The exit code for one case, or for none.
    fn exit(status: Option<Status>, change: impl FnOnce(&mut Sample)) -> Exit {
        let mut sample = Sample::on("card", &Vec::from_iter(status.map(|status| ("a", status))));
        change(&mut sample);
        Verdict::of_file(&sample.recorded()).exit
    }

    fn shard(sample: &mut Sample) {
        sample.header.shard = Some(Shard { index: 1, count: 2 });
    }

    #[test]
    fn green_needs_every_planned_record_as_expected() {
        assert_eq!(exit(Some(Xfail), |_| {}), Exit::Success);
        assert_eq!(exit(Some(Flaky), |_| {}), Exit::CaseFailed);
        assert_eq!(
            exit(Some(Pass), |sample| sample.header.repeat = 2),
            Exit::Incomplete
        );
    }

    #[test]
    fn only_a_shard_may_run_or_sanitize_nothing() {
        for status in [None, Some(Skip), Some(Pass)] {
            let sanitize = |sample: &mut Sample| sample.header.flags.push("--sanitize".into());
            assert_eq!(exit(status, sanitize), Exit::NothingRan);
            let sanitized_shard = |sample: &mut Sample| {
                sanitize(sample);
                shard(sample);
            };
            assert_eq!(exit(status, sanitized_shard), Exit::Success);
        }
    }

    #[test]
    fn perf_must_time_something() {
        for status in [Pass, Xfail] {
            assert_eq!(
                exit(Some(status), |sample| sample.header.perf = true),
                Exit::NothingRan
            );
        }
        let timed = |sample: &mut Sample| {
            sample.header.perf = true;
            sample.records[0].timing = Some(Timing::default());
        };
        assert_eq!(exit(Some(Pass), timed), Exit::Success);
    }

    #[test]
    fn a_warning_counts_only_under_strict() {
        for (strict, expected) in [(false, Exit::Success), (true, Exit::CaseFailed)] {
            let warning = || Warning::new("kind", "doubt");
            let of_the_run = |sample: &mut Sample| {
                sample.header.strict = strict;
                sample.header.warnings.push(warning());
            };
            let of_a_case = |sample: &mut Sample| {
                sample.header.strict = strict;
                sample.records[0].warnings.push(warning());
            };
            assert_eq!(
                [exit(Some(Pass), of_the_run), exit(Some(Pass), of_a_case)],
                [expected; 2]
            );
        }
    }

    #[test]
    fn the_gravest_problem_decides_and_none_is_green_even_in_a_shard() {
        let with = |exits: &[Exit]| {
            let problems = exits
                .iter()
                .map(|exit| Problem::new(*exit, "why"))
                .collect();
            Evidence {
                is_shard: true,
                ..Evidence::default()
            }
            .verdict(problems)
            .exit
        };
        assert_eq!(with(&[]), Exit::Success);
        assert_eq!(with(&[Exit::Success]), Exit::Incomplete);
        assert_eq!(with(&[Exit::Interrupted]), Exit::Incomplete);
        assert_eq!(with(&[Exit::Incomplete, Exit::Usage]), Exit::Usage);
        assert_eq!(with(&[Exit::Usage, Exit::CaseFailed]), Exit::CaseFailed);
    }
}
