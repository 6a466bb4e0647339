//! One self-contained page. The records go in as data, and its script shows a few at a time.

use std::collections::HashMap;

use askama::Template;
use gputest_metadata::record::{Record, Status};
use gputest_metadata::timing::Timing;
use gputest_metadata::warning::Warning;
use serde::Serialize;

use super::rerun;
use super::verdict::Verdict;
use crate::error::Error;
use crate::results::{Column, Header, Recorded};

#[derive(Template)]
#[template(path = "report/page.html")]
struct Page<'a> {
    header: &'a Header,
    columns: &'a [Column],
    verdict: Verdict,
    /// How many there are, of the run and of its cases.
    warnings: usize,
    data: Data<'a>,
}

/// `Data` in page.js.
#[derive(Serialize)]
struct Data<'a> {
    /// The label and class of each.
    columns: Vec<[&'a str; 2]>,
    suites: Vec<&'a str>,
    rows: Vec<Row<'a>>,
}

/// Column, suite, name, status, whether as expected, seconds and the rest. Keys would double the page.
type Row<'a> = (usize, usize, &'a str, Status, bool, f32, Details<'a>);

#[derive(Serialize)]
struct Details<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<String>,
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
    #[serde(skip_serializing_if = "str::is_empty")]
    output: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    rerun: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    timing: Option<Timing>,
}

pub fn html_page(recorded: &Recorded) -> Result<String, Error> {
    let header = &recorded.header;
    let columns = header.columns();
    let labels = columns
        .iter()
        .map(|column| [&*column.label, &column.class])
        .collect();
    let mut data = Data {
        columns: labels,
        suites: Vec::new(),
        rows: Vec::new(),
    };
    let mut suites = HashMap::new();
    for record in recorded.records() {
        let column = columns
            .iter()
            .position(|column| column.holds(&record.device));
        let suite = *suites.entry(&record.suite).or_insert_with(|| {
            data.suites.push(&record.suite);
            data.suites.len() - 1
        });
        let (as_expected, seconds) = (record.is_as_expected(), record.seconds as f32);
        let (name, details) = (&*record.name, Details::of(record, header));
        let column = column.unwrap_or_default();
        data.rows.push((
            column,
            suite,
            name,
            record.status,
            as_expected,
            seconds,
            details,
        ));
    }
    let of_cases: usize = recorded.records().map(|record| record.warnings.len()).sum();
    let warnings = header.warnings.len() + of_cases;
    let verdict = Verdict::of_file(recorded);
    let page = Page {
        header,
        columns: &columns,
        verdict,
        warnings,
        data,
    };
    page.render()
        .map_err(std::io::Error::other)
        .map_err(Error::system("make the page"))
}

impl<'a> Details<'a> {
    fn of(record: &'a Record, header: &Header) -> Self {
        let went_wrong =
            !matches!(record.status, Status::Pass | Status::Skip) || !record.warnings.is_empty();
        Self {
            // As text, since a script's numbers are doubles.
            seed: (record.seed != header.seed).then(|| record.seed.to_string()),
            message: &record.message,
            expected: record.expected.as_deref(),
            location: &record.location,
            notes: &record.notes,
            granted: &record.granted,
            warnings: &record.warnings,
            output: &record.output,
            rerun: went_wrong.then(|| rerun::anywhere(header, record)),
            timing: record.timing,
        }
    }
}
