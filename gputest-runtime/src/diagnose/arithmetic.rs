//! Wrong values that follow from the right ones by some arithmetic.

use std::f64::consts::{LN_2, LN_10, PI};

use super::{Evidence, Finding, bits, finding, precision, special, weights};
use crate::check::text::rough;

/// A fitted factor or offset says nothing of fewer values than this.
const ENOUGH_TO_FIT: usize = 3;

pub(super) fn explain(evidence: &Evidence<'_>) -> Option<Finding> {
    if evidence.of.layout.opaque {
        return None;
    }
    let ways = [
        bits::explain,
        initial_value,
        running_total,
        whole_steps,
        constant,
        linear,
        line_by_line,
        weights::explain,
        bits::field,
        precision::explain,
        one_sided,
    ];
    ways.iter().find_map(|way| way(evidence))
}

/// Whether the values at `indices` are as `predict` says, which must be far closer than expected is.
fn fits(evidence: &Evidence<'_>, indices: &[usize], predict: impl Fn(usize) -> f64) -> bool {
    let spacing = evidence.of.found.scalar.spacing();
    let (mut residuals, mut errors) = (0.0, 0.0);
    let close = indices.iter().all(|&index| {
        let (expected, found) = (evidence.expected(index), evidence.found(index));
        let (residual, larger) = (
            (found - predict(index)).abs(),
            expected.abs().max(found.abs()),
        );
        (residuals, errors) = (residuals + residual, errors + (found - expected).abs());
        let gap = spacing.outward(larger);
        let rounding = if spacing.epsilon == 0.0 {
            0.5
        } else {
            8.0 * gap
        };
        residual <= 4.0 * evidence.judge.tolerance(index).allowance(larger, gap) + rounding
    });
    close && residuals * 16.0 <= errors
}

/// The factor that takes each expected value at `indices` to the found one.
fn factor(evidence: &Evidence<'_>, indices: &[usize]) -> Option<f64> {
    let size = |index: &&usize| evidence.expected(**index).abs().to_bits();
    let largest = *indices.iter().max_by_key(size)?;
    let factor = evidence.found(largest) / evidence.expected(largest);
    fits(evidence, indices, |index| factor * evidence.expected(index)).then_some(factor)
}

/// The offset that takes each expected value at `indices` to the found one.
fn offset(evidence: &Evidence<'_>, indices: &[usize]) -> Option<f64> {
    let size = |index: &&usize| evidence.expected(**index).abs().to_bits();
    let smallest = *indices.iter().min_by_key(size)?;
    let offset = evidence.found(smallest) - evidence.expected(smallest);
    fits(evidence, indices, |index| offset + evidence.expected(index)).then_some(offset)
}

fn constant(evidence: &Evidence<'_>) -> Option<Finding> {
    let wrong = evidence.of.wrong;
    let factor = factor(evidence, wrong);
    if factor.is_some_and(|factor| (factor + 1.0).abs() < 1e-3) {
        let help = "look for swapped operands, a missing minus, or a stray `abs`";
        return finding("the sign is flipped", help);
    }
    if wrong.len() < ENOUGH_TO_FIT {
        return None;
    }
    if let Some(factor) = factor {
        let name = name_of(factor)
            .map(|name| format!(", which is {name}"))
            .unwrap_or_default();
        return finding(
            format!(
                "a constant factor: found = expected * {}{name}",
                rough(factor)
            ),
            "a scale is missing, doubled or wrong, or a count that something is divided by",
        );
    }
    let offset = offset(evidence, wrong)?;
    finding(
        format!("a constant offset: found = expected {}", signed(offset)),
        "a bias, a zero point or a starting value is missing or wrong",
    )
}

fn linear(evidence: &Evidence<'_>) -> Option<Finding> {
    let by_expected =
        |a: &usize, b: &usize| evidence.expected(*a).total_cmp(&evidence.expected(*b));
    let (low, high) = (
        evidence.indices().min_by(by_expected)?,
        evidence.indices().max_by(by_expected)?,
    );
    let (from, to) = (evidence.expected(low), evidence.expected(high));
    let slope = (evidence.found(high) - evidence.found(low)) / (to - from);
    let intercept = evidence.found(low) - slope * from;
    let inner = evidence
        .indices()
        .filter(|&index| ![from, to].contains(&evidence.expected(index)));
    let predict = |index| slope * evidence.expected(index) + intercept;
    (inner.count() >= ENOUGH_TO_FIT && fits(evidence, evidence.of.wrong, predict)).then(|| {
        finding(
            format!(
                "a straight line: found = expected * {} {}",
                rough(slope),
                signed(intercept)
            ),
            "a sign or a scale is wrong on the way, or a scale and a bias are in the wrong order",
        )
    })?
}

fn signed(term: f64) -> String {
    format!(
        "{} {}",
        if term < 0.0 { '-' } else { '+' },
        rough(term.abs())
    )
}

/// A well-known constant or a fraction that `factor` equals.
fn name_of(factor: f64) -> Option<String> {
    let near = |value: f64| (factor / value - 1.0).abs() < 4e-6;
    let known = [
        (LN_2, "ln 2"),
        (LN_10, "ln 10"),
        (PI, "pi"),
        (PI / 180.0, "(pi/180)"),
    ];
    let known = known.into_iter().find_map(|(value, name)| {
        near(value)
            .then(|| name.to_owned())
            .or(near(value.recip()).then(|| format!("1/{name}")))
    });
    // Any number is near some fraction with a large denominator, unless that is of a plain form.
    let fraction = (1..=4096).map(f64::from).find_map(|below| {
        let above = (factor * below).round();
        let plain = below <= 32.0 || above == 1.0 || (above - below).abs() == 1.0;
        (plain && near(above / below)).then(|| (below > 1.0).then(|| format!("{above}/{below}")))
    });
    let root = |factor: f64| Some((factor * factor).round()).filter(|n| (2.0..=1024.0).contains(n));
    let roots = || {
        let above = root(factor)
            .filter(|n| near(n.sqrt()))
            .map(|n| format!("sqrt {n}"));
        above.or(root(factor.recip())
            .filter(|n| near(n.sqrt().recip()))
            .map(|n| format!("1/sqrt {n}")))
    };
    known.or_else(|| fraction.unwrap_or_else(roots))
}

