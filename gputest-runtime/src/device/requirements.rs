//! What a case declares of its device.

use std::collections::{BTreeMap, BTreeSet};

use gputest_metadata::device::Needs;
use wgpu::{Features, Limits};

/// What a case needs of a device, as returned by a `requires_with` function.
///
/// Its methods are named as the options of the attribute. Each only adds, so the order of calls does not matter.
///
/// ```
/// use gputest_runtime::prelude::*;
///
/// let requirements = Requirements::new().requires(wgpu::Features::SUBGROUP).memory(2 << 30);
/// assert_eq!(requirements.clone().memory(1), requirements);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Requirements {
    /// Whether the case is a host test's.
    is_on_host: bool,
    pub(crate) features: Features,
    pub(crate) optional: Features,
    /// `None` for the defaults, which keeps the common case small and quick.
    pub(crate) limits: Option<Box<Limits>>,
    pub(crate) memory: u64,
    pub(crate) has_adapter_features: bool,
    pub(crate) has_adapter_limits: bool,
    exclusive: bool,
    reason_to_skip: Option<String>,
}

impl Requirements {
    /// No features, and the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same for a host case, to which wgpu's features and limits mean nothing.
    pub(crate) fn on_host(self) -> Self {
        Self {
            is_on_host: true,
            features: Features::empty(),
            optional: Features::empty(),
            limits: None,
            ..self
        }
    }

    /// Skips the case on devices that lack any of `features`.
    pub fn requires(mut self, features: Features) -> Self {
        self.features |= features;
        self
    }

    /// Grants each of `features` where the device has it, and never skips.
    pub fn optional(mut self, features: Features) -> Self {
        self.optional |= features;
        self
    }

    /// Raises each limit that is better in `limits`, and skips the case on devices that fall short.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = best_of(self.limits, Some(Box::new(limits)));
        self
    }

    /// Grants every feature that the adapter has, as a library that opens its own device would ask.
    pub fn adapter_features(mut self) -> Self {
        self.has_adapter_features = true;
        self
    }

    /// Raises every limit to the adapter's own, so that a library takes the path that it would on
    /// this hardware.
    pub fn adapter_limits(mut self) -> Self {
        self.has_adapter_limits = true;
        self
    }

    /// Declares that the case holds up to `bytes` of device memory. The largest figure counts.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = self.memory.max(bytes);
        self
    }

    /// Lets no other case run on the physical device meanwhile.
    pub fn exclusive(mut self) -> Self {
        self.exclusive = true;
        self
    }

    /// Skips the case everywhere if `condition` holds, as when a kernel does not take its type. The
    /// case's record has the reason, or the first of several.
    pub fn skip_if(mut self, condition: bool, reason: impl Into<String>) -> Self {
        if condition && self.reason_to_skip.is_none() {
            self.reason_to_skip = Some(reason.into());
        }
        self
    }

    /// All that either asks for.
    pub fn and(mut self, other: Self) -> Self {
        self.reason_to_skip = self.reason_to_skip.or(other.reason_to_skip);
        self.exclusive |= other.exclusive;
        self.has_adapter_features |= other.has_adapter_features;
        self.has_adapter_limits |= other.has_adapter_limits;
        self.limits = best_of(self.limits, other.limits);
        self.requires(other.features)
            .optional(other.optional)
            .memory(other.memory)
    }

    pub(crate) fn needs(&self) -> Needs {
        let declined = self.reason_to_skip.clone();
        Needs {
            host: self.is_on_host,
            features: feature_names(self.features),
            limits: self
                .limits
                .as_deref()
                .map(changed_limits)
                .unwrap_or_default(),
            memory: self.memory,
            exclusive: self.exclusive,
            unsupported: declined.or_else(|| crate::compat::reason_to_skip(self.features)),
        }
    }
}

/// The better of each limit, or `None` if that comes to the defaults.
fn best_of(held: Option<Box<Limits>>, new: Option<Box<Limits>>) -> Option<Box<Limits>> {
    let Some(new) = new else { return held };
    let raised = new.or_better_values_from(&held.unwrap_or_default());
    if raised == Limits::defaults() {
        None
    } else {
        Some(Box::new(raised))
    }
}

/// The names by which records and reports know these features.
pub(crate) fn feature_names(features: Features) -> BTreeSet<String> {
    // Most cases have none, and a listing asks for each of them.
    if features.is_empty() {
        return BTreeSet::new();
    }
    features
        .iter_names()
        .map(|(name, _)| name.to_owned())
        .collect()
}

/// The limits that are better or worse than the defaults, by field name.
pub(super) fn changed_limits(limits: &Limits) -> BTreeMap<String, u64> {
    let defaults = Limits::defaults();
    let mut changed = BTreeMap::new();
    // wgpu names its limits only to say that one set falls short of another.
    limits.check_limits_with_fail_fn(&defaults, false, |name, better, _| {
        changed.insert(name.to_owned(), better);
    });
    defaults.check_limits_with_fail_fn(limits, false, |name, _, worse| {
        changed.insert(name.to_owned(), worse);
    });
    changed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requirements_only_add() {
        let large = Limits {
            max_buffer_size: 1 << 30,
            ..Limits::downlevel_defaults()
        };
        let first = Requirements::new()
            .requires(Features::SHADER_F16)
            .limits(large)
            .memory(8);
        let second = Requirements::new()
            .requires(Features::SUBGROUP)
            .memory(4)
            .exclusive();
        let needs = first.clone().and(second.clone()).needs();
        assert_eq!(needs, second.and(first).needs());
        assert_eq!(Vec::from_iter(needs.features), ["SHADER_F16", "SUBGROUP"]);
        assert_eq!(
            needs.limits,
            [("max_buffer_size".to_owned(), 1 << 30)].into()
        );
        assert_eq!((needs.memory, needs.exclusive), (8, true));
        assert_eq!(
            Requirements::new().limits(Limits::downlevel_defaults()),
            Requirements::new()
        );
    }
}
