//! What both `run` and `merge` make of their records for a CI service.

use std::path::Path;

use gputest_metadata::record::Record;

use super::digest::Digest;
use super::github;
use super::junit::Junit;
use crate::error::Error;
use crate::results::Header;

pub struct Outputs {
    pub(super) digest: Digest,
    junit: Option<Junit>,
}

impl Outputs {
    pub fn new(header: &Header, junit: Option<&Path>) -> Result<Self, Error> {
        let junit = junit.map(|path| Junit::create(path, header)).transpose()?;
        Ok(Self { digest: Digest::new(header), junit })
    }

    pub fn add(&mut self, record: &Record) -> Result<(), Error> {
        self.digest.add(record);
        self.junit.as_mut().map_or(Ok(()), |junit| junit.add(record))
    }

    /// `problems` are the reasons, beside failed cases, why the result is not green.
    pub fn finish(self, problems: &[String]) -> Result<(), Error> {
        github::publish(&self.digest, problems);
        self.junit.map_or(Ok(()), |junit| junit.finish(problems))
    }
}
