//! The rounds of one case: drawing data, and working out what the result must be.

use gputest_runtime::prelude::*;

use super::call::Call;
use super::definition::Definition;
use super::expected::Expected;
use super::inputs::Inputs;
use super::rounds::MOST_ROUNDS;
use crate::bound::Arithmetic;
use crate::tensor::{HostTensor, Layout};

/// Why a case cannot be judged.
pub const TOO_COARSE: &str =
    "the declared arithmetic is too coarse to show a dropped term in sums of this length";

/// A case with the type of its op forgotten.
pub struct Problem<'a> {
    pub call: Call<Layout>,
    pub definition: &'a dyn Definition,
    pub special: bool,
}

impl Problem<'_> {
    /// How many times a kernel with this `arithmetic` runs, if it can be judged.
    pub fn rounds(&self, arithmetic: Arithmetic) -> Option<usize> {
        let rounds = self.definition.rounds(&self.call, arithmetic)?;
        (rounds <= MOST_ROUNDS).then_some(rounds)
    }
}

/// A case that is being run, for a kernel with some arithmetic.
pub struct Trial<'a> {
    definition: &'a dyn Definition,
    inputs: Inputs,
    rounds: usize,
}

impl<'a> Trial<'a> {
    /// Panics if the arithmetic is too coarse for the case to be judged.
    #[track_caller]
    pub fn new(problem: Problem<'a>, arithmetic: Arithmetic, rng: Rng) -> Self {
        let Some(rounds) = problem.rounds(arithmetic) else {
            panic!(
                "{TOO_COARSE}: declare the order of the sums with `summing_in_lanes`, or skip such \
                 cases with `op.requirements_for(arithmetic)`"
            );
        };
        Self {
            definition: problem.definition,
            inputs: Inputs::new(problem.call, arithmetic, problem.special, rng),
            rounds,
        }
    }

    pub fn rounds(&self) -> usize {
        self.rounds
    }

    /// The call, with the data of this round.
    pub fn draw(&mut self, round: usize) -> Call<HostTensor> {
        self.inputs.round = round;
        self.definition.draw(&mut self.inputs);
        self.inputs.snapshot()
    }

    /// What the result of the latest round must be.
    pub fn expect(&self, call: &Call<HostTensor>) -> Expected {
        let Inputs {
            arithmetic, round, ..
        } = self.inputs;
        self.definition.expect(call, arithmetic, round)
    }

    /// What reports call a tensor in the latest round.
    pub fn label(&self, name: &str) -> String {
        match self.inputs.round {
            0 => name.to_owned(),
            round => format!("{name}_round_{}", round + 1),
        }
    }
}

/// The shape that a report gives the buffer of an `output`.
pub fn shape_in_reports(output: &Layout) -> Vec<usize> {
    let stored = output.as_stored();
    if stored.fills_its_buffer() {
        stored.row_major().into()
    } else {
        vec![stored.buffer_size / stored.element.block_bytes()]
    }
}
