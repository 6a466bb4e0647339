//! Merges the files of one shard after another, and keeps account of what they held.

use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::record::{Record, Status};

use super::completeness::{Completeness, SkippedCase};
use super::inputs::Inputs;
use super::shard_problems::{self, ShardProblems};
use super::source::Source;
use super::tries::{self, Try};
use crate::error::Error;
use crate::results::{self, DeviceRecords, Header, Problem, Recorded, strict};

/// What is known once every record has been seen.
pub struct Account {
    /// The header of the merged file.
    pub header: Header,
    /// What keeps the result from being green, beside its failed cases.
    pub problems: Vec<Problem>,
    /// What is worth knowing, and no fault.
    pub notes: Vec<String>,
    /// A line for each file that was of no use, and that the others make up for.
    pub warnings: Vec<String>,
    /// The cases that no device ran, sorted by name.
    pub skipped_everywhere: Vec<SkippedCase>,
}

/// What is known from the shards so far.
pub struct ShardMerger<'a> {
    inputs: &'a Inputs,
    problems: Vec<Problem>,
    notes: Vec<String>,
    completeness: Completeness<'a>,
    shard_problems: ShardProblems<'a>,
    /// How many cases each label has. The merged file plans these, so that if it is cut short
    /// later, that is noticed as in any other file.
    cases_by_label: BTreeMap<String, usize>,
    /// The labels of the devices that have run a case.
    busy_labels: BTreeSet<String>,
}

impl<'a> ShardMerger<'a> {
    pub fn new(inputs: &'a Inputs) -> Self {
        Self {
            inputs,
            problems: inputs.problems.clone(),
            notes: Vec::new(),
            completeness: Completeness::new(&inputs.sources),
            shard_problems: ShardProblems::default(),
            cases_by_label: BTreeMap::new(),
            busy_labels: BTreeSet::new(),
        }
    }

    /// Reads what the files of one shard hold for each class.
    pub fn read_tries(
        &mut self,
        sources: &[&'a Source],
    ) -> Result<BTreeMap<&'a str, Vec<Try<'a>>>, Error> {
        let mut by_class: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &source in sources {
            let recorded = Recorded::load(&source.path)?;
            let makes_up_for = shard_problems::made_up_for_by(&recorded);
            let mendable = self.keep_lasting_problems(source, recorded.problems);
            for (class, parts) in self.split_by_class(source, recorded.devices) {
                let belongs = source.agrees && self.completeness.expects(class, source.shard());
                let attempt = Try::new(
                    source,
                    belongs,
                    parts,
                    mendable.clone(),
                    makes_up_for.clone(),
                );
                by_class.entry(class).or_default().push(attempt);
            }
        }
        Ok(by_class)
    }

    /// Keeps those of a file's problems that no other try can mend, and returns the rest.
    fn keep_lasting_problems(&mut self, source: &Source, problems: Vec<Problem>) -> Vec<Problem> {
        // A file without a device is a try of no class, so no other can replace it.
        let can_be_replaced = !source.merged_names.is_empty();
        let mut mendable = Vec::new();
        for mut problem in problems {
            problem.message = format!("in {}, {}", source.path.display(), problem.message);
            if problem.can_be_mended() && can_be_replaced {
                mendable.push(problem);
            } else {
                self.problems.push(problem);
            }
        }
        mendable
    }

    /// Groups the devices of a file by class, with their records as the merged file will have them.
    fn split_by_class(
        &self,
        source: &'a Source,
        devices: Vec<DeviceRecords>,
    ) -> BTreeMap<&'a str, Vec<DeviceRecords>> {
        // The cases of a strict file have been judged strictly already.
        let becomes_strict = self.inputs.header.is_strict() && !source.header.is_strict();
        let mut by_class: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for (name, mut part) in std::iter::zip(&source.merged_names, devices) {
            for record in &mut part.records {
                record.device.clone_from(&name.label);
                if becomes_strict {
                    strict::fail_warned(record);
                    strict::fail_unsanitized(record);
                }
            }
            by_class.entry(&name.class).or_default().push(part);
        }
        by_class
    }

    /// Makes one set of records from all the tries of one shard of `class`.
    pub fn merge_tries(&mut self, class: &'a str, mut tries: Vec<Try<'_>>) -> Vec<Record> {
        let mut records = Vec::new();
        if let Some(counted) = tries::take_counted(&mut tries) {
            for replaced in tries.iter().filter(|other| other.belongs) {
                self.notes.push(format!(
                    "{} replaces {} as shard {} of {class}",
                    counted.source.path.display(),
                    replaced.source.path.display(),
                    counted.source.shard()
                ));
            }
            self.add_counted(class, &counted);
            records = counted.records;
        }
        tries::keep_failures(&mut records, tries);
        records
    }

    fn add_counted(&mut self, class: &'a str, counted: &Try<'_>) {
        let shard = counted.source.shard();
        for shortfall in &counted.shortfalls {
            let message = format!("shard {shard} of {class} did not finish: {shortfall}");
            let help = "run that shard again, and give `merge` the results of both tries";
            self.problems
                .push(Problem::incomplete(message).with_help(help));
        }
        self.shard_problems.add(class, counted);
        self.completeness.add(class, counted);

        // Twin cards have one label between them.
        let names = &counted.source.merged_names;
        let labels: BTreeSet<_> = names.iter().map(|name| &name.label).collect();
        for label in labels {
            let is_on_device = |record: &Record| record.device == *label;
            let cases = results::by_case(&counted.records)
                .filter(|case| case.iter().any(is_on_device))
                .count();
            *self.cases_by_label.entry(label.clone()).or_default() += cases;
            let ran_a_case = counted
                .records
                .iter()
                .any(|record| is_on_device(record) && record.status != Status::Skip);
            if ran_a_case {
                self.busy_labels.insert(label.clone());
            }
        }
    }

    /// Adds the problems that show only once every shard has been seen.
    pub fn finish(self) -> Account {
        let mut header = self.inputs.header.clone();
        header.planned = self.cases_by_label;

        let mut problems = self.problems;
        let mut notes = self.notes;
        self.shard_problems.judge(&mut problems, &mut notes);
        problems.extend(self.completeness.problems(&header.selection));
        for required in &self.inputs.required {
            if required.labels.is_disjoint(&self.busy_labels) {
                let message = format!("the required device {} ran no case", required.entry);
                let help = "`cargo gputest support` on that device shows why it skips cases";
                problems.push(Problem::incomplete(message).with_help(help));
            }
        }

        let mut warnings = Vec::new();
        let without_header = self.inputs.without_header.iter().map(Error::to_string);
        if problems.is_empty() {
            warnings.extend(without_header);
        } else {
            // A file without a header may be the very one that is missing.
            problems.extend(without_header.map(Problem::incomplete));
        }
        Account {
            header,
            problems,
            notes,
            warnings,
            skipped_everywhere: self.completeness.skipped_everywhere(),
        }
    }
}
