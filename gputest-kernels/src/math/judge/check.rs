//! Passing or failing a case on some of its inputs, or on all.

use gputest_runtime::prelude::*;

use super::shader::{Dealing, INPUT_BINDING, LANES_BINDING, OUTPUT_BINDING};
use super::tally::Tally;
use super::{Subject, report, sweep};
use crate::math::scalar::Scalar;

/// The rows of one dispatch: whole vectors of any width, and under the limit on workgroups.
const BATCH: usize = 12 << 12;

impl Subject<'_> {
    /// Checks rows of arguments, one word for each scalar.
    #[track_caller]
    pub fn check(&self, gpu: &Gpu, arguments: &[u32]) {
        let (takes, gives) = (
            self.call.argument_words().len(),
            self.call.result_words().len(),
        );
        let kernel = self.compile(gpu, &self.call.loading());
        let mut tally = Tally::default();
        for batch in arguments.chunks(BATCH * takes) {
            let rows = (batch.len() / takes).next_multiple_of(self.call.width());
            let mut padded = batch.to_vec();
            padded.resize(rows * takes, 0);
            // Not an `output`: a NaN that passes through could be taken for its poison.
            let (input, results) = (gpu.input(&padded), gpu.scratch::<u32>(rows * gives));
            let bound = kernel.clone().bind_at(0, INPUT_BINDING, &input);
            let bound = bound.bind_at(0, OUTPUT_BINDING, &results);
            if self.call.dealing == Dealing::Quad {
                let lanes = gpu.scratch::<u32>(4 * rows);
                bound
                    .bind_at(0, LANES_BINDING, &lanes)
                    .dispatch(self.call.workgroups(rows));
                require_whole_quads(&lanes.read());
            } else {
                bound.dispatch(self.call.workgroups(rows));
            }
            tally.judge(self, tally.inputs, batch, &results.read());
        }
        self.conclude(gpu, &tally);
    }

    /// Checks every value of the one argument whose bits lie in one of `ranges`.
    #[track_caller]
    pub fn check_every(&self, gpu: &Gpu, ranges: &[std::ops::RangeInclusive<u32>]) {
        match self.call.argument_words()[..] {
            [Scalar::F16] => {
                // In order, a vector's components would be too alike to show a mix-up.
                let mut every = Vec::from_iter(ranges.iter().cloned().flatten());
                gpu.rng().shuffle(&mut every);
                self.check(gpu, &every);
            }
            [_] => self.conclude(gpu, &sweep::run(gpu, self, ranges)),
            _ => panic!(
                "`{}` has several arguments, so its inputs are too many to try them all\n  \
                 help: use `Inputs::Dense`, or fix all arguments but `x` in the expression",
                self.call.expression
            ),
        }
    }

    /// Checks every value of the one argument.
    #[track_caller]
    pub fn check_all(&self, gpu: &Gpu) {
        let half = self.call.argument_words() == [Scalar::F16];
        self.check_every(gpu, &[0..=if half { u16::MAX.into() } else { u32::MAX }]);
    }

    #[track_caller]
    fn conclude(&self, gpu: &Gpu, tally: &Tally) {
        gpu.note(report::summary(&self.call, tally));
        assert!(
            tally.unconstrained < tally.inputs,
            "nothing was checked: none of the {} inputs of `{}` is constrained\n  \
             help: widen the domain, or give inputs that lie in it",
            tally.inputs,
            self.call.expression,
        );
        let failure = std::fmt::from_fn(|f| f.write_str(&report::failure(&self.call, tally)));
        gpu.check(tally.wrong == 0, failure);
    }
}

/// WGSL does not say how a workgroup is divided, and another layout would read as wrong values.
#[track_caller]
fn require_whole_quads(ballots: &[u32]) {
    assert!(
        ballots.iter().all(|&ballot| ballot == 0b1111),
        "nothing was checked: the device did not run a workgroup of 4 as lanes 0 to 3 of one \
         subgroup\n  help: WGSL allows that, so leave these cases out on this device"
    );
}
