//! The rounds of one case: drawing data, and working out what the result must be.

use std::collections::VecDeque;

use gputest_runtime::prelude::*;

use super::call::Call;
use super::definition::{Definition, STEPS_PER_ELEMENT};
use super::expected::Expected;
use super::inputs::Inputs;
use super::rounds::MOST_ROUNDS;
use crate::bound::Arithmetic;
use crate::tensor::{HostTensor, Layout, for_each_part};

/// About how many elements the rounds have together that are worked out side by side. A few long rows
/// take the most rounds, and could keep few threads busy within one.
const ELEMENTS_AT_A_TIME: usize = 1 << 23;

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
    /// The round that is running, and those after it that have been drawn.
    drawn: VecDeque<Round>,
}

struct Round {
    number: usize,
    call: Call<HostTensor>,
    /// It is `None` until it is needed, unless there are other rounds to work out beside it.
    expected: Option<Expected>,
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
            drawn: VecDeque::new(),
        }
    }

    pub fn rounds(&self) -> usize {
        self.rounds
    }

    /// Moves on to the next round, or the first, and gives the call with its data.
    pub fn next_round(&mut self) -> Call<HostTensor> {
        let next = self.drawn.pop_front().map_or(0, |ended| ended.number + 1);
        if self.drawn.is_empty() {
            self.draw_from(next);
        }
        self.drawn[0].call.clone()
    }

    fn draw_from(&mut self, first: usize) {
        let elements: usize = self.inputs.call.tensors().map(Layout::len).sum();
        let count = (ELEMENTS_AT_A_TIME / elements.max(1)).clamp(1, self.rounds - first);
        for number in first..first + count {
            self.inputs.round = number;
            self.definition.draw(&mut self.inputs);
            self.drawn.push_back(Round {
                number,
                call: self.inputs.snapshot(),
                expected: None,
            });
        }
        if count > 1 {
            let definition = self.definition;
            let arithmetic = self.inputs.arithmetic;
            let rounds = self.drawn.make_contiguous();
            for_each_part(rounds, elements * STEPS_PER_ELEMENT, |round| {
                round.expected = Some(definition.expect(&round.call, arithmetic, round.number));
            });
        }
    }

    /// What the result of the present round must be.
    pub fn expect(&mut self) -> Expected {
        let round = &mut self.drawn[0];
        let work_out = || {
            self.definition
                .expect(&round.call, self.inputs.arithmetic, round.number)
        };
        round.expected.take().unwrap_or_else(work_out)
    }

    /// What reports call a tensor in the present round.
    pub fn label(&self, name: &str) -> String {
        match self.drawn[0].number {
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
