//! From the failures in a results file to the `[[expect]]` entries that would account for them.

mod remedy;
mod terms;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use gputest_metadata::config::Config;
use gputest_metadata::device::Device;
use gputest_metadata::name;
use gputest_metadata::record::Record;

use remedy::{NoEntry, Remedy};

use crate::catalog::{CaseId, Catalog};
use crate::results::Recorded;
use crate::terminal::text;

/// A list of terms that is longer than this gets a line for each.
const LINE_WIDTH: usize = 100;

/// The entries that would make a run green, as far as any can.
#[derive(Default)]
pub struct Proposal {
    pub entries: Vec<Entry>,
    /// The failures that no new entry can or should account for, each with the reason.
    pub left: Vec<String>,
}

/// One `[[expect]]` entry. It is displayed as TOML.
pub struct Entry {
    device: Device,
    remedy: Remedy,
    terms: Vec<String>,
    /// How many failed cases it covers.
    pub cases: usize,
    reason: String,
}

/// The records of all the devices that have one backend and name, which an entry cannot tell apart.
struct Model<'a> {
    /// The first of those devices.
    device: &'a Device,
    /// The records of each case, by suite and name.
    cases: BTreeMap<(&'a str, &'a str), Vec<&'a Record>>,
}

impl Proposal {
    pub fn new(results: &Recorded, catalog: &Catalog, config: &Config, reason: &str) -> Self {
        let mut proposal = Self::default();
        for model in models(results) {
            proposal.add_model(&model, catalog, config, reason);
        }
        proposal
    }

    fn add_model(&mut self, model: &Model<'_>, catalog: &Catalog, config: &Config, reason: &str) {
        let device = model.device;
        let mut by_remedy: BTreeMap<Remedy, BTreeSet<CaseId>> = BTreeMap::new();
        for (&(suite, name), records) in &model.cases {
            if records.iter().all(|record| record.is_as_expected()) {
                continue;
            }
            let Some(id) = catalog.find(suite, name) else {
                self.leave_out(device, name, NoEntry::Undeclared);
                continue;
            };
            // The first entry that covers a case decides, and new entries go last.
            let existing = config.expectation(device, name, catalog.case(id).signature);
            match Remedy::for_case(records) {
                Err(why) => self.leave_out(device, name, why),
                Ok(_) if existing.is_some() => self.leave_out(device, name, NoEntry::Covered),
                Ok(remedy) => {
                    by_remedy.entry(remedy).or_default().insert(id);
                }
            }
        }
        // A case that the device cannot run is skipped whatever an entry says.
        let cannot_run = |id| device.lacks(&catalog.case(id).traits.needs).is_some();
        for (remedy, cases) in by_remedy {
            self.entries.push(Entry {
                device: device.clone(),
                remedy,
                terms: terms::covering(catalog, &cases, cannot_run),
                cases: cases.len(),
                reason: reason.to_owned(),
            });
        }
    }

    fn leave_out(&mut self, device: &Device, name: &str, why: NoEntry) {
        let test = name::on_device(&device.label, name);
        self.left.push(format!("{test}: {why}"));
    }

    /// The text of `file` with the entries after it, and not a byte of it changed.
    pub fn appended_to(&self, file: &str) -> String {
        let newline = if file.contains("\r\n") { "\r\n" } else { "\n" };
        let mut text = file.to_owned();
        for entry in &self.entries {
            // A blank line parts the entry from whatever is before it.
            if !text.is_empty() {
                if !text.ends_with('\n') {
                    text += newline;
                }
                text += newline;
            }
            text += &entry.to_string().replace('\n', newline);
        }
        text
    }
}

fn models(results: &Recorded) -> Vec<Model<'_>> {
    let mut models = BTreeMap::new();
    for part in &results.devices {
        let device = &part.device;
        let model = models
            .entry((device.backend, &device.name))
            .or_insert_with(|| Model {
                device,
                cases: BTreeMap::new(),
            });
        for record in &part.records {
            model
                .cases
                .entry((&record.suite, &record.name))
                .or_default()
                .push(record);
        }
    }
    models.into_values().collect()
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Remedy::Skip(cause) = self.remedy {
            writeln!(f, "# {cause} Only a skip can allow for that.")?;
        }
        writeln!(f, "[[expect]]")?;

        let terms: Vec<_> = self.terms.iter().map(|term| toml_string(term)).collect();
        let on_one_line = format!("cases = [{}]", terms.join(", "));
        if on_one_line.len() <= LINE_WIDTH {
            writeln!(f, "{on_one_line}")?;
        } else {
            writeln!(f, "cases = [\n    {},\n]", terms.join(",\n    "))?;
        }

        let backend = self.device.backend;
        // A glob has no escape for its own signs.
        let model = toml_string(&self.device.name.replace(['*', '{', '}'], "?"));
        writeln!(f, "on = {{ backend = \"{backend}\", device = {model} }}")?;
        writeln!(f, "result = \"{}\"", self.remedy.result())?;
        writeln!(f, "reason = {}", toml_string(&self.reason))
    }
}

fn toml_string(words: &str) -> String {
    // A string of JSON is one of TOML too, and this one can be printed as it is.
    let json = serde_json::Value::from(words).to_string();
    text::harmless_json(&json).into_owned()
}

#[cfg(test)]
mod tests {
    use gputest_metadata::config::Expected;
    use gputest_metadata::outcome::FailureKind;
    use gputest_metadata::record::Status;

    use super::*;
    use crate::results::samples::Sample;

    #[test]
    fn each_kind_of_failure_gets_the_result_that_allows_for_it() {
        use FailureKind::{DeviceLost, LoopCut, Test, Timeout, Warning, WrongValue};
        let cases = [
            ("a", Status::Fail, Some(WrongValue), Some(Expected::Fail)),
            ("b", Status::Flaky, Some(WrongValue), Some(Expected::Flaky)),
            (
                "c",
                Status::DeviceLost,
                Some(DeviceLost),
                Some(Expected::Crash),
            ),
            ("d", Status::Timeout, Some(Timeout), Some(Expected::Skip)),
            ("e", Status::Fail, Some(Test), None),
            ("f", Status::Xpass, None, None),
            ("g", Status::Pass, None, None),
            ("h", Status::Fail, Some(LoopCut), Some(Expected::Fail)),
            ("i", Status::Fail, Some(Warning), None),
        ];
        let mut sample = Sample::on(
            "A \"card\" {*} ##[1]\u{7f}",
            &cases.map(|(name, status, ..)| (name, status)),
        );
        for (record, (_, _, kind, _)) in std::iter::zip(&mut sample.records, cases) {
            record.kind = kind;
        }
        let catalog = Catalog::of_names(cases.map(|(name, ..)| name));
        let proposal = Proposal::new(&sample.recorded(), &catalog, &Config::default(), "a\n'b\"");
        assert_eq!(proposal.left.len(), 3);

        let text = proposal.appended_to("# mine");
        let config = Config::parse(&text, "file".into()).unwrap();
        for (id, (.., result)) in std::iter::zip(catalog.ids(), cases) {
            let case = catalog.case(id);
            let entry = config.expectation(&sample.header.devices[0], case.name, case.signature);
            assert_eq!(entry.map(|entry| entry.result), result, "{text}");
        }
    }
}
