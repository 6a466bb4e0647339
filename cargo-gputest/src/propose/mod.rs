//! From the failures in a results file to the `[[expect]]` entries that would account for them.

mod terms;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use gputest_metadata::config::Config;
use gputest_metadata::device::Device;
use gputest_metadata::name;
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::{Record, Status};

use crate::catalog::{CaseId, Catalog};
use crate::results::Recorded;
use crate::terminal::text;

/// A list of terms that is longer than this gets a line for each.
const LINE_WIDTH: usize = 100;

#[derive(Default)]
pub struct Proposal {
    pub entries: Vec<Entry>,
    /// The failures that no new entry can or should account for, each with why.
    pub left: Vec<String>,
}

pub struct Entry {
    device: Device,
    remedy: Remedy,
    terms: Vec<String>,
    pub cases: usize,
    reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Remedy {
    Fail,
    Flaky,
    Crash,
    /// No other result can be expected, and this says what happened.
    Skip(&'static str),
}

impl Proposal {
    pub fn new(results: &Recorded, catalog: &Catalog, config: &Config, reason: &str) -> Self {
        type Cases<'a> = BTreeMap<(&'a str, &'a str), Vec<&'a Record>>;
        let mut models: BTreeMap<_, (&Device, Cases<'_>)> = BTreeMap::new();
        for part in &results.devices {
            let model = (part.device.backend, &part.device.name);
            let (_, cases) = models.entry(model).or_insert((&part.device, Cases::new()));
            for record in &part.records {
                cases
                    .entry((&record.suite, &record.name))
                    .or_default()
                    .push(record);
            }
        }

        let mut proposal = Self::default();
        for (device, cases) in models.into_values() {
            let mut by_remedy: BTreeMap<_, BTreeSet<CaseId>> = BTreeMap::new();
            for ((suite, name), records) in cases {
                if records.iter().all(|record| record.is_as_expected()) {
                    continue;
                }
                let id = catalog
                    .find(suite, name)
                    .ok_or("the suites do not declare it");
                let remedied = id.and_then(|id| {
                    let remedy = remedy(&records)?;
                    match config.expectation(device, name, catalog.case(id).signature) {
                        Some(_) => Err("an entry covers it already, and the first one decides"),
                        None => Ok((remedy, id)),
                    }
                });
                match remedied {
                    Ok((remedy, id)) => drop(by_remedy.entry(remedy).or_default().insert(id)),
                    Err(why) => {
                        let test = name::on_device(&device.label, name);
                        proposal.left.push(format!("{test}: {why}"));
                    }
                }
            }
            // A case that the device cannot run is skipped whatever an entry says.
            let is_free = |id| device.lacks(&catalog.case(id).traits.needs).is_some();
            proposal
                .entries
                .extend(by_remedy.into_iter().map(|(remedy, cases)| Entry {
                    device: device.clone(),
                    remedy,
                    terms: terms::covering(catalog, &cases, is_free),
                    cases: cases.len(),
                    reason: reason.to_owned(),
                }));
        }
        proposal
    }

    /// `file` with the entries after it, and not a byte of it changed.
    pub fn appended_to(&self, file: &str) -> String {
        let newline = if file.contains("\r\n") { "\r\n" } else { "\n" };
        let mut text = file.to_owned();
        for entry in &self.entries {
            if !text.is_empty() {
                text += &newline.repeat(if text.ends_with('\n') { 1 } else { 2 });
            }
            text += &entry.to_string().replace('\n', newline);
        }
        text
    }
}

/// From all of a case's records on one model, with at least one failure among them.
fn remedy(records: &[&Record]) -> Result<Remedy, &'static str> {
    use FailureKind::{Crash, DeviceLost, LoopCut, Sanitizer, Test, Timeout, Warning, WrongValue};
    let failures = || records.iter().filter(|record| !record.is_as_expected());
    let all_are = |kinds: &[FailureKind]| {
        failures().all(|record| record.kind.is_some_and(|kind| kinds.contains(&kind)))
    };
    let always = records
        .iter()
        .all(|r| !r.is_as_expected() && r.status != Status::Flaky);
    match () {
        () if failures().any(|record| record.status == Status::Xpass) => {
            Err("it passes, so remove it from its entry")
        }
        () if failures().any(|record| record.kind == Some(Warning)) => {
            Err("a warning failed it, so mend the test or waive the warning there")
        }
        () if failures().all(|record| record.timing.is_some() && record.status == Status::Fail) => {
            Err("only its time is at fault, and no entry covers that")
        }
        () if failures().any(|record| record.kind == Some(Test)) => Err("the test is at fault"),
        () if failures().any(|record| record.kind == Some(Sanitizer)) => {
            Err("the sanitizer's finding is the kernel's fault, on any device")
        }
        () if all_are(&[WrongValue, LoopCut]) => {
            Ok(if always { Remedy::Fail } else { Remedy::Flaky })
        }
        () if all_are(&[Crash, DeviceLost]) && always => Ok(Remedy::Crash),
        () if all_are(&[Crash, DeviceLost]) => Ok(Remedy::Skip("crash only some of the time")),
        () if all_are(&[Timeout]) => Ok(Remedy::Skip("time out")),
        () => Ok(Remedy::Skip(
            "end in an error, such as a shader that is refused",
        )),
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A string of JSON is one of TOML too, and this one can be printed as it is.
        let quoted = |words: &str| {
            text::harmless_json(&serde_json::Value::from(words).to_string()).into_owned()
        };
        let result = match self.remedy {
            Remedy::Fail => "fail",
            Remedy::Flaky => "flaky",
            Remedy::Crash => "crash",
            Remedy::Skip(what) => {
                writeln!(f, "# These {what}, which no result but a skip allows for.")?;
                "skip"
            }
        };
        let terms: Vec<_> = self.terms.iter().map(|term| quoted(term)).collect();
        let mut cases = format!("cases = [{}]", terms.join(", "));
        if cases.len() > LINE_WIDTH {
            cases = format!("cases = [\n    {},\n]", terms.join(",\n    "));
        }
        // A glob has no escape for its own signs.
        let model = quoted(&self.device.name.replace(['*', '{', '}'], "?"));
        writeln!(f, "[[expect]]\n{cases}")?;
        writeln!(
            f,
            "on = {{ backend = \"{}\", device = {model} }}",
            self.device.backend
        )?;
        writeln!(
            f,
            "result = \"{result}\"\nreason = {}",
            quoted(&self.reason)
        )
    }
}

#[cfg(test)]
mod tests {
    use gputest_metadata::config::Expected;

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
            &cases.map(|case| (case.0, case.1)),
        );
        std::iter::zip(&mut sample.records, cases).for_each(|(record, case)| record.kind = case.2);
        let catalog = Catalog::of_names(cases.map(|case| case.0));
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
