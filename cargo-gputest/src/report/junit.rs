//! JUnit XML: a `testsuite` for each suite on each device.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use gputest_metadata::device::Device;
use gputest_metadata::name;
use gputest_metadata::record::{Record, Status};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};

use super::rerun;
use super::verdict::Verdict;
use super::words::warning_lines;
use crate::error::Error;
use crate::results::{self, Column, Header};
use crate::terminal::text;
use crate::{files, terminal};

/// The suite whose cases stand for the problems and warnings that have no case of their own.
const OWN_SUITE: &str = "cargo-gputest";

/// GitLab refuses a file of this many bytes.
const TOO_LARGE_FOR_GITLAB: u64 = 30_000_000;

pub struct Junit {
    path: PathBuf,
    file: File,
    header: Header,
    columns: Vec<ColumnSuites>,
}

/// The suites of one device or class.
struct ColumnSuites {
    column: Column,
    by_id: BTreeMap<String, TestSuite>,
}

/// A `testsuite` element. Its counts come before its cases, so those wait as XML, which is smaller
/// than any model of them.
#[derive(Default)]
struct TestSuite {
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

/// A `testcase` element.
#[derive(Default)]
struct TestCase<'a> {
    name: String,
    suite: &'a str,
    seconds: f64,
    /// A pass has no mark.
    mark: Option<Mark>,
    /// The mark's `type`.
    kind: String,
    /// The mark's `message`, which CI services show in their lists.
    headline: String,
    /// The text inside the mark.
    report: Cow<'a, str>,
    output: String,
}

impl Junit {
    /// Makes the file at once, so that a bad path costs no run and an old file is never mistaken.
    pub fn create(path: &Path, header: &Header) -> Result<Self, Error> {
        let columns = header
            .columns()
            .into_iter()
            .map(|column| ColumnSuites {
                column,
                by_id: BTreeMap::new(),
            })
            .collect();
        Ok(Self {
            path: path.to_owned(),
            file: files::create(path)?,
            header: header.clone(),
            columns,
        })
    }

    pub fn add(&mut self, record: &Record) -> Result<(), Error> {
        let suites = self
            .columns
            .iter_mut()
            .find(|suites| suites.column.holds(&record.device));
        let Some(suites) = suites else {
            return Ok(());
        };
        let case = TestCase::of_record(record, &suites.column.label, &self.header);
        let suite = suites.by_id.entry(record.suite.clone()).or_default();
        suite.add(&case).map_err(Error::file("write", &self.path))
    }

    pub fn finish(&self, verdict: &Verdict) -> Result<(), Error> {
        self.write(verdict)
            .map_err(Error::file("write", &self.path))?;
        let metadata = self
            .file
            .metadata()
            .map_err(Error::file("write", &self.path))?;
        if metadata.len() >= TOO_LARGE_FOR_GITLAB {
            terminal::note(format_args!(
                "{} has {} MB, but GitLab reads only JUnit files of under 30 MB; on GitLab, \
                 publish the --junit file of each shard instead",
                self.path.display(),
                metadata.len() / 1_000_000
            ));
        }
        Ok(())
    }

