//! What one run tells the next to look at.

use crate::faults::{EarlyReturn, Faults, RacePoint};

/// The faults for which a run of [`Pass::Explain`](crate::Pass::Explain) is to
/// record every access. A first run sees only one side of each.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    /// There is one place for each variable, or none at all in the default.
    races: Vec<Option<RacePoint>>,
    pub(crate) early_return: Option<EarlyReturn>,
    /// A workgroup, and the number of the arrival at which its invocations part.
    pub(crate) arrival: Option<(u32, u32)>,
}

impl Watch {
    /// Watches what has two sides among `faults`, in a shader with this many variables.
    pub(crate) fn new(faults: &Faults, variables: usize) -> Self {
        let mut races = vec![None; variables];
        for race in &faults.races {
            races[race.variable] = Some(race.example);
        }
        Self {
            races,
            early_return: faults.early_return,
            arrival: faults
                .divergence
                .as_ref()
                .map(|divergence| (divergence.group, divergence.arrival)),
        }
    }

    /// The race that is watched on the variable with this number.
    pub(crate) fn race(&self, variable: usize) -> Option<RacePoint> {
        self.races.get(variable).copied().flatten()
    }
}
