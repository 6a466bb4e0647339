//! Judges rows of results, and keeps what a report needs in constant memory.

use super::acceptance::{ResultError, accepts};
use super::curve::{self, BLOCK_ROWS, KnownErrors, Passed};
use super::prefilter::Filtered;
use super::subject::Subject;
use crate::bound::interval::Interval;
use crate::math::word::Word;

/// A report shows this many wrong results, and also the one furthest from its interval.
const WRONG_RESULTS_SHOWN: usize = 5;

/// An example is one result that a report may quote, with the arguments that gave it.
#[derive(Clone)]
pub struct Example {
    /// The row's position among all the inputs settles ties, whatever the order of judging.
    pub row: u64,
    pub arguments: Vec<u32>,
    /// This says which of the row's results it is.
    pub result_index: usize,
    pub found: u32,
    pub allowed: Interval,
}

/// This is the largest value of some error so far, and the result that had it.
#[derive(Clone, Default)]
pub struct Worst {
    pub size: f64,
    pub example: Option<Example>,
}

impl Worst {
    /// Keeps the error if it is the largest. Making an example allocates, so it is done only then.
    #[inline(always)]
    fn update(&mut self, size: f64, make_example: impl Fn() -> Example) {
        if size > self.size {
            self.size = size;
            self.example = Some(make_example());
        }
    }

    fn merge(&mut self, other: Self) {
        // The earlier row wins a tie, so the report does not depend on which thread judged what.
        let wins_tie = other.size == self.size && other.row() < self.row();
        if other.size > self.size || wins_tie {
            *self = other;
        }
    }

    fn row(&self) -> u64 {
        match &self.example {
            Some(example) => example.row,
            None => u64::MAX,
        }
    }
}

/// These are the counts and the worst errors among the results that have been judged.
#[derive(Clone, Default)]
pub struct AccuracyFindings {
    pub inputs: u64,
    /// This counts the inputs for which every result is allowed.
    pub unconstrained: u64,
    /// This counts the inputs that gave a wrong result.
    pub wrong: u64,
    pub first_wrong: Vec<Example>,
    /// This is the wrong result that lay furthest outside its interval, in ULPs.
    pub furthest: Worst,
    /// These are the least and greatest magnitude of the first argument, among the wrong inputs.
    pub wrong_between: Option<(f64, f64)>,
    pub ulps: Worst,
    /// This covers only results of magnitude 1 or less, where ULPs overstate an absolute error.
    pub absolute: Worst,
    /// These errors are known to be among the inputs, though those may not have been judged yet.
    pub foreseen: KnownErrors,
}

impl AccuracyFindings {
    /// Judges rows of arguments and their results. They follow the rows already judged.
    pub fn judge_rows(&mut self, subject: &Subject<'_>, arguments: &[u32], results: &[u32]) {
        let mut scratch = RowScratch::new(subject);
        let argument_rows = arguments.chunks(scratch.argument_types.len());
        let result_rows = results.chunks(scratch.result_types.len());
        for (arguments, results) in argument_rows.zip(result_rows) {
            self.judge_row(subject, &mut scratch, self.inputs, arguments, results);
        }
    }

    /// Judges the results of consecutive inputs, starting at the one whose bits are `first_bits`.
    pub fn judge_consecutive(&mut self, subject: &Subject<'_>, first_bits: u32, results: &[u32]) {
        if !subject.is_smooth {
            return self.judge_prefiltered(subject, first_bits, results);
        }
        for (index, block) in results.chunks(BLOCK_ROWS).enumerate() {
            let first_bits = first_bits + (index * BLOCK_ROWS) as u32;
            match curve::judge(subject, first_bits, block, self.known_errors()) {
                Some(Passed::Right) => self.inputs += BLOCK_ROWS as u64,
                Some(Passed::Unconstrained) => {
                    self.inputs += BLOCK_ROWS as u64;
                    self.unconstrained += BLOCK_ROWS as u64;
                }
                None => self.judge_prefiltered(subject, first_bits, block),
            }
        }
    }

    /// Returns sizes that the worst errors of the whole sweep will reach.
    pub fn known_errors(&self) -> KnownErrors {
        KnownErrors {
            ulps: self.ulps.size.max(self.foreseen.ulps),
            absolute: self.absolute.size.max(self.foreseen.absolute),
        }
    }

