//! Devices as plain data, and what cases need of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

/// A graphics API that wgpu can drive natively, or the host.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// Vulkan.
    #[default]
    Vulkan,
    /// Metal.
    Metal,
    /// Direct3D 12.
    Dx12,
    /// OpenGL and OpenGL ES.
    Gl,
    /// No API of wgpu's: the test calls its library in the worker's own process.
    Host,
}

impl Backend {
    /// Every backend that has adapters, in the order that devices are listed.
    pub const ALL: [Self; 4] = [Self::Vulkan, Self::Metal, Self::Dx12, Self::Gl];

    /// The name in flags and labels.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vulkan => "vulkan",
            Self::Metal => "metal",
            Self::Dx12 => "dx12",
            Self::Gl => "gl",
            Self::Host => "host",
        }
    }

    /// Whether this operating system can have the backend at all.
    pub fn exists_here(self) -> bool {
        match self {
            Self::Vulkan | Self::Gl | Self::Host => true,
            Self::Metal => cfg!(target_vendor = "apple"),
            Self::Dx12 => cfg!(windows),
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One adapter on one backend, or the host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Device {
    /// Its label, such as `vulkan0` or `gl-sw0`. See [`crate::label`].
    pub label: String,
    /// The API that reaches it.
    pub backend: Backend,
    /// The model, as the driver names it.
    pub name: String,
    /// Its maker, such as `nvidia`, or the PCI vendor id in hex.
    pub vendor: String,
    /// The driver's name and version.
    pub driver: String,
    /// Its machine's operating system, as Rust names it.
    pub os: String,
    /// The PCI address, where the backend reports one.
    pub pci: Option<String>,
    /// Whether it runs on the CPU.
    pub software: bool,
    /// The names of its `wgpu::Features`.
    pub features: BTreeSet<String>,
    /// Those of its `wgpu::Limits` that differ from the defaults, by field name.
    pub limits: BTreeMap<String, u64>,
    /// The subgroup size that a shader saw, where it has subgroups.
    pub subgroup_width: Option<u32>,
    /// How long it took to open.
    pub open_seconds: f64,
    /// Why no case can run on it.
    pub unusable: Option<String>,
}

/// What a case asks of a device.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Needs {
    /// The names of the `wgpu::Features` without which it is skipped.
    pub features: BTreeSet<String>,
    /// Those `wgpu::Limits` that it needs better than the defaults, by field name.
    pub limits: BTreeMap<String, u64>,
    /// The device memory that it declares, in bytes.
    pub memory: u64,
    /// Whether no other case may run on the physical device meanwhile.
    pub exclusive: bool,
    /// Why it is skipped on every device: the test declines it, or its major of wgpu cannot run it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsupported: Option<String>,
    /// Whether it runs on the host, and so on no adapter.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub host: bool,
}

impl Device {
    /// This machine, as the place where host cases run.
    pub fn host() -> Self {
        Self {
            label: Backend::Host.to_string(),
            backend: Backend::Host,
            // A processor's model would keep the runners of one fleet from sharing their shards.
            name: std::env::consts::ARCH.to_owned(),
            os: std::env::consts::OS.to_owned(),
            // Nothing that looks for hardware may find it here.
            software: true,
            ..Self::default()
        }
    }

    /// Whether it is a host, and not an adapter.
    pub fn is_host(&self) -> bool {
        self.backend == Backend::Host
    }

    /// Whether such a case belongs here, to run or to be skipped. Host cases belong to the host
    /// alone, and all others to adapters.
    pub fn takes(&self, needs: &Needs) -> bool {
        needs.host == self.is_host()
    }

    /// Why a case with these needs is skipped here, if it is.
    pub fn lacks(&self, needs: &Needs) -> Option<String> {
        if !self.takes(needs) {
            let place = if needs.host { "the host" } else { "an adapter" };
            return Some(format!("needs {place}"));
        }
        if let Some(reason) = &needs.unsupported {
            return Some(reason.clone());
        }
        let mut missing: Vec<_> = needs.features.difference(&self.features).cloned().collect();
        for (limit, &needed) in &needs.limits {
            if let Some(shortfall) = self.lacks_limit(limit, needed) {
                missing.push(shortfall);
            }
        }
        if missing.is_empty() {
            return None;
        }
        Some(format!("needs {}", missing.join(", ")))
    }

    /// How the device falls short of a limit that a case needs, if it does.
    fn lacks_limit(&self, limit: &str, needed: u64) -> Option<String> {
        // Alignments, the `min_` limits, are better when lower.
        let lower_is_better = limit.starts_with("min_");
        let relation = if lower_is_better { "<=" } else { ">=" };
        // A case lists only the limits for which the default is not enough.
        let Some(&offered) = self.limits.get(limit) else {
            return Some(format!("{limit} {relation} {needed} (has the default)"));
        };
        let is_enough = if lower_is_better {
            offered <= needed
        } else {
            offered >= needed
        };
        if is_enough {
            return None;
        }
        Some(format!("{limit} {relation} {needed} (has {offered})"))
    }

    /// Backend, vendor and model: the same for interchangeable devices on any machine. A host has
    /// its system and architecture in place of those.
    pub fn class(&self) -> String {
        if self.is_host() {
            return format!("{} {} {}", self.backend, self.os, self.name);
        }
        format!("{} {} {}", self.backend, self.vendor, self.name)
    }

    /// Whether the two adapters may drive one piece of hardware. GL and Metal tell no address, so
    /// where one is missing this errs on the side of yes.
    pub fn may_share_hardware(&self, other: &Self) -> bool {
        if self.is_host() || other.is_host() {
            // A host case may use the processor, or any card through a library such as CUDA.
            return true;
        }
        if self.software || other.software {
            // All software adapters run on the same processor.
            return self.software == other.software;
        }
        if self.pci.is_some() && other.pci.is_some() {
            return self.pci == other.pci;
        }
        // GL's vendor is guessed from a text, which may name only the driver's makers.
        let is_vague = |vendor: &str| vendor.starts_with("0x") || vendor == "mesa";
        let vendors_fit =
            self.vendor == other.vendor || is_vague(&self.vendor) || is_vague(&other.vendor);
        // One backend is taken to list each card once.
        self.backend != other.backend && vendors_fit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_and_an_adapter_take_none_of_each_others_cases() {
        let on_host = Needs {
            host: true,
            ..Needs::default()
        };
        assert_eq!(Device::host().lacks(&on_host), None);
        assert_eq!(Device::default().lacks(&on_host).unwrap(), "needs the host");
        assert_eq!(
            Device::host().lacks(&Needs::default()).unwrap(),
            "needs an adapter"
        );

        let declined = Needs {
            unsupported: Some("it has no f16".into()),
            ..on_host
        };
        assert_eq!(Device::host().lacks(&declined).unwrap(), "it has no f16");
    }

    #[test]
    fn a_skip_names_all_that_is_missing() {
        let limits =
            |max, min| [("max_size".to_owned(), max), ("min_align".to_owned(), min)].into();
        let device = Device {
            features: ["A".to_owned()].into(),
            limits: limits(8, 16),
            ..Device::default()
        };
        let needs = |feature: &str, limits| Needs {
            features: [feature.to_owned()].into(),
            limits,
            ..Needs::default()
        };
        assert_eq!(device.lacks(&needs("A", limits(8, 16))), None);
        assert_eq!(
            device.lacks(&needs("B", limits(9, 4))).unwrap(),
            "needs B, max_size >= 9 (has 8), min_align <= 4 (has 16)"
        );
        assert!(
            Device::default()
                .lacks(&Needs {
                    limits: limits(8, 16),
                    ..Needs::default()
                })
                .is_some()
        );
    }
}
