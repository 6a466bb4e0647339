//! Judging a dispatch: first the reports, then each lane's results against them.

use std::collections::BTreeMap;

use super::claim::Workgroup;
use super::reports::{Report, SubgroupLayout};
use super::{Family, LaneType, Lanes, Trial, explain};

/// How many failing trials a report lists.
const TRIALS_SHOWN: usize = 6;

/// What came back from the device.
pub struct Outcome {
    /// The report of every invocation of every workgroup.
    pub reports: Vec<Report>,
    pub results: Vec<u32>,
}

/// How many results of one name were checked, and how many of those were wrong.
#[derive(Default)]
struct ResultCount {
    checked: usize,
    wrong: usize,
}

/// What the workgroups so far have shown.
#[derive(Default)]
struct Findings {
    counts: BTreeMap<&'static str, ResultCount>,
    first_wrong: Option<String>,
    wrong_trials: Vec<String>,
}

/// Gives a note of what was checked, or else the report of the failure.
pub fn judge(
    family: &dyn Family,
    value_type: LaneType,
    trials: &[Trial],
    outcome: &Outcome,
) -> Result<String, String> {
    let invocations = outcome.reports.len() / trials.len();
    let slots = family.slots();
    let width = outcome.reports[0].width;
    let mut findings = Findings::default();
    for (number, trial) in trials.iter().enumerate() {
        let first = number * invocations;
        let reports = &outcome.reports[first..][..invocations];
        let contradiction = |found| explain::contradiction(number, reports, &found);
        let layout = SubgroupLayout::of(reports, width).map_err(contradiction)?;
        layout
            .check_active(reports, trial.enter, family.diverges())
            .map_err(contradiction)?;
        if reports.iter().all(|report| report.active == Lanes::NONE) {
            return Err(format!(
                "no lane ran the trial with {}",
                explain::trial(trial)
            ));
        }
        let result =
            |index, slot| value_type.unpack(&outcome.results, (first + index) * slots + slot);
        let workgroup = Workgroup {
            value_type,
            trial,
            layout,
            reports,
            result: &result,
        };
        findings.add(family, number, &workgroup);
    }
    findings.conclude(trials.len(), width)
}

impl Findings {
    fn add(&mut self, family: &dyn Family, number: usize, workgroup: &Workgroup<'_>) {
        let mut all_right = true;
        for lane in workgroup.active_lanes() {
            for claim in family.claims(&lane) {
                // The name is entered even if it is left open, so that one never checked shows.
                let count = self.counts.entry(claim.name).or_default();
                let Some(is_right) = lane.meets(&claim) else {
                    continue;
                };
                count.checked += 1;
                if is_right {
                    continue;
                }
                count.wrong += 1;
                all_right = false;
                if self.first_wrong.is_none() {
                    self.first_wrong = Some(explain::wrong_result(family, number, &lane, &claim));
                }
            }
        }
        if !all_right {
            self.wrong_trials.push(explain::trial(workgroup.trial));
        }
    }

    fn conclude(self, trials: usize, width: usize) -> Result<String, String> {
        if let Some(first_wrong) = &self.first_wrong {
            return Err(self.failure_report(first_wrong, trials));
        }
        let mut checked = 0;
        // These are faults of the case and not of the device, so they are no wrong results.
        for (name, count) in &self.counts {
            assert!(
                count.checked > 0,
                "no lane has a defined result for `{name}`, at width {width}"
            );
            checked += count.checked;
        }
        assert!(checked > 0, "no result was checked, at width {width}");
        Ok(format!(
            "checked {checked} results in {trials} trials at width {width}"
        ))
    }

    fn failure_report(&self, first_wrong: &str, trials: usize) -> String {
        let mut counts = Vec::new();
        for (name, count) in &self.counts {
            if count.wrong > 0 {
                counts.push(format!("{name}: {} of {}", count.wrong, count.checked));
            }
        }
        // Trials that differ only in their data have one description.
        let mut shown = self.wrong_trials.clone();
        shown.dedup();
        if shown.len() > TRIALS_SHOWN {
            shown.truncate(TRIALS_SHOWN);
            shown.push("...".to_owned());
        }
        format!(
            "wrong results ({})\n{first_wrong}\n  wrong in {} of {trials} trials: {}",
            counts.join("; "),
            self.wrong_trials.len(),
            shown.join("; "),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Claim, Lane, TrialPlan};
    use super::*;

    /// Each lane reads the one this far above it.
    struct Down(usize);

    impl Family for Down {
        fn wgsl(&self, _: LaneType) -> String {
            unreachable!("these tests have no device")
        }
        fn plan(&self, _: &mut TrialPlan) {
            unreachable!("these tests make their own trial")
        }
        fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
            vec![lane.read(Some(lane.id + self.0)).claim(0, "down")]
        }
    }

    /// One subgroup whose lanes run against the order of invocations, which hold 10, 11, 12 and 13.
    fn judged(delta: usize, enter: Lanes, results: [u32; 4]) -> Result<String, String> {
        let report = |lane| {
            let active = if enter.has(lane) { enter } else { Lanes::NONE };
            Report {
                present: Lanes::below(4),
                active,
                width: 4,
                lane,
                leader: 3,
            }
        };
        let values = (10..14)
            .map(|number| LaneType::U32.number(number))
            .collect();
        let outcome = Outcome {
            reports: (0..4).rev().map(report).collect(),
            results: results.into(),
        };
        judge(
            &Down(delta),
            LaneType::U32,
            &[Trial {
                enter,
                values,
                ..Trial::default()
            }],
            &outcome,
        )
    }

    #[test]
    fn results_follow_the_reported_lanes_and_open_ones_are_free() {
        let note = judged(1, Lanes(0xf), [99, 10, 11, 12]);
        assert_eq!(note.unwrap(), "checked 3 results in 1 trials at width 4");
    }

    #[test]
    fn a_failure_says_whose_value_turned_up() {
        assert_eq!(
            judged(1, Lanes(0xe), [0, 10, 13, 0]).unwrap_err(),
            "wrong results (down: 1 of 2)
  first in workgroup 0, subgroup 0, lane 1 (invocation 2): down, slot 0
  trial:       mask 0xe
  active mask: 0xe, of 4 lanes at width 4
  expected:    11, the value of lane 2
  found:       13, which is the value of inactive lane 0
  lane inputs: 13 12 11 10
  wrong in 1 of 1 trials: mask 0xe"
        );
    }

    #[test]
    #[should_panic(expected = "no lane has a defined")]
    fn checking_nothing_is_a_failure() {
        judged(4, Lanes(0xf), [0; 4]).ok();
    }

    #[test]
    fn a_trial_that_no_lane_ran_is_a_failure() {
        assert!(
            judged(0, Lanes(0xf0), [0; 4])
                .unwrap_err()
                .starts_with("no lane ran")
        );
    }
}
