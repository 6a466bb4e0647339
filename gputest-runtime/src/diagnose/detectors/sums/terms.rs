//! Sums of too few of their terms or of too many, and sums in a type that is too short.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::model::Sum;
use crate::check::scalar_type::ScalarType;
use crate::check::text::{ordinal, rough};
use crate::diagnose::candidate::{Candidate, Evidence, cost_of_choosing};
use crate::diagnose::observations::{MOST_BITS_PER_VALUE, Observations, Trial, largest_by};

/// How far past its last term a sum is followed.
const OVERRUN: usize = 256;

/// The sizes of the tiles, vectors and workgroups in which kernels add.
const TILES: [usize; 10] = [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024];

/// The cost, in bits, of one of the few counts that kernels often get wrong.
const USUAL_COST: f64 = 3.0;

/// What a count that was searched for costs beyond its choice, in bits.
const SEARCH_COST: f64 = 4.0;

/// On how many results a count is searched for.
const RESULTS_FITTED: usize = 3;

const LARGEST_F16: f64 = 65504.0;

const STOPS_EARLY: &str =
    "the loop stops early: after whole tiles or halvings, a remainder is left out";
const LANES_LOST: &str = "the partial sums of some invocations are not combined: check the steps of \
                          the reduction and its barriers, and the step of the loop";
const WIDER_TYPE: &str = "keep the running sum in a wider type, and convert it once at the end";

/// The terms of the sampled results.
struct Terms<'a> {
    seen: &'a Observations<'a>,
    sum: &'a Sum<'a>,
    len: usize,
    /// For each sampled index, the sums of its first 0, 1, 2 and more terms, on past its last.
    /// They are added up when they are needed, since most predictions fail on the first few.
    running_sums: BTreeMap<usize, OnceCell<Vec<f64>>>,
}

/// Tries sums of other terms than the right ones.
pub(super) fn wrong_terms(seen: &Observations<'_>, sum: &Sum<'_>) -> Vec<Candidate> {
    let terms = Terms::new(seen, sum);
    let mut candidates = terms.first_terms();
    candidates.extend(terms.last_terms());
    candidates.extend(terms.extra_terms());
    candidates.extend(terms.one_term());
    candidates.extend(terms.some_lanes());
    candidates
}

/// Tries sums of the right terms in a type that is too short.
pub(super) fn wrong_type(seen: &Observations<'_>, sum: &Sum<'_>) -> Vec<Candidate> {
    if !seen.is_float() {
        return Vec::new();
    }
    let terms = Terms::new(seen, sum);
    let mut candidates = Vec::from_iter(terms.overflow());
    candidates.extend(terms.short_types());
    candidates
}

impl<'a> Terms<'a> {
    fn new(seen: &'a Observations<'a>, sum: &'a Sum<'a>) -> Self {
        let sampled = seen.sampled();
        Self {
            seen,
            sum,
            len: sum.len,
            running_sums: sampled.map(|index| (index, OnceCell::new())).collect(),
        }
    }

    /// The running sums of a sampled index.
    fn sums_at(&self, index: usize) -> &[f64] {
        self.running_sums[&index].get_or_init(|| {
            let mut total = 0.0;
            let mut sums = vec![total];
            for term in 0..self.len + OVERRUN {
                total += self.sum.term(index, term);
                sums.push(total);
            }
            sums
        })
    }

    /// Whether the invocations of a workgroup add up each result together.
    fn is_reduction(&self) -> bool {
        let writer = self.seen.buffer.writer;
        writer.is_some_and(|writer| writer.shares_memory && writer.group_count() >= self.seen.len())
    }

    /// Whether a ReLU after the sum may have hidden it. A sum of floats is seldom just 0 otherwise.
    fn may_be_clamped(&self, index: usize) -> bool {
        let seen = self.seen;
        seen.is_float() && (seen.expected(index) == 0.0 || seen.found(index) == 0.0)
    }

    /// The result at `index` if it had `total` in place of its right sum.
    fn result_with(&self, index: usize, total: f64) -> f64 {
        self.seen.expected(index) - self.sums_at(index)[self.len] + total
    }

    /// Scores a wrong total, given as a function of a result's running sums.
    fn score(&self, total: impl Fn(&[f64]) -> f64) -> Evidence {
        let seen = self.seen;
        seen.score(|index| {
            if self.may_be_clamped(index) {
                return None;
            }
            Some(self.result_with(index, total(self.sums_at(index))))
        })
    }

