//! What the headers alone say: which files belong to one run, and which devices took part.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gputest_metadata::config::MergeRules;
use gputest_metadata::device::Device;
use gputest_metadata::label::Label;

use super::agreement;
use super::source::{Seat, Source};
use crate::error::Error;
use crate::results::{self, FORMAT, Header, Reader};
use crate::shard::Shard;

const NO_GPU: &str = "no runner had a GPU: to test on software on purpose, name the adapter by \
                      label, as in `-b vulkan-sw0`";

pub struct Roster {
    /// In order of their start.
    pub sources: Vec<Source>,
    /// For the merged file.
    pub header: Header,
    pub problems: Vec<String>,
    /// A line for each file that ends before its header does, and so names no shard.
    pub unbegun: Vec<String>,
    /// Each requirement that some devices meet, with their labels in the merged file.
    pub required: Vec<(String, BTreeSet<String>)>,
}

impl Roster {
    pub fn read(paths: &[PathBuf], rules: MergeRules, strict: bool) -> Result<Self, Error> {
        let (mut sources, mut unbegun) = (Vec::new(), Vec::new());
        let mut seen = BTreeSet::new();
        for path in paths {
            if !seen.insert(path.canonicalize().map_err(Error::file("read", path))?) {
                continue;
            }
            match Reader::open(path) {
                Ok(Reader { header, .. }) => {
                    let path = path.clone();
                    sources.push(Source {
                        path,
                        header,
                        agrees: true,
                        seats: Vec::new(),
                    });
                }
                Err(error @ Error::ResultsUnbegun(_)) => unbegun.push(error.to_string()),
                Err(error) => return Err(error),
            }
        }
        sources.sort_by_key(|source| source.header.started_ms);

        let problems = agreement::check(&mut sources);
        let latest = sources.iter().rfind(|source| source.agrees);
        let latest = latest
            .map(|source| source.header.clone())
            .unwrap_or_default();
        let headers = || sources.iter().map(|source| &source.header);
        let strict = strict || headers().any(Header::is_strict);
        let mut flags = latest.flags.clone();
        // So that a command for a failure fails too.
        if strict && !latest.is_strict() {
            flags.push("--strict".to_owned());
        }
        let warnings: BTreeSet<_> = headers().flat_map(|header| &header.warnings).collect();
        let mut warnings = warnings.into_iter().cloned().collect();
        results::bound_warnings(&mut warnings);
        let header = Header {
            flags,
            strict,
            warnings,
            format: FORMAT,
            devices: Vec::new(),
            shard: None,
            planned: BTreeMap::new(),
            fell_back: sources.iter().any(|source| source.header.fell_back),
            merge: if rules.is_empty() {
                latest.merge
            } else {
                rules
            },
            merged_from: paths
                .iter()
                .map(|path| path.display().to_string())
                .collect(),
            ..latest
        };
        let mut roster = Self {
            sources,
            header,
            problems,
            unbegun,
            required: Vec::new(),
        };
        roster.seat_devices();
        roster.check_fallbacks();
        roster.check_required();
        Ok(roster)
    }

    /// Two runners both have a `vulkan0`, so the merged file counts devices anew, class by class.
    fn seat_devices(&mut self) {
        let rules = &self.header.merge;
        let key = |device: &Device| {
            let Device {
                name,
                vendor,
                driver,
                os,
                subgroup_width,
                ..
            } = device;
            (
                rules.class_of(device),
                [name, vendor, driver, os].map(String::clone),
                *subgroup_width,
            )
        };
        let all = self
            .sources
            .iter()
            .flat_map(|source| &source.header.devices);
        let mut distinct: BTreeMap<_, _> =
            all.map(|device| (key(device), device.clone())).collect();
        let mut taken = BTreeSet::new();
        for device in distinct.values_mut() {
            let (backend, software) = (device.backend, device.software);
            let width = device
                .label
                .parse::<Label>()
                .ok()
                .and_then(|label| label.width);
            let mut label = Label {
                backend,
                software,
                index: 0,
                width,
            };
            while !taken.insert(label) {
                label.index += 1;
            }
            device.label = label.to_string();
        }
        for source in &mut self.sources {
            let seat = |key: (String, _, _)| Seat {
                label: distinct[&key].label.clone(),
                class: key.0,
            };
            source.seats = source.header.devices.iter().map(key).map(seat).collect();
        }
        self.header.devices = distinct.into_values().collect();
    }

    fn check_fallbacks(&mut self) {
        let fallbacks = self.sources.iter().flat_map(|source| {
            let devices = source
                .header
                .devices
                .iter()
                .filter(|device| source.fell_back_on(device));
            devices.map(|device| {
                let (path, shard) = (source.path.display(), source.shard());
                format!(
                    "{path} (shard {shard}) fell back on software: {}",
                    device.name
                )
            })
        });
        let fallbacks: Vec<_> = fallbacks.collect();
        let all_fell_back = |source: &Source| {
            source
                .header
                .devices
                .iter()
                .all(|device| source.fell_back_on(device))
        };
        let had_no_gpu = !fallbacks.is_empty() && self.sources.iter().all(all_fell_back);
        self.problems.extend(fallbacks);
        self.problems.extend(had_no_gpu.then(|| NO_GPU.to_owned()));
    }

    fn check_required(&mut self) {
        for required in &self.header.merge.require {
            let mut labels = BTreeSet::new();
            for source in &self.sources {
                let seated = std::iter::zip(&source.header.devices, &source.seats);
                let fitting = seated
                    .filter(|(device, _)| required.matches(device) && !source.fell_back_on(device));
                labels.extend(fitting.map(|(_, seat)| seat.label.clone()));
            }
            if !labels.is_empty() {
                self.required.push((required.to_string(), labels));
            } else {
                let stood_in = self
                    .header
                    .devices
                    .iter()
                    .any(|device| required.matches(device));
                let but = if stood_in {
                    ", but for a runner that fell back on software"
                } else {
                    ""
                };
                self.problems
                    .push(format!("no results are from the required {required}{but}"));
            }
        }
    }
}

impl Source {
    /// A run that was not sharded is its own only shard.
    pub fn shard(&self) -> Shard {
        self.header.shard.unwrap_or(Shard { index: 1, count: 1 })
    }

    fn fell_back_on(&self, device: &Device) -> bool {
        self.header.fell_back && device.software
    }
}
