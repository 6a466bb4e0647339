//! Sums that were added up wrongly.
//!
//! If the expected values turn out to be sums, means or products of the inputs, then the terms are
//! known, and the found values can be tried against other ways to add them.

use super::{Evidence, Finding, finding};
use crate::check::scalar_type::ScalarType;
use crate::check::text::{ordinal, rough};
use crate::check::values::Values;

/// Longer sums take too long to try.
const MOST_TERMS: usize = 1 << 22;

/// How far past its last term a sum is followed.
const OVERRUN: usize = 256;

/// Where one factor of each term lies in an input.
#[derive(Clone, Copy)]
struct Operand<'a> {
    input: &'a (String, Values<'a>),
    /// A result's terms lie on line `index / share % lines`.
    share: usize,
    lines: usize,
    /// Whether the lines are columns.
    transposed: bool,
}

impl Operand<'_> {
    fn len(&self) -> usize {
        self.input.1.len() / self.lines
    }

    /// Zero past the end of the input.
    fn get(&self, index: usize, term: usize) -> f64 {
        let (line, values) = (index / self.share % self.lines, self.input.1);
        let at = if self.transposed {
            term * self.lines + line
        } else {
            line * self.len() + term
        };
        if at < values.len() {
            values.get(at)
        } else {
            0.0
        }
    }
}

/// One or two operands, whose products are added up.
#[derive(Clone)]
struct Sum<'a> {
    operands: Vec<Operand<'a>>,
    mean: bool,
}

/// The terms of one wrong result.
struct Sample {
    /// With those that follow the last.
    terms: Vec<f64>,
    expected: f64,
    found: f64,
    /// How far rounding alone can well take a sum of these terms.
    slack: f64,
}

impl Sum<'_> {
    fn len(&self) -> usize {
        self.operands[0].len()
    }

    fn sample(&self, evidence: &Evidence<'_>, index: usize) -> Sample {
        let scale = if self.mean {
            (self.len() as f64).recip()
        } else {
            1.0
        };
        let term = |term| {
            self.operands
                .iter()
                .map(|of| of.get(index, term))
                .product::<f64>()
        };
        let terms: Vec<_> = (0..self.len() + OVERRUN)
            .map(|at| scale * term(at))
            .collect();
        let (expected, found) = (evidence.expected(index), evidence.found(index));
        let (magnitude, scalar) = (
            terms.iter().map(|t| t.abs()).sum::<f64>(),
            evidence.of.found.scalar,
        );
        let larger = if found.is_finite() {
            expected.abs().max(found.abs())
        } else {
            expected
        };
        let slack = match scalar.is_float() {
            true => magnitude * 4.0 * f64::from(f32::EPSILON) + scalar.spacing().outward(larger),
            false => 0.25,
        };
        Sample {
            terms,
            expected,
            found,
            slack,
        }
    }

    /// The samples at `indices`, if the terms of each add up to its `target`.
    fn gives(
        &self,
        evidence: &Evidence<'_>,
        indices: &[usize],
        target: fn(&Sample) -> f64,
    ) -> Option<Vec<Sample>> {
        let checked = indices.iter().map(|&index| {
            let sample = self.sample(evidence, index);
            let total: f64 = sample.terms[..self.len()].iter().sum();
            ((total - target(&sample)).abs() <= sample.slack).then_some(sample)
        });
        checked.collect()
    }
}

/// Every way in which the lengths of the inputs let them make that of the result.
fn candidates<'a>(evidence: &Evidence<'a>) -> Vec<Sum<'a>> {
    let (results, inputs) = (evidence.of.found.len(), evidence.of.inputs);
    let both_ways = |input: &'a (String, Values<'a>), share, lines| {
        let ways = if lines == 1 {
            &[false][..]
        } else {
            &[false, true]
        };
        let whole = input.1.len().is_multiple_of(lines);
        let ways = ways.iter().filter(move |_| whole);
        ways.map(move |&transposed| Operand {
            input,
            share,
            lines,
            transposed,
        })
    };
    let mut sums = Vec::new();
    for a in inputs {
        sums.extend(both_ways(a, 1, results).map(|a| vec![a]));
        for b in inputs {
            let pairs = both_ways(a, 1, results).zip(both_ways(b, 1, results));
            sums.extend(pairs.map(|(a, b)| vec![a, b]));
            // A matrix product of m by k and k by n.
            let k = (a.1.len().saturating_mul(b.1.len()) / results)
                .isqrt()
                .max(1);
            let (m, n) = (a.1.len() / k, b.1.len() / k);
            if m * n == results {
                for a in both_ways(a, n, m) {
                    sums.extend(both_ways(b, 1, n).map(|b| vec![a, b]));
                }
            }
        }
    }
    sums.retain(|operands| {
        let len = operands[0].len();
        (2..=MOST_TERMS).contains(&len) && operands.iter().all(|operand| operand.len() == len)
    });
    let with_means = |operands: Vec<_>| {
        [false, true].map(|mean| Sum {
            operands: operands.clone(),
            mean,
        })
    };
    sums.into_iter().flat_map(with_means).collect()
}

