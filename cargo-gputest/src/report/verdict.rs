//! Whether a result is green: the one place that decides it, for the exit code of `run`, `perf` and
//! `merge`, and for all that they and `report` write.

use gputest_metadata::record::{Record, Status};

use super::words;
use crate::error::{Error, Exit};
use crate::results::{Header, Problem, ProblemKind, Recorded};
use crate::terminal;

const NO_CASE_LEFT: &str = "no case is left to run";
const ALL_SKIPPED: &str = "every selected case was skipped, so nothing was tested";
const ONLY_HOST: &str = "--require-hardware was given, and only host cases ran";
const GPU_SKIPPED: &str = "every case for a GPU was skipped, and only host cases ran";
const STRICT_WARNINGS: &str = "under --strict, a warning about the whole run fails the run";

/// Of the exit codes that hold, the first is the verdict. Incomplete results come last, since each of
/// the others may be why they are.
const GRAVEST_FIRST: [Exit; 4] = [
    Exit::CaseFailed,
    Exit::Usage,
    Exit::NothingRan,
    Exit::Incomplete,
];

/// This many problems are printed. The files have them all.
const MOST_PRINTED: usize = 100;

/// What a header and its records show.
#[derive(Default)]
pub struct Evidence {
    is_shard: bool,
    wants_sanitizing: bool,
    wants_timing: bool,
    wants_hardware: bool,
    has_strict_warnings: bool,
    host_labels: Vec<String>,
    failures: usize,
    passes: usize,
    skips: usize,
    /// How many records are not skips.
    runs: usize,
    /// How many of those are from a host.
    host_runs: usize,
    /// How many of the skips are from an adapter.
    adapter_skips: usize,
    sanitized: usize,
    timed: usize,
}

