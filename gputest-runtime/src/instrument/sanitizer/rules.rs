//! What one run looks for, as the configuration and the test have decided.

use std::collections::BTreeSet;

use gputest_metadata::config::{Allowance, SanitizeRules, Scope};
use gputest_sanitizer::{Discards, Exempt, Hazard, Options};

use crate::reflect::{EntryPoint, Shader};

/// The rules at one point of a run. A test can only add to them.
#[derive(Clone, Default)]
pub(crate) struct Rules {
    /// The kinds of fault that are allowed everywhere.
    pub allowed: BTreeSet<Hazard>,
    pub allowances: Vec<Allowance>,
    pub distrusts_zeroing: bool,
    /// Whether a load counts even if its value is not used.
    pub counts_every_load: bool,
}

impl Rules {
    pub fn from_config(config: &SanitizeRules) -> Self {
        Self {
            allowances: config.allow.clone(),
            distrusts_zeroing: config.distrust_zeroing,
            ..Self::default()
        }
    }

    /// The allowances that can mean some part of `shader`.
    pub(super) fn allowances_for<'a>(
        &'a self,
        shader: &'a Shader,
    ) -> impl Iterator<Item = &'a Allowance> {
        self.allowances.iter().filter(|allowance| {
            let name = allowance.shader.as_deref();
            let is_meant = name.is_none_or(|name| shader.origin().is_known_as(name));
            match &allowance.scope {
                Scope::Variable(variable) => is_meant && shader.has_variable(variable),
                Scope::Line(_) | Scope::Shader => is_meant,
            }
        })
    }

    /// What they mean for one entry point.
    pub(super) fn options(&self, entry_point: &EntryPoint) -> Options {
        let shader = &entry_point.shader;
        let mut options = Options {
            allowed: self.allowed.clone(),
            distrusts_zeroing: self.distrusts_zeroing || entry_point.settings.skips_zeroing,
            ..Options::default()
        };
        if self.counts_every_load {
            options.discards = Discards::CountAsLoads;
        } else if entry_point.settings.skips_bounds_checks {
            options.discards = Discards::MustBeInBounds;
        }
        for allowance in self.allowances_for(shader) {
            let hazard = allowance.hazard;
            match &allowance.scope {
                Scope::Shader => {
                    options.allowed.insert(hazard);
                }
                Scope::Variable(name) => options
                    .exemptions
                    .push((hazard, Exempt::Variable(name.clone()))),
                Scope::Line(line) => {
                    let name = allowance.shader.as_deref().unwrap_or_default();
                    for bytes in shader.origin().bytes_of(name, Some(line.get())) {
                        options.exemptions.push((hazard, Exempt::Source(bytes)));
                    }
                }
            }
        }
        options
    }
}

/// The note for the record of a case to which `allowance` has applied.
pub(super) fn note(allowance: &Allowance) -> String {
    let shader = allowance.shader.as_deref().unwrap_or_default();
    let place = match &allowance.scope {
        Scope::Variable(name) => format!("for `{name}`"),
        Scope::Line(line) => format!("at {shader}:{line}"),
        Scope::Shader => format!("in {shader}"),
    };
    format!(
        "{:?} is allowed {place}: {}",
        allowance.hazard, allowance.reason
    )
}
