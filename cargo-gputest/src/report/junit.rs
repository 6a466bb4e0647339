//! JUnit XML: a `testsuite` for each suite on each device.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use gputest_metadata::device::Device;
use gputest_metadata::name;
use gputest_metadata::record::{Record, Status};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::rerun;
use crate::error::Error;
use crate::files;
use crate::results::{Column, Header};

/// The suite whose cases stand for what keeps a result from being complete.
const ACCOUNTING: &str = "cargo-gputest";

pub struct Junit {
    path: PathBuf,
    file: File,
    header: Header,
    /// Each with its suites, by name.
    columns: Vec<(Column, BTreeMap<String, Suite>)>,
}

/// Its counts come before its cases, so those wait as text, which is smaller than any model.
#[derive(Default)]
struct Suite {
    totals: Totals,
    cases: Vec<u8>,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    tests: usize,
    failures: usize,
    errors: usize,
    skipped: usize,
    seconds: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Failure,
    Error,
    Skipped,
}

#[derive(Default)]
struct Case<'a> {
    name: String,
    suite: &'a str,
    seconds: f64,
    /// `None` for a pass.
    verdict: Option<Verdict>,
    kind: String,
    message: Cow<'a, str>,
    output: String,
}

impl Junit {
    /// Makes the file at once, so that a bad path costs no run and an old file is never mistaken.
    pub fn create(path: &Path, header: &Header) -> Result<Self, Error> {
        let columns =
            header.columns().into_iter().map(|column| (column, BTreeMap::new())).collect();
        Ok(Self {
            path: path.to_owned(),
            file: files::create(path)?,
            header: header.clone(),
            columns,
        })
    }

    pub fn add(&mut self, record: &Record) -> Result<(), Error> {
        let column = self.columns.iter_mut().find(|(column, _)| column.holds(&record.device));
        let Some((column, suites)) = column else { return Ok(()) };
        let case = Case::of(record, &column.label, &self.header);
        let suite = suites.entry(record.suite.clone()).or_default();
        suite.add(&case).map_err(Error::file("write", &self.path))
    }

    pub fn finish(self, problems: &[String]) -> Result<(), Error> {
        self.write(problems).map_err(Error::file("write", &self.path))
    }

