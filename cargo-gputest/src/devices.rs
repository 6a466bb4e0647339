//! Finding the adapters, through a suite, and choosing a run's devices from them.

use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::choice::{self, ChoiceError, SoftwareRule, Wanted, Wishes};
use gputest_metadata::config::Config;
use gputest_metadata::device::{Backend, Device};
use gputest_metadata::filter::Term;
use gputest_metadata::label::{self, Label};
use tracing::{debug, debug_span};

use crate::args::DeviceArgs;
use crate::discover::SuiteBinary;
use crate::error::Error;
use crate::terminal;
use crate::terminal::trace::Stage;

/// The devices of a run.
#[derive(Clone, Debug, Default)]
pub struct Devices {
    pub all: Vec<Device>,
    /// The labels of those that are in the run only because a term names them.
    pub only_for_terms: BTreeSet<String>,
    /// Whether software stands in for hardware that was not there.
    pub fell_back: bool,
    /// The adapters as the suites on an older major of wgpu see them, by the suite's index.
    seen_by_older_suites: BTreeMap<usize, Vec<Device>>,
}

impl Devices {
    /// Asks each older major among `suites` what it finds. It may offer less of the same adapter.
    pub fn ask_older_suites(&mut self, suites: &[SuiteBinary]) {
        let newest = suites.iter().filter_map(|suite| suite.major).max();
        let backends: BTreeSet<Backend> = self.all.iter().map(|device| device.backend).collect();
        let backends = Vec::from_iter(backends);
        let mut by_major = BTreeMap::new();
        for (index, suite) in suites.iter().enumerate() {
            if suite.major == newest {
                continue;
            }
            let found = by_major
                .entry(suite.major)
                .or_insert_with(|| suite.probe(&backends, &[]));
            self.seen_by_older_suites.insert(index, found.clone());
        }
    }

    /// Gives `device` as the suite with this index sees it, if that is on an older major of wgpu.
    pub fn as_seen_by(&self, suite: usize, device: &Device) -> Option<&Device> {
        let found = self.seen_by_older_suites.get(&suite)?;
        // An adapter that is unusable there must fail its cases, and not skip them.
        let mut usable = found.iter().filter(|seen| seen.unusable.is_none());
        usable.find(|seen| {
            seen.label
                .parse()
                .is_ok_and(|label| is_labelled(device, label))
        })
    }
}

/// Finds every adapter of these backends, usable or not.
pub fn probe(suite: &SuiteBinary, backends: &[Backend]) -> Vec<Device> {
    for note in choice::ignored_variables() {
        terminal::note(note);
    }
    suite.probe(backends, &[])
}

/// Chooses a run's adapters by the flags, and by the device labels on `terms`.
pub fn choose(
    suite: &SuiteBinary,
    config: &Config,
    args: &DeviceArgs,
    terms: &[Term],
) -> Result<Devices, Error> {
    let _stage = Stage::enter(debug_span!("devices"));
    let mut term_labels: BTreeSet<Label> = terms.iter().filter_map(Term::device).collect();
    term_labels.remove(&Label::HOST);
    let mut wishes = wishes_from_flags(args, config);
    let every_term_has_a_label =
        !terms.is_empty() && terms.iter().all(|term| term.device().is_some());
    if !args.names_a_device() && every_term_has_a_label {
        // No case would run on any other device.
        wishes.wanted = term_labels.iter().copied().map(Wanted::Label).collect();
    }

    let found = find_adapters(suite, &wishes, &term_labels)?;
    let choice = wishes
        .choose(&found)
        .map_err(|cause| no_device(cause, &found))?;
    let mut devices = Devices {
        all: choice.devices,
        fell_back: choice.fell_back,
        ..Devices::default()
    };

    for label in term_labels {
        if devices.all.iter().any(|device| is_labelled(device, label)) {
            continue;
        }
        if args.names_a_device() {
            // A term may not bring in a device that the flags have ruled out.
            let cause = ChoiceError::NoMatch(label.to_string());
            return Err(no_device(cause, &devices.all));
        }
        for device in choose_by_label(label, wishes.software, &found)? {
            devices.only_for_terms.insert(device.label.clone());
            devices.all.push(device);
        }
    }
    debug!(
        found = found.len(),
        chosen = ?Vec::from_iter(devices.all.iter().map(|device| &device.label)),
        fell_back = devices.fell_back,
        "chose the devices"
    );
    Ok(devices)
}