    /// Scores one of the few totals that kernels often get, given as a function of the index.
    fn score_usual(&self, total: impl Fn(usize) -> f64) -> Evidence {
        let evidence = self.seen.score_trials(|index| {
            if self.may_be_clamped(index) {
                return Trial::Skipped;
            }
            let predicted = self.result_with(index, total(index));
            match self.seen.compare(index, predicted) {
                // Tests of sums use terms that add up exactly. An exact hit by a total that was
                // not searched for then counts in full, however small the error is.
                Trial::Held(_) if predicted == self.seen.found(index) && self.seen.is_float() => {
                    Trial::Held(MOST_BITS_PER_VALUE)
                }
                trial => trial,
            }
        });
        evidence.less(USUAL_COST)
    }

    /// The count among `counts` for which `total` comes closest, and the evidence for it.
    fn search(
        &self,
        counts: std::ops::Range<usize>,
        total: impl Fn(&[f64], usize) -> f64,
    ) -> Option<(usize, Evidence)> {
        let cost = SEARCH_COST + cost_of_choosing(counts.len());
        let mut targets = Vec::new();
        for index in self.seen.sampled().take(RESULTS_FITTED) {
            let sums = self.sums_at(index);
            targets.push((sums, sums[self.len] + self.seen.error(index)));
        }
        let miss = |count: usize| -> f64 {
            let targets = targets.iter();
            targets
                .map(|(sums, target)| (total(sums, count) - target).abs())
                .sum()
        };
        let count = largest_by(counts, |count| -miss(count))?;
        Some((count, self.score(|sums| total(sums, count)).less(cost)))
    }

    fn first_terms(&self) -> Vec<Candidate> {
        let len = self.len;
        let mut scored = Vec::from_iter(self.search(1..len, |sums, count| sums[count]));
        let mut usual: Vec<usize> = TILES.iter().map(|tile| len / tile * tile).collect();
        usual.dedup();
        usual.retain(|count| (1..len).contains(count));
        for count in usual {
            let evidence = self.score_usual(|index| self.sums_at(index)[count]);
            scored.push((count, evidence));
        }
        let writer = self.seen.buffer.writer;
        let has_lane_for_each_term = writer.is_some_and(|writer| len <= writer.group_len());
        let mut candidates = Vec::new();
        for (count, evidence) in scored {
            let guess = if has_lane_for_each_term && self.is_reduction() {
                LANES_LOST
            } else if count + 1 == len && !count.is_multiple_of(4) {
                "the loop stops one term early: check its bound"
            } else if count * 2 < len {
                "the loop stops early, or only the first of several partial sums is kept: check \
                 its bound, and how they are combined"
            } else {
                STOPS_EARLY
            };
            let fact = format!("each is the sum of only the first {count} of {len} terms");
            candidates.push(Candidate::new("first-terms-only", evidence, fact).guess(guess));
        }
        candidates
    }

    fn last_terms(&self) -> Vec<Candidate> {
        let len = self.len;
        let last = |sums: &[f64], count: usize| sums[len] - sums[len - count];
        let mut scored = Vec::from_iter(self.search(1..len, last));
        for tile in TILES.into_iter().filter(|&tile| tile < len) {
            // The last tile may be a partial one.
            let count = (len - 1) % tile + 1;
            scored.push((
                count,
                self.score_usual(|index| last(self.sums_at(index), count)),
            ));
        }
        let mut candidates = Vec::new();
        for (count, evidence) in scored {
            let fact = format!("each is the sum of only the last {count} of {len} terms");
            let guess =
                "the loop starts late, or the running sum is overwritten or reset on the way";
            candidates.push(Candidate::new("last-terms-only", evidence, fact).guess(guess));
        }
        candidates
    }

    fn extra_terms(&self) -> Option<Candidate> {
        let len = self.len;
        let (count, evidence) = self.search(len + 1..len + OVERRUN, |sums, count| sums[count])?;
        let fact = format!("each is the sum of {count} terms, where there are {len}");
        let guess = "the loop runs past its end: check its bound, and pad partial tiles with 0";
        Some(Candidate::new("extra-terms", evidence, fact).guess(guess))
    }

    fn one_term(&self) -> Vec<Candidate> {
        let len = self.len;
        let term = |sums: &[f64], number: usize| sums[number + 1] - sums[number];
        let mut candidates = Vec::new();
        for (number, which) in [(0, "first"), (len - 1, "last")] {
            let evidence = self.score(|sums| sums[len] + term(sums, number));
            let fact = format!("each has the {which} of its {len} terms added twice");
            let guess = "check the starting value of the sum, and any index that is clamped";
            let candidate = Candidate::new("term-twice", evidence.less(SEARCH_COST), fact);
            candidates.push(candidate.guess(guess));
        }
        // The first and the last term are covered by the searches for the other ends.
        let without = |sums: &[f64], number: usize| sums[len] - term(sums, number);
        if let Some((number, evidence)) = self.search(1..len - 1, without) {
            let fact = format!("each lacks term {number} of its {len}");
            let guess = "one invocation or one step of the reduction is left out";
            candidates.push(Candidate::new("term-missing", evidence, fact).guess(guess));
        }
        candidates
    }

