//! What one run tells the next to look at.

use crate::faults::{EarlyReturn, Faults, RacePoint};

/// The races and the early return for which a run of [`Pass::Explain`](crate::Pass::Explain) is to
/// record every access. A first run sees only one side of each.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    /// There is one place for each variable, or none at all in the default.
    races: Vec<Option<RacePoint>>,
    pub(crate) early_return: Option<EarlyReturn>,
}

impl Watch {
    /// Watches the races and the early return among `faults`, in a shader with this many variables.
    pub(crate) fn new(faults: &Faults, variables: usize) -> Self {
        let mut races = vec![None; variables];
        for race in &faults.races {
            races[race.variable] = Some(race.example);
        }
        Self {
            races,
            early_return: faults.early_return,
        }
    }

    /// The race that is watched on the variable with this number.
    pub(crate) fn race(&self, variable: usize) -> Option<RacePoint> {
        self.races.get(variable).copied().flatten()
    }
}
