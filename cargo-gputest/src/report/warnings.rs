//! The warnings of many cases in brief: those of one kind in one family are a group.

use std::collections::BTreeMap;

use gputest_metadata::name::{self, Name};
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::Record;
use gputest_metadata::warning::Warning;

use crate::terminal::{self, counted};

/// Without `--verbose`, this many groups are printed. The files have every warning.
const MOST_PRINTED: usize = 10;

#[derive(Default)]
pub struct Warnings {
    /// By kind and family.
    groups: BTreeMap<(String, String), Group>,
}

pub struct Group {
    /// Counts runs of cases, as the summary does.
    cases: usize,
    /// The first by name, with its device.
    test: String,
    /// That case's.
    pub warning: Warning,
}

impl Warnings {
    pub fn add(&mut self, record: &Record) {
        // Such a case is reported as a failure, in the words of its warnings.
        if record.kind == Some(FailureKind::Warning) {
            return;
        }
        for (index, warning) in record.warnings.iter().enumerate() {
            if record.warnings[..index]
                .iter()
                .any(|earlier| earlier.kind == warning.kind)
            {
                continue;
            }
            let test = name::on_device(&record.device, &record.name);
            let key = (
                warning.kind.clone(),
                Name::split(&record.name).family.to_owned(),
            );
            let first = || Group {
                cases: 0,
                test: test.clone(),
                warning: warning.clone(),
            };
            let group = self.groups.entry(key).or_insert_with(first);
            group.cases += 1;
            if test < group.test {
                group.test = test;
                group.warning = warning.clone();
            }
        }
    }

    /// The largest first.
    pub fn groups(&self) -> Vec<&Group> {
        let mut groups = Vec::from_iter(self.groups.values());
        groups.sort_by_key(|group| std::cmp::Reverse(group.cases));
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
            let more = counted(
                groups[shown..].iter().map(|group| group.cases).sum(),
                "more warning",
            );
            terminal::warning(format_args!("and {more}, which --results and --junit hold"));
        }
    }
}

impl Group {
    /// Such as "weak-check in vulkan0::sum(n=9) and 3 more cases of its family".
    pub fn title(&self) -> String {
        let title = format!("{} in {}", self.warning.kind, self.test);
        match self.cases - 1 {
            0 => title,
            others => format!("{title} and {} of its family", counted(others, "more case")),
        }
    }
}
