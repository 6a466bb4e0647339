//! Which of the adapters that were found a run uses.

use std::fmt;
use std::str::FromStr;

use crate::config::Software;
use crate::device::{Backend, Device};
use crate::filter::Pattern;
use crate::label::{Label, LabelError};

/// One entry of `--backend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// Every adapter of a backend.
    Backend(Backend),
    /// One adapter.
    Label(Label),
}

/// What the flags, the configuration and the environment say about devices.
#[derive(Clone, Debug, Default)]
pub struct Wishes {
    /// Each must yield a device. Empty means any.
    pub wanted: Vec<Wanted>,
    /// Globs on the model, or PCI addresses. Each must yield a device. Empty means any.
    pub models: Vec<Pattern>,
    /// What holds for software adapters.
    pub software: SoftwareRule,
}

/// When a software adapter may run. Naming one by label is enough, except under `Forbidden`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SoftwareRule {
    /// Where there is no hardware.
    #[default]
    Fallback,
    /// No fallback, because `CI` is set.
    NotUnderCi,
    /// No fallback, because the configuration says so.
    NotByConfig,
    /// Not at all: `--require-hardware`.
    Forbidden,
}

/// The devices of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// In the order that they were found.
    pub devices: Vec<Device>,
    /// Whether software stands in for hardware that was not there.
    pub fell_back: bool,
}

/// Why a run has no device, or not the one required.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChoiceError {
    /// No driver answered.
    #[error("no usable GPU adapter was found")]
    NoAdapter,
    /// A backend, label or model that nothing usable has.
    #[error("no usable adapter matches `{0}`")]
    NoMatch(String),
    /// Only software fits, and the rule forbids it.
    #[error("only software adapters are usable, and {}", .0.reason())]
    OnlySoftware(SoftwareRule),
}

impl SoftwareRule {
    /// The rule when no flag speaks.
    pub fn from_config(configured: Option<Software>) -> Self {
        let under_ci = std::env::var("CI").is_ok_and(|ci| !matches!(&*ci, "" | "0" | "false"));
        match configured {
            Some(Software::Never) => Self::NotByConfig,
            None if under_ci => Self::NotUnderCi,
            Some(Software::Fallback) | None => Self::Fallback,
        }
    }

    fn reason(self) -> &'static str {
        match self {
            Self::NotUnderCi => "under CI they do not stand in for a GPU",
            Self::NotByConfig => "gputest.toml says `software = \"never\"`",
            Self::Forbidden | Self::Fallback => "--require-hardware was given",
        }
    }
}

impl ChoiceError {
    /// The next step.
    pub fn help(&self) -> &'static str {
        match self {
            Self::NoAdapter
            | Self::OnlySoftware(SoftwareRule::Forbidden | SoftwareRule::Fallback) => {
                driver_advice(std::env::consts::OS)
            }
            Self::NoMatch(_) => "`cargo gputest devices` lists the adapters and their labels",
            Self::OnlySoftware(_) => {
                "check the GPU driver; or, to run on software, pass --allow-software, name a label \
                 (-b vulkan-sw0), or set `software = \"fallback\"` under [devices] in gputest.toml"
            }
        }
    }
}

/// How to get an adapter on the operating system that Rust calls `os`.
fn driver_advice(os: &str) -> &'static str {
    match os {
        "linux" => {
            "install your GPU's Vulkan driver and the Vulkan loader; on Debian or Ubuntu, \
             `apt-get install libvulkan1 mesa-vulkan-drivers` also gives a software adapter"
        }
        "macos" => "Metal is part of macOS, but a virtual machine may be given no GPU",
        "windows" => "install your GPU's driver from its maker, for Direct3D 12 and Vulkan",
        _ => "install your GPU's Vulkan driver and the Vulkan loader",
    }
}

/// A note for each variable that is set, and by which other wgpu programs choose their adapter. One
/// that is left over in a shell must not narrow a run.
pub fn ignored_variables() -> Vec<String> {
    let replacements = [
        ("WGPU_BACKEND", "--backend"),
        ("WGPU_ADAPTER_NAME", "--device, or a label in --backend"),
    ];
    let mut notes = Vec::new();
    for (name, flag) in replacements {
        if std::env::var_os(name).is_some_and(|value| !value.is_empty()) {
            notes.push(format!(
                "{name} is ignored: choose devices with {flag}, which is GPUTEST_BACKEND under \
                 plain cargo and nextest"
            ));
        }
    }
    notes
}

