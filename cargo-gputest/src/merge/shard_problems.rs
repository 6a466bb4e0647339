//! The problems of single shards. A shard of `perf` may time or compare nothing, as long as another
//! shard of its class does.

use std::collections::{BTreeMap, BTreeSet};

use super::tries::Try;
use crate::results::{Problem, ProblemKind, Recorded};

/// The problems of the tries that count, by class.
#[derive(Default)]
pub struct ShardProblems<'a> {
    classes: BTreeMap<&'a str, ClassProblems>,
}

#[derive(Default)]
struct ClassProblems {
    problems: Vec<Problem>,
    /// The kinds of problem that some shard of the class makes up for.
    made_up_for: BTreeSet<ProblemKind>,
}

/// The kinds of problem that this file makes up for in other shards.
pub fn made_up_for_by(recorded: &Recorded) -> Vec<ProblemKind> {
    let mut kinds = Vec::new();
    if recorded.records().any(|record| record.timing.is_some()) {
        kinds.push(ProblemKind::NothingTimed);
        if recorded.header.baseline {
            kinds.push(ProblemKind::NothingCompared);
        }
    }
    // A file never makes up for its own problem. So a run that was not sharded keeps its problem,
    // and so does a merged file.
    for problem in &recorded.problems {
        kinds.retain(|kind| !problem.is_of_kind(kind));
    }
    kinds
}

impl<'a> ShardProblems<'a> {
    pub fn add(&mut self, class: &'a str, counted: &Try<'_>) {
        let class = self.classes.entry(class).or_default();
        class.problems.extend_from_slice(&counted.mendable);
        class.made_up_for.extend(counted.makes_up_for.clone());
    }

    /// Adds each problem to `problems`, or to `notes` if another shard makes up for it.
    pub fn judge(self, problems: &mut Vec<Problem>, notes: &mut Vec<String>) {
        for (name, class) in self.classes {
            for problem in class.problems {
                if let Some(kind) = &problem.kind
                    && class.made_up_for.contains(kind)
                {
                    notes.push(format!(
                        "{}; that fails nothing, since another shard of {name} makes up for it",
                        problem.message
                    ));
                } else if !problems.contains(&problem) {
                    // A file with several classes has the same problems in each.
                    problems.push(problem);
                }
            }
        }
    }
}
