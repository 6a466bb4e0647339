//! Judging a dispatch: first the reports, then each lane's results against them.

use std::collections::BTreeMap;

use super::claim::{Lane, Workgroup};
use super::reports::{Layout, Report};
use super::{Family, Lanes, Trial, Type, explain};

/// How many failing trials a report lists.
const TRIALS_SHOWN: usize = 6;

/// What came back from the device.
pub struct Outcome {
    /// Of every invocation of every workgroup.
    pub reports: Vec<Report>,
    pub results: Vec<u32>,
}

#[derive(Default)]
struct Tally {
    /// How many results of each name were checked, and how many of those were wrong.
    counts: BTreeMap<&'static str, [usize; 2]>,
    first_wrong: Option<String>,
    wrong_trials: Vec<String>,
}

/// What was checked, or else the report of the failure.
pub fn judge(
    family: &dyn Family,
    of: Type,
    trials: &[Trial],
    outcome: &Outcome,
) -> Result<String, String> {
    let (invocations, slots) = (outcome.reports.len() / trials.len(), family.slots());
    let (width, mut tally) = (outcome.reports[0].width, Tally::default());
    for (number, (trial, reports)) in trials
        .iter()
        .zip(outcome.reports.chunks(invocations))
        .enumerate()
    {
        let contradiction = |found| explain::contradiction(number, reports, &found);
        let layout = Layout::of(reports, width).map_err(contradiction)?;
        layout
            .check_active(reports, trial.enter, family.diverges())
            .map_err(contradiction)?;
        if reports.iter().all(|report| report.active == Lanes::NONE) {
            return Err(format!(
                "no lane ran the trial with {}",
                explain::trial(trial)
            ));
        }
        let first = number * invocations;
        let result = |index, slot| of.unpack(&outcome.results, (first + index) * slots + slot);
        tally.add(
            family,
            number,
            &Workgroup {
                of,
                trial,
                layout,
                reports,
                result: &result,
            },
        );
    }
    tally.conclude(trials.len(), width)
}

impl Tally {
    fn add(&mut self, family: &dyn Family, number: usize, workgroup: &Workgroup<'_>) {
        let subgroups = workgroup.layout.subgroups.iter().enumerate();
        let lanes = subgroups.flat_map(|(subgroup, members)| {
            (0..members.len()).map(move |id| Lane {
                workgroup,
                subgroup,
                id,
            })
        });
        let mut all_right = true;
        for lane in lanes.filter(|lane| lane.active() != Lanes::NONE) {
            for claim in family.claims(&lane) {
                let [checked, wrong] = self.counts.entry(claim.name).or_default();
                let Some(right) = lane.verdict(&claim) else {
                    continue;
                };
                *checked += 1;
                if !right {
                    (*wrong, all_right) = (*wrong + 1, false);
                    self.first_wrong.get_or_insert_with(|| {
                        explain::wrong_result(family, number, &lane, &claim)
                    });
                }
            }
        }
        if !all_right {
            self.wrong_trials.push(explain::trial(workgroup.trial));
        }
    }

    fn conclude(mut self, trials: usize, width: usize) -> Result<String, String> {
        if let Some(first) = self.first_wrong {
            let failing = self.counts.iter().filter(|(_, [_, wrong])| *wrong > 0);
            let counts =
                failing.map(|(name, [checked, wrong])| format!("{name}: {wrong} of {checked}"));
            let count = self.wrong_trials.len();
            self.wrong_trials.dedup();
            let more = if self.wrong_trials.len() > TRIALS_SHOWN {
                "; ..."
            } else {
                ""
            };
            self.wrong_trials.truncate(TRIALS_SHOWN);
            return Err(format!(
                "wrong results ({})\n{first}\n  wrong in {count} of {trials} trials: {}{more}",
                counts.collect::<Vec<_>>().join("; "),
                self.wrong_trials.join("; "),
            ));
        }
        let unchecked = self.counts.iter().find(|(_, [checked, _])| *checked == 0);
        match (
            unchecked,
            self.counts
                .values()
                .map(|[checked, _]| checked)
                .sum::<usize>(),
        ) {
            (Some((name, _)), _) => Err(format!(
                "no lane has a defined result for `{name}`, at width {width}"
            )),
            (None, 0) => Err(format!("no result was checked, at width {width}")),
            (None, checked) => Ok(format!(
                "checked {checked} results in {trials} trials at width {width}"
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Claim, Plan};
    use super::*;

    /// Each lane reads the one this far above it.
    struct Down(usize);

    impl Family for Down {
        fn wgsl(&self, _: Type) -> String {
            unreachable!("these tests have no device")
        }
        fn plan(&self, _: &mut Plan) {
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
        let values = (10..14).map(|number| Type::U32.number(number)).collect();
        let outcome = Outcome {
            reports: (0..4).rev().map(report).collect(),
            results: results.into(),
        };
        judge(
            &Down(delta),
            Type::U32,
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
    fn checking_nothing_is_a_failure() {
        assert!(
            judged(4, Lanes(0xf), [0; 4])
                .unwrap_err()
                .starts_with("no lane has a defined")
        );
        assert!(
            judged(0, Lanes(0xf0), [0; 4])
                .unwrap_err()
                .starts_with("no lane ran")
        );
    }
}
