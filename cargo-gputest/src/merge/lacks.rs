//! A shard of `perf` may time or compare nothing, as long as another shard of its class does.

use std::collections::{BTreeMap, BTreeSet};

use super::tries::Try;
use crate::results::{Problem, Recorded};

/// Of the tries that count, by class.
#[derive(Default)]
pub struct Lacks<'a> {
    problems: BTreeMap<&'a str, Vec<Problem>>,
    made_up_for: BTreeSet<(&'a str, &'static str)>,
}

/// The kinds of problem that this file makes up for in other shards.
pub fn made_up_for_by(recorded: &Recorded) -> Vec<&'static str> {
    let mut kinds = Vec::new();
    if recorded.records().any(|record| record.timing.is_some()) {
        kinds.push(Problem::NOTHING_TIMED);
        kinds.extend(
            recorded
                .header
                .baseline
                .then_some(Problem::NOTHING_COMPARED),
        );
    }
    // So a run that was not sharded keeps its problem, and so does a merged file.
    kinds.retain(|kind| {
        !recorded
            .problems
            .iter()
            .any(|problem| problem.is_of_kind(kind))
    });
    kinds
}

impl<'a> Lacks<'a> {
    pub fn add(&mut self, class: &'a str, counted: &Try<'_>) {
        self.problems
            .entry(class)
            .or_default()
            .extend(counted.mendable.iter().cloned());
        self.made_up_for
            .extend(counted.makes_up_for.iter().map(|kind| (class, *kind)));
    }

    /// Adds the tries' own problems to `problems`, or to `notes` if another shard makes up for them.
    pub fn judge(self, problems: &mut Vec<Problem>, notes: &mut Vec<String>) {
        for (class, of_class) in self.problems {
            for problem in of_class {
                let kind = problem.kind.as_deref();
                let is_made_up_for = self
                    .made_up_for
                    .iter()
                    .any(|(other, made_up)| *other == class && Some(*made_up) == kind);
                if is_made_up_for {
                    notes.push(format!(
                        "{}; other shards of {class} make up for it",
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
