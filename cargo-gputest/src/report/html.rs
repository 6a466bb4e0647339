//! One self-contained page. The records go in as data, and its script shows a few at a time.

use std::collections::HashMap;

use askama::Template;
use gputest_metadata::diagnostic::{Diagnostic, Picture};
use gputest_metadata::outcome::FailureKind;
use gputest_metadata::record::{Record, Status};
use gputest_metadata::timing::Timing;
use gputest_metadata::warning::Warning;
use serde::{Serialize, Serializer};

use super::verdict::Verdict;
use super::{rerun, sanitized, sites};
use crate::error::Error;
use crate::results::{Column, FileCoverage, Header, Recorded};

#[derive(Template)]
#[template(path = "report/page.html")]
struct Page<'a> {
    header: &'a Header,
    columns: &'a [Column],
    verdict: Verdict,
    /// How many warnings there are, of the run and of its cases.
    warnings: usize,
    data: Data<'a>,
}

/// What the page's script reads, and describes as its `Data`.
#[derive(Serialize)]
struct Data<'a> {
    /// When the run began, in milliseconds since 1970.
    started: u64,
    /// The label and class of each column.
    columns: Vec<[&'a str; 2]>,
    suites: Vec<&'a str>,
    rows: Vec<Row<'a>>,
    coverage: Vec<CoveredFile<'a>>,
}

#[derive(Serialize)]
struct CoveredFile<'a> {
    path: &'a str,
    text: Option<&'a str>,
    /// Whether it is a shader's text that is in no source file.
    saved: bool,
    /// Each line that should run, its count, and whether it has a branch that was never taken.
    lines: Vec<(usize, u64, bool)>,
}

/// One record.
struct Row<'a> {
    /// An index into [`Data::columns`].
    column: usize,
    /// An index into [`Data::suites`].
    suite: usize,
    record: &'a Record,
    details: Details<'a>,
}

/// The parts of a record that most records lack. The diagnostic would double the page, so only what
/// the message lacks is taken from it.
#[derive(Serialize)]
struct Details<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<FailureKind>,
    #[serde(skip_serializing_if = "str::is_empty")]
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected: Option<&'a str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    location: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    granted: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [Warning],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unsanitized: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sites: Vec<(&'a str, &'a str)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    picture: Option<&'a Picture>,
    #[serde(skip_serializing_if = "str::is_empty")]
    output: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    rerun: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    timing: Option<Timing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<Timing>,
}

pub fn html_page(recorded: &Recorded) -> Result<String, Error> {
    let header = &recorded.header;
    let columns = header.columns();
    let case_warnings: usize = recorded.records().map(|record| record.warnings.len()).sum();
    let page = Page {
        header,
        columns: &columns,
        verdict: Verdict::of_file(recorded),
        warnings: header.warnings.len() + case_warnings,
        data: Data::new(recorded, &columns),
    };
    page.render()
        .map_err(std::io::Error::other)
        .map_err(Error::system("make the page"))
}

impl<'a> Data<'a> {
    fn new(recorded: &'a Recorded, columns: &'a [Column]) -> Self {
        let mut suites: Vec<&str> = Vec::new();
        let mut suite_indices = HashMap::new();
        let mut rows = Vec::new();
        for record in recorded.records() {
            let column = columns
                .iter()
                .position(|column| column.holds(&record.device))
                .unwrap_or_default();
            let suite = *suite_indices.entry(&record.suite).or_insert(suites.len());
            if suite == suites.len() {
                suites.push(&record.suite);
            }
            rows.push(Row {
                column,
                suite,
                record,
                details: Details::new(record, &recorded.header),
            });
        }
        let files = recorded.coverage.iter().map(CoveredFile::new);
        Self {
            started: recorded.header.started_ms,
            coverage: files.filter(|file| !file.lines.is_empty()).collect(),
            columns: columns
                .iter()
                .map(|column| [&*column.label, &column.class])
                .collect(),
            suites,
            rows,
        }
    }
}

impl<'a> CoveredFile<'a> {
    fn new(file: &'a FileCoverage) -> Self {
        let with_branches = |(line, count)| (line, count, file.has_unused_arm(line));
        Self {
            path: &file.path,
            text: file.text.as_deref(),
            saved: file.is_saved_text,
            lines: file.all_lines().into_iter().map(with_branches).collect(),
        }
    }
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let record = self.record;
        // It is an array, since keys would double the page. An f32 has fewer digits, and enough.
        let fields = (
            self.column,
            self.suite,
            &record.name,
            record.status,
            record.is_as_expected(),
            record.seconds as f32,
            &self.details,
        );
        fields.serialize(serializer)
    }
}

/// Under `--sanitize`, the wrong values may come after a finding, in a related failure.
fn first_picture(diagnostic: &Diagnostic) -> Option<&Picture> {
    let own = diagnostic.mismatch.as_ref();
    let mut related = diagnostic.related.iter();
    own.and_then(|mismatch| mismatch.picture.as_ref())
        .or_else(|| related.find_map(|related| first_picture(&related.diagnostic)))
}

impl<'a> Details<'a> {
    fn new(record: &'a Record, header: &Header) -> Self {
        // It is text, since a script's numbers are doubles.
        let mut seed = None;
        if record.seed != header.seed {
            seed = Some(record.seed.to_string());
        }
        let mut rerun = None;
        if !matches!(record.status, Status::Pass | Status::Skip) || !record.warnings.is_empty() {
            rerun = Some(rerun::anywhere(header, record));
        }
        let mut unsanitized = Vec::new();
        if header.is_sanitized() && record.status != Status::Skip {
            unsanitized = sanitized::reasons_against(record);
        }
        Self {
            seed,
            unsanitized,
            sites: sites::sites_of(record).collect(),
            picture: record.diagnostic.as_deref().and_then(first_picture),
            baseline: record.baseline,
            kind: record.kind,
            message: &record.message,
            expected: record.expected.as_deref(),
            location: &record.location,
            notes: &record.notes,
            granted: &record.granted,
            warnings: &record.warnings,
            output: &record.output,
            rerun,
            timing: record.timing,
        }
    }
}