    fn write(&self, problems: &[String]) -> io::Result<()> {
        let mut accounting = Suite::default();
        for problem in problems {
            accounting.add(&Case {
                name: first_line(problem).to_owned(),
                suite: ACCOUNTING,
                verdict: Some(Verdict::Error),
                kind: "incomplete".to_owned(),
                message: problem.into(),
                ..Case::default()
            })?;
        }
        let of_devices = self.columns.iter().flat_map(|(column, suites)| {
            suites
                .iter()
                .map(move |(id, suite)| (format!("{id} on {}", column.label), Some(column), suite))
        });
        let own = (!problems.is_empty()).then(|| (ACCOUNTING.to_owned(), None, &accounting));
        let suites: Vec<_> = own.into_iter().chain(of_devices).collect();
        let totals =
            suites.iter().fold(Totals::default(), |sum, (.., suite)| sum.and(suite.totals));

        let mut xml = Writer::new_with_indent(BufWriter::new(&self.file), b' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        // The common schemas allow no `skipped` on the root.
        let [tests, failures, errors, time, _] = totals.attributes();
        let root = [("name", "cargo-gputest".to_owned()), tests, failures, errors, time];
        xml.create_element("testsuites").with_attributes(borrowed(&root)).write_inner_content(
            |xml| {
                suites.iter().try_for_each(|(name, column, suite)| {
                    self.write_suite(xml, name, *column, suite)
                })
            },
        )?;
        xml.get_mut().write_all(b"\n")?;
        xml.get_mut().flush()
    }

    fn write_suite(
        &self,
        xml: &mut Writer<impl Write>,
        name: &str,
        column: Option<&Column>,
        suite: &Suite,
    ) -> io::Result<()> {
        let element = xml.create_element("testsuite").with_attribute(("name", &*legal(name)));
        element.with_attributes(borrowed(&suite.totals.attributes())).write_inner_content(
            |xml| {
                xml.create_element("properties").write_inner_content(|xml| {
                    self.properties(column).iter().try_for_each(|(name, value)| {
                        let attributes = [("name", *name), ("value", &*legal(value))];
                        xml.create_element("property")
                            .with_attributes(attributes)
                            .write_empty()
                            .map(drop)
                    })
                })?;
                xml.get_mut().write_all(&suite.cases)
            },
        )?;
        Ok(())
    }

    fn properties(&self, column: Option<&Column>) -> Vec<(&'static str, String)> {
        let mut properties = vec![("seed", self.header.seed.to_string())];
        properties.extend(self.header.shard.map(|shard| ("shard", shard.to_string())));
        let Some(Column { label, class, devices }) = column else { return properties };
        // A pool has several of each.
        let all = |part: fn(&Device) -> Option<String>| {
            let values: std::collections::BTreeSet<_> = devices.iter().filter_map(part).collect();
            Vec::from_iter(values).join("; ")
        };
        properties.extend([
            ("device.label", label.clone()),
            ("device.class", class.clone()),
            ("device.backend", all(|device| Some(device.backend.to_string()))),
            ("device.name", all(|device| Some(device.name.clone()))),
            ("device.vendor", all(|device| Some(device.vendor.clone()))),
            ("device.driver", all(|device| Some(device.driver.clone()))),
            ("device.os", all(|device| Some(device.os.clone()))),
            ("device.software", all(|device| Some(device.software.to_string()))),
            ("device.subgroup_width", all(|device| Some(device.subgroup_width?.to_string()))),
        ]);
        properties.retain(|(_, value)| !value.is_empty());
        properties
    }
}

impl<'a> Case<'a> {
    fn of(record: &'a Record, label: &str, header: &Header) -> Self {
        // Readers take two cases of one name for one.
        let mut name = name::on_device(label, &record.name);
        if record.seed != header.seed {
            name += &format!(" with seed {}", record.seed);
        }
        let verdict = match record.status {
            // As pytest does, so that a known failure counts as neither a pass nor a failure.
            Status::Skip | Status::Xfail => Some(Verdict::Skipped),
            Status::Pass => None,
            Status::Flaky if record.is_as_expected() => None,
            Status::Fail | Status::Xpass | Status::Flaky => Some(Verdict::Failure),
            Status::Crash | Status::Timeout | Status::DeviceLost => Some(Verdict::Error),
        };
        let mut output = record.notes.clone();
        let mut message = Cow::from(&record.message);
        if !record.is_as_expected() {
            let first = if message.is_empty() { record.status.to_string().into() } else { message };
            message = format!("{first}\nrerun: {}", rerun::anywhere(header, record)).into();
        } else if let Some(reason) = &record.expected {
            message = format!("expected: {reason}\n{message}").into();
            output.extend(verdict.is_none().then(|| message.to_string()));
        }
        output.extend((!record.output.is_empty()).then(|| record.output.clone()));
        let kind = verdict.map(|_| record.status.to_string()).unwrap_or_default();
        let (suite, seconds) = (&record.suite, record.seconds);
        Self { name, suite, seconds, verdict, kind, message, output: output.join("\n") }
    }
}

impl Suite {
    fn add(&mut self, case: &Case<'_>) -> io::Result<()> {
        let is = |verdict| usize::from(case.verdict == Some(verdict));
        self.totals = self.totals.and(Totals {
            tests: 1,
            failures: is(Verdict::Failure),
            errors: is(Verdict::Error),
            skipped: is(Verdict::Skipped),
            seconds: case.seconds,
        });

        self.cases.extend(b"\n    ");
        let mut xml = Writer::new(&mut self.cases);
        let element = xml.create_element("testcase").with_attributes([
            ("name", &*legal(&case.name)),
            ("classname", &legal(case.suite)),
            ("time", &format!("{:.6}", case.seconds)),
        ]);
        if case.verdict.is_none() && case.output.is_empty() {
            return element.write_empty().map(drop);
        }
        element.write_inner_content(|xml| {
            if let Some(verdict) = case.verdict {
                let tag = match verdict {
                    Verdict::Failure => "failure",
                    Verdict::Error => "error",
                    Verdict::Skipped => "skipped",
                };
                let message = legal(&case.message);
                xml.create_element(tag)
                    .with_attributes([("type", &*case.kind), ("message", first_line(&message))])
                    .write_text_content(BytesText::new(&message))?;
            }
            if !case.output.is_empty() {
                let output = legal(&case.output);
                xml.create_element("system-out").write_text_content(BytesText::new(&output))?;
            }
            Ok(())
        })?;
        Ok(())
    }
}

impl Totals {
    fn and(self, other: Self) -> Self {
        Self {
            tests: self.tests + other.tests,
            failures: self.failures + other.failures,
            errors: self.errors + other.errors,
            skipped: self.skipped + other.skipped,
            seconds: self.seconds + other.seconds,
        }
    }

    fn attributes(self) -> [(&'static str, String); 5] {
        [
            ("tests", self.tests.to_string()),
            ("failures", self.failures.to_string()),
            ("errors", self.errors.to_string()),
            ("time", format!("{:.3}", self.seconds)),
            ("skipped", self.skipped.to_string()),
        ]
    }
}

fn borrowed<'a>(pairs: &'a [(&'a str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    pairs.iter().map(|(name, value)| (*name, value.as_str()))
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// Without colours, and the characters that XML 1.0 cannot hold even when escaped.
fn legal(text: &str) -> Cow<'_, str> {
    let illegal = |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    // Nearly every text is plain ASCII, which this can tell many bytes at a time.
    let is_plain = text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte));
    if !is_plain && text.contains(illegal) {
        console::strip_ansi_codes(text).replace(illegal, "\u{fffd}").into()
    } else {
        text.into()
    }
}
