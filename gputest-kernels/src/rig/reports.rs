//! What invocations say of their own place, and whether those reports agree with each other.

use std::collections::BTreeMap;

use super::lanes::{Lanes, MAX_WIDTH};

/// Each word of the results before a dispatch.
pub const UNWRITTEN: u32 = 0xfda5_fda5;

/// `Report` of `frame.wgsl`.
pub type RawReport = [[u32; 4]; 3];

#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// A ballot at the start of the entry point.
    pub present: Lanes,
    /// A ballot beside the operation; empty if the invocation did not get there.
    pub active: Lanes,
    pub width: usize,
    pub lane: usize,
    /// The invocation that is its subgroup's first lane, which names the subgroup.
    pub leader: usize,
}

impl From<RawReport> for Report {
    fn from([present, active, place]: RawReport) -> Self {
        let [width, lane, leader, _] = place.map(|word| word as usize);
        let [present, active] = [present, active].map(Lanes::from_words);
        Self {
            present,
            active,
            width,
            lane,
            leader,
        }
    }
}

/// Reports that cannot all be true.
#[derive(Debug, PartialEq)]
pub struct Contradiction {
    pub invocation: usize,
    pub problem: String,
}

/// How one workgroup is divided.
#[derive(Debug, PartialEq)]
pub struct Layout {
    pub width: usize,
    /// The invocations of each subgroup, by lane. Subgroups are in the order of their leaders.
    pub subgroups: Vec<Vec<usize>>,
}

fn require(
    holds: bool,
    invocation: usize,
    problem: impl Fn() -> String,
) -> Result<(), Contradiction> {
    if holds {
        Ok(())
    } else {
        Err(Contradiction {
            invocation,
            problem: problem(),
        })
    }
}

impl Layout {
    /// Finds the subgroups from a workgroup's reports, in a dispatch whose first said `width`.
    pub fn of(reports: &[Report], width: usize) -> Result<Self, Contradiction> {
        require(
            width.is_power_of_two() && (4..=MAX_WIDTH).contains(&width),
            0,
            || format!("subgroup_size is {width}, not a power of two from 4 to {MAX_WIDTH}"),
        )?;
        let mut by_leader = BTreeMap::<_, Vec<_>>::new();
        for (index, report) in reports.iter().enumerate() {
            require(report.width == width, index, || {
                format!(
                    "subgroup_size is {} here, and {width} elsewhere",
                    report.width
                )
            })?;
            require(report.lane < width, index, || {
                format!("the lane is past the width of {width}")
            })?;
            by_leader.entry(report.leader).or_default().push(index);
        }
        for (&leader, members) in &mut by_leader {
            members.sort_by_key(|&index| reports[index].lane);
            let (count, all) = (members.len(), Lanes::below(members.len()));
            for (lane, &index) in members.iter().enumerate() {
                let Report {
                    present,
                    lane: claimed,
                    ..
                } = reports[index];
                require(claimed == lane, index, || match claimed < lane {
                    true => format!("two invocations are lane {claimed}"),
                    false => format!("no invocation is lane {lane}, below this one"),
                })?;
                require(present == all, index, || {
                    format!(
                        "a ballot at the start gives {present}, but the subgroup has {count} lanes"
                    )
                })?;
            }
            require(members[0] == leader, members[0], || {
                format!("a broadcast from the first lane came from invocation {leader}")
            })?;
        }
        Ok(Self {
            width,
            subgroups: by_leader.into_values().collect(),
        })
    }

