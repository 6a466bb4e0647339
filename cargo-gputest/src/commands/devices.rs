//! `cargo gputest devices`.

use gputest_metadata::choice::{ChoiceError, Wishes};
use gputest_metadata::device::Device;

use crate::args::{DevicesArgs, Format};
use crate::discover::Project;
use crate::error::{Error, Exit};
use crate::terminal;

/// How the names of the features that matter to compute kernels begin. Text shows only these.
const COMPUTE_FEATURES: [&str; 5] = [
    "SHADER_F",
    "SHADER_I",
    "SUBGROUP",
    "TIMESTAMP_QUERY",
    "EXPERIMENTAL_COOP",
];

pub fn devices(args: &DevicesArgs) -> Result<Exit, Error> {
    let project = Project::open(&args.source)?;
    let found = crate::devices::probe(project.suite_for_devices(), &Wishes::default().backends());
    match args.format {
        Format::Text => terminal::print_lines(found.iter().map(describe))?,
        Format::Json => terminal::print_json(&found)?,
    }
    if found.iter().all(|device| device.unusable.is_some()) {
        return Err(Error::NoDevice {
            cause: ChoiceError::NoAdapter,
            found: Vec::new(),
        });
    }
    Ok(Exit::Success)
}

/// Describes a device in three lines: its name, its driver, and what it can do.
fn describe(device: &Device) -> String {
    let Device { label, name, .. } = device;
    let driver = describe_driver(device);
    let state = match &device.unusable {
        Some(cause) => format!("unusable: {cause}"),
        None => describe_features(device),
    };
    let indent = " ".repeat(13);
    let text = format!("{label:<12} {name}\n{indent}{driver}\n{indent}{state}");
    // The last line is blank for a device with none of the features.
    text.trim_end().to_owned()
}

fn describe_driver(device: &Device) -> String {
    let kind = if device.software {
        "software"
    } else {
        "hardware"
    };
    let mut parts = vec![
        kind.to_owned(),
        device.vendor.clone(),
        device.driver.clone(),
    ];
    if let Some(address) = &device.pci {
        parts.push(format!("PCI {address}"));
    }
    parts.retain(|part| !part.is_empty());
    parts.join(", ")
}

fn describe_features(device: &Device) -> String {
    let mut parts = Vec::new();
    if let Some(width) = device.subgroup_width {
        parts.push(format!("subgroups of {width}"));
    }
    for feature in &device.features {
        if COMPUTE_FEATURES
            .iter()
            .any(|start| feature.starts_with(start))
        {
            parts.push(feature.clone());
        }
    }
    parts.join(", ")
}
