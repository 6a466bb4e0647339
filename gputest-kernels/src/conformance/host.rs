//! Running a case on the host.

use gputest_runtime::Host;
use gputest_runtime::prelude::*;

use super::expected::Results;
use super::loan::{Loan, Run};
use super::trial::{Problem, Trial, shape_in_reports};
use crate::bound::Arithmetic;
use crate::param::with_type;

/// Has `run` compute each round of a case, and judges the results.
#[track_caller]
pub fn check(host: &Host, problem: Problem<'_>, arithmetic: Arithmetic, run: &mut Run<'_>) {
    let mut trial = Trial::new(problem, arithmetic, host.rng());
    for _ in 0..trial.rounds() {
        let call = trial.next_round();
        let mut loan = Loan::of(&call);
        loan.lend_to(run);
        if let Some(damage) = loan.damage() {
            host.check(false, damage);
        }
        let shape = shape_in_reports(&call.output);
        let label = trial.label("out");
        let results: Box<dyn Results> = with_type!(call.output.element.stored_scalar(), T => {
            let values = host.values::<T>(bytemuck::cast_slice(loan.output()));
            Box::new(values.shape(shape).label(&label))
        });
        let verdict = trial.expect().judge(&*results, arithmetic);
        host.check(verdict.is_ok(), verdict.err().unwrap_or_default());
    }
}
