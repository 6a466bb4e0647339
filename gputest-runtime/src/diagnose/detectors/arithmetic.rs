//! Wrong values that follow from the right ones by one piece of arithmetic.

use std::f64::consts::{LN_2, LN_10, PI};

use crate::check::text::rough;
use crate::diagnose::candidate::{Candidate, THRESHOLD_BITS};
use crate::diagnose::observations::{Observations, Trial, largest_by};

/// The cost, in bits, of each fitted number. It is over the threshold, so that a rule does not
/// count as a rival of its own special cases.
pub(super) const NUMBER_COST: f64 = THRESHOLD_BITS + 2.0;

/// How close, as a fraction, a factor must be to a constant to be called by its name.
const NAMING_PRECISION: f64 = 4e-6;

/// A factor that is closer to 1 than this is no missing scale.
const NEARLY_ONE: f64 = 0.02;

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    let mut candidates = vec![sign_flipped(seen), running_total(seen)];
    candidates.extend(truncated(seen));
    candidates.extend(factor(seen));
    candidates.extend(offset(seen));
    candidates.extend(straight_line(seen));
    candidates.extend(power(seen));

    candidates.extend(off_by_one(seen));
    candidates
}

fn sign_flipped(seen: &Observations<'_>) -> Candidate {
    let evidence = seen.score(|index| Some(-seen.expected(index)));
    Candidate::new("sign-flipped", evidence, "the sign is flipped")
        .guess("look for swapped operands or bindings, a missing minus, or a stray `abs`")
}

/// The sampled index at which `key` is the largest.
fn sampled_max(seen: &Observations<'_>, key: impl Fn(usize) -> f64) -> Option<usize> {
    let finite = seen
        .sampled()
        .filter(|&index| seen.error(index).is_finite());
    largest_by(finite, key)
}

/// The prediction `slope * expected + intercept`, for all but the indices that it was fitted to.
fn on_line(
    seen: &Observations<'_>,
    fitted: &[usize],
    slope: f64,
    intercept: f64,
    index: usize,
) -> Option<f64> {
    if fitted.contains(&index) {
        return None;
    }
    Some(slope * seen.expected(index) + intercept)
}

fn factor(seen: &Observations<'_>) -> Option<Candidate> {
    // The largest value gives the factor with the most digits.
    let largest = sampled_max(seen, |index| seen.expected(index).abs())?;
    let factor = seen.found(largest) / seen.expected(largest);
    if factor == 0.0 {
        return None;
    }
    let evidence = seen.score(|index| on_line(seen, &[largest], factor, 0.0, index));
    let fact = format!(
        "a constant factor: found = expected * {}",
        describe_factor(factor)
    );
    let guess = guess_for_factor(factor);
    Some(Candidate::new("constant-factor", evidence.less(NUMBER_COST), fact).guess(guess))
}

/// What a constant factor on the results is a sign of.
pub(super) fn guess_for_factor(factor: f64) -> &'static str {
    if (factor - 1.0).abs() < NEARLY_ONE {
        "a count that something is divided by is off by one, an epsilon is misplaced, or a \
         constant has too few digits"
    } else {
        "a scale is missing, applied twice or wrong, or so is a count that something is divided by"
    }
}

fn offset(seen: &Observations<'_>) -> Option<Candidate> {
    // The smallest value gives the offset with the most digits.
    let smallest = sampled_max(seen, |index| -seen.expected(index).abs())?;
    let offset = seen.error(smallest);
    let evidence = seen.score(|index| on_line(seen, &[smallest], 1.0, offset, index));
    let fact = format!("a constant offset: found = expected {}", signed(offset));
    let guess = "a term that they share is missing or wrong: a bias, a zero point, a starting \
                 value, or a total that is carried over";
    Some(Candidate::new("constant-offset", evidence.less(NUMBER_COST), fact).guess(guess))
}

fn straight_line(seen: &Observations<'_>) -> Option<Candidate> {
    let low = sampled_max(seen, |index| -seen.expected(index))?;
    let high = sampled_max(seen, |index| seen.expected(index))?;
    let slope = (seen.found(high) - seen.found(low)) / (seen.expected(high) - seen.expected(low));
    if slope == 0.0 {
        return None;
    }
    let intercept = seen.found(low) - slope * seen.expected(low);
    let evidence = seen.score(|index| on_line(seen, &[low, high], slope, intercept, index));
    let fact = format!(
        "a straight line: found = expected * {} {}",
        rough(slope),
        signed(intercept)
    );
    let guess = "a sign, a scale or a bias is wrong on the way, or a scale and a bias are swapped \
                 or applied in the wrong order";
    Some(Candidate::new("straight-line", evidence.less(2.0 * NUMBER_COST), fact).guess(guess))
}

fn power(seen: &Observations<'_>) -> Option<Candidate> {
    let low = sampled_max(seen, |index| -seen.expected(index))?;
    let high = sampled_max(seen, |index| seen.expected(index))?;
    let exponent = exponent_between(seen, low, high)?;
    let factor = seen.found(high) / seen.expected(high).powf(exponent);
    let evidence = seen.score(|index| {
        if index == low || index == high {
            return None;
        }
        Some(factor * seen.expected(index).powf(exponent))
    });
    let mut fact = format!("a power: found = expected ^ {}", rough(exponent));
    if (factor - 1.0).abs() > 1e-3 {
        fact += &format!(" * {}", rough(factor));
    }
    let guess = "an exponent is wrong: look for a missing or extra root, square or reciprocal, or \
                 for a wrong scale inside `exp` or `pow`";
    Some(Candidate::new("power", evidence.less(2.0 * NUMBER_COST), fact).guess(guess))
}

