//! What went wrong in one dispatch.

use std::fmt;

use gputest_metadata::diagnostic::Diagnostic;

use crate::description::Description;
use crate::faults::Faults;
use crate::plan::Plan;
use crate::report;
use crate::watch::Watch;

/// What went wrong in one dispatch. Its `Display` is that of its [`diagnostic`](Self::diagnostic).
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
        faults.races.is_empty() && faults.early_return.is_none() && faults.bad_accesses.is_empty()
    }

    /// What another run must watch to find both sides of each race, unless they are known.
    pub fn watch(&self) -> Option<Watch> {
        let faults = &self.faults;
        let races_are_known = faults.races.iter().all(|race| race.both_accesses.is_some());
        let return_is_known = faults
            .early_return
            .is_none_or(|early_return| early_return.invocations.is_some());
        if races_are_known && return_is_known {
            return None;
        }
        Some(Watch::new(faults, self.shader.variables.len()))
    }

    /// The report. Its headline is the first fault, and it has a help for each kind of fault.
    pub fn diagnostic(&self) -> Diagnostic {
        report::diagnostic(self.shader, self.plan, &self.faults)
    }
}

impl fmt::Display for Findings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic().fmt(f)
    }
}
