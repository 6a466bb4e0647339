//! Running a case on the host.

use gputest_runtime::prelude::*;

use super::call::Call;
use super::expected::Results;
use super::trial::{Problem, Trial, shape_in_reports};
use crate::bound::Arithmetic;
use crate::param::with_type;
use crate::tensor::HostTensor;

/// What computes a call, and writes the result to the bytes of the output's buffer.
pub type Run<'a> = dyn FnMut(&Call<HostTensor>, &mut [u8]) + 'a;

/// Has `run` compute each round of a case, and judges the results.
#[track_caller]
pub fn check(host: &Host, problem: Problem<'_>, arithmetic: Arithmetic, run: &mut Run<'_>) {
    let mut trial = Trial::new(problem, arithmetic, host.rng());
    for round in 0..trial.rounds() {
        let mut call = trial.draw(round);
        if !call.is_in_place() && call.output.fills_its_buffer() {
            call.output = call.output.poisoned();
        }
        let mut output = call.output.clone();
        run(&call, output.bytes_mut());
        let shape = shape_in_reports(&output);
        let label = trial.label("out");
        let results: Box<dyn Results> = with_type!(output.element.stored_scalar(), T => {
            let values = host.values::<T>(bytemuck::cast_slice(output.bytes()));
            Box::new(values.shape(shape).label(&label))
        });
        let verdict = trial.expect(&call).judge(&*results, arithmetic);
        host.check(verdict.is_ok(), verdict.err().unwrap_or_default());
    }
}
