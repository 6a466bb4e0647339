//! A whole results file in memory, and whether it holds all that its run planned.

use std::path::Path;

use gputest_metadata::device::Device;
use gputest_metadata::record::{Record, Status};

use super::{Header, Problem, Reader, strict};
use crate::error::Error;

pub struct Recorded {
    pub header: Header,
    /// In the header's order.
    pub devices: Vec<DeviceRecords>,
    /// Its `problem` lines.
    pub problems: Vec<Problem>,
}

pub struct DeviceRecords {
    pub device: Device,
    /// Sorted by suite, name and seed.
    pub records: Vec<Record>,
    /// How it falls short of the run's plan, if it does.
    pub shortfall: Option<String>,
}

impl Recorded {
    pub fn load(path: &Path) -> Result<Self, Error> {
        let mut reader = Reader::open(path)?;
        let mut by_device = vec![Vec::new(); reader.header.devices.len()];
        let is_strict = reader.header.is_strict();
        while let Some(mut record) = reader.next().transpose()? {
            if is_strict {
                strict::fail_warned(&mut record);
            }
            let place = reader
                .header
                .devices
                .iter()
                .position(|d| d.label == record.device);
            if let Some(place) = place {
                by_device[place].push(record);
            }
        }
        let Reader {
            header,
            mut problems,
            torn,
            ..
        } = reader;

        let account = |(device, mut records): (&Device, Vec<Record>)| {
            records.sort_unstable_by(|a, b| {
                (&a.suite, &a.name, a.seed).cmp(&(&b.suite, &b.name, b.seed))
            });
            let planned = header
                .planned
                .get(&device.label)
                .copied()
                .unwrap_or_default();
            let done = by_case(&records)
                .filter(|case| is_done(case, header.repeat))
                .count();
            let end = if torn {
                ", and its last line is torn"
            } else {
                ""
            };
            let shortfall = (done < planned).then(|| {
                let label = &device.label;
                format!(
                    "{} has results for only {done} of {planned} cases on {label}{end}",
                    path.display()
                )
            });
            DeviceRecords {
                device: device.clone(),
                records,
                shortfall,
            }
        };
        let devices: Vec<_> = std::iter::zip(&header.devices, by_device)
            .map(account)
            .collect();
        if torn && devices.iter().all(|device| device.shortfall.is_none()) {
            let message = format!("the last line of {} is torn", path.display());
            problems.push(Problem::incomplete(message));
        }
        Ok(Self {
            header,
            devices,
            problems,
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

/// The records of each case, from sorted ones.
pub fn by_case(records: &[Record]) -> impl Iterator<Item = &[Record]> {
    records.chunk_by(|a, b| a.name == b.name && a.suite == b.suite)
}

/// The one of two records of a case that people should see: the first, unless the second is worse.
pub fn worst<'a>(first: &'a Record, second: &'a Record) -> &'a Record {
    let gravity = |record: &Record| match record.status {
        Status::Skip => 0,
        Status::Pass if record.warnings.is_empty() => 1,
        Status::Pass => 2,
        _ if record.is_as_expected() => 3,
        Status::Xpass => 4,
        _ => 5,
    };
    if gravity(second) > gravity(first) {
        second
    } else {
        first
    }
}

/// A skip stands for all of a case's seeds, and a repeated line for nothing.
fn is_done(case: &[Record], repeat: u32) -> bool {
    case[0].status == Status::Skip
        || case.chunk_by(|a, b| a.seed == b.seed).count() >= repeat as usize
}
