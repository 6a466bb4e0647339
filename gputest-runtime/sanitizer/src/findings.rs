//! What went wrong in one dispatch.

use gputest_metadata::diagnostic::Diagnostic;

use crate::description::Description;
use crate::excerpt::Places;
use crate::faults::Faults;
use crate::plan::Plan;
use crate::report;
use crate::watch::Watch;

/// What went wrong in one dispatch.
#[derive(Clone, Debug)]
pub struct Findings<'a> {
    shader: &'a Description,
    plan: &'a Plan,
    faults: Faults,
}

impl<'a> Findings<'a> {
    pub(crate) fn new(shader: &'a Description, plan: &'a Plan, faults: Faults) -> Self {
        Self {
            shader,
            plan,
            faults,
        }
    }

    /// Whether nothing went wrong.
    pub fn is_empty(&self) -> bool {
        let faults = &self.faults;
        faults.races.is_empty()
            && faults.early_return.is_none()
            && faults.divergence.is_none()
            && faults.bad_accesses.is_empty()
    }

    /// What another run must watch to find both sides of each race, unless they are known.
    pub fn watch(&self) -> Option<Watch> {
        let faults = &self.faults;
        let races_are_known = faults.races.iter().all(|race| race.both_accesses.is_some());
        let return_is_known = faults
            .early_return
            .is_none_or(|early_return| early_return.invocations.is_some());
        let divergence_is_known = faults
            .divergence
            .as_ref()
            .is_none_or(|divergence| !divergence.arrivals.is_empty());
        if races_are_known && return_is_known && divergence_is_known {
            return None;
        }
        Some(Watch::new(faults, self.shader.variables.len()))
    }

    /// The report. Its headline is the first fault, and it has a help for each kind of fault.
    pub fn diagnostic(&self, places: Places<'_>) -> Diagnostic {
        report::diagnostic(self.shader, self.plan, &self.faults, places)
    }
}
