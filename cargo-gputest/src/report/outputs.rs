//! What `run`, `perf` and `merge` all make of their records: a verdict, and reports for a CI service.

use std::path::Path;

use gputest_metadata::record::Record;

use super::coverage::Reach;
use super::digest::Digest;
use super::github;
use super::junit::Junit;
use super::verdict::{Evidence, Verdict};
use crate::error::Error;
use crate::results::{Header, Problem};

pub struct Outputs {
    pub(super) digest: Digest,
    evidence: Evidence,
    reach: Option<Reach>,
    junit: Option<Junit>,
}

impl Outputs {
    pub fn new(header: &Header, junit: Option<&Path>) -> Result<Self, Error> {
        Ok(Self {
            digest: Digest::new(header),
            evidence: Evidence::new(header),
            reach: header.is_sanitized().then(Reach::default),
            junit: junit.map(|path| Junit::create(path, header)).transpose()?,
        })
    }

    pub fn add(&mut self, record: &Record) -> Result<(), Error> {
        self.digest.add(record);
        self.evidence.add(record);
        if let Some(reach) = &mut self.reach {
            reach.add(record);
        }
        self.junit
            .as_mut()
            .map_or(Ok(()), |junit| junit.add(record))
    }

    /// Under `--sanitize`, says how many cases were sanitized.
    pub(super) fn print_reach(&self) {
        self.reach.iter().for_each(Reach::print);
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
