//! Made-up results, for the tests of the stages that read them.

use std::path::{Path, PathBuf};

use gputest_metadata::device::Device;
use gputest_metadata::record::{Record, Status};

use super::{FORMAT, Header, Line, Problem, Recorded, Selected, Writer};

#[derive(Clone)]
pub struct Sample {
    pub header: Header,
    pub records: Vec<Record>,
    pub problems: Vec<Problem>,
}

impl Sample {
    /// A finished run of these cases on one Vulkan card.
    pub fn on(model: &str, cases: &[(&str, Status)]) -> Self {
        let label = "vulkan0".to_owned();
        let record = |&(name, status): &(&str, Status)| Record {
            suite: "p::t".into(),
            device: label.clone(),
            name: name.into(),
            status,
            ..Record::default()
        };
        let records = cases.iter().map(record).collect();
        let (name, vendor) = (model.into(), "acme".into());
        let header = Header {
            format: FORMAT,
            devices: vec![Device {
                label: label.clone(),
                name,
                vendor,
                ..Device::default()
            }],
            repeat: 1,
            selection: Selected {
                cases: cases.len(),
                ..Selected::default()
            },
            planned: [(label, cases.len())].into(),
            ..Header::default()
        };
        Self {
            header,
            records,
            problems: Vec::new(),
        }
    }

    pub fn write(&self, path: &Path) -> PathBuf {
        let mut writer = Writer::create(path, self.header.clone()).unwrap();
        self.records
            .iter()
            .for_each(|record| writer.write(&Line::Case(record.clone())).unwrap());
        self.problems
            .iter()
            .for_each(|problem| writer.write(&Line::problem(problem)).unwrap());
        path.to_owned()
    }

    pub fn recorded(&self) -> Recorded {
        Recorded::load(&self.write(tempfile::NamedTempFile::new().unwrap().path())).unwrap()
    }
}

/// Seeded and quick.
pub fn property_tests(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
