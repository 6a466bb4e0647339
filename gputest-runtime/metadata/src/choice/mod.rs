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
    /// One adapter, or the host.
    Label(Label),
}

/// What the flags, the configuration and the environment say about devices.
#[derive(Clone, Debug, Default)]
pub struct Wishes {
    /// The backends and labels, each of which must yield a device. Empty means any.
    pub wanted: Vec<Wanted>,
    /// Globs on the model, or PCI addresses. Each must yield a device. Empty means any.
    pub models: Vec<Pattern>,
    /// What holds for software adapters.
    pub software: SoftwareRule,
}

/// When a software adapter may run. Naming one by label is enough, except under `Forbidden`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SoftwareRule {
    /// It runs where there is no hardware.
    #[default]
    Fallback,
    /// There is no fallback, because `CI` is set.
    NotUnderCi,
    /// There is no fallback, because the configuration says so.
    NotByConfig,
    /// It never runs, because of `--require-hardware`.
    Forbidden,
}

/// The devices of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// The devices, in the order that they were found.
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
    /// A term has the label of a device that the flags do not allow.
    #[error("a term names `{0}`, which the flags for devices leave out")]
    RuledOut(Label),
    /// Hardware is required, and no case would run on any.
    #[error("--require-hardware was given, and only host cases would run")]
    OnlyHost,
}

impl SoftwareRule {
    /// The rule that holds when no flag sets one.
    pub fn from_config(configured: Option<Software>) -> Self {
        let under_ci = std::env::var("CI").is_ok_and(|ci| !matches!(&*ci, "" | "0" | "false"));
        match configured {
            Some(Software::Never) => Self::NotByConfig,
            None if under_ci => Self::NotUnderCi,
            Some(Software::Fallback) | None => Self::Fallback,
        }
    }

