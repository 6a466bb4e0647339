//! An input that is added to or multiplied into the results wrongly, as a bias or a scale can be.

use super::arithmetic::{NUMBER_COST, describe_factor, guess_for_factor, signed};
use super::lookup::SortedValues;
use crate::diagnose::Input;
use crate::diagnose::candidate::{Candidate, Evidence};
use crate::diagnose::observations::{Observations, Trial};

/// The cost, in bits, of choosing an input, a broadcast and a rule. It is high enough that a shift or
/// a plain copy, which can be told in these terms too, has no rival here.
const RULE_COST: f64 = 14.0;

/// The cost, in bits, of the search for the elements that were used instead.
const WRONG_ELEMENT_COST: f64 = 11.0;

/// The cost, in bits, of a rule that also has a fitted factor.
const FITTED_RULE_COST: f64 = 30.0;

/// An input whose elements are shared out among the results.
#[derive(Clone, Copy)]
struct Broadcast<'a> {
    input: &'a Input<'a>,
    /// How many results in a row share one element.
    run: usize,
}

impl Broadcast<'_> {
    /// The element that the result at `index` should use.
    fn value(self, index: usize) -> f64 {
        let values = self.input.values;
        values.get(index / self.run % values.len())
    }
}

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    // A kernel that leaves an input out may not use its binding at all, so all inputs are tried.
    for &input in &seen.inputs {
        let len = input.values.len();
        if len < 2 || !seen.len().is_multiple_of(len) {
            continue;
        }
        let sorted = SortedValues::of(input.values);
        // One element for each column, for each row or block, or for each channel of a batch.
        let longest = seen.len() / len;
        let batches = (1..=4).filter(|&batch| longest.is_multiple_of(batch));
        let mut runs: Vec<usize> = batches.map(|batch| longest / batch).collect();
        if !runs.contains(&1) {
            runs.push(1);
        }
        for run in runs {
            let broadcast = Broadcast { input, run };
            candidates.extend(misapplied(seen, broadcast));
            candidates.extend(factor_before_bias(seen, broadcast));
            candidates.extend(multiple_added(seen, broadcast));
            if let Some(sorted) = &sorted {
                candidates.extend(wrong_element(seen, broadcast, sorted));
            }
        }
    }
    candidates
}

/// The found value, from the expected one and the input's element.
type Formula = fn(f64, f64) -> f64;

fn misapplied(seen: &Observations<'_>, broadcast: Broadcast<'_>) -> Vec<Candidate> {
    let rules: [(Formula, &str, &str); 6] = [
        (
            |expected, value| expected - value,
            "expected - ",
            "that input is not added; or, if it is a scale, the zero point is 1 too high",
        ),
        (
            |expected, value| expected + value,
            "expected + ",
            "that input is added twice or is not subtracted; or, if it is a scale, the zero point is \
             1 too low",
        ),
        (
            |expected, value| expected - 2.0 * value,
            "expected - 2 * ",
            "that input is subtracted, where it should be added",
        ),
        (
            |expected, value| expected + 2.0 * value,
            "expected + 2 * ",
            "that input is added, where it should be subtracted",
        ),
        (
            |expected, value| expected / value,
            "expected / ",
            "the kernel does not multiply by that input",
        ),
        (
            |expected, value| expected * value,
            "expected * ",
            "the kernel multiplies by that input once too often, or does not divide by it",
        ),
    ];
    let mut candidates = Vec::new();
    for (rule, formula, guess) in rules {
        let evidence = seen.score(|index| Some(rule(seen.expected(index), broadcast.value(index))));
        let fact = format!("found = {formula}{}", broadcast.input.subject);
        let candidate = Candidate::new("operand-misapplied", evidence.less(RULE_COST), fact);
        candidates.push(candidate.guess(guess));
    }
    candidates
}

/// Finds a constant factor on all that comes before a bias, as on the normalised values of a layer.
fn factor_before_bias(seen: &Observations<'_>, bias: Broadcast<'_>) -> Option<Candidate> {
    let (multiple, mut evidence) =
        seen.fit_error(|index| seen.expected(index) - bias.value(index))?;
    // A blend of whole inputs fits too, and its weights say more.
    if bias.input.values.len() == seen.len() {
        evidence = evidence.loose();
    }
    let factor = 1.0 + multiple;
    let fact = format!(
        "before {} is added, each is off by a factor of {}",
        bias.input.subject,
        describe_factor(factor)
    );
    let candidate = Candidate::new("factor-before-bias", evidence.less(FITTED_RULE_COST), fact);
    Some(candidate.guess(guess_for_factor(factor)))
}

/// Finds errors that are all the same multiple of a shared element.
fn multiple_added(seen: &Observations<'_>, broadcast: Broadcast<'_>) -> Option<Candidate> {
    if broadcast.input.values.len() == seen.len() {
        return None;
    }
    let (multiple, evidence) = seen.fit_error(|index| broadcast.value(index))?;
    let subject = &broadcast.input.subject;
    let fact = format!("found = expected {} * {subject}", signed(multiple));
    let guess = "if that input is a bias, it is added too often or is scaled; if it is a scale, the \
                 zero point or the sign extension of what it multiplies is wrong";
    let evidence = evidence.less(RULE_COST + NUMBER_COST);
    Some(Candidate::new("operand-misapplied", evidence, fact).guess(guess))
}

/// Finds that each result is as if another element of the input had been used.
fn wrong_element(
    seen: &Observations<'_>,
    broadcast: Broadcast<'_>,
    sorted: &SortedValues,
) -> [Candidate; 2] {
    // Tries the element nearest to `implied`, the one that would give just the found value.
    let try_element = |index: usize, implied: f64, result_with: &dyn Fn(f64) -> f64| -> Trial {
        let choices = sorted.count_near(implied, (implied - broadcast.value(index)).abs());
        let predicted = result_with(sorted.nearest(implied));
        seen.compare(index, predicted).best_of(choices)
    };
    let added = seen.score_trials(|index| {
        let rest = seen.expected(index) - broadcast.value(index);
        try_element(index, seen.found(index) - rest, &|element| rest + element)
    });
    let multiplied = seen.score_trials(|index| {
        let rest = seen.expected(index) / broadcast.value(index);
        try_element(index, seen.found(index) / rest, &|element| rest * element)
    });
    let candidate = |evidence: Evidence, role: &str| {
        let subject = &broadcast.input.subject;
        let fact = format!("each has the wrong element of {subject} as its {role}");
        let guess = "the index into that input is wrong: check whether it goes by row, column or \
                     block, and its stride";
        let evidence = evidence.loose().less(WRONG_ELEMENT_COST);
        Candidate::new("wrong-operand-element", evidence, fact).guess(guess)
    };
    [candidate(added, "term"), candidate(multiplied, "factor")]
}