    fn write(&self, verdict: &Verdict) -> io::Result<()> {
        let own_suite = self.own_suite(verdict)?;
        let mut totals = own_suite.totals;
        for suite in self.columns.iter().flat_map(|suites| suites.by_id.values()) {
            totals.add(suite.totals);
        }

        let mut xml = Writer::new_with_indent(BufWriter::new(&self.file), b' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        // The common schemas allow no `skipped` on the root.
        xml.write_event(Event::Start(totals.start_tag("testsuites", OWN_SUITE)))?;
        if own_suite.totals.tests > 0 {
            own_suite.write(&mut xml, OWN_SUITE, &run_properties(&self.header))?;
        }
        for ColumnSuites { column, by_id } in &self.columns {
            let mut properties = run_properties(&self.header);
            properties.extend(device_properties(column));
            for (id, suite) in by_id {
                suite.write(&mut xml, &format!("{id} on {}", column.label), &properties)?;
            }
        }
        xml.write_event(Event::End(BytesEnd::new("testsuites")))?;
        xml.get_mut().write_all(b"\n")?;
        xml.get_mut().flush()
    }

    /// JUnit knows only cases, so each problem and warning of the run is given one.
    fn own_suite(&self, verdict: &Verdict) -> io::Result<TestSuite> {
        let mut suite = TestSuite::default();
        for problem in &verdict.problems {
            suite.add(&TestCase::of_run(
                Mark::Error,
                "incomplete",
                &problem.message,
            ))?;
        }
        for warning in &self.header.warnings {
            suite.add(&TestCase::of_run(
                Mark::Skipped,
                "warning",
                &warning.message,
            ))?;
        }
        Ok(suite)
    }
}

/// The name and value of a `property` element.
type Property = (&'static str, String);

fn run_properties(header: &Header) -> Vec<Property> {
    let mut properties = vec![("seed", header.seed.to_string())];
    if let Some(shard) = header.shard {
        properties.push(("shard", shard.to_string()));
    }
    properties
}

fn device_properties(column: &Column) -> Vec<Property> {
    // A pool has several devices, so a property lists the values of them all.
    let all = |value: fn(&Device) -> Option<String>| {
        let distinct: BTreeSet<_> = column.devices.iter().filter_map(value).collect();
        Vec::from_iter(distinct).join("; ")
    };
    let mut properties = vec![
        ("device.label", column.label.clone()),
        ("device.class", column.class.clone()),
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
    ];
    properties.retain(|(_, value)| !value.is_empty());
    properties
}

impl Mark {
    fn of_record(record: &Record) -> Option<Self> {
        match record.status {
            // As in pytest, a known failure counts as neither a pass nor a failure.
            Status::Skip | Status::Xfail => Some(Self::Skipped),
            Status::Pass => None,
            Status::Flaky if record.is_as_expected() => None,
            Status::Fail | Status::Xpass | Status::Flaky => Some(Self::Failure),
            Status::Crash | Status::Timeout | Status::DeviceLost => Some(Self::Error),
        }
    }

    fn tag(self) -> &'static str {
        match self {
            Self::Failure => "failure",
            Self::Error => "error",
            Self::Skipped => "skipped",
        }
    }
}

impl<'a> TestCase<'a> {
    fn of_run(mark: Mark, kind: &str, message: &'a str) -> Self {
        let headline = text::headline(message).into_owned();
        Self {
            name: headline.clone(),
            suite: OWN_SUITE,
            mark: Some(mark),
            kind: kind.to_owned(),
            headline,
            report: message.into(),
            ..Self::default()
        }
    }

    fn of_record(record: &'a Record, label: &str, header: &Header) -> Self {
        let mut case = Self {
            name: name::on_device(label, &record.name),
            suite: &record.suite,
            seconds: record.seconds,
            mark: Mark::of_record(record),
            headline: results::headline(record).into_owned(),
            report: Cow::from(&record.message),
            ..Self::default()
        };
        // Readers take two cases of one name for one.
        if record.seed != header.seed {
            case.name += &format!(" with seed {}", record.seed);
        }
        if case.mark.is_some() {
            case.kind = record.status.to_string();
        }

        let mut output: Vec<_> = warning_lines(record).collect();
        output.extend_from_slice(&record.notes);
        if !record.is_as_expected() {
            if record.message.is_empty() {
                case.headline = record.status.to_string();
                case.report = record.status.to_string().into();
            }
            let rerun = rerun::anywhere(header, record);
            case.report = format!("{}\nrerun: {rerun}", case.report).into();
        } else if let Some(reason) = &record.expected {
            case.headline = text::headline(&format!("expected: {reason}")).into_owned();
            case.report = format!("expected: {reason}\n{}", record.message).into();
            // A pass has no mark to hold its report.
            if case.mark.is_none() {
                output.push(case.report.to_string());
            }
        }
        if !record.output.is_empty() {
            output.push(record.output.clone());
        }
        case.output = output.join("\n");
        case
    }

