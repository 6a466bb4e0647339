//! What invocations say of their own place, and whether those reports agree with each other.

use std::collections::BTreeMap;
use std::fmt;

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
        Self {
            present: Lanes::from_words(present),
            active: Lanes::from_words(active),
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
    pub problem: Problem,
}

/// What is wrong with the report of one invocation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Problem {
    ImpossibleWidth(usize),
    WidthsDiffer { here: usize, elsewhere: usize },
    LanePastWidth(usize),
    LaneTakenTwice(usize),
    LaneMissing(usize),
    WrongFirstBallot { ballot: Lanes, lanes: usize },
    WrongLeader(usize),
    TookBranchFor(Lanes),
    NotInOwnMask,
    MaskExceeds(Lanes),
    OtherMaskInLane(usize),
    UniformFlowParted(Lanes),
}

impl Problem {
    fn at(self, invocation: usize) -> Contradiction {
        Contradiction {
            invocation,
            problem: self,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ImpossibleWidth(width) => write!(
                f,
                "subgroup_size is {width}, not a power of two from 4 to {MAX_WIDTH}"
            ),
            Self::WidthsDiffer { here, elsewhere } => {
                write!(f, "subgroup_size is {here} here, and {elsewhere} elsewhere")
            }
            Self::LanePastWidth(width) => write!(f, "the lane is past the width of {width}"),
            Self::LaneTakenTwice(lane) => write!(f, "two invocations are lane {lane}"),
            Self::LaneMissing(lane) => write!(f, "no invocation is lane {lane}, below this one"),
            Self::WrongFirstBallot { ballot, lanes } => write!(
                f,
                "a ballot at the start gives {ballot}, but the subgroup has {lanes} lanes"
            ),
            Self::WrongLeader(leader) => write!(
                f,
                "a broadcast from the first lane came from invocation {leader}"
            ),
            Self::TookBranchFor(entered) => {
                write!(f, "the lane took a branch that is only for {entered}")
            }
            Self::NotInOwnMask => f.write_str("the lane is not in its own active mask"),
            Self::MaskExceeds(entered) => write!(
                f,
                "the active mask has lanes beside the {entered} that took the branch"
            ),
            Self::OtherMaskInLane(lane) => {
                write!(f, "lane {lane} is in the active mask, but reports another")
            }
            Self::UniformFlowParted(present) => write!(
                f,
                "control flow is uniform, so all of {present} must be active"
            ),
        }
    }
}

/// How one workgroup is divided.
#[derive(Debug, PartialEq)]
pub struct SubgroupLayout {
    pub width: usize,
    /// The invocations of each subgroup, by lane. Subgroups are in the order of their leaders.
    pub subgroups: Vec<Vec<usize>>,
}

impl SubgroupLayout {
    /// Finds the subgroups from a workgroup's reports, in a dispatch whose first said `width`.
    pub fn of(reports: &[Report], width: usize) -> Result<Self, Contradiction> {
        if !width.is_power_of_two() || !(4..=MAX_WIDTH).contains(&width) {
            return Err(Problem::ImpossibleWidth(width).at(0));
        }
        // WGSL does not say which invocations share a subgroup, so only their leaders can tell.
        let mut by_leader = BTreeMap::<_, Vec<_>>::new();
        for (index, report) in reports.iter().enumerate() {
            if report.width != width {
                let problem = Problem::WidthsDiffer {
                    here: report.width,
                    elsewhere: width,
                };
                return Err(problem.at(index));
            }
            if report.lane >= width {
                return Err(Problem::LanePastWidth(width).at(index));
            }
            by_leader.entry(report.leader).or_default().push(index);
        }
        for (&leader, members) in &mut by_leader {
            members.sort_by_key(|&index| reports[index].lane);
            check_members(reports, members)?;
            if members[0] != leader {
                return Err(Problem::WrongLeader(leader).at(members[0]));
            }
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
        let is_uniform = !diverges && enter.has_all(Lanes::below(self.largest()));
        for members in &self.subgroups {
            for (lane, &index) in members.iter().enumerate() {
                let Report {
                    present, active, ..
                } = reports[index];
                let entered = enter & present;
                if !entered.has(lane) {
                    if active != Lanes::NONE {
                        return Err(Problem::TookBranchFor(entered).at(index));
                    }
                    continue;
                }
                if !active.has(lane) {
                    return Err(Problem::NotInOwnMask.at(index));
                }
                if !entered.has_all(active) {
                    return Err(Problem::MaskExceeds(entered).at(index));
                }
                for other in active.iter() {
                    if reports[members[other]].active != active {
                        return Err(Problem::OtherMaskInLane(other).at(index));
                    }
                }
                if is_uniform && active != present {
                    return Err(Problem::UniformFlowParted(present).at(index));
                }
            }
        }
        Ok(())
    }

    /// The lanes of the largest subgroup.
    pub fn largest(&self) -> usize {
        self.subgroups.iter().map(Vec::len).max().unwrap_or(0)
    }
}

/// Checks that the `members` of a subgroup, sorted by lane, are its first lanes and all of them.
fn check_members(reports: &[Report], members: &[usize]) -> Result<(), Contradiction> {
    for (lane, &index) in members.iter().enumerate() {
        let report = reports[index];
        if report.lane < lane {
            return Err(Problem::LaneTakenTwice(report.lane).at(index));
        }
        if report.lane > lane {
            return Err(Problem::LaneMissing(lane).at(index));
        }
        if report.present != Lanes::below(members.len()) {
            let problem = Problem::WrongFirstBallot {
                ballot: report.present,
                lanes: members.len(),
            };
            return Err(problem.at(index));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Seven invocations, given backwards to two subgroups in turn: no layout that is in use.
    fn scattered(enter: Lanes) -> Vec<Report> {
        let report = |index: usize| {
            let lane = (6 - index) / 2;
            let present = Lanes::below(4 - index % 2);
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
        let mut reports = scattered(enter);
        edit(&mut reports);
        let checked = SubgroupLayout::of(&reports, reports[0].width)
            .and_then(|layout| layout.check_active(&reports, enter, false));
        checked.err().map(|found| found.problem.to_string())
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
        let layout = SubgroupLayout::of(&scattered(Lanes::ALL), 4).unwrap();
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
                for at in [1, 3, 5] {
                    all[at].leader = 3;
                }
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