/// Whether a result is green, and why not.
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
        let hosts = header.devices.iter().filter(|device| device.is_host());
        Self {
            is_shard: header.shard.is_some(),
            wants_sanitizing: header.is_sanitized(),
            wants_timing: header.perf,
            wants_hardware: header.require_hardware,
            host_labels: hosts.map(|host| host.label.clone()).collect(),
            has_strict_warnings: header.is_strict() && !header.warnings.is_empty(),
            ..Self::default()
        }
    }

    pub fn add(&mut self, record: &Record) {
        let is_from_host = self.host_labels.contains(&record.device);
        if record.status == Status::Skip {
            self.skips += 1;
            self.adapter_skips += usize::from(!is_from_host);
            return;
        }
        self.runs += 1;
        if is_from_host {
            self.host_runs += 1;
        }
        if !record.is_as_expected() {
            self.failures += 1;
        }
        if record.status == Status::Pass {
            self.passes += 1;
        }
        if let Some(coverage) = &record.sanitizer
            && coverage.reasons.is_empty()
        {
            self.sanitized += 1;
        }
        if record.timing.is_some() {
            self.timed += 1;
        }
    }

    fn has_failures(&self) -> bool {
        self.failures > 0
    }

    /// Gives the verdict on the records and on `problems`, which are those that they do not show.
    pub fn verdict(&self, mut problems: Vec<Problem>) -> Verdict {
        // The file of a strict run has a line for this already, and one is enough.
        let kind = ProblemKind::StrictWarnings;
        if self.has_strict_warnings && !problems.iter().any(|problem| problem.is_of_kind(&kind)) {
            let problem = Problem::new(Exit::CaseFailed, STRICT_WARNINGS)
                .with_kind(kind)
                .with_help("fix what each warning names");
            problems.push(problem);
        }
        // Any other fault may be why nothing was tested, and so says more.
        if !self.has_failures() && problems.is_empty() {
            problems.extend(self.why_inconclusive());
        }
        Verdict {
            exit: self.exit(&problems),
            failures: self.failures,
            problems,
            ran_any: self.runs > 0,
        }
    }

    fn exit(&self, problems: &[Problem]) -> Exit {
        if self.has_failures() {
            return Exit::CaseFailed;
        }
        for exit in GRAVEST_FIRST {
            if problems.iter().any(|problem| problem.exit() == exit) {
                return exit;
            }
        }
        Exit::Success
    }

    /// Says why records that are all as expected prove nothing, if that is so. An implied problem is
    /// not stored, so another device's records can make up for it in a merge.
    fn why_inconclusive(&self) -> Option<Problem> {
        if self.wants_timing && self.timed == 0 && self.passes > 0 {
            // This holds for a shard too, and `merge` drops it if another shard timed a case.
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
        } else if self.runs == self.host_runs && (self.wants_hardware || self.adapter_skips > 0) {
            let text = if self.wants_hardware {
                ONLY_HOST
            } else {
                GPU_SKIPPED
            };
            let help = "`cargo gputest support` shows why the GPU ran no case";
            Some(
                Problem::new(Exit::NothingRan, text)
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
    /// The verdict of the command which wrote the file, or a worse one if the file has been cut since.
    pub fn of_file(recorded: &Recorded) -> Self {
        let mut evidence = Evidence::new(&recorded.header);
        for record in recorded.records() {
            evidence.add(record);
        }
        let shortfalls = recorded.devices.iter().flat_map(|device| &device.shortfall);
        let mut problems: Vec<_> = shortfalls.map(Problem::incomplete).collect();
        problems.extend_from_slice(&recorded.problems);
        evidence.verdict(problems)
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
        if self.failures > 0 {
            return format!("{} failed", self.failures);
        }
        let words = match self.exit {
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
        for problem in self.problems.iter().take(MOST_PRINTED) {
            terminal::error(&problem.message, &problem.help);
        }
        if self.problems.len() > MOST_PRINTED {
            let left_out = self.problems.len() - MOST_PRINTED;
            terminal::say(words::left_to_the_files(left_out, "more problem"));
        }
    }
}

#[cfg(test)]
mod tests {
    use gputest_metadata::coverage::Coverage;
    use gputest_metadata::record::Status::{Flaky, Pass, Skip, Xfail};
    use gputest_metadata::timing::Timing;
    use gputest_metadata::warning::Warning;

    use super::*;
    use crate::results::samples::Sample;
    use crate::shard::Shard;

    /// The verdict on one case, or on none.
    fn verdict(status: Option<Status>, change: impl FnOnce(&mut Sample)) -> Verdict {
        let mut sample = Sample::on("card", &Vec::from_iter(status.map(|status| ("a", status))));
        change(&mut sample);
        Verdict::of_file(&sample.recorded())
    }

    fn exit(status: Option<Status>, change: impl FnOnce(&mut Sample)) -> Exit {
        verdict(status, change).exit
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
    fn a_pass_on_the_host_makes_up_for_no_gpu() {
        let beside_the_host = |require_hardware| {
            move |sample: &mut Sample| {
                sample.add_host(&[("h", Pass)]);
                sample.header.require_hardware = require_hardware;
            }
        };
        assert_eq!(exit(Some(Skip), beside_the_host(true)), Exit::NothingRan);
        assert_eq!(exit(Some(Pass), beside_the_host(true)), Exit::Success);
        assert_eq!(exit(Some(Skip), beside_the_host(false)), Exit::NothingRan);
        assert_eq!(exit(Some(Pass), beside_the_host(false)), Exit::Success);
        assert_eq!(exit(None, beside_the_host(true)), Exit::NothingRan);
        assert_eq!(exit(None, beside_the_host(false)), Exit::Success);
    }

    #[test]
    fn one_sanitized_case_is_enough() {
        let sanitized = |sample: &mut Sample| {
            sample.header.flags.push("--sanitize".into());
            sample.records[0].sanitizer = Some(Coverage::default());
        };
        assert_eq!(exit(Some(Pass), sanitized), Exit::Success);
    }

    #[test]
    fn a_shard_that_passed_a_case_must_have_timed_one() {
        let timed_shard = |sample: &mut Sample| {
            sample.header.perf = true;
            shard(sample);
        };
        assert_eq!(exit(Some(Pass), timed_shard), Exit::NothingRan);
        assert_eq!(exit(Some(Xfail), timed_shard), Exit::Success);
        assert_eq!(exit(None, timed_shard), Exit::Success);
    }

    #[test]
    fn only_a_problem_that_the_records_do_not_show_is_stored() {
        let all_skipped = verdict(Some(Skip), |_| {});
        assert_eq!(all_skipped.problems[0].message, ALL_SKIPPED);
        assert_eq!(all_skipped.stored_problems().count(), 0);
        let none_left = verdict(None, |_| {});
        assert_eq!(none_left.problems[0].message, NO_CASE_LEFT);
        assert_eq!(none_left.stored_problems().count(), 1);
    }

    #[test]
    fn each_verdict_has_its_own_headline() {
        let with =
            |exit| move |sample: &mut Sample| sample.problems.push(Problem::new(exit, "why"));
        let green = [
            (verdict(Some(Pass), |_| {}), "as expected"),
            (verdict(None, shard), "nothing to run in this shard"),
        ];
        let red = [
            (verdict(Some(Flaky), |_| {}), "1 failed"),
            (verdict(Some(Pass), with(Exit::CaseFailed)), "failed"),
            (verdict(Some(Pass), with(Exit::NothingRan)), "inconclusive"),
            (verdict(Some(Skip), |_| {}), "nothing ran"),
            (verdict(Some(Pass), with(Exit::Usage)), "ended in an error"),
            (verdict(Some(Pass), with(Exit::Incomplete)), "incomplete"),
        ];
        for (verdict, headline) in green.iter().chain(&red) {
            assert_eq!(verdict.headline(), *headline);
        }
        assert!(green.iter().all(|(verdict, _)| verdict.is_green()));
        assert!(!red.iter().any(|(verdict, _)| verdict.is_green()));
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
            assert_eq!(exit(Some(Pass), of_the_run), expected);
            assert_eq!(exit(Some(Pass), of_a_case), expected);
        }
    }

    #[test]
    fn a_strict_runs_warnings_are_one_problem_whatever_its_wording() {
        let mut sample = Sample::on("card", &[("a", Pass)]);
        sample.header.strict = true;
        sample.header.warnings.push(Warning::new("kind", "doubt"));
        sample.problems = Verdict::of_file(&sample.recorded()).problems;
        sample.problems[0].message = "in the words of another release".into();

        let verdict = Verdict::of_file(&sample.recorded());
        assert_eq!(verdict.problems.len(), 1);
        assert_eq!(verdict.problems[0].message, sample.problems[0].message);
        assert_eq!(verdict.exit, Exit::CaseFailed);

        // An older release stored that line without a code.
        sample.problems[0].kind = None;
        assert_eq!(Verdict::of_file(&sample.recorded()).exit, Exit::CaseFailed);
    }

    #[test]
    fn the_gravest_problem_decides_and_none_is_green_even_in_a_shard() {
        let with = |exits: &[Exit]| {
            let problems = exits
                .iter()
                .map(|exit| Problem::new(*exit, "why"))
                .collect();
            let evidence = Evidence {
                is_shard: true,
                ..Evidence::default()
            };
            evidence.verdict(problems).exit
        };
        assert_eq!(with(&[]), Exit::Success);
        assert_eq!(with(&[Exit::Success]), Exit::Incomplete);
        assert_eq!(with(&[Exit::Interrupted]), Exit::Incomplete);
        assert_eq!(with(&[Exit::Incomplete, Exit::Usage]), Exit::Usage);
        assert_eq!(with(&[Exit::Usage, Exit::CaseFailed]), Exit::CaseFailed);
    }
}