impl Wishes {
    /// Labels for the devices that were wished for, to name the tests that cannot run without them.
    pub fn labels(&self) -> Vec<Label> {
        let first_of = |backend| Label {
            backend,
            software: false,
            index: 0,
            width: None,
        };
        let mut labels = Vec::new();
        for wanted in &self.wanted {
            labels.push(match *wanted {
                Wanted::Backend(backend) => first_of(backend),
                Wanted::Label(label) => label,
            });
        }
        if labels.is_empty() {
            labels.push(first_of(Backend::default()));
        }
        labels
    }

    /// The backends that are worth probing.
    pub fn backends(&self) -> Vec<Backend> {
        let wished = |backend: &Backend| {
            self.wanted.is_empty()
                || self
                    .wanted
                    .iter()
                    .any(|wanted| wanted.backend() == *backend)
        };
        Backend::ALL
            .into_iter()
            .filter(|backend| backend.exists_here())
            .filter(wished)
            .collect()
    }

    /// Picks from the adapters that were found.
    pub fn choose(&self, found: &[Device]) -> Result<Choice, ChoiceError> {
        let usable: Vec<_> = found
            .iter()
            .filter(|device| device.unusable.is_none())
            .collect();
        let any = [None];
        let each_wanted: Vec<_> = self.wanted.iter().map(Some).collect();
        let mut labels = Vec::new();
        let mut fell_back = false;
        for wanted in if each_wanted.is_empty() {
            &any
        } else {
            &each_wanted[..]
        } {
            let fitting = usable.iter().filter(|device| {
                wanted
                    .unwrap_or(&Wanted::Backend(device.backend))
                    .fits(device)
                    && (self.models.is_empty()
                        || self.models.iter().any(|model| is_model(model, device)))
            });
            let (software, hardware): (Vec<&Device>, Vec<_>) =
                fitting.partition(|device| device.software);
            let by_label = matches!(wanted, Some(Wanted::Label(_)));
            let picked = match self.software {
                _ if !hardware.is_empty() => hardware,
                _ if software.is_empty() => return Err(self.nothing_fits(*wanted, &usable)),
                SoftwareRule::Fallback => software,
                SoftwareRule::NotUnderCi | SoftwareRule::NotByConfig if by_label => software,
                rule => return Err(ChoiceError::OnlySoftware(rule)),
            };
            fell_back |= picked[0].software && !by_label && self.models.is_empty();
            labels.extend(picked.iter().map(|device| &device.label));
        }
        let devices: Vec<_> = found
            .iter()
            .filter(|device| labels.contains(&&device.label))
            .cloned()
            .collect();
        match self
            .models
            .iter()
            .find(|model| !devices.iter().any(|device| is_model(model, device)))
        {
            Some(model) => Err(ChoiceError::NoMatch(model.text().to_owned())),
            None => Ok(Choice { devices, fell_back }),
        }
    }

    fn nothing_fits(&self, wanted: Option<&Wanted>, usable: &[&Device]) -> ChoiceError {
        match (wanted, self.models.first()) {
            _ if usable.is_empty() => ChoiceError::NoAdapter,
            (Some(wanted), _) if !usable.iter().any(|device| wanted.fits(device)) => {
                ChoiceError::NoMatch(wanted.to_string())
            }
            (_, Some(model)) => ChoiceError::NoMatch(model.text().to_owned()),
            _ => ChoiceError::NoAdapter,
        }
    }
}

/// A PCI address may leave out its domain.
fn is_model(model: &Pattern, device: &Device) -> bool {
    let pci = device.pci.iter().flat_map(|pci| {
        [
            pci.as_str(),
            pci.split_once(':').map_or("", |(_, rest)| rest),
        ]
    });
    pci.chain([device.name.as_str()])
        .any(|text| model.matches(text))
}

impl Wanted {
    fn backend(self) -> Backend {
        match self {
            Self::Backend(backend) | Self::Label(Label { backend, .. }) => backend,
        }
    }

