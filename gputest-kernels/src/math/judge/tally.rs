//! Judges rows of results, and keeps what a report needs in constant memory.

use super::Subject;
use crate::math::format::Scalar;
use crate::math::interval::Interval;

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
    fn merge(&mut self, other: Self) {
        let row = |worst: &Self| worst.witness.as_ref().map_or(u64::MAX, |witness| witness.row);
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
        let (takes, gives) = (subject.call.argument_words(), subject.call.result_words());
        let blank = Interval::loaded(Scalar::F32, 0.0);
        let (mut values, mut allowed) = (vec![0.0; takes.len()], vec![blank; gives.len()]);
        let rows = arguments.chunks_exact(takes.len()).zip(results.chunks_exact(gives.len()));
        for (row, (arguments, results)) in (first..).zip(rows) {
            let mut flushable = false;
            for ((value, scalar), &word) in values.iter_mut().zip(&takes).zip(arguments) {
                *value = scalar.decode(word);
                flushable |= scalar.format().is_subnormal(*value) && scalar.is_float();
            }
            (subject.oracle)(&values, &mut allowed);
            let (mut constrained, mut wrong) = (false, false);
            for (word, (allowed, &bits)) in allowed.iter().zip(results).enumerate() {
                if allowed.is_free() {
                    continue;
                }
                constrained = true;
                let found = gives[word].decode(bits);
                let witness = || Witness {
                    row,
                    arguments: arguments.to_vec(),
                    word,
                    found: bits,
                    allowed: *allowed,
                };
                let zero_is_signed = subject.signed_zeros && !flushable;
                if !accepts(allowed, found, zero_is_signed)
                    || is_off_grid(allowed, gives[word], found)
                {
                    self.convict(found, values[0].abs(), allowed, witness);
                    wrong = true;
                }
                if found != allowed.exact && !flushable {
                    self.measure(found, allowed, witness);
                }
            }
            self.inputs += 1;
            self.unconstrained += u64::from(!constrained);
            self.wrong += u64::from(wrong);
        }
    }

    #[inline(always)]
    fn measure(&mut self, found: f64, allowed: &Interval, witness: impl Fn() -> Witness) {
        let Interval { exact, format, .. } = *allowed;
        // Flushing is a freedom of its own, and would hide every other error.
        let flushed = found == 0.0 && allowed.low <= 0.0 && allowed.high >= 0.0;
        if !found.is_finite() || (flushed && exact.abs() < format.least_normal) {
            return;
        }
        let (error, ulp) = ((found - exact).abs(), format.ulp(exact));
        if error > self.ulps.size * ulp && error.is_finite() {
            self.ulps = Worst { size: error / ulp, witness: Some(witness()) };
        }
        if error > self.absolute.size && exact.abs() <= 1.0 {
            self.absolute = Worst { size: error, witness: Some(witness()) };
        }
    }

    fn convict(&mut self, found: f64, at: f64, allowed: &Interval, witness: impl Fn() -> Witness) {
        if self.first_wrong.len() < SHOWN {
            self.first_wrong.push(witness());
        }
        let outside = (allowed.low - found).max(found - allowed.high);
        let size = outside / allowed.format.ulp(allowed.exact);
        let size = if size.is_nan() { f64::INFINITY } else { size };
        if size > self.furthest.size {
            self.furthest = Worst { size, witness: Some(witness()) };
        }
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
        other.wrong_between.into_iter().for_each(|range| self.widen_wrong(range));
        self.furthest.merge(other.furthest);
        self.ulps.merge(other.ulps);
        self.absolute.merge(other.absolute);
        self
    }
}

/// An interval whose ends are NaN asks for a NaN.
#[inline(always)]
fn accepts(allowed: &Interval, found: f64, zero_is_signed: bool) -> bool {
    if zero_is_signed && found == 0.0 && allowed.exact == 0.0 {
        return found.to_bits() == allowed.exact.to_bits();
    }
    (allowed.low <= found && found <= allowed.high) || (allowed.low.is_nan() && found.is_nan())
}

/// Whether a float that had to be a whole number, or an f16, lies between two of those.
#[inline(always)]
pub fn is_off_grid(allowed: &Interval, scalar: Scalar, found: f64) -> bool {
    allowed.format.bias != scalar.format().bias && allowed.format.round_down(found) != found
}
