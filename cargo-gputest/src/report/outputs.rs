//! What `run`, `perf` and `merge` all make of their records: a verdict, and reports for a CI service.

use std::path::Path;

use gputest_metadata::record::Record;

use super::digest::Digest;
use super::github;
use super::junit::Junit;
use super::sanitized::SanitizerCounts;
use super::verdict::{Evidence, Verdict};
use crate::error::Error;
use crate::results::{Header, Problem};

pub struct Outputs {
    pub(super) digest: Digest,
    evidence: Evidence,
    /// Only a run under `--sanitize` has these.
    sanitizer_counts: Option<SanitizerCounts>,
    junit: Option<Junit>,
}

impl Outputs {
    pub fn new(header: &Header, junit: Option<&Path>) -> Result<Self, Error> {
        let mut outputs = Self {
            digest: Digest::new(header),
            evidence: Evidence::new(header),
            sanitizer_counts: None,
            junit: None,
        };
        if header.is_sanitized() {
            outputs.sanitizer_counts = Some(SanitizerCounts::default());
        }
        if let Some(path) = junit {
            outputs.junit = Some(Junit::create(path, header)?);
        }
        Ok(outputs)
    }

    pub fn add(&mut self, record: &Record) -> Result<(), Error> {
        self.digest.add(record);
        self.evidence.add(record);
        if let Some(counts) = &mut self.sanitizer_counts {
            counts.add(record);
        }
        if let Some(junit) = &mut self.junit {
            junit.add(record)?;
        }
        Ok(())
    }

    /// Under `--sanitize`, says how many cases were sanitized.
    pub(super) fn print_sanitizer_counts(&self) {
        if let Some(counts) = &self.sanitizer_counts {
            counts.print();
        }
    }

    /// Gives the verdict on the records and `problems`, and writes the reports with it. A report
    /// that cannot be written is one more problem.
    pub fn finish(&self, mut problems: Vec<Problem>) -> Verdict {
        let mut verdict = self.evidence.verdict(problems.clone());
        if let Some(junit) = &self.junit
            && let Err(error) = junit.finish(&verdict)
        {
            problems.push(Problem::from(&error));
            verdict = self.evidence.verdict(problems);
        }
        github::publish(&self.digest, &verdict);
        verdict
    }
}
