//! The warnings of many cases in brief: those of one kind in one family are a group.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gputest_metadata::name::Name;
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::Record;
use gputest_metadata::warning::Warning;

use super::words;
use crate::terminal::{self, counted};

/// Without `--verbose`, this many groups are printed. The files have every warning.
const MOST_PRINTED: usize = 10;

#[derive(Default)]
pub struct Warnings {
    groups: BTreeMap<GroupKey, Group>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct GroupKey {
    kind: String,
    family: String,
}

/// The warnings of one kind in one family.
pub struct Group {
    /// Counts runs of cases, as the summary does.
    cases: usize,
    /// The case that stands for the group, with its device. It is the first by name, so that it does
    /// not depend on the order in which cases ended.
    test: String,
    /// The warning of that case.
    pub warning: Warning,
}

impl Warnings {
    pub fn add(&mut self, record: &Record) {
        // Such a case is reported as a failure, in the words of its warnings.
        if record.kind == Some(FailureKind::Warning) {
            return;
        }
        for (index, warning) in record.warnings.iter().enumerate() {
            // A case counts once in a group, however many of its checks gave that warning.
            let earlier = &record.warnings[..index];
            if !earlier.iter().any(|earlier| earlier.kind == warning.kind) {
                self.add_to_group(record, warning);
            }
        }
    }

    fn add_to_group(&mut self, record: &Record, warning: &Warning) {
        let key = GroupKey {
            kind: warning.kind.clone(),
            family: Name::split(&record.name).family.to_owned(),
        };
        let test = words::test_name(record);
        let group = self.groups.entry(key).or_insert_with(|| Group {
            cases: 0,
            test: test.clone(),
            warning: warning.clone(),
        });
        group.cases += 1;
        if test < group.test {
            group.test = test;
            group.warning = warning.clone();
        }
    }

    /// The groups, the largest first.
    pub fn groups(&self) -> Vec<&Group> {
        let mut groups = Vec::from_iter(self.groups.values());
        groups.sort_by_key(|group| Reverse(group.cases));
        groups
    }

    pub fn print(&self, verbose: bool) {
        let groups = self.groups();
        let shown = if verbose {
            groups.len()
        } else {
            groups.len().min(MOST_PRINTED)
        };
        for group in &groups[..shown] {
            let message = terminal::indented(&group.warning.message, 2);
            terminal::warning(format_args!("{}\n{message}", group.title()));
        }
        if shown < groups.len() {
            let left_out = groups[shown..].iter().map(|group| group.cases).sum();
            terminal::warning(words::left_to_the_files(left_out, "more warning"));
        }
    }
}

impl Group {
    /// A title such as "weak-check in vulkan0::sum(n=9) and 3 more cases of its family".
    pub fn title(&self) -> String {
        let title = format!("{} in {}", self.warning.kind, self.test);
        match self.cases - 1 {
            0 => title,
            others => format!("{title} and {} of its family", counted(others, "more case")),
        }
    }
}
