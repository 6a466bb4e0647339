//! Tables that describe devices, such as `{ backend = "vulkan", device = "*RTX*" }`.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::device::{Backend, Device};
use crate::filter::Pattern;

/// Some devices. What it leaves out may be anything.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selector {
    #[serde(skip_serializing_if = "Option::is_none")]
    backend: Option<Backend>,
    #[serde(skip_serializing_if = "Option::is_none")]
    device: Option<Glob>,
    #[serde(skip_serializing_if = "Option::is_none")]
    vendor: Option<Glob>,
    #[serde(skip_serializing_if = "Option::is_none")]
    driver: Option<Glob>,
    #[serde(skip_serializing_if = "Option::is_none")]
    os: Option<Glob>,
}

/// A glob that disregards letter case, and is stored as its text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Glob(pub Pattern);

impl Selector {
    /// Whether it describes this device.
    pub fn matches(&self, device: &Device) -> bool {
        self.backend.is_none_or(|backend| backend == device.backend)
            && allows(self.device.as_ref(), &device.name)
            && allows(self.vendor.as_ref(), &device.vendor)
            && allows(self.driver.as_ref(), &device.driver)
            && allows(self.os.as_ref(), &device.os)
    }

    /// Whether it has `backend = "host"`.
    pub fn names_the_host(&self) -> bool {
        self.backend == Some(Backend::Host)
    }

    /// Like [`Self::matches`], but a host must be asked for by its backend. An entry of `[merge]`
    /// such as `{ os = "linux" }` means a GPU.
    pub fn matches_in_merge(&self, device: &Device) -> bool {
        self.matches(device) && device.is_host() == self.names_the_host()
    }
}

fn allows(glob: Option<&Glob>, text: &str) -> bool {
    glob.is_none_or(|Glob(pattern)| pattern.matches(text))
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pairs = Vec::new();
        if let Some(backend) = self.backend {
            pairs.push(format!("backend = {:?}", backend.name()));
        }
        for (key, glob) in [
            ("device", &self.device),
            ("vendor", &self.vendor),
            ("driver", &self.driver),
            ("os", &self.os),
        ] {
            if let Some(Glob(pattern)) = glob {
                pairs.push(format!("{key} = {:?}", pattern.text()));
            }
        }
        write!(f, "{{ {} }}", pairs.join(", "))
    }
}

impl TryFrom<String> for Glob {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Pattern::caseless(&text).map(Self)
    }
}

impl From<Glob> for String {
    fn from(glob: Glob) -> Self {
        glob.0.text().to_owned()
    }
}
