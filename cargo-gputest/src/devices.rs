//! Finding the adapters, through a suite, and choosing a run's devices from them.

use std::collections::BTreeSet;

use gputest_metadata::choice::{self, ChoiceError, SoftwareRule, Wanted, Wishes};
use gputest_metadata::config::Config;
use gputest_metadata::device::{Backend, Device};
use gputest_metadata::filter::Term;
use gputest_metadata::label::{self, Label};

use crate::args::DeviceArgs;
use crate::discover::SuiteBinary;
use crate::error::Error;
use crate::terminal;

/// The devices of a run.
#[derive(Clone, Debug, Default)]
pub struct Devices {
    pub all: Vec<Device>,
    /// The labels of those that are in the run only because a term names them.
    pub only_for_terms: BTreeSet<String>,
    /// Whether software stands in for hardware that was not there.
    pub fell_back: bool,
}

/// Every adapter of these backends, usable or not.
pub fn probe(suite: &SuiteBinary, backends: &[Backend]) -> Vec<Device> {
    choice::ignored_variables()
        .into_iter()
        .for_each(terminal::note);
    suite.probe(backends, &[])
}

/// Chooses by the flags, and by the labels on `terms`.
pub fn choose(
    suite: &SuiteBinary,
    config: &Config,
    args: &DeviceArgs,
    terms: &[Term],
) -> Result<Devices, Error> {
    let software = match (args.require_hardware, args.allow_software) {
        (true, _) => SoftwareRule::Forbidden,
        (_, true) => SoftwareRule::Fallback,
        _ => SoftwareRule::from_config(config.devices.software),
    };
    let labels: BTreeSet<_> = terms.iter().filter_map(Term::device).collect();
    let by_terms = Wishes {
        wanted: labels.iter().copied().map(Wanted::Label).collect(),
        software,
        ..Wishes::default()
    };
    let mut by_flags = Wishes {
        wanted: args.backend.clone(),
        models: args.device.clone(),
        software,
    };
    let flags_speak =
        !(args.backend.is_empty() && args.device.is_empty() && args.subgroup_width.is_empty());
    if !flags_speak && !terms.is_empty() && terms.iter().all(|term| term.device().is_some()) {
        by_flags.wanted.clone_from(&by_terms.wanted);
    }
    // Widths are lavapipe's, so they stand for it unless a device is named beside them.
    if !args.subgroup_width.is_empty() {
        by_flags
            .wanted
            .retain(|wanted| ![Wanted::Backend(Backend::Vulkan), lavapipe(None)].contains(wanted));
        by_flags.wanted.extend(
            args.subgroup_width
                .iter()
                .map(|&width| lavapipe(Some(width))),
        );
    }

    let widths = by_flags
        .wanted
        .iter()
        .chain(&by_terms.wanted)
        .filter_map(|wanted| wanted.width());
    let mut found = probe(suite, &by_flags.backends());
    for width in widths.collect::<BTreeSet<_>>() {
        found.push(probe_at_width(suite, width)?);
    }
    let no_device = |cause, found: &[Device]| Error::NoDevice {
        cause,
        found: found.iter().map(describe).collect(),
    };
    let choice = by_flags
        .choose(&found)
        .map_err(|cause| no_device(cause, &found))?;
    let mut devices = Devices {
        all: choice.devices,
        fell_back: choice.fell_back,
        ..Devices::default()
    };

    for label in labels {
        if devices.all.iter().any(|device| is_labelled(device, label)) {
            continue;
        }
        if flags_speak {
            return Err(no_device(
                ChoiceError::NoMatch(label.to_string()),
                &devices.all,
            ));
        }
        let wishes = Wishes {
            wanted: vec![Wanted::Label(label)],
            ..by_terms.clone()
        };
        let named = wishes
            .choose(&found)
            .map_err(|cause| no_device(cause, &found))?
            .devices;
        devices
            .only_for_terms
            .extend(named.iter().map(|device| device.label.clone()));
        devices.all.extend(named);
    }
    Ok(devices)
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

/// lavapipe with subgroups of `width` lanes, as a shader has confirmed.
fn probe_at_width(suite: &SuiteBinary, width: u32) -> Result<Device, Error> {
    let found = suite.probe(&[Backend::Vulkan], &label::width_environment(width));
    let device = found
        .into_iter()
        .find(|device| device.software || device.name.is_empty());
    let cause = match device {
        None => "there is no software Vulkan adapter".to_owned(),
        Some(Device {
            unusable: Some(cause),
            ..
        }) => cause,
        Some(device) => match device.subgroup_width {
            Some(seen) if seen == width => {
                return Ok(Device {
                    label: lavapipe(Some(width)).to_string(),
                    ..device
                });
            }
            Some(seen) => format!("a shader on {} saw subgroups of {seen}", device.name),
            None => format!("{} has no subgroups", device.name),
        },
    };
    Err(Error::NoWidth { width, cause })
}

fn describe(device: &Device) -> String {
    match &device.unusable {
        Some(cause) => {
            format!(
                "found {} {}, which is unusable: {cause}",
                device.label, device.name
            )
        }
        None => format!("found {} {}", device.label, device.name),
    }
}