/// What the flags and the configuration say about devices.
pub fn wishes_from_flags(args: &DeviceArgs, config: &Config) -> Wishes {
    let software = if args.require_hardware {
        SoftwareRule::Forbidden
    } else if args.allow_software {
        SoftwareRule::Fallback
    } else {
        SoftwareRule::from_config(config.devices.software)
    };
    let mut wanted = args.backend.clone();
    if !args.subgroup_width.is_empty() {
        // Widths are lavapipe's, so they stand for it unless a device is named beside them.
        let replaced = [Wanted::Backend(Backend::Vulkan), lavapipe(None)];
        wanted.retain(|entry| !replaced.contains(entry));
        for &width in &args.subgroup_width {
            wanted.push(lavapipe(Some(width)));
        }
    }
    Wishes {
        wanted,
        models: args.device.clone(),
        software,
    }
}

/// Finds the adapters to choose from, with lavapipe at each width that a flag or a term names.
fn find_adapters(
    suite: &SuiteBinary,
    wishes: &Wishes,
    term_labels: &BTreeSet<Label>,
) -> Result<Vec<Device>, Error> {
    let mut widths = BTreeSet::new();
    widths.extend(wishes.wanted.iter().filter_map(|wanted| wanted.width()));
    widths.extend(term_labels.iter().filter_map(|label| label.width));

    let mut found = probe(suite, &wishes.backends());
    // lavapipe takes its width from the environment, so each one needs a process of its own.
    for width in widths {
        found.push(probe_at_width(suite, width)?);
    }
    Ok(found)
}

fn choose_by_label(
    label: Label,
    software: SoftwareRule,
    found: &[Device],
) -> Result<Vec<Device>, Error> {
    let wishes = Wishes {
        wanted: vec![Wanted::Label(label)],
        models: Vec::new(),
        software,
    };
    let choice = wishes
        .choose(found)
        .map_err(|cause| no_device(cause, found))?;
    Ok(choice.devices)
}

fn no_device(cause: ChoiceError, found: &[Device]) -> Error {
    Error::NoDevice {
        cause,
        found: found.iter().map(describe).collect(),
    }
}

/// Whether `label`, as a term gives it, means this device.
pub fn is_labelled(device: &Device, label: Label) -> bool {
    device.label.parse().is_ok_and(|own| label.covers(own))
}

fn lavapipe(width: Option<u32>) -> Wanted {
    Wanted::Label(Label {
        backend: Backend::Vulkan,
        software: true,
        index: 0,
        width,
    })
}

/// Finds lavapipe with subgroups of `width` lanes, as a shader has confirmed.
fn probe_at_width(suite: &SuiteBinary, width: u32) -> Result<Device, Error> {
    let unavailable = |cause: String| Error::NoWidth { width, cause };
    let found = suite.probe(&[Backend::Vulkan], &label::width_environment(width));
    // A probe that crashed leaves a device without a name, which carries the cause.
    let device = found
        .into_iter()
        .find(|device| device.software || device.name.is_empty());
    let Some(mut device) = device else {
        return Err(unavailable(
            "there is no software Vulkan adapter".to_owned(),
        ));
    };
    if let Some(cause) = device.unusable {
        return Err(unavailable(cause));
    }
    let Some(seen) = device.subgroup_width else {
        return Err(unavailable(format!("{} has no subgroups", device.name)));
    };
    if seen != width {
        let cause = format!("a shader on {} saw subgroups of {seen}", device.name);
        return Err(unavailable(cause));
    }
    device.label = lavapipe(Some(width)).to_string();
    Ok(device)
}

fn describe(device: &Device) -> String {
    let Device { label, name, .. } = device;
    match &device.unusable {
        Some(cause) => format!("found {label} {name}, which is unusable: {cause}"),
        None => format!("found {label} {name}"),
    }
}
