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

use super::console::warning_lines;
use super::rerun;
use super::verdict::Verdict;
use crate::error::Error;
use crate::results::{Column, Header};
use crate::terminal::text::headline;
use crate::{files, terminal};

/// The suite whose cases stand for the problems and warnings that have no case of their own.
const ACCOUNTING: &str = "cargo-gputest";

/// GitLab refuses a file of this many bytes.
const TOO_LARGE_FOR_GITLAB: u64 = 30_000_000;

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

/// The element that says how a case did not pass.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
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
    mark: Option<Mark>,
    kind: String,
    message: Cow<'a, str>,
    output: String,
}

impl Junit {
    /// Makes the file at once, so that a bad path costs no run and an old file is never mistaken.
    pub fn create(path: &Path, header: &Header) -> Result<Self, Error> {
        let columns = header
            .columns()
            .into_iter()
            .map(|column| (column, BTreeMap::new()))
            .collect();
        Ok(Self {
            path: path.to_owned(),
            file: files::create(path)?,
            header: header.clone(),
            columns,
        })
    }

    pub fn add(&mut self, record: &Record) -> Result<(), Error> {
        let column = self
            .columns
            .iter_mut()
            .find(|(column, _)| column.holds(&record.device));
        let Some((column, suites)) = column else {
            return Ok(());
        };
        let case = Case::of(record, &column.label, &self.header);
        let suite = suites.entry(record.suite.clone()).or_default();
        suite.add(&case).map_err(Error::file("write", &self.path))
    }

    pub fn finish(&self, verdict: &Verdict) -> Result<(), Error> {
        let written = self.write(verdict).and_then(|()| self.file.metadata());
        let bytes = written.map_err(Error::file("write", &self.path))?.len();
        if bytes >= TOO_LARGE_FOR_GITLAB {
            terminal::note(format_args!(
                "{} has {} MB, and GitLab reads no JUnit file of 30 MB: there, give each shard \
                 its own --junit",
                self.path.display(),
                bytes / 1_000_000
            ));
        }
        Ok(())
    }

    fn write(&self, verdict: &Verdict) -> io::Result<()> {
        let mut accounting = Suite::default();
        for problem in &verdict.problems {
            accounting.add(&Case::of_the_run(
                Mark::Error,
                "incomplete",
                &problem.message,
            ))?;
        }
        for warning in &self.header.warnings {
            accounting.add(&Case::of_the_run(
                Mark::Skipped,
                "warning",
                &warning.message,
            ))?;
        }
        let of_devices = self.columns.iter().flat_map(|(column, suites)| {
            suites
                .iter()
                .map(move |(id, suite)| (format!("{id} on {}", column.label), Some(column), suite))
        });
        let own = (accounting.totals.tests > 0).then(|| (ACCOUNTING.to_owned(), None, &accounting));
        let suites: Vec<_> = own.into_iter().chain(of_devices).collect();
        let totals = suites
            .iter()
            .fold(Totals::default(), |sum, (.., suite)| sum.and(suite.totals));

        let mut xml = Writer::new_with_indent(BufWriter::new(&self.file), b' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        // The common schemas allow no `skipped` on the root.
        let [tests, failures, errors, time, _] = totals.attributes();
        let root = [
            ("name", "cargo-gputest".to_owned()),
            tests,
            failures,
            errors,
            time,
        ];
        xml.create_element("testsuites")
            .with_attributes(borrowed(&root))
            .write_inner_content(|xml| {
                suites.iter().try_for_each(|(name, column, suite)| {
                    self.write_suite(xml, name, *column, suite)
                })
            })?;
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
        let element = xml
            .create_element("testsuite")
            .with_attribute(("name", &*legal(name)));
        element
            .with_attributes(borrowed(&suite.totals.attributes()))
            .write_inner_content(|xml| {
                xml.create_element("properties")
                    .write_inner_content(|xml| {
                        self.properties(column)
                            .iter()
                            .try_for_each(|(name, value)| {
                                let attributes = [("name", *name), ("value", &*legal(value))];
                                xml.create_element("property")
                                    .with_attributes(attributes)
                                    .write_empty()
                                    .map(drop)
                            })
                    })?;
                xml.get_mut().write_all(&suite.cases)
            })?;
        Ok(())
    }

    fn properties(&self, column: Option<&Column>) -> Vec<(&'static str, String)> {
        let mut properties = vec![("seed", self.header.seed.to_string())];
        properties.extend(self.header.shard.map(|shard| ("shard", shard.to_string())));
        let Some(Column {
            label,
            class,
            devices,
        }) = column
        else {
            return properties;
        };
        // A pool has several of each.
        let all = |part: fn(&Device) -> Option<String>| {
            let values: std::collections::BTreeSet<_> = devices.iter().filter_map(part).collect();
            Vec::from_iter(values).join("; ")
        };
        properties.extend([
            ("device.label", label.clone()),
            ("device.class", class.clone()),
            (
                "device.backend",
                all(|device| Some(device.backend.to_string())),
            ),
            ("device.name", all(|device| Some(device.name.clone()))),
            ("device.vendor", all(|device| Some(device.vendor.clone()))),
            ("device.driver", all(|device| Some(device.driver.clone()))),
            ("device.os", all(|device| Some(device.os.clone()))),
            (
                "device.software",
                all(|device| Some(device.software.to_string())),
            ),
            (
                "device.subgroup_width",
                all(|device| Some(device.subgroup_width?.to_string())),
            ),
        ]);
        properties.retain(|(_, value)| !value.is_empty());
        properties
    }
}

impl<'a> Case<'a> {
    fn of_the_run(mark: Mark, kind: &str, message: &'a str) -> Self {
        Self {
            name: headline(message).into_owned(),
            suite: ACCOUNTING,
            mark: Some(mark),
            kind: kind.to_owned(),
            message: message.into(),
            ..Self::default()
        }
    }

