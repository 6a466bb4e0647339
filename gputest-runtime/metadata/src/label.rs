//! Device labels: `vulkan0`, `gl-sw0`, `vulkan-sw0-w4`.

use std::fmt;
use std::str::FromStr;

use crate::device::{Backend, Device};

/// A device label, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    /// The API.
    pub backend: Backend,
    /// Software adapters are counted apart, so that one never stands in for a missing GPU.
    pub software: bool,
    /// Counted from 0 in order of PCI address.
    pub index: usize,
    /// The subgroup width that lavapipe is told to have.
    pub width: Option<u32>,
}

/// A text that is neither a backend nor a label.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a backend (vulkan, metal, dx12, gl) or a device label such as vulkan0 or gl-sw0"
)]
pub struct LabelError(pub String);

impl Label {
    /// Whether this label means `other`: a label with no width means its adapter at any width.
    pub fn covers(self, other: Self) -> bool {
        self == other
            || self
                == Self {
                    width: None,
                    ..other
                }
    }

    /// The environment that a process needs in order to see this device.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        self.width.map(width_environment).unwrap_or_default()
    }
}

/// The environment in which lavapipe has subgroups of `width` lanes.
pub fn width_environment(width: u32) -> Vec<(&'static str, String)> {
    vec![
        (
            "LP_NATIVE_VECTOR_WIDTH",
            (u64::from(width) * 32).to_string(),
        ),
        // Code compiled at one width must never be served at another.
        ("MESA_SHADER_CACHE_DISABLE", "true".to_owned()),
    ]
}

impl FromStr for Label {
    type Err = LabelError;

    fn from_str(text: &str) -> Result<Self, LabelError> {
        let lower = text.to_ascii_lowercase();
        let parse = |backend: Backend| {
            let rest = lower.strip_prefix(backend.name())?;
            let (software, rest) = rest
                .strip_prefix("-sw")
                .map_or((false, rest), |rest| (true, rest));
            let (index, width) = match rest.split_once("-w") {
                Some((index, width)) if software => (index, Some(width.parse().ok()?)),
                _ => (rest, None),
            };
            Some(Self {
                backend,
                software,
                index: index.parse().ok()?,
                width,
            })
        };
        Backend::ALL
            .into_iter()
            .find_map(parse)
            .ok_or_else(|| LabelError(text.to_owned()))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.software { "-sw" } else { "" };
        write!(f, "{}{kind}{}", self.backend, self.index)?;
        self.width.map_or(Ok(()), |width| write!(f, "-w{width}"))
    }
}

/// Sorts adapters, each paired with its handle, and fills in their labels.
///
/// Unusable adapters are counted too, so that a card that breaks renames no other.
pub fn assign<T>(adapters: &mut [(Device, T)]) {
    adapters.sort_by_key(|(d, _)| {
        (
            d.backend,
            d.software,
            d.pci.is_none(),
            d.pci.clone(),
            d.name.clone(),
        )
    });
    let same_kind = |(a, _): &(Device, T), (b, _): &(Device, T)| {
        (a.backend, a.software) == (b.backend, b.software)
    };
    for kind in adapters.chunk_by_mut(same_kind) {
        for (index, (device, _)) in kind.iter_mut().enumerate() {
            let (backend, software) = (device.backend, device.software);
            device.label = Label {
                backend,
                software,
                index,
                width: None,
            }
            .to_string();
        }
    }
    forget_twins_addresses(adapters);
}

/// On Direct3D 12, wgpu gives every card of one model the address of the first.
fn forget_twins_addresses<T>(adapters: &mut [(Device, T)]) {
    let are_twins = |(a, _): &(Device, T), (b, _): &(Device, T)| {
        a.backend == Backend::Dx12 && b.backend == Backend::Dx12 && a.pci == b.pci
    };
    for twins in adapters
        .chunk_by_mut(are_twins)
        .filter(|twins| twins.len() > 1)
    {
        twins.iter_mut().for_each(|(device, _)| device.pci = None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_parse_in_any_letter_case() {
        for text in ["vulkan0", "dx120", "gl-sw1", "vulkan-sw0-w16"] {
            assert_eq!(
                text.to_uppercase().parse::<Label>().unwrap().to_string(),
                text
            );
        }
        for text in ["vulkan", "vulcan0", "vulkan0-w4", "gl-sw", ""] {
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
