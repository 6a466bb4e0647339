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

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Glob(pub Pattern);

impl Selector {
    /// Whether it describes this device.
    pub fn matches(&self, device: &Device) -> bool {
        let texts = [&device.name, &device.vendor, &device.driver, &device.os];
        let fits = |((_, glob), text): ((_, &Option<Glob>), &String)| {
            glob.as_ref().is_none_or(|glob| glob.0.matches(text))
        };
        self.backend.is_none_or(|backend| backend == device.backend)
            && std::iter::zip(self.globs(), texts).all(fits)
    }

    fn globs(&self) -> [(&'static str, &Option<Glob>); 4] {
        let Self {
            backend: _,
            device,
            vendor,
            driver,
            os,
        } = self;
        [
            ("device", device),
            ("vendor", vendor),
            ("driver", driver),
            ("os", os),
        ]
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let backend = self.backend.map(|backend| ("backend", backend.name()));
        let globs = self
            .globs()
            .map(|(key, glob)| Some((key, glob.as_ref()?.0.text())));
        let pairs = backend.into_iter().chain(globs.into_iter().flatten());
        let pairs: Vec<_> = pairs
            .map(|(key, text)| format!("{key} = {text:?}"))
            .collect();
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