    fn of(record: &'a Record, label: &str, header: &Header) -> Self {
        // Readers take two cases of one name for one.
        let mut name = name::on_device(label, &record.name);
        if record.seed != header.seed {
            name += &format!(" with seed {}", record.seed);
        }
        let mark = match record.status {
            // As pytest does, so that a known failure counts as neither a pass nor a failure.
            Status::Skip | Status::Xfail => Some(Mark::Skipped),
            Status::Pass => None,
            Status::Flaky if record.is_as_expected() => None,
            Status::Fail | Status::Xpass | Status::Flaky => Some(Mark::Failure),
            Status::Crash | Status::Timeout | Status::DeviceLost => Some(Mark::Error),
        };
        let mut output: Vec<_> = warning_lines(record).chain(record.notes.clone()).collect();
        let mut message = Cow::from(&record.message);
        if !record.is_as_expected() {
            let first = if message.is_empty() {
                record.status.to_string().into()
            } else {
                message
            };
            message = format!("{first}\nrerun: {}", rerun::anywhere(header, record)).into();
        } else if let Some(reason) = &record.expected {
            message = format!("expected: {reason}\n{message}").into();
            output.extend(mark.is_none().then(|| message.to_string()));
        }
        output.extend((!record.output.is_empty()).then(|| record.output.clone()));
        let kind = mark.map(|_| record.status.to_string()).unwrap_or_default();
        let (suite, seconds) = (&record.suite, record.seconds);
        Self {
            name,
            suite,
            seconds,
            mark,
            kind,
            message,
            output: output.join("\n"),
        }
    }
}

impl Suite {
    fn add(&mut self, case: &Case<'_>) -> io::Result<()> {
        let is = |mark| usize::from(case.mark == Some(mark));
        self.totals = self.totals.and(Totals {
            tests: 1,
            failures: is(Mark::Failure),
            errors: is(Mark::Error),
            skipped: is(Mark::Skipped),
            seconds: case.seconds,
        });

        self.cases.extend(b"\n    ");
        let mut xml = Writer::new(&mut self.cases);
        let element = xml.create_element("testcase").with_attributes([
            ("name", &*legal(&case.name)),
            ("classname", &legal(case.suite)),
            ("time", &format!("{:.6}", case.seconds)),
        ]);
        if case.mark.is_none() && case.output.is_empty() {
            return element.write_empty().map(drop);
        }
        element.write_inner_content(|xml| {
            if let Some(mark) = case.mark {
                let tag = match mark {
                    Mark::Failure => "failure",
                    Mark::Error => "error",
                    Mark::Skipped => "skipped",
                };
                let message = legal(&case.message);
                xml.create_element(tag)
                    .with_attributes([("type", &*case.kind), ("message", &headline(&message))])
                    .write_text_content(BytesText::new(&message))?;
            }
            if !case.output.is_empty() {
                let output = legal(&case.output);
                xml.create_element("system-out")
                    .write_text_content(BytesText::new(&output))?;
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

/// Without colours, and the characters that XML 1.0 cannot hold even when escaped.
fn legal(text: &str) -> Cow<'_, str> {
    let illegal = |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    // Nearly every text is plain ASCII, which this can tell many bytes at a time.
    let is_plain = text
        .bytes()
        .fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte));
    if !is_plain && text.contains(illegal) {
        console::strip_ansi_codes(text)
            .replace(illegal, "\u{fffd}")
            .into()
    } else {
        text.into()
    }
}
