//! Runs an expression on the device, and holds each result to an interval.

mod report;
pub mod screen;
pub mod shader;
mod sweep;
mod tally;
#[cfg(test)]
mod tests;

use gputest_runtime::prelude::*;

use self::screen::Screen;
use self::shader::{Call, Dealing, ENTRY_POINT, INPUT_BINDING, LANES_BINDING, OUTPUT_BINDING};
use self::tally::Tally;
use super::format::Scalar;
use super::interval::Interval;

/// The rows of one dispatch: whole vectors of any width, and under the limit on workgroups.
const BATCH: usize = 12 << 12;

/// Gives the allowed results for a row of arguments.
pub type Oracle<'a> = Box<dyn Fn(&[f64], &mut [Interval]) + Sync + 'a>;

/// What a function may do that an interval cannot say.
#[derive(Clone, Copy)]
pub struct Freedoms {
    /// Give a true zero the wrong sign.
    pub either_zero: bool,
    /// Take a subnormal for zero.
    pub flushing: bool,
}

impl Freedoms {
    pub const WGSL: Self = Self { either_zero: true, flushing: true };
}

/// An expression, and what it may give.
pub struct Subject<'a> {
    pub call: Call,
    pub oracle: Oracle<'a>,
    pub freedoms: Freedoms,
    /// Speeds a sweep up, and changes none of its findings.
    pub screen: Option<Screen<'a>>,
}

impl<'a> Subject<'a> {
    pub fn new(call: Call, oracle: impl Fn(&[f64], &mut [Interval]) + Sync + 'a) -> Self {
        Self { call, oracle: Box::new(oracle), freedoms: Freedoms::WGSL, screen: None }
    }

    /// Checks rows of arguments, one word for each scalar.
    #[track_caller]
    pub fn check(&self, gpu: &Gpu, arguments: &[u32]) {
        let (takes, gives) = (self.call.argument_words().len(), self.call.result_words().len());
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
                bound.bind_at(0, LANES_BINDING, &lanes).dispatch(self.call.workgroups(rows));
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
    fn compile(&self, gpu: &Gpu, wgsl: &str) -> Kernel {
        gpu.kernel(wgsl).entry_point(ENTRY_POINT)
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