/// A factor or an offset that is the same along each row, or down each column.
fn line_by_line(evidence: &Evidence<'_>) -> Option<Finding> {
    let row = evidence
        .of
        .plane()
        .map(|(_, columns)| ("row".to_owned(), columns));
    let group = evidence
        .of
        .writer
        .map(|writer| writer.workgroup_size.iter().product::<u32>());
    let group = group.map(|size| (format!("workgroup of {size}"), size as usize));
    let by_line = |line: &str, indices: &[usize], key: &dyn Fn(usize) -> usize| {
        let lines = indices.chunk_by(|&a, &b| key(a) == key(b));
        if lines.clone().count() * ENOUGH_TO_FIT > indices.len() {
            None
        } else if lines.clone().all(|line| factor(evidence, line).is_some()) {
            let help = "what they share is wrong: a scale, a weight, or a norm that divides them";
            finding(format!("each {line} is off by a factor of its own"), help)
        } else if lines.clone().all(|line| offset(evidence, line).is_some()) {
            let help = "what they share is wrong: a mean, a bias, or a total that is carried over";
            finding(format!("each {line} is off by an offset of its own"), help)
        } else {
            None
        }
    };
    let (wrong, lanes) = (evidence.of.wrong, evidence.of.layout.lanes);
    let by_run =
        |(line, len): &(String, usize)| by_line(line, wrong, &|index| index / (len * lanes));
    let by_column = || {
        let (len, mut sorted) = (row.as_ref()?.1 * lanes, wrong.to_vec());
        sorted.sort_by_key(|index| index % len);
        by_line("column", &sorted, &|index| index % len)
    };
    let blocks = (2..=8)
        .rev()
        .map(|bits| (format!("block of {}", 1 << bits), 1 << bits));
    let mut others = blocks.chain((lanes > 1).then(|| ("vector".to_owned(), 1)));
    let usual = row.iter().chain(&group).find_map(by_run).or_else(by_column);
    usual.or_else(|| others.find_map(|run| by_run(&run)))
}

/// What became of the values that an in-out buffer started with.
fn initial_value(evidence: &Evidence<'_>) -> Option<Finding> {
    let (initial, wrong) = (evidence.of.initial?, evidence.of.wrong);
    let change = |index: usize| evidence.expected(index) - initial.get(index);
    if wrong.len() < ENOUGH_TO_FIT {
        None
    } else if fits(evidence, wrong, change) {
        finding(
            "what the buffer started with is missing",
            "it was overwritten, not added to",
        )
    } else if fits(evidence, wrong, |index| {
        evidence.expected(index) + initial.get(index)
    }) {
        finding(
            "what the buffer started with is added in",
            "it was added to, not overwritten",
        )
    } else if fits(evidence, wrong, |index| {
        evidence.expected(index) + change(index)
    }) {
        finding(
            "the update was applied twice",
            "two invocations or dispatches cover them",
        )
    } else {
        None
    }
}

fn running_total(evidence: &Evidence<'_>) -> Option<Finding> {
    let wrong = evidence.of.wrong;
    let carried = |index: usize| evidence.expected(index) + evidence.found(index - 1);
    (wrong.len() >= ENOUGH_TO_FIT && wrong[0] > 0 && fits(evidence, wrong, carried)).then(|| {
        let help = "an accumulator is not reset; a `var` in a loop needs an initial value";
        finding("each has the element before it added in", help)
    })?
}

fn whole_steps(evidence: &Evidence<'_>) -> Option<Finding> {
    // Among flags, every mistake is a step of 1.
    let is_flag = |index| [0.0, 1.0].contains(&evidence.expected(index));
    if evidence.of.wrong.len() < ENOUGH_TO_FIT || (0..evidence.of.found.len()).all(is_flag) {
        return None;
    }
    let help = "rounding differs: casts and integer division truncate, `round` takes ties to even";
    // Where every element is, that is an offset.
    let some = evidence.of.wrong.len() < evidence.of.found.len();
    for (step, how) in [(1.0, "1 too high"), (-1.0, "1 too low")] {
        if evidence.all(|expected, found| found - expected == step) {
            return finding(format!("each is exactly {how}"), help).filter(|_| some);
        }
    }
    if evidence.all(|expected, found| (found - expected).abs() == 1.0) {
        return finding("each is off by exactly 1", help);
    }
    evidence
        .all(|expected, found| found == expected.trunc() && found != 0.0)
        .then(|| {
            finding(
                "the fractions are cut off",
                "a division or a cast was done in integers",
            )
        })?
}

fn one_sided(evidence: &Evidence<'_>) -> Option<Finding> {
    if evidence.of.wrong.len() < 8 {
        None
    } else if evidence.all(|expected, found| found < expected) {
        finding("all are too low", special::LOST)
    } else if evidence.all(|expected, found| found > expected) {
        finding(
            "all are too high",
            "something is counted twice, or does not belong",
        )
    } else {
        None
    }
}
