//! What the failures of a family have in common that its passes lack.
//!
//! This looks for a rule that a person would guess, and may leave some passes unexplained. The terms
//! that `expect` proposes must match exactly, and can name only values, so they are found another way.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use gputest_metadata::value;

use crate::catalog::Case;
use crate::terminal::counted;

/// Workgroup, tile and vector sizes, the likeliest first. All are tried, and the simplest that
/// fits is the one that a reader would guess.
const DIVISORS: [u64; 10] = [64, 32, 128, 256, 16, 8, 4, 2, 512, 1024];

/// More values than this are a list, not an explanation.
const MOST_VALUES: usize = 3;

/// More conditions than this could be made to fit almost any failures.
const MOST_CONDITIONS: usize = 3;

/// A case's parameters by key, with each item of a list as one more, such as `ne[0]`.
type Parameters<'a> = BTreeMap<String, &'a str>;

/// Something that is true or false of a case, such as "n is not a multiple of 64".
#[derive(Clone, Debug)]
struct Condition<'a> {
    key: String,
    predicate: Predicate<'a>,
}

#[derive(Clone, Debug)]
enum Predicate<'a> {
    OneOf(BTreeSet<&'a str>),
    NotMultiple(u64),
    Multiple(u64),
    Above(Number<'a>),
    Below(Number<'a>),
}

/// A value that is a number, with its spelling in the case's name.
#[derive(Clone, Copy, Debug)]
struct Number<'a> {
    value: f64,
    text: &'a str,
}

/// Says what sets the failures apart, if anything simple does. An example is "it fails when n is not
/// a multiple of 64 (12 cases), and passes otherwise (5 cases)".
pub fn explain(failed: &[Case<'_>], passed: &[Case<'_>]) -> Option<String> {
    // Any rule would fit a single failure.
    if failed.len() < 2 {
        return None;
    }
    if passed.is_empty() {
        return Some(format!("{} cases failed, and none passed", failed.len()));
    }
    let failed: Vec<_> = failed.iter().map(parameters).collect();
    let passed: Vec<_> = passed.iter().map(parameters).collect();

    // These are the passes that meet every condition so far, as the failures do.
    let mut exceptions: Vec<_> = passed.iter().collect();
    let mut conditions = Vec::new();
    while !exceptions.is_empty() && conditions.len() < MOST_CONDITIONS {
        let Some(best) = best_condition(&failed, &exceptions) else {
            break;
        };
        exceptions.retain(|case| best.holds(case));
        conditions.push(best.to_string());
    }
    // A rule that most of the passes meet too explains little.
    if exceptions.len() * 2 > passed.len() {
        return None;
    }
    let rule = conditions.join(" and ");
    Some(describe(
        &rule,
        failed.len(),
        passed.len(),
        exceptions.len(),
    ))
}

/// Every failure meets `rule`, and so do `exceptions` of the passes.
fn describe(rule: &str, failures: usize, passes: usize, exceptions: usize) -> String {
    if exceptions > 0 {
        let meeting = failures + exceptions;
        return format!("it fails only when {rule} ({failures} of those {meeting} cases)");
    }
    let failures = counted(failures, "case");
    let passes = counted(passes, "case");
    format!("it fails when {rule} ({failures}), and passes otherwise ({passes})")
}

fn parameters<'a>(case: &Case<'a>) -> Parameters<'a> {
    let mut parameters = Parameters::new();
    for (key, value) in case.signature.values_of(case.name) {
        for (index, item) in value::items(value).into_iter().flatten().enumerate() {
            parameters.insert(format!("{key}[{index}]"), item);
        }
        parameters.insert(key.to_owned(), value);
    }
    parameters
}

/// Of the conditions that every failure meets, finds the one that rules out the most passes.
fn best_condition<'a>(
    failed: &[Parameters<'a>],
    passed: &[&Parameters<'a>],
) -> Option<Condition<'a>> {
    let passes_meeting =
        |condition: &Condition<'_>| passed.iter().filter(|case| condition.holds(case)).count();
    let best = candidates(failed, passed)
        .into_iter()
        .min_by_key(|condition| (passes_meeting(condition), condition.predicate.rank()))?;
    if passes_meeting(&best) < passed.len() {
        Some(best)
    } else {
        None
    }
}

/// The conditions that every failure meets.
fn candidates<'a>(failed: &[Parameters<'a>], passed: &[&Parameters<'a>]) -> Vec<Condition<'a>> {
    let mut conditions = Vec::new();
    // A key that the first failure lacks is in no such condition.
    for key in failed[0].keys() {
        let failing: BTreeSet<&str> = failed
            .iter()
            .filter_map(|case| case.get(key).copied())
            .collect();
        let passing = passed.iter().filter_map(|case| case.get(key).copied());

        let mut predicates = Vec::new();
        // As many values as failures would only repeat their names.
        if failing.len() <= MOST_VALUES && failing.len() < failed.len() {
            predicates.push(Predicate::OneOf(failing.clone()));
        }
        predicates.extend(DIVISORS.map(Predicate::NotMultiple));
        predicates.extend(DIVISORS.map(Predicate::Multiple));
        predicates.extend(limits(&numbers(failing), &numbers(passing)));

        for predicate in predicates {
            let condition = Condition {
                key: key.clone(),
                predicate,
            };
            if failed.iter().all(|case| condition.holds(case)) {
                conditions.push(condition);
            }
        }
    }
    conditions
}

/// Those of `values` that are numbers, in ascending order.
fn numbers<'a>(values: impl IntoIterator<Item = &'a str>) -> Vec<Number<'a>> {
    let mut numbers = Vec::new();
    for text in values {
        if let Some(value) = value::number(text) {
            numbers.push(Number { value, text });
        }
    }
    numbers.sort_by(|a, b| a.value.total_cmp(&b.value));
    numbers
}

