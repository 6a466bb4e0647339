//! Made-up results, for the tests of the stages that read them.

use std::path::{Path, PathBuf};

use gputest_metadata::device::Device;
use gputest_metadata::record::{Record, Status};

use super::{FIRST_FORMAT, Header, Line, Problem, Recorded, Selected, Writer};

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
        let mut records = Vec::new();
        for &(name, status) in cases {
            records.push(Record {
                suite: "p::t".into(),
                device: label.clone(),
                name: name.into(),
                status,
                ..Record::default()
            });
        }
        let header = Header {
            format: FIRST_FORMAT,
            devices: vec![Device {
                label: label.clone(),
                name: model.into(),
                vendor: "acme".into(),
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

    /// Adds a partition on the host, which has finished these cases.
    pub fn add_host(&mut self, cases: &[(&str, Status)]) {
        let host = Device::host();
        for record in Self::on("", cases).records {
            self.records.push(Record {
                device: host.label.clone(),
                ..record
            });
        }
        self.header.selection.cases += cases.len();
        self.header.selection.host_cases += cases.len();
        self.header.planned.insert(host.label.clone(), cases.len());
        self.header.devices.push(host);
        self.header.choose_format();
    }

    /// Takes out the devices for which `is_unwanted` holds, as if the flags had left them out.
    pub fn leave_out(&mut self, is_unwanted: impl Fn(&Device) -> bool) {
        for device in self
            .header
            .devices
            .extract_if(.., |device| is_unwanted(device))
        {
            self.records.retain(|record| record.device != device.label);
            self.header.planned.remove(&device.label);
        }
        self.header.choose_format();
    }

    pub fn write(&self, path: &Path) -> PathBuf {
        let mut writer = Writer::create(path, self.header.clone()).unwrap();
        for record in &self.records {
            writer.write(&Line::Case(record.clone())).unwrap();
        }
        for problem in &self.problems {
            writer.write(&Line::problem(problem)).unwrap();
        }
        path.to_owned()
    }

    pub fn recorded(&self) -> Recorded {
        let file = tempfile::NamedTempFile::new().unwrap();
        Recorded::load(&self.write(file.path())).unwrap()
    }
}

/// Settings for property tests that try the same `cases` every time.
pub fn property_tests(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