    /// Tries the first few of every so many terms, which is what some lanes of a workgroup add up.
    fn some_lanes(&self) -> Vec<Candidate> {
        let len = self.len;
        let mut periods = TILES.to_vec();
        if let Some(writer) = self.seen.buffer.writer
            && !periods.contains(&writer.group_len())
        {
            periods.push(writer.group_len());
        }
        periods.retain(|period| (2..len).contains(period));
        let mut choices = Vec::new();
        for period in periods {
            let mut kept: Vec<usize> = (0..period.ilog2() + 1).map(|bits| 1 << bits).collect();
            kept.push(period - 1);
            kept.dedup();
            kept.retain(|&kept| kept < period);
            choices.extend(kept.into_iter().map(|kept| (period, kept)));
        }
        let cost = SEARCH_COST + cost_of_choosing(choices.len());
        let guess = if self.is_reduction() {
            LANES_LOST
        } else {
            "part of each tile or vector is left out: check the bound of the inner loop against the \
             step of the outer one"
        };
        let mut candidates = Vec::new();
        for (period, kept) in choices {
            let evidence = self.score(|sums| {
                let starts = (0..len).step_by(period);
                starts
                    .map(|start| sums[len.min(start + kept)] - sums[start])
                    .sum()
            });
            let fact = match kept {
                1 => format!("each is the sum of only every {} term", ordinal(period)),
                _ => format!("each is the sum of only the first {kept} of every {period} terms"),
            };
            let candidate = Candidate::new("some-lanes-only", evidence.less(cost), fact);
            candidates.push(candidate.guess(guess));
        }
        candidates
    }

    fn overflow(&self) -> Option<Candidate> {
        if !self.seen.all(|_, found| !found.is_finite()) {
            return None;
        }
        let peak_of = |index: usize| {
            let sums = self.sums_at(index)[..=self.len].iter();
            sums.fold(0.0, |peak: f64, sum| peak.max(sum.abs()))
        };
        let peaks = self.seen.sampled().map(peak_of);
        let peak = peaks.min_by(f64::total_cmp)?;
        let limit = if peak > f64::from(f32::MAX) {
            "what f32 holds"
        } else if peak > LARGEST_F16 && self.factors_fit_f16() {
            "f16's 65504"
        } else {
            return None;
        };
        let fact = format!(
            "overflow: the running sum reaches {}, past {limit}",
            rough(peak)
        );
        Some(Candidate::new("sum-overflow", self.seen.full_evidence(), fact).guess(WIDER_TYPE))
    }

    /// Whether every factor of every sampled term would fit in an f16, as it must to be added in one.
    fn factors_fit_f16(&self) -> bool {
        let fits = |value: f64| {
            if value.abs() <= LARGEST_F16 {
                1.0
            } else {
                f64::NAN
            }
        };
        self.seen.sampled().all(|index| {
            let mut terms = (0..self.len).map(|term| self.sum.rounded_term(index, term, fits));
            terms.all(f64::is_finite)
        })
    }

    /// Repeats the sum with its rounding in each short type, which must give the found values.
    fn short_types(&self) -> Vec<Candidate> {
        let len = self.len;
        let mut candidates = Vec::new();
        let mut short_types = vec![ScalarType::F16, ScalarType::F32];
        // WGSL has no bf16, so only a kernel that is given some is likely to round to it.
        if self.seen.has_scalars_of(ScalarType::Bf16) {
            short_types.push(ScalarType::Bf16);
        }
        for short in short_types {
            let name = short.name();
            let round = |value: f64| short.value(short.nearest(value));
            let evidence = self.score_usual(|index| {
                let terms = (0..len).map(|term| self.sum.term(index, term));
                // The scale is applied once the terms have been added.
                let unscaled = terms.map(|term| round(term / self.sum.scale));
                self.sum.scale * unscaled.fold(0.0, |total, term| round(total + term))
            });
            let fact = format!("each is what adding its {len} terms in {name} gives");
            candidates.push(Candidate::new("short-accumulator", evidence, fact).guess(WIDER_TYPE));

            let evidence = self.score_usual(|index| {
                let terms = (0..len).map(|term| self.sum.rounded_term(index, term, round));
                terms.sum()
            });
            let fact = format!("each is what comes of rounding the inputs to {name}");
            let guess =
                "the inputs pass through that type, as in a tile or a cast: use a wider one";
            candidates.push(Candidate::new("short-operands", evidence, fact).guess(guess));
        }
        candidates
    }
}
