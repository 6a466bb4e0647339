//! Judges rows of results, and keeps what a report needs in constant memory.

use super::Subject;
use super::screen::Sifted;
use super::verdict::{accepts, errors};
use crate::math::interval::Interval;
use crate::math::scalar::Scalar;

/// How many wrong results a report shows, beside the furthest.
pub const SHOWN: usize = 5;

/// One result, with the arguments that gave it.
#[derive(Clone)]
pub struct Witness {
    /// The row's place among all the inputs, which settles ties whatever the order of judging.
    pub row: u64,
    pub arguments: Vec<u32>,
    /// Which of the row's results.
    pub word: usize,
    pub found: u32,
    pub allowed: Interval,
}

/// The largest of some measure so far.
#[derive(Clone, Default)]
pub struct Worst {
    pub size: f64,
    pub witness: Option<Witness>,
}

impl Worst {
    #[inline(always)]
    fn offer(&mut self, size: f64, witness: impl Fn() -> Witness) {
        if size > self.size {
            *self = Self {
                size,
                witness: Some(witness()),
            };
        }
    }

    fn merge(&mut self, other: Self) {
        let row = |worst: &Self| {
            worst
                .witness
                .as_ref()
                .map_or(u64::MAX, |witness| witness.row)
        };
        if other.size > self.size || (other.size == self.size && row(&other) < row(self)) {
            *self = other;
        }
    }
}

#[derive(Clone, Default)]
pub struct Tally {
    pub inputs: u64,
    /// The inputs for which every result is allowed.
    pub unconstrained: u64,
    /// The inputs with a wrong result.
    pub wrong: u64,
    pub first_wrong: Vec<Witness>,
    /// How far outside its interval a result lay, in ULPs.
    pub furthest: Worst,
    /// The least and greatest magnitude of the first argument, among the wrong.
    pub wrong_between: Option<(f64, f64)>,
    pub ulps: Worst,
    /// Among results of magnitude 1 or less, where ULPs overstate an absolute error.
    pub absolute: Worst,
}

impl Tally {
    /// Judges rows of `results`, the first of which is number `first` of all.
    pub fn judge(&mut self, subject: &Subject<'_>, first: u64, arguments: &[u32], results: &[u32]) {
        let mut bench = Bench::new(subject);
        let rows = arguments
            .chunks(bench.takes.len())
            .zip(results.chunks(bench.gives.len()));
        for (row, (arguments, results)) in (first..).zip(rows) {
            self.judge_row(&mut bench, row, arguments, results);
        }
    }

    /// Judges the results of consecutive inputs, from the one whose bits are `first`.
    pub fn judge_run(&mut self, subject: &Subject<'_>, first: u32, results: &[u32]) {
        let mut bench = Bench::new(subject);
        let gives = bench.gives.len();
        let rows = results.len() / gives;
        let mut sifted = Sifted::default();
        (sifted.ulps.size, sifted.absolute.size) = (self.ulps.size, self.absolute.size);
        match &subject.screen {
            Some(screen) => screen(first, results, &mut sifted),
            None => sifted.doubtful.extend(0..rows),
        }
        let Sifted {
            doubtful: mut left,
            unconstrained,
            ulps,
            absolute,
        } = sifted;
        for row in [ulps.row, absolute.row].into_iter().flatten() {
            if let Err(place) = left.binary_search(&row) {
                left.insert(place, row);
            }
        }
        self.inputs += (rows - left.len()) as u64;
        self.unconstrained += unconstrained;
        for row in left {
            let bits = first + row as u32;
            self.judge_row(
                &mut bench,
                bits.into(),
                &[bits],
                &results[row * gives..][..gives],
            );
        }
    }

    fn judge_row(&mut self, bench: &mut Bench<'_>, row: u64, arguments: &[u32], results: &[u32]) {
        let Bench {
            subject,
            takes,
            gives,
            values,
            allowed,
        } = bench;
        let mut flushable = false;
        for (at, &scalar) in takes.iter().enumerate() {
            values[at] = scalar.decode(arguments[at]);
            flushable |= subject.freedoms.flushing && scalar.is_flushable(values[at]);
        }
        (subject.oracle)(values, allowed);
        let (mut constrained, mut wrong) = (false, false);
        for (word, allowed) in allowed
            .iter()
            .enumerate()
            .filter(|(_, allowed)| !allowed.is_free())
        {
            constrained = true;
            let (bits, scalar) = (results[word], gives[word]);
            let found = scalar.decode(bits);
            let witness = || Witness {
                row,
                arguments: arguments.to_vec(),
                word,
                found: bits,
                allowed: *allowed,
            };
            if !accepts(
                allowed,
                scalar,
                found,
                subject.freedoms.either_zero || flushable,
            ) {
                self.convict(found, values[0].abs(), allowed, witness);
                wrong = true;
            }
            let [ulps, absolute] = if flushable {
                [0.0; 2]
            } else {
                errors(allowed, found)
            };
            self.ulps.offer(ulps, witness);
            self.absolute.offer(absolute, witness);
        }
        self.inputs += 1;
        self.unconstrained += u64::from(!constrained);
        self.wrong += u64::from(wrong);
    }

    fn convict(&mut self, found: f64, at: f64, allowed: &Interval, witness: impl Fn() -> Witness) {
        if self.first_wrong.len() < SHOWN {
            self.first_wrong.push(witness());
        }
        let outside = (allowed.low - found).max(found - allowed.high);
        let size = outside / allowed.format.ulp(allowed.exact);
        let size = if size.is_nan() { f64::INFINITY } else { size };
        self.furthest.offer(size, witness);
        self.widen_wrong((at, at));
    }

    fn widen_wrong(&mut self, (low, high): (f64, f64)) {
        let (least, most) = self.wrong_between.unwrap_or((low, high));
        self.wrong_between = Some((least.min(low), most.max(high)));
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.inputs += other.inputs;
        self.unconstrained += other.unconstrained;
        self.wrong += other.wrong;
        self.first_wrong.extend(other.first_wrong);
        self.first_wrong.sort_by_key(|witness| witness.row);
        self.first_wrong.truncate(SHOWN);
        other
            .wrong_between
            .into_iter()
            .for_each(|range| self.widen_wrong(range));
        self.furthest.merge(other.furthest);
        self.ulps.merge(other.ulps);
        self.absolute.merge(other.absolute);
        self
    }
}

/// A subject, with room for one row.
struct Bench<'a> {
    subject: &'a Subject<'a>,
    takes: Vec<Scalar>,
    gives: Vec<Scalar>,
    values: Vec<f64>,
    allowed: Vec<Interval>,
}

impl<'a> Bench<'a> {
    fn new(subject: &'a Subject<'a>) -> Self {
        let (takes, gives) = (subject.call.argument_words(), subject.call.result_words());
        let (values, allowed) = (
            vec![0.0; takes.len()],
            vec![Interval::of(0.0f32); gives.len()],
        );
        Self {
            subject,
            takes,
            gives,
            values,
            allowed,
        }
    }
}