    /// Checks the active sets of a trial in which the lanes `enter` took the branch.
    ///
    /// A device may run them in several parts, but only if that branch diverged, or a later one
    /// that the kernel `diverges` in.
    pub fn check_active(
        &self,
        reports: &[Report],
        enter: Lanes,
        diverges: bool,
    ) -> Result<(), Contradiction> {
        let uniform = !diverges && enter.has_all(Lanes::below(self.largest()));
        for members in &self.subgroups {
            for (lane, &index) in members.iter().enumerate() {
                let Report {
                    present, active, ..
                } = reports[index];
                let entered = enter & present;
                if !entered.has(lane) {
                    require(active == Lanes::NONE, index, || {
                        format!("the lane took a branch that is only for {entered}")
                    })?;
                    continue;
                }
                require(active.has(lane), index, || {
                    "the lane is not in its own active mask".into()
                })?;
                require(entered.has_all(active), index, || {
                    format!("the active mask has lanes beside the {entered} that took the branch")
                })?;
                let dissenter = active
                    .iter()
                    .find(|&other| reports[members[other]].active != active);
                require(dissenter.is_none(), index, || {
                    format!(
                        "lane {} is in the active mask, but reports another",
                        dissenter.unwrap_or(0)
                    )
                })?;
                require(active == present || !uniform, index, || {
                    format!("control flow is uniform, so all of {present} must be active")
                })?;
            }
        }
        Ok(())
    }

    /// The lanes of the largest subgroup.
    pub fn largest(&self) -> usize {
        self.subgroups.iter().map(Vec::len).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Seven invocations, dealt out backwards to two subgroups in turn: no layout that is in use.
    fn dealt(enter: Lanes) -> Vec<Report> {
        let report = |index: usize| {
            let (lane, present) = ((6 - index) / 2, Lanes::below(4 - index % 2));
            let active = if enter.has(lane) {
                enter & present
            } else {
                Lanes::NONE
            };
            Report {
                present,
                active,
                width: 4,
                lane,
                leader: 6 - index % 2,
            }
        };
        (0..7).map(report).collect()
    }

    fn problem(enter: Lanes, edit: impl Fn(&mut [Report])) -> Option<String> {
        let mut reports = dealt(enter);
        edit(&mut reports);
        let checked = Layout::of(&reports, reports[0].width)
            .and_then(|layout| layout.check_active(&reports, enter, false));
        checked.err().map(|found| found.problem)
    }

    fn split(reports: &mut [Report]) {
        for report in reports
            .iter_mut()
            .filter(|report| report.active != Lanes::NONE)
        {
            report.active = Lanes::only(report.lane);
        }
    }

    #[test]
    fn any_layout_is_accepted() {
        let layout = Layout::of(&dealt(Lanes::ALL), 4).unwrap();
        assert_eq!(layout.subgroups, [vec![5, 3, 1], vec![6, 4, 2, 0]]);
        assert_eq!(problem(Lanes::EVEN, |_| ()), None);
    }

    #[test]
    fn lanes_may_part_only_in_a_divergent_branch() {
        assert_eq!(problem(Lanes::EVEN, split), None);
        assert!(problem(Lanes::ALL, split).unwrap().contains("uniform"));
    }

    #[test]
    fn each_contradiction_is_found() {
        type Edit = fn(&mut [Report]);
        let faults: [(&str, Edit); 11] = [
            ("not a power of two", |all| all[0].width = 6),
            ("is 8 here", |all| all[3].width = 8),
            ("past the width", |all| all[0].lane = 4),
            ("two invocations are lane 2", |all| all[0].lane = 2),
            ("no invocation is lane 2", |all| all[1].lane = 3),
            ("has 3 lanes", |all| all[1].present = Lanes::below(4)),
            ("from invocation 3", |all| {
                [1, 3, 5].into_iter().for_each(|at| all[at].leader = 3)
            }),
            ("only for 0x5", |all| all[4].active = Lanes::only(1)),
            ("not in its own", |all| all[6].active = Lanes::only(2)),
            ("lanes beside", |all| all[6].active = Lanes(7)),
            ("reports another", |all| all[2].active = Lanes::only(2)),
        ];
        for (words, edit) in faults {
            let found = problem(Lanes::EVEN, edit);
            assert!(
                found.as_ref().is_some_and(|found| found.contains(words)),
                "{words}: {found:?}"
            );
        }
    }
}