/// The power to which the ratio of two expected values must be raised to give that of the found ones.
pub(super) fn exponent_between(seen: &Observations<'_>, low: usize, high: usize) -> Option<f64> {
    let found_ratio = seen.found(high) / seen.found(low);
    let expected_ratio = seen.expected(high) / seen.expected(low);
    let exponent = found_ratio.ln() / expected_ratio.ln();
    // A power of 0 is one value for all, which has a pattern of its own.
    if !exponent.is_finite() || exponent == 0.0 {
        return None;
    }
    Some(exponent)
}

/// A term with its sign, such as `- 3`.
pub(super) fn signed(term: f64) -> String {
    let sign = if term < 0.0 { '-' } else { '+' };
    format!("{sign} {}", rough(term.abs()))
}

/// A factor, with the well-known constant or the fraction that it equals.
pub(super) fn describe_factor(factor: f64) -> String {
    let mut text = rough(factor);
    // Four digits would make it look like no factor at all.
    if (factor - 1.0).abs() < 1e-3 {
        text = format!("{factor:.7}");
    }
    match name_of(factor) {
        Some(name) => format!("{text}, which is {name}"),
        None => text,
    }
}

fn name_of(factor: f64) -> Option<String> {
    let is_near = |value: f64| (factor / value - 1.0).abs() < NAMING_PRECISION;
    let constants = [
        (LN_2, "ln 2"),
        (LN_10, "ln 10"),
        (PI, "pi"),
        (PI / 180.0, "(pi/180)"),
    ];
    for (value, name) in constants {
        if is_near(value) {
            return Some(name.to_owned());
        }
        if is_near(value.recip()) {
            return Some(format!("1/{name}"));
        }
    }
    if is_near(factor.round()) {
        return None;
    }
    for denominator in (2..=4096).map(f64::from) {
        let numerator = (factor * denominator).round();
        // Any number is near some fraction with a large denominator, unless that is of a plain form.
        let is_off_by_one = denominator <= 256.0 && (numerator - denominator).abs() == 1.0;
        let is_plain = denominator <= 32.0 || numerator == 1.0 || is_off_by_one;
        if is_plain && is_near(numerator / denominator) {
            return Some(format!("{numerator}/{denominator}"));
        }
    }
    for square in (2..=1024).map(f64::from) {
        if is_near(square.sqrt()) {
            return Some(format!("sqrt {square}"));
        }
        if is_near(square.sqrt().recip()) {
            return Some(format!("1/sqrt {square}"));
        }
    }
    None
}

fn running_total(seen: &Observations<'_>) -> Candidate {
    let evidence = seen.score(|index| {
        let before = index.checked_sub(1)?;
        Some(seen.expected(index) + seen.found(before))
    });
    let fact = "each has the element before it added in";
    Candidate::new("running-total", evidence, fact)
        .guess("an accumulator is not reset between results: give it its starting value each time")
}

fn truncated(seen: &Observations<'_>) -> Option<Candidate> {
    // Zeros have many causes, and any value below 1 would be cut to one.
    if seen.all(|_, found| found == 0.0) {
        return None;
    }
    let evidence = seen.score(|index| Some(seen.expected(index).trunc()));
    let candidate = Candidate::new("truncated", evidence, "the fractions are cut off")
        .guess("a division or a cast is done in integers, where it should be done in floats");
    Some(candidate)
}

fn off_by_one(seen: &Observations<'_>) -> Option<Candidate> {
    if !seen.all(|expected, found| (found - expected).abs() == 1.0) {
        return None;
    }
    // Among flags, every mistake is a step of 1.
    if (0..seen.len()).all(|index| [0.0, 1.0].contains(&seen.expected(index))) {
        return None;
    }
    // In a histogram, a step of 1 is one item that is lost or misplaced.
    if let Some(initial) = seen.buffer.initial
        && seen.shares_memory()
        && seen.sampled().all(|index| initial.get(index) == 0.0)
    {
        return None;
    }
    let fact = if seen.all(|expected, found| found > expected) {
        "each is exactly 1 too high"
    } else if seen.all(|expected, found| found < expected) {
        "each is exactly 1 too low"
    } else {
        "each is off by exactly 1"
    };
    // The larger a value is, the less likely it is that another mistake comes so close.
    let bits_at = |index: usize| f64::log2(4.0 + seen.expected(index).abs()) / 2.0;
    let evidence = seen.score_trials(|index| Trial::Held(bits_at(index)));
    // Rounding spares many results and hits them here and there, as a miscount does not.
    let span = seen.written[seen.written.len() - 1] + 1 - seen.written[0];
    let is_scattered = seen.written.len() * 10 <= span * 9;

    let guess = if is_scattered {
        "the rounding differs: casts and integer division truncate, and `round` takes ties to even"
    } else {
        "a count, an index or a zero point is off by one: check where it starts, and `<` against `<=`"
    };
    Some(Candidate::new("off-by-one", evidence, fact).guess(guess))
}