    /// The subgroup width that a label asks for.
    pub fn width(self) -> Option<u32> {
        match self {
            Self::Backend(_) => None,
            Self::Label(label) => label.width,
        }
    }

    fn fits(self, device: &Device) -> bool {
        let Ok(found) = device.label.parse::<Label>() else {
            return false;
        };
        match self {
            Self::Backend(backend) => found.backend == backend && found.width.is_none(),
            Self::Label(label) => label == found,
        }
    }
}

impl FromStr for Wanted {
    type Err = LabelError;

    fn from_str(text: &str) -> Result<Self, LabelError> {
        let text = text.trim();
        match Backend::ALL
            .into_iter()
            .find(|backend| backend.name().eq_ignore_ascii_case(text))
        {
            Some(backend) => Ok(Self::Backend(backend)),
            None => text.parse().map(Self::Label),
        }
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Backend(backend) => backend.fmt(f),
            Self::Label(label) => label.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn adapter(label: &str, pci: Option<&str>) -> Device {
        let Label {
            backend, software, ..
        } = label.parse().unwrap();
        let name = if software {
            "llvmpipe (LLVM)"
        } else {
            "Card 9000"
        }
        .to_owned();
        Device {
            label: label.into(),
            backend,
            software,
            name,
            pci: pci.map(Into::into),
            ..Device::default()
        }
    }

    fn choose(
        found: &[Device],
        wanted: &[&str],
        models: &[&str],
        software: SoftwareRule,
    ) -> String {
        let wanted = wanted.iter().map(|text| text.parse().unwrap()).collect();
        let models = models
            .iter()
            .map(|text| Pattern::caseless(text).unwrap())
            .collect();
        match (Wishes {
            wanted,
            models,
            software,
        })
        .choose(found)
        {
            Ok(choice) => choice
                .devices
                .iter()
                .map(|device| &*device.label)
                .collect::<Vec<_>>()
                .join(" "),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn hardware_comes_first_and_twins_are_told_apart_by_address() {
        let broken = Device {
            unusable: Some("lost".into()),
            ..adapter("gl0", None)
        };
        let found = [
            adapter("vulkan0", Some("0000:3b:00.0")),
            adapter("vulkan1", Some("0000:81:00.0")),
            adapter("vulkan-sw0", None),
            broken,
        ];
        let choose = |wanted, models| choose(&found, wanted, models, SoftwareRule::Fallback);
        assert_eq!(choose(&[], &[]), "vulkan0 vulkan1");
        assert_eq!(choose(&[], &["0000:3B:00.0"]), "vulkan0");
        assert_eq!(choose(&[], &["81:00.0"]), "vulkan1");
        assert_eq!(
            choose(&["Vulkan1", "vulkan-sw0"], &[]),
            "vulkan1 vulkan-sw0"
        );
        assert_eq!(
            choose(&["vulkan", "gl"], &[]),
            "no usable adapter matches `gl`"
        );
        assert_eq!(
            choose(&[], &["card*", "rtx*"]),
            "no usable adapter matches `rtx*`"
        );
    }

    #[test]
    fn only_linux_is_advised_to_use_apt() {
        let advised = ["linux", "macos", "windows", "freebsd"].map(driver_advice);
        assert_eq!(
            advised.map(|advice| advice.contains("apt-get")),
            [true, false, false, false]
        );
    }

    #[test]
    fn software_never_stands_in_unasked_under_ci() {
        let found = [adapter("vulkan-sw0", None), adapter("gl-sw0", None)];
        assert_eq!(
            choose(&found, &[], &[], SoftwareRule::Fallback),
            "vulkan-sw0 gl-sw0"
        );
        assert!(choose(&found, &["vulkan"], &[], SoftwareRule::NotUnderCi).contains("under CI"));
        assert_eq!(
            choose(&found, &["gl-sw0"], &[], SoftwareRule::NotUnderCi),
            "gl-sw0"
        );
        assert!(
            choose(&found, &["gl-sw0"], &[], SoftwareRule::Forbidden)
                .contains("--require-hardware")
        );
        assert!(choose(&found, &["vulkan0"], &[], SoftwareRule::Fallback).contains("`vulkan0`"));
        assert_eq!(
            choose(&[], &[], &[], SoftwareRule::Fallback),
            "no usable GPU adapter was found"
        );
    }
}