    fn judge_prefiltered(&mut self, subject: &Subject<'_>, first_bits: u32, results: &[u32]) {
        let mut scratch = RowScratch::new(subject);
        let results_per_row = scratch.result_types.len();
        let row_count = results.len() / results_per_row;

        // Starting from the largest errors so far lets the prefilter pass nearly every row.
        let mut filtered = Filtered::default();
        filtered.ulps.size = self.ulps.size;
        filtered.absolute.size = self.absolute.size;
        match &subject.prefilter {
            Some(prefilter) => prefilter(first_bits, results, &mut filtered),
            None => filtered.undecided.extend(0..row_count),
        }
        self.unconstrained += filtered.unconstrained;

        let rows_to_judge = filtered.into_rows_to_judge();
        // `judge_row` counts the other inputs.
        self.inputs += (row_count - rows_to_judge.len()) as u64;
        for row in rows_to_judge {
            let bits = first_bits + row as u32;
            let row_results = &results[row * results_per_row..][..results_per_row];
            self.judge_row(subject, &mut scratch, bits.into(), &[bits], row_results);
        }
    }

    fn judge_row(
        &mut self,
        subject: &Subject<'_>,
        scratch: &mut RowScratch,
        row: u64,
        arguments: &[u32],
        results: &[u32],
    ) {
        let mut flushable = false;
        for (index, &argument_type) in scratch.argument_types.iter().enumerate() {
            let value = argument_type.decode(arguments[index]);
            scratch.arguments[index] = value;
            flushable |= subject.freedoms.flushing && argument_type.is_flushable(value);
        }
        (subject.oracle)(&scratch.arguments, &mut scratch.allowed);
        // A flushed argument may lose its sign, and then so may a zero that is computed from it.
        let either_zero = subject.freedoms.either_zero || flushable;

        let mut constrained = false;
        let mut wrong = false;
        for (result_index, allowed) in scratch.allowed.iter().enumerate() {
            if allowed.is_free() {
                continue;
            }
            constrained = true;
            let bits = results[result_index];
            let result_type = scratch.result_types[result_index];
            let found = result_type.decode(bits);
            let make_example = || Example {
                row,
                arguments: arguments.to_vec(),
                result_index,
                found: bits,
                allowed: *allowed,
            };
            if !accepts(allowed, result_type, found, either_zero) {
                self.add_wrong_result(found, scratch.arguments[0].abs(), allowed, make_example);
                wrong = true;
            }
            // The effect of flushing an argument would hide every other error.
            if !flushable {
                let error = ResultError::measure(allowed, found);
                self.ulps.update(error.ulps, make_example);
                self.absolute.update(error.absolute, make_example);
            }
        }
        self.inputs += 1;
        self.unconstrained += u64::from(!constrained);
        self.wrong += u64::from(wrong);
    }

    fn add_wrong_result(
        &mut self,
        found: f64,
        argument_magnitude: f64,
        allowed: &Interval,
        make_example: impl Fn() -> Example,
    ) {
        if self.first_wrong.len() < WRONG_RESULTS_SHOWN {
            self.first_wrong.push(make_example());
        }
        let distance = (allowed.low - found).max(found - allowed.high);
        let mut ulps_outside = distance / allowed.format.ulp(allowed.exact);
        // A NaN would lose every comparison, though no result is further off.
        if ulps_outside.is_nan() {
            ulps_outside = f64::INFINITY;
        }
        self.furthest.update(ulps_outside, make_example);
        self.widen_wrong_between(argument_magnitude, argument_magnitude);
    }

    fn widen_wrong_between(&mut self, low: f64, high: f64) {
        self.wrong_between = match self.wrong_between {
            Some((least, most)) => Some((least.min(low), most.max(high))),
            None => Some((low, high)),
        };
    }

    /// Combines the findings of two sets of inputs. Their order makes no difference.
    pub fn merge(mut self, other: Self) -> Self {
        self.inputs += other.inputs;
        self.unconstrained += other.unconstrained;
        self.wrong += other.wrong;
        self.first_wrong.extend(other.first_wrong);
        self.first_wrong.sort_by_key(|example| example.row);
        self.first_wrong.truncate(WRONG_RESULTS_SHOWN);
        if let Some((low, high)) = other.wrong_between {
            self.widen_wrong_between(low, high);
        }
        self.furthest.merge(other.furthest);
        self.ulps.merge(other.ulps);
        self.absolute.merge(other.absolute);
        self
    }
}

/// This holds the types of a row and room for its values, so that no row has to allocate them.
struct RowScratch {
    argument_types: Vec<Word>,
    result_types: Vec<Word>,
    arguments: Vec<f64>,
    allowed: Vec<Interval>,
}

impl RowScratch {
    fn new(subject: &Subject<'_>) -> Self {
        let argument_types = subject.call.argument_words();
        let result_types = subject.call.result_words();
        Self {
            arguments: vec![0.0; argument_types.len()],
            allowed: vec![Interval::of(0.0f32); result_types.len()],
            argument_types,
            result_types,
        }
    }
}