pub(super) fn explain(evidence: &Evidence<'_>) -> Option<Finding> {
    let (indices, sums) = (evidence.sample(8), candidates(evidence));
    let (sum, samples) = sums
        .iter()
        .find_map(|sum| Some((sum, sum.gives(evidence, &indices, |s| s.expected)?)))?;
    let len = sum.len();
    let finding = match (short_accumulator(&samples, len), other_terms(&samples, len)) {
        // A sum of equal terms that stops growing looks like one that stops early.
        (Some(short), Some(other)) => finding(
            format!("{}; also, {}", other.pattern, short.pattern),
            "either terms are left out, or the running sum needs a wider type",
        ),
        (short, other) => short.or(other),
    };
    let mut finding = finding.or_else(|| {
        let other = sums.iter().find(|other| {
            other
                .gives(evidence, &indices, |sample| sample.found)
                .is_some_and(|samples| is_convincing(&samples, sums.len(), |_| 1.0))
        })?;
        other_operands(sum, other)
    })?;
    if indices.len() < evidence.of.wrong.len() {
        finding.pattern += &format!(" (tried on {} of them)", indices.len());
    }
    Some(finding)
}

/// Whether a match of all `samples` by one of `tries` guesses is unlikely to be chance, given how
/// far off, as a share of its error, each was.
fn is_convincing(samples: &[Sample], tries: usize, missed: impl Fn(&Sample) -> f64) -> bool {
    let chance = |sample: &Sample| {
        (missed(sample) * sample.slack / (sample.found - sample.expected).abs()).min(1.0)
    };
    tries as f64 * samples.iter().map(chance).product::<f64>() < 0.02
}

fn short_accumulator(samples: &[Sample], len: usize) -> Option<Finding> {
    const HELP: &str = "keep the running sum in a wider type, and convert it once at the end";
    let running = |sample: &Sample, round: &dyn Fn(f64) -> f64| -> (f64, f64) {
        sample.terms[..len]
            .iter()
            .fold((0.0, 0.0), |(sum, peak), &term| {
                let sum = round(sum + round(term));
                (sum, sum.abs().max(peak))
            })
    };
    let peaks = samples.iter().map(|sample| running(sample, &|sum| sum).1);
    let peak = peaks.fold(f64::INFINITY, f64::min);
    if samples.iter().all(|sample| !sample.found.is_finite()) && peak > 65504.0 {
        let limit = if peak > f32::MAX.into() {
            "what f32 holds"
        } else {
            "f16's 65504"
        };
        let pattern = format!(
            "overflow: the running sum reaches {}, past {limit}",
            rough(peak)
        );
        return finding(pattern, HELP);
    }
    let short = [ScalarType::F16, ScalarType::Bf16, ScalarType::F32]
        .into_iter()
        .find(|scalar| {
            let round = |sum| scalar.value(scalar.nearest(sum));
            samples
                .iter()
                .all(|sample| running(sample, &round).0 == sample.found)
        })?;
    finding(
        format!(
            "each is what adding its {len} terms in {} gives",
            short.name()
        ),
        HELP,
    )
}

/// A wrong sum, from a sample's terms, their running sums and a choice.
type Guess<'a> = &'a dyn Fn(&[f64], &[f64], usize) -> f64;

