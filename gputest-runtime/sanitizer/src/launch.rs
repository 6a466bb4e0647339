//! The uniform that tells an instrumented shader its plan.

use crate::MOST_VARIABLES;
use crate::findings::{self, Watch};
use crate::plan::Plan;

/// In words: `Params` up to its array, and one `Variable`.
const PARAMS_HEAD: usize = 12;
const PARAMS_VARIABLE: usize = 8;

impl Plan {
    /// The uniform for each launch, in order. Every launch is of the whole dispatch, so that the
    /// built-in inputs are true, and the workgroups whose turn it is not return at once.
    ///
    /// `dispatch` numbers the dispatches that share one buffer of findings.
    pub fn launches(&self, dispatch: usize, watch: &Watch) -> impl Iterator<Item = Vec<u32>> {
        let mut params = vec![0; PARAMS_HEAD + MOST_VARIABLES * PARAMS_VARIABLE];
        let [x, y, _] = self.workgroups;
        let (stamp, departures) = (
            findings::stamp(dispatch),
            (self.per_launch.start / 4) as u32,
        );
        let [group, moment] = watch.departure_words();
        let head = [
            self.groups_per_launch,
            x,
            y,
            self.group_words,
            stamp,
            departures,
            group,
            moment,
        ];
        params[1..][..head.len()].copy_from_slice(&head);
        let entries = params[PARAMS_HEAD..].chunks_mut(PARAMS_VARIABLE);
        for (variable, (entry, starts)) in entries.zip(&self.starts).enumerate() {
            entry[..2].copy_from_slice(starts);
            entry[2..7].copy_from_slice(&watch.words(variable));
        }
        for (entry, length) in params[PARAMS_HEAD..]
            .chunks_mut(PARAMS_VARIABLE)
            .zip(self.lengths)
        {
            entry[7] = length;
        }
        (0..self.groups)
            .step_by(self.groups_per_launch as usize)
            .map(move |first| {
                params[0] = first;
                params.clone()
            })
    }
}
