//! Whether a run is green: the one place that decides it.

use super::coverage::Reach;
use super::tally::Tally;
use crate::error::{Error, Exit};
use crate::{interrupt, terminal};

const NO_CASE_LEFT: &str = "no case is left to run";
pub const ALL_SKIPPED: &str = "every selected case was skipped, so nothing was tested";
const NEXTEST_DISAGREES: &str = "every case reported success, but nextest disagrees";

/// What counts against a run, beside its records.
#[derive(Default)]
pub struct Doubts {
    /// What nextest printed, if it saw a test fail.
    pub complaint: Option<String>,
    /// A line for each earlier failure that was to run again, and is no longer declared.
    pub vanished: Vec<String>,
}

/// The first of these that holds.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    CaseFailed,
    ResultsMissing {
        complaint: Option<String>,
    },
    /// Its verdict can differ from a case's own, such as when the process dies after reporting.
    NextestDisagrees {
        complaint: String,
    },
    CaseVanished,
    NoCaseLeft,
    AllSkipped,
    NothingSanitized,
    Green,
}

impl Verdict {
    /// A shard may have nothing to run or to sanitize: `merge` judges all shards together.
    pub(super) fn of(
        tally: &Tally<'_>,
        reach: Option<&Reach>,
        doubts: &Doubts,
        sharded: bool,
    ) -> Self {
        let devices = || tally.devices.iter();
        if devices().any(|device| !device.failures.is_empty()) {
            Self::CaseFailed
        } else if devices().any(|device| tally.missing(device).next().is_some()) {
            Self::ResultsMissing { complaint: doubts.complaint.clone() }
        } else if let Some(complaint) = doubts.complaint.clone() {
            Self::NextestDisagrees { complaint }
        } else if !doubts.vanished.is_empty() {
            Self::CaseVanished
        } else if sharded {
            Self::Green
        } else if devices().all(|device| device.partition.runs.is_empty()) {
            let skipped = devices().any(|device| !device.partition.skips.is_empty());
            if skipped { Self::AllSkipped } else { Self::NoCaseLeft }
        } else if reach.is_some_and(Reach::is_nil) {
            Self::NothingSanitized
        } else {
            Self::Green
        }
    }

    /// What a reader of the results could not tell from their cases.
    pub(super) fn unrecorded_problem(&self) -> Option<String> {
        matches!(self, Self::NextestDisagrees { .. }).then(|| NEXTEST_DISAGREES.to_owned())
    }

    /// For reports whose cases are all as expected, and which would otherwise look green.
    pub(super) fn lack_of_evidence(&self) -> Option<String> {
        match self {
            Self::NoCaseLeft => Some(NO_CASE_LEFT.to_owned()),
            Self::AllSkipped => Some(ALL_SKIPPED.to_owned()),
            Self::NothingSanitized => Some(Error::NothingSanitized.to_string()),
            _ => None,
        }
    }

    /// Says what the summary has not, and gives the exit code.
    pub fn announce(self) -> Exit {
        if interrupt::requested() {
            terminal::warning("interrupted: the results so far are kept");
            return Exit::Interrupted;
        }
        let quoted = |said: String| format!("; nextest said:\n{said}");
        let explained = |exit, text: &str, help: &str| {
            terminal::error(text, &[help.to_owned()]);
            exit
        };
        match self {
            Self::CaseFailed => Exit::CaseFailed,
            Self::ResultsMissing { complaint } => explained(
                Exit::Incomplete,
                &format!(
                    "some planned cases left no result{}",
                    complaint.map(quoted).unwrap_or_default()
                ),
                "select cases with cargo gputest's flags or -E, not with nextest's other filters",
            ),
            Self::NextestDisagrees { complaint } => {
                terminal::error(format_args!("{NEXTEST_DISAGREES}{}", quoted(complaint)), &[]);
                Exit::CaseFailed
            }
            Self::CaseVanished => Exit::Incomplete,
            Self::NoCaseLeft => explained(
                Exit::NothingRan,
                NO_CASE_LEFT,
                "check the filterset after `--`, and --exclude-ops",
            ),
            Self::AllSkipped => explained(
                Exit::NothingRan,
                ALL_SKIPPED,
                "`cargo gputest support` shows what each device can run",
            ),
            Self::NothingSanitized => terminal::refuse(&Error::NothingSanitized),
            Self::Green => Exit::Success,
        }
    }
}

#[cfg(test)]
mod tests {
    use gputest_metadata::device::Device;
    use gputest_metadata::record::{Record, Status};

    use super::*;
    use crate::catalog::Catalog;
    use crate::plan::{Partition, Plan, Seeds};

    /// A run of the first `planned` of the cases `a` and `b`, which skips the others.
    #[derive(Default)]
    struct Run {
        planned: usize,
        extra_seeds: u32,
        sharded: bool,
        doubts: Doubts,
    }

    impl Run {
        fn verdict(&self, records: &[(&str, Status)]) -> Verdict {
            let catalog = Catalog::of_names(["a", "b"]);
            let runs = catalog.ids().take(self.planned).collect();
            let skips = catalog.ids().skip(self.planned).map(|id| (id, String::new())).collect();
            let plan =
                Plan { partitions: vec![Partition { device: Device::default(), runs, skips }] };
            let seeds = Seeds::Consecutive { first: 0, count: 1 + self.extra_seeds };
            let mut tally = Tally::new(&catalog, &plan, &seeds);
            for &(name, status) in records {
                tally.add(&Record {
                    suite: "p::t".into(),
                    name: name.into(),
                    status,
                    ..Record::default()
                });
            }
            Verdict::of(&tally, None, &self.doubts, self.sharded)
        }
    }

    #[test]
    fn green_needs_a_record_for_every_planned_case() {
        let run = || Run { planned: 2, ..Run::default() };
        let missing = Verdict::ResultsMissing { complaint: None };
        let both = [("a", Status::Pass), ("b", Status::Xfail)];
        assert_eq!(run().verdict(&both), Verdict::Green);
        assert_eq!(Run { extra_seeds: 1, ..run() }.verdict(&both), missing);
        assert_eq!(run().verdict(&[("a", Status::Pass), ("a", Status::Pass)]), missing);
        assert_eq!(run().verdict(&[("a", Status::Flaky)]), Verdict::CaseFailed);
    }

    #[test]
    fn only_a_shard_may_run_nothing() {
        let skipped = [("a", Status::Skip), ("b", Status::Skip)];
        assert_eq!(Run::default().verdict(&skipped), Verdict::AllSkipped);
        assert_eq!(Run { sharded: true, ..Run::default() }.verdict(&skipped), Verdict::Green);
    }

    #[test]
    fn doubts_outweigh_passes_and_skips_even_in_a_shard() {
        let doubts = Doubts { complaint: Some("SIGABRT".into()), vanished: vec!["c".into()] };
        assert_eq!(
            Run { planned: 1, sharded: true, doubts, ..Run::default() }
                .verdict(&[("a", Status::Pass)]),
            Verdict::NextestDisagrees { complaint: "SIGABRT".into() }
        );
        let doubts = Doubts { vanished: vec!["c".into()], ..Doubts::default() };
        assert_eq!(Run { doubts, ..Run::default() }.verdict(&[]), Verdict::CaseVanished);
    }
}