    /// Whether software may run in the absence of hardware.
    fn allows(self, is_named_by_label: bool) -> bool {
        match self {
            Self::Fallback => true,
            Self::NotUnderCi | Self::NotByConfig => is_named_by_label,
            Self::Forbidden => false,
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
    /// What the user can do about it.
    pub fn help(&self) -> &'static str {
        match self {
            Self::NoAdapter
            | Self::OnlySoftware(SoftwareRule::Forbidden | SoftwareRule::Fallback) => {
                driver_advice(std::env::consts::OS)
            }
            Self::NoMatch(_) => "`cargo gputest devices` lists the adapters and their labels",
            Self::RuledOut(_) => "add that label to --backend, or take it off the term",
            Self::OnlyHost => {
                "a host case shows nothing about a GPU: run GPU cases too, or leave the flag out"
            }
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
    /// Whether they ask for some adapter, by its backend, label or model.
    pub fn name_an_adapter(&self) -> bool {
        !self.wanted_adapters().is_empty() || !self.models.is_empty()
    }

    /// Whether host cases may run: the host is named, or nothing is.
    pub fn allow_the_host(&self) -> bool {
        self.wanted.contains(&Wanted::HOST) || !self.name_an_adapter()
    }

    /// Whether GPU cases may run: an adapter is named, or nothing is.
    pub fn allow_adapters(&self) -> bool {
        self.name_an_adapter() || !self.wanted.contains(&Wanted::HOST)
    }

    /// The host is always there, so it has no part in finding and choosing adapters.
    fn wanted_adapters(&self) -> Vec<Wanted> {
        let mut adapters = self.wanted.clone();
        adapters.retain(|wanted| *wanted != Wanted::HOST);
        adapters
    }

    /// Labels for the adapters that were wished for, to name the tests that cannot run without them.
    pub fn labels(&self) -> Vec<Label> {
        let first_label_of = |backend| Label {
            backend,
            software: false,
            index: 0,
            width: None,
        };
        let mut labels = Vec::new();
        for wanted in self.wanted_adapters() {
            labels.push(match wanted {
                Wanted::Backend(backend) => first_label_of(backend),
                Wanted::Label(label) => label,
            });
        }
        if labels.is_empty() {
            labels.push(first_label_of(Backend::default()));
        }
        labels
    }

    /// The backends that are worth probing.
    pub fn backends(&self) -> Vec<Backend> {
        let adapters = self.wanted_adapters();
        let mut backends = Vec::new();
        for backend in Backend::ALL {
            let is_named = adapters.iter().any(|wanted| wanted.backend() == backend);
            if backend.exists_here() && (adapters.is_empty() || is_named) {
                backends.push(backend);
            }
        }
        backends
    }

    /// Picks from the adapters that were found.
    pub fn choose(&self, found: &[Device]) -> Result<Choice, ChoiceError> {
        let usable: Vec<_> = found
            .iter()
            .filter(|device| device.unusable.is_none())
            .collect();
        let mut requests: Vec<_> = self.wanted_adapters().into_iter().map(Some).collect();
        if requests.is_empty() {
            requests.push(None);
        }

        let mut labels = Vec::new();
        let mut fell_back = false;
        for wanted in requests {
            for device in self.pick(wanted, &usable)? {
                // Software that was asked for, by its label or its model, is no fallback.
                if device.software && !is_label(wanted) && self.models.is_empty() {
                    fell_back = true;
                }
                labels.push(&device.label);
            }
        }
        // Two requests may pick the same device, which is to run only once.
        let devices: Vec<_> = found
            .iter()
            .filter(|device| labels.contains(&&device.label))
            .cloned()
            .collect();
        for model in &self.models {
            if !devices.iter().any(|device| is_model(model, device)) {
                return Err(ChoiceError::NoMatch(model.text().to_owned()));
            }
        }
        Ok(Choice { devices, fell_back })
    }

    /// The devices for one entry of `--backend`, or for any backend: its hardware if it has some.
    fn pick<'a>(
        &self,
        wanted: Option<Wanted>,
        usable: &[&'a Device],
    ) -> Result<Vec<&'a Device>, ChoiceError> {
        let mut hardware = Vec::new();
        let mut software = Vec::new();
        for &device in usable {
            let fits = wanted
                .unwrap_or(Wanted::Backend(device.backend))
                .fits(device);
            if !fits || !self.accepts_model_of(device) {
                continue;
            }
            if device.software {
                software.push(device);
            } else {
                hardware.push(device);
            }
        }
        if !hardware.is_empty() {
            return Ok(hardware);
        }
        if software.is_empty() {
            return Err(self.why_nothing_fits(wanted, usable));
        }
        if !self.software.allows(is_label(wanted)) {
            return Err(ChoiceError::OnlySoftware(self.software));
        }
        Ok(software)
    }

    fn accepts_model_of(&self, device: &Device) -> bool {
        self.models.is_empty() || self.models.iter().any(|model| is_model(model, device))
    }

    fn why_nothing_fits(&self, wanted: Option<Wanted>, usable: &[&Device]) -> ChoiceError {
        if usable.is_empty() {
            return ChoiceError::NoAdapter;
        }
        if let Some(wanted) = wanted
            && !usable.iter().any(|device| wanted.fits(device))
        {
            return ChoiceError::NoMatch(wanted.to_string());
        }
        match self.models.first() {
            Some(model) => ChoiceError::NoMatch(model.text().to_owned()),
            None => ChoiceError::NoAdapter,
        }
    }
}

fn is_label(wanted: Option<Wanted>) -> bool {
    matches!(wanted, Some(Wanted::Label(_)))
}

/// Whether `model` matches the device's name or its PCI address.
fn is_model(model: &Pattern, device: &Device) -> bool {
    if model.matches(&device.name) {
        return true;
    }
    let Some(address) = &device.pci else {
        return false;
    };
    if model.matches(address) {
        return true;
    }
    // `lspci` prints an address without its domain, so that form is accepted too.
    match address.split_once(':') {
        Some((_domain, rest)) => model.matches(rest),
        None => false,
    }
}

impl Wanted {
    /// What `--backend host` asks for.
    pub const HOST: Self = Self::Label(Label::HOST);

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
            // lavapipe at another subgroup width runs only when its label is given.
            Self::Backend(backend) => found.backend == backend && found.width.is_none(),
            Self::Label(label) => label == found,
        }
    }
}

impl FromStr for Wanted {
    type Err = LabelError;

    fn from_str(text: &str) -> Result<Self, LabelError> {
        let text = text.trim();
        for backend in Backend::ALL {
            if backend.name().eq_ignore_ascii_case(text) {
                return Ok(Self::Backend(backend));
            }
        }
        Ok(Self::Label(text.parse()?))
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
mod tests;