/// Sums of too few of the terms, or of too many.
fn other_terms(samples: &[Sample], len: usize) -> Option<Finding> {
    let prefixes = |sample: &Sample| -> Vec<f64> {
        let sums = sample
            .terms
            .iter()
            .scan(0.0, |sum, term| Some(*sum + term).inspect(|s| *sum = *s));
        std::iter::once(0.0).chain(sums).collect()
    };
    let prefixes: Vec<_> = samples.iter().map(prefixes).collect();
    // The choice for which `value` is as found.
    let search = |choices: &[usize], value: Guess<'_>| {
        let fits = |&choice: &usize| {
            let missed = |(sample, sums): (&Sample, &Vec<f64>)| {
                (value(&sample.terms, sums, choice) - sample.found).abs() / sample.slack
            };
            let mut misses = samples.iter().zip(&prefixes).map(missed);
            let worst =
                misses.try_fold(0.0, |worst, miss| (miss <= 1.0).then(|| miss.max(worst)))?;
            is_convincing(samples, choices.len(), |_| worst).then_some((choice, worst))
        };
        choices
            .iter()
            .filter_map(fits)
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(choice, _)| choice)
    };
    let some: Vec<_> = (1..len).collect();
    if let Some(count) = search(&some, &|_, sums, count| sums[count]) {
        let help = "the loop stops early: after whole tiles or halvings, a remainder is left out";
        return finding(
            format!("each is the sum of only the first {count} of {len} terms"),
            help,
        );
    }
    if let Some(count) = search(&some, &|_, sums, count| sums[len] - sums[len - count]) {
        let help = "the loop starts late, or the running sum is overwritten on the way";
        return finding(
            format!("each is the sum of only the last {count} of {len} terms"),
            help,
        );
    }
    let extra: Vec<_> = (1..=OVERRUN).collect();
    if let Some(extra) = search(&extra, &|_, sums, extra| sums[len + extra]) {
        let pattern = format!(
            "each is the sum of {} terms, where there are {len}",
            len + extra
        );
        return finding(
            pattern,
            "the loop runs past its end: check its bound, and pad tiles with 0",
        );
    }
    if let Some(term) = search(&[0, len - 1], &|terms, sums, term| sums[len] + terms[term]) {
        let which = if term == 0 { "first" } else { "last" };
        let pattern = format!("each has the {which} of its {len} terms added twice");
        return finding(
            pattern,
            "check the starting value, and any index that is clamped",
        );
    }
    if let Some(term) = search(&some, &|terms, sums, term| sums[len] - terms[term]) {
        let pattern = format!("each lacks term {term} of its {len}");
        return finding(pattern, "a lane or a step of the reduction is left out");
    }
    // Of each `period` terms, the first `kept`: what some lanes of a workgroup add up.
    let shares = (1..=10).flat_map(|bits| (0..bits).map(move |kept| (1 << bits, 1 << kept)));
    let shares: Vec<(usize, usize)> = shares.filter(|&(period, _)| period < len).collect();
    let share = search(&Vec::from_iter(0..shares.len()), &|_, sums, share| {
        let (period, kept) = shares[share];
        (0..len)
            .step_by(period)
            .map(|start| sums[len.min(start + kept)] - sums[start])
            .sum()
    })?;
    let which = match shares[share] {
        (period, 1) => format!("every {} term", ordinal(period)),
        (period, kept) => format!("the first {kept} of every {period} terms"),
    };
    let help = "the partial sums of some lanes are not combined, or the loop's step is too long";
    finding(format!("each is the sum of only {which}"), help)
}

fn other_operands(right: &Sum<'_>, taken: &Sum<'_>) -> Option<Finding> {
    if right.mean != taken.mean {
        let [is, wanted] = if right.mean {
            ["sum", "mean"]
        } else {
            ["mean", "sum"]
        };
        return finding(
            format!("each is the {is} of its terms, where the {wanted} is expected"),
            "",
        );
    }
    let pairs = right.operands.iter().zip(&taken.operands);
    if right.operands.len() != taken.operands.len()
        || pairs
            .clone()
            .any(|(right, taken)| !std::ptr::eq(right.input, taken.input))
    {
        let names: Vec<_> = taken
            .operands
            .iter()
            .map(|operand| &*operand.input.0)
            .collect();
        let pattern = format!("each is a sum over {}", names.join(" times "));
        return finding(
            pattern,
            "check the order of the bindings, and which the kernel reads",
        );
    }
    let turned = pairs.filter(|(right, taken)| right.transposed != taken.transposed);
    let names: Vec<_> = turned.map(|(operand, _)| &*operand.input.0).collect();
    (!names.is_empty()).then(|| {
        let pattern = format!(
            "each is what comes of reading {} transposed",
            names.join(" and ")
        );
        finding(
            pattern,
            "row-major and column-major are mixed up in its index",
        )
    })?
}