/// Limits on the failing numbers, at the nearest pass on each side. That is a sharper claim than the
/// failures' own range. Both lists are in ascending order.
fn limits<'a>(failing: &[Number<'a>], passing: &[Number<'a>]) -> Vec<Predicate<'a>> {
    let mut limits = Vec::new();
    if let Some(least) = failing.first()
        && let Some(&nearest) = passing.iter().rfind(|pass| pass.value < least.value)
    {
        limits.push(Predicate::Above(nearest));
    }
    if let Some(greatest) = failing.last()
        && let Some(&nearest) = passing.iter().find(|pass| pass.value > greatest.value)
    {
        limits.push(Predicate::Below(nearest));
    }
    limits
}

impl Predicate<'_> {
    /// Among conditions that explain as much, the lowest is shown.
    fn rank(&self) -> u8 {
        match self {
            Self::OneOf(values) if values.len() == 1 => 0,
            Self::NotMultiple(_) => 1,
            Self::Above(_) | Self::Below(_) => 2,
            Self::Multiple(_) => 3,
            Self::OneOf(_) => 4,
        }
    }

    fn holds(&self, text: &str) -> bool {
        match self {
            Self::OneOf(values) => values.contains(text),
            Self::NotMultiple(divisor) => text
                .parse::<u64>()
                .is_ok_and(|integer| !integer.is_multiple_of(*divisor)),
            Self::Multiple(divisor) => text
                .parse::<u64>()
                .is_ok_and(|integer| integer.is_multiple_of(*divisor)),
            Self::Above(limit) => value::number(text).is_some_and(|number| number > limit.value),
            Self::Below(limit) => value::number(text).is_some_and(|number| number < limit.value),
        }
    }
}

impl Condition<'_> {
    fn holds(&self, case: &Parameters<'_>) -> bool {
        case.get(&self.key)
            .is_some_and(|text| self.predicate.holds(text))
    }
}

impl fmt::Display for Condition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = &self.key;
        match &self.predicate {
            Predicate::OneOf(values) => {
                let values: Vec<_> = values.iter().copied().collect();
                write!(f, "{key} is {}", values.join(" or "))
            }
            Predicate::NotMultiple(divisor) => write!(f, "{key} is not a multiple of {divisor}"),
            Predicate::Multiple(divisor) => write!(f, "{key} is a multiple of {divisor}"),
            Predicate::Above(limit) => write!(f, "{key} is above {}", limit.text),
            Predicate::Below(limit) => write!(f, "{key} is below {}", limit.text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    /// Explains a family of two types and eight sizes, whose cases fail as `fails` says.
    fn explained(fails: impl Fn(&str, u64) -> bool) -> Option<String> {
        let mut has_failed = BTreeMap::new();
        for t in ["f16", "f32"] {
            for n in [1, 32, 63, 64, 65, 128, 256, 4097] {
                has_failed.insert(format!("f(t={t},ne=[{n},2])"), fails(t, n));
            }
        }
        let catalog = Catalog::of_names(has_failed.keys().map(String::as_str));
        let (failed, passed): (Vec<_>, Vec<_>) = catalog
            .ids()
            .map(|id| catalog.case(id))
            .partition(|case| has_failed[case.name]);
        explain(&failed, &passed)
    }

    #[test]
    fn the_rule_behind_the_failures_is_found() {
        let rule = |fails: fn(&str, u64) -> bool| explained(fails).unwrap();
        assert_eq!(
            rule(|_, n| n % 64 != 0),
            "it fails when ne[0] is not a multiple of 64 (10 cases), and passes otherwise (6 cases)"
        );
        assert_eq!(
            rule(|t, _| t == "f16"),
            "it fails when t is f16 (8 cases), and passes otherwise (8 cases)"
        );
        assert_eq!(
            rule(|_, n| n > 64),
            "it fails when ne[0] is above 64 (8 cases), and passes otherwise (8 cases)"
        );
        assert_eq!(
            rule(|_, n| n < 65),
            "it fails when ne[0] is below 65 (8 cases), and passes otherwise (8 cases)"
        );
        assert_eq!(
            rule(|t, n| t == "f16" && n > 64),
            "it fails when t is f16 and ne[0] is above 64 (4 cases), and passes otherwise (12 cases)"
        );
        assert_eq!(rule(|_, _| true), "16 cases failed, and none passed");
    }

    #[test]
    fn the_passes_that_meet_the_rule_are_counted() {
        assert_eq!(
            explained(|t, n| t == "f16" && n != 63).unwrap(),
            "it fails only when t is f16 (7 of those 8 cases)"
        );
    }

    #[test]
    fn a_single_pass_is_one_case() {
        assert_eq!(
            describe("n is 1", 2, 1, 0),
            "it fails when n is 1 (2 cases), and passes otherwise (1 case)"
        );
    }

    #[test]
    fn no_rule_is_made_up() {
        assert_eq!(explained(|t, n| (t, n) == ("f16", 64)), None);
        assert_eq!(
            explained(|t, n| [("f16", 1), ("f32", 256), ("f16", 4097)].contains(&(t, n))),
            None
        );
    }
}