    fn write(&self, xml: &mut Writer<impl Write>) -> io::Result<()> {
        let element = xml.create_element("testcase").with_attributes([
            ("name", &*legal(&self.name)),
            ("classname", &legal(self.suite)),
            ("time", &format!("{:.6}", self.seconds)),
        ]);
        if self.mark.is_none() && self.output.is_empty() {
            element.write_empty()?;
        } else {
            element.write_inner_content(|xml| self.write_children(xml))?;
        }
        Ok(())
    }

    fn write_children(&self, xml: &mut Writer<impl Write>) -> io::Result<()> {
        if let Some(mark) = self.mark {
            xml.create_element(mark.tag())
                .with_attributes([("type", &*self.kind), ("message", &legal(&self.headline))])
                .write_text_content(BytesText::new(&legal(&self.report)))?;
        }
        if !self.output.is_empty() {
            xml.create_element("system-out")
                .write_text_content(BytesText::new(&legal(&self.output)))?;
        }
        Ok(())
    }
}

impl TestSuite {
    fn add(&mut self, case: &TestCase<'_>) -> io::Result<()> {
        self.totals.tests += 1;
        self.totals.seconds += case.seconds;
        match case.mark {
            Some(Mark::Failure) => self.totals.failures += 1,
            Some(Mark::Error) => self.totals.errors += 1,
            Some(Mark::Skipped) => self.totals.skipped += 1,
            None => {}
        }
        // These bytes go past the writer that indents the rest.
        self.cases.extend(b"\n    ");
        case.write(&mut Writer::new(&mut self.cases))
    }

    fn write(
        &self,
        xml: &mut Writer<impl Write>,
        name: &str,
        properties: &[Property],
    ) -> io::Result<()> {
        let mut start = self.totals.start_tag("testsuite", name);
        start.push_attribute(("skipped", &*self.totals.skipped.to_string()));
        xml.write_event(Event::Start(start))?;

        xml.write_event(Event::Start(BytesStart::new("properties")))?;
        for (name, value) in properties {
            xml.create_element("property")
                .with_attributes([("name", *name), ("value", &*legal(value))])
                .write_empty()?;
        }
        xml.write_event(Event::End(BytesEnd::new("properties")))?;

        xml.get_mut().write_all(&self.cases)?;
        xml.write_event(Event::End(BytesEnd::new("testsuite")))
    }
}

impl Totals {
    fn add(&mut self, other: Self) {
        self.tests += other.tests;
        self.failures += other.failures;
        self.errors += other.errors;
        self.skipped += other.skipped;
        self.seconds += other.seconds;
    }

    /// The start of an element that has a name and all of these totals but `skipped`.
    fn start_tag(&self, tag: &'static str, name: &str) -> BytesStart<'static> {
        BytesStart::new(tag).with_attributes([
            ("name", &*legal(name)),
            ("tests", &self.tests.to_string()),
            ("failures", &self.failures.to_string()),
            ("errors", &self.errors.to_string()),
            ("time", &format!("{:.3}", self.seconds)),
        ])
    }
}

/// Takes out colours, and replaces the characters that XML 1.0 cannot hold even when escaped.
fn legal(text: &str) -> Cow<'_, str> {
    // Nearly every text is plain ASCII. Unlike `all`, a fold has no early exit, so it can tell that
    // many bytes at a time.
    let is_plain = text
        .bytes()
        .fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte));
    if is_plain || !text.contains(is_illegal) {
        return text.into();
    }
    console::strip_ansi_codes(text)
        .replace(is_illegal, "\u{fffd}")
        .into()
}

fn is_illegal(character: char) -> bool {
    match character {
        '\t' | '\n' | '\r' => false,
        '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => true,
        _ => false,
    }
}
