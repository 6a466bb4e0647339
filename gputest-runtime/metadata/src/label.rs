//! Device labels: `vulkan0`, `gl-sw0`, `vulkan-sw0-w4`, `host`.

use std::fmt;
use std::str::FromStr;

use crate::device::{Backend, Device};

/// lavapipe takes the width of its vectors in bits, and has one lane for each 32 of them.
const BITS_PER_LANE: u64 = 32;

/// A device label, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    /// The API.
    pub backend: Backend,
    /// Software adapters are counted apart, so that one never stands in for a missing GPU.
    pub software: bool,
    /// Its number among those of its kind, counted from 0 in order of PCI address.
    pub index: usize,
    /// The subgroup width that lavapipe is told to have.
    pub width: Option<u32>,
}

/// A text that is neither a backend nor a label.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a backend (vulkan, metal, dx12, gl, host) or a device label such as vulkan0 or gl-sw0"
)]
pub struct LabelError(pub String);

impl Label {
    /// The label of this machine's host. Only a merged file has others: `host1` and so on.
    pub const HOST: Self = Self {
        backend: Backend::Host,
        software: true,
        index: 0,
        width: None,
    };

    /// Whether this label means `other`: a label with no width means its adapter at any width.
    pub fn covers(self, other: Self) -> bool {
        let other_without_width = Self {
            width: None,
            ..other
        };
        self == other || self == other_without_width
    }

    /// The environment that a process needs in order to see this device.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        self.width.map(width_environment).unwrap_or_default()
    }

    /// Reads a label of a host that is written in lower case.
    fn parse_host(text: &str) -> Option<Self> {
        let index = match text.strip_prefix(Backend::Host.name())? {
            "" => 0,
            digits => digits.parse().ok()?,
        };
        Some(Self {
            index,
            ..Self::HOST
        })
    }

    /// Reads a label of `backend` that is written in lower case.
    fn parse_for(backend: Backend, text: &str) -> Option<Self> {
        let mut rest = text.strip_prefix(backend.name())?;
        let mut software = false;
        let mut width = None;
        if let Some(after) = rest.strip_prefix("-sw") {
            software = true;
            rest = after;
            // Only a software adapter can be given a width.
            if let Some((index, digits)) = rest.split_once("-w") {
                width = Some(digits.parse().ok()?);
                rest = index;
            }
        }
        Some(Self {
            backend,
            software,
            index: rest.parse().ok()?,
            width,
        })
    }
}

/// The environment in which lavapipe has subgroups of `width` lanes.
pub fn width_environment(width: u32) -> Vec<(&'static str, String)> {
    let bits = u64::from(width) * BITS_PER_LANE;
    vec![
        ("LP_NATIVE_VECTOR_WIDTH", bits.to_string()),
        // Code compiled at one width must never be served at another.
        ("MESA_SHADER_CACHE_DISABLE", "true".to_owned()),
    ]
}

impl FromStr for Label {
    type Err = LabelError;

    fn from_str(text: &str) -> Result<Self, LabelError> {
        let lower = text.to_ascii_lowercase();
        Backend::ALL
            .into_iter()
            .find_map(|backend| Self::parse_for(backend, &lower))
            .or_else(|| Self::parse_host(&lower))
            .ok_or_else(|| LabelError(text.to_owned()))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::HOST {
            return write!(f, "{}", self.backend);
        }
        let is_software_adapter = self.software && self.backend != Backend::Host;
        let kind = if is_software_adapter { "-sw" } else { "" };
        write!(f, "{}{kind}{}", self.backend, self.index)?;
        if let Some(width) = self.width {
            write!(f, "-w{width}")?;
        }
        Ok(())
    }
}

/// Sorts adapters, each paired with its handle, and fills in their labels.
///
/// Unusable adapters are counted too, so that a card that breaks renames no other.
pub fn assign<T>(adapters: &mut [(Device, T)]) {
    // A driver lists adapters in no fixed order, but addresses stay. Those without one come last.
    adapters.sort_by_key(|(device, _)| {
        (
            device.backend,
            device.software,
            device.pci.is_none(),
            device.pci.clone(),
            device.name.clone(),
        )
    });
    let counted_together = |(a, _): &(Device, T), (b, _): &(Device, T)| {
        a.backend == b.backend && a.software == b.software
    };
    for group in adapters.chunk_by_mut(counted_together) {
        for (index, (device, _)) in group.iter_mut().enumerate() {
            let label = Label {
                backend: device.backend,
                software: device.software,
                index,
                width: None,
            };
            device.label = label.to_string();
        }
    }
    forget_shared_addresses(adapters);
}

/// On Direct3D 12, wgpu gives every card of one model the address of the first.
fn forget_shared_addresses<T>(adapters: &mut [(Device, T)]) {
    let share_an_address = |(a, _): &(Device, T), (b, _): &(Device, T)| {
        a.backend == Backend::Dx12 && b.backend == Backend::Dx12 && a.pci == b.pci
    };
    for group in adapters.chunk_by_mut(share_an_address) {
        if group.len() > 1 {
            for (device, _) in group {
                device.pci = None;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_parse_in_any_letter_case() {
        for text in [
            "vulkan0",
            "dx120",
            "gl-sw1",
            "vulkan-sw0-w16",
            "host",
            "host1",
        ] {
            assert_eq!(
                text.to_uppercase().parse::<Label>().unwrap().to_string(),
                text
            );
        }
        for text in [
            "vulkan",
            "vulcan0",
            "vulkan0-w4",
            "gl-sw",
            "host-sw0",
            "hosts",
            "",
        ] {
            assert!(text.parse::<Label>().is_err(), "{text}");
        }
    }

    #[test]
    fn labels_follow_the_pci_address_and_count_software_apart() {
        let adapter = |pci: Option<&str>| {
            let software = pci.is_none();
            Device {
                pci: pci.map(str::to_owned),
                software,
                ..Device::default()
            }
        };
        let mut adapters = [
            (adapter(None), "cpu"),
            (adapter(Some("0000:81:00.0")), "second"),
            (adapter(Some("0000:3b:00.0")), "first"),
        ];
        assign(&mut adapters);
        let labelled = adapters.map(|(device, which)| format!("{}={which}", device.label));
        assert_eq!(
            labelled,
            ["vulkan0=first", "vulkan1=second", "vulkan-sw0=cpu"]
        );
    }

    #[test]
    fn an_address_that_direct3d_gives_twice_is_dropped() {
        let addresses = |backend| {
            let adapter = |pci: &str| Device {
                backend,
                pci: Some(pci.into()),
                ..Device::default()
            };
            let mut adapters = ["a", "b", "a"].map(|pci| (adapter(pci), ()));
            assign(&mut adapters);
            adapters.map(|(device, ())| device.pci.unwrap_or_default())
        };
        assert_eq!(addresses(Backend::Dx12), ["", "", "b"]);
        // Two Vulkan drivers may well serve one card.
        assert_eq!(addresses(Backend::Vulkan), ["a", "a", "b"]);
    }
}
