//! A whole results file in memory, and whether it holds all that its run planned.

use std::path::Path;

use gputest_metadata::device::Device;
use gputest_metadata::record::{Record, Status};

use super::{FileCoverage, Header, Problem, Reader, strict};
use crate::error::Error;

/// The contents of a results file.
pub struct Recorded {
    pub header: Header,
    /// The records of each device, in the header's order.
    pub devices: Vec<DeviceRecords>,
    /// Its `problem` lines.
    pub problems: Vec<Problem>,
    /// Its `coverage` lines.
    pub coverage: Vec<FileCoverage>,
}

pub struct DeviceRecords {
    pub device: Device,
    /// Its records, sorted by suite, name and seed.
    pub records: Vec<Record>,
    /// How it falls short of the run's plan, if it does.
    pub shortfall: Option<String>,
}

impl Recorded {
    pub fn load(path: &Path) -> Result<Self, Error> {
        let mut reader = Reader::open(path)?;
        let mut devices = read_by_device(&mut reader)?;
        for part in &mut devices {
            part.shortfall = shortfall(path, &reader, part);
        }
        // Problems are written last, so a file that has every case may still have lost one.
        if reader.torn && devices.iter().all(|part| part.shortfall.is_none()) {
            let message = format!("the last line of {} is cut off", path.display());
            reader.problems.push(Problem::incomplete(message));
        }
        Ok(Self {
            header: reader.header,
            devices,
            problems: reader.problems,
            coverage: reader.coverage,
        })
    }

    /// Every reason to doubt that the file is the whole story.
    pub fn gaps(&self) -> impl Iterator<Item = &String> {
        let problems = self.problems.iter().map(|problem| &problem.message);
        self.devices
            .iter()
            .flat_map(|device| &device.shortfall)
            .chain(problems)
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.devices.iter().flat_map(|device| &device.records)
    }
}

/// Reads the rest of the file, and sorts the records of each device.
fn read_by_device(reader: &mut Reader) -> Result<Vec<DeviceRecords>, Error> {
    let is_strict = reader.header.is_strict();
    let mut devices = Vec::new();
    for device in &reader.header.devices {
        devices.push(DeviceRecords {
            device: device.clone(),
            records: Vec::new(),
            shortfall: None,
        });
    }
    for record in reader {
        let mut record = record?;
        // A warning fails its case in a strict file, whatever status its line has.
        if is_strict {
            strict::fail_warned(&mut record);
        }
        let part = devices
            .iter_mut()
            .find(|part| part.device.label == record.device);
        if let Some(part) = part {
            part.records.push(record);
        }
    }
    for part in &mut devices {
        part.records
            .sort_unstable_by(|a, b| sort_key(a).cmp(&sort_key(b)));
    }
    Ok(devices)
}

/// Says how a device's records fall short of what the header plans for it, if they do.
fn shortfall(path: &Path, reader: &Reader, part: &DeviceRecords) -> Option<String> {
    let label = &part.device.label;
    let planned = reader.header.planned.get(label).copied().unwrap_or(0);
    let done = by_case(&part.records)
        .filter(|case| is_done(case, reader.header.repeat))
        .count();
    if done >= planned {
        return None;
    }
    let path = path.display();
    let mut message = format!("{path} has results for only {done} of {planned} cases on {label}");
    if reader.torn {
        message += ", and its last line is cut off";
    }
    Some(message)
}

/// Whether a case has a record for each of its seeds.
fn is_done(case: &[Record], repeat: u32) -> bool {
    // A skip stands for all of a case's seeds.
    if case[0].status == Status::Skip {
        return true;
    }
    // A line that is there twice counts once.
    let seeds = case.chunk_by(|a, b| a.seed == b.seed).count();
    seeds >= repeat as usize
}

/// What a device's records are sorted by: suite, name and seed.
pub fn sort_key(record: &Record) -> (&str, &str, u64) {
    (&record.suite, &record.name, record.seed)
}

/// Splits sorted records into those of each case.
pub fn by_case(records: &[Record]) -> impl Iterator<Item = &[Record]> {
    records.chunk_by(|a, b| a.name == b.name && a.suite == b.suite)
}

/// How bad a result is, from the mildest up.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Severity {
    Skip,
    Pass,
    PassWithWarnings,
    ExpectedFailure,
    UnexpectedPass,
    Failure,
}

/// Whether people should see `record` rather than `other`, which is of the same case.
pub fn is_worse(record: &Record, other: &Record) -> bool {
    severity(record) > severity(other)
}

fn severity(record: &Record) -> Severity {
    match record.status {
        Status::Skip => Severity::Skip,
        Status::Pass if record.warnings.is_empty() => Severity::Pass,
        Status::Pass => Severity::PassWithWarnings,
        Status::Xpass => Severity::UnexpectedPass,
        _ if record.is_as_expected() => Severity::ExpectedFailure,
        _ => Severity::Failure,
    }
}
