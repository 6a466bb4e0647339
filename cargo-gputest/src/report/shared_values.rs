//! What the failures of a family have in common that its passes lack.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use gputest_metadata::value;

use crate::catalog::Case;

/// Workgroup, tile and vector sizes, the likeliest first. All are tried, and the simplest that
/// fits is the one that a reader would guess.
const DIVISORS: [u64; 10] = [64, 32, 128, 256, 16, 8, 4, 2, 512, 1024];

/// More values than this are a list, not an explanation.
const MOST_VALUES: usize = 3;

/// A case's parameters, with each item of a list as one more, such as `ne[0]`.
type Values<'a> = BTreeMap<String, &'a str>;

#[derive(Clone, Debug)]
struct Condition<'a> {
    key: String,
    test: Test<'a>,
}

#[derive(Clone, Debug)]
enum Test<'a> {
    OneOf(BTreeSet<&'a str>),
    NotMultiple(u64),
    Multiple(u64),
    /// Beyond every pass on one side, which is a sharper claim than the failures' own range.
    Above(&'a str),
    Below(&'a str),
}

/// Such as "all 12 have n % 64 != 0, and none of the 5 passes does".
pub fn explain(failed: &[Case<'_>], passed: &[Case<'_>]) -> Option<String> {
    let [failed, passed] =
        [failed, passed].map(|cases| cases.iter().map(values).collect::<Vec<_>>());
    if failed.len() < 2 {
        return None;
    }
    if passed.is_empty() {
        return Some(format!("all {} that ran failed", failed.len()));
    }
    // Each step takes the condition that rules out most of the passes still unexplained.
    let mut unexplained: Vec<_> = passed.iter().collect();
    let mut chosen = Vec::new();
    while !unexplained.is_empty() && chosen.len() < 3 {
        let left_by = |condition: &Condition<'_>| {
            unexplained
                .iter()
                .filter(|case| condition.holds(case))
                .count()
        };
        let best = candidates(&failed, &unexplained)
            .into_iter()
            .min_by_key(|c| (left_by(c), c.test.rank()));
        let Some(best) = best.filter(|best| left_by(best) < unexplained.len()) else {
            break;
        };
        unexplained.retain(|case| best.holds(case));
        chosen.push(best.to_string());
    }
    let passes = match (unexplained.len(), passed.len()) {
        (0, 1) => "which the one pass has not".to_owned(),
        (0, all) => format!("which none of the {all} passes has"),
        (some, all) => format!("as do only {some} of the {all} passes"),
    };
    (unexplained.len() * 2 <= passed.len()).then(|| {
        format!(
            "all {} have {}, {passes}",
            failed.len(),
            chosen.join(" and ")
        )
    })
}

fn values<'a>(case: &Case<'a>) -> Values<'a> {
    let mut values = Values::new();
    for (key, value) in case.signature.values_of(case.name) {
        let items = value::items(value).into_iter().flatten().enumerate();
        values.extend(items.map(|(index, item)| (format!("{key}[{index}]"), item)));
        values.insert(key.to_owned(), value);
    }
    values
}

/// The conditions that hold for every failure.
fn candidates<'a>(failed: &[Values<'a>], passed: &[&Values<'a>]) -> Vec<Condition<'a>> {
    let mut conditions = Vec::new();
    for key in failed[0].keys() {
        let seen: BTreeSet<_> = failed
            .iter()
            .filter_map(|case| case.get(key).copied())
            .collect();
        let by_number = |a: &(f64, &str), b: &(f64, &str)| a.0.total_cmp(&b.0);
        let numbered = |word: &'a str| Some((value::number(word)?, word));
        let passing = || passed.iter().filter_map(|case| numbered(case.get(key)?));
        let least = seen.iter().copied().filter_map(numbered).min_by(by_number);
        let most = seen.iter().copied().filter_map(numbered).max_by(by_number);
        let above =
            least.and_then(|least| passing().filter(|pass| pass.0 < least.0).max_by(by_number));
        let below =
            most.and_then(|most| passing().filter(|pass| pass.0 > most.0).min_by(by_number));

        // As many values as failures would only repeat their names.
        let few = seen.len() <= MOST_VALUES && seen.len() < failed.len();
        let tests = (few.then_some(Test::OneOf(seen)).into_iter())
            .chain(DIVISORS.map(Test::NotMultiple))
            .chain(DIVISORS.map(Test::Multiple))
            .chain(above.map(|(_, word)| Test::Above(word)))
            .chain(below.map(|(_, word)| Test::Below(word)));
        let of_key = tests.map(|test| Condition {
            key: key.clone(),
            test,
        });
        conditions
            .extend(of_key.filter(|condition| failed.iter().all(|case| condition.holds(case))));
    }
    conditions
}

impl Test<'_> {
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
}

impl Condition<'_> {
    fn holds(&self, case: &Values<'_>) -> bool {
        let Some(word) = case.get(&self.key) else {
            return false;
        };
        let versus = |bound| value::number(word).zip(value::number(bound));
        match &self.test {
            Test::OneOf(values) => values.contains(word),
            Test::NotMultiple(divisor) => word
                .parse::<u64>()
                .is_ok_and(|n| !n.is_multiple_of(*divisor)),
            Test::Multiple(divisor) => word
                .parse::<u64>()
                .is_ok_and(|n| n.is_multiple_of(*divisor)),
            Test::Above(bound) => versus(bound).is_some_and(|(number, bound)| number > bound),
            Test::Below(bound) => versus(bound).is_some_and(|(number, bound)| number < bound),
        }
    }
}

impl fmt::Display for Condition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = &self.key;
        match &self.test {
            Test::OneOf(values) => {
                write!(
                    f,
                    "{key}={}",
                    Vec::from_iter(values.iter().copied()).join(" or ")
                )
            }
            Test::NotMultiple(divisor) => write!(f, "{key} % {divisor} != 0"),
            Test::Multiple(divisor) => write!(f, "{key} % {divisor} == 0"),
            Test::Above(bound) => write!(f, "{key} > {bound}"),
            Test::Below(bound) => write!(f, "{key} < {bound}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    fn explained(fails: impl Fn(&str, u64) -> bool) -> Option<String> {
        let sizes = [1, 32, 63, 64, 65, 128, 256, 4097];
        let cases: Vec<_> = ["f16", "f32"]
            .into_iter()
            .flat_map(|t| sizes.map(|n| (t, n)))
            .collect();
        let name = |&(t, n): &(&str, u64)| format!("f(t={t},ne=[{n},2])");
        let names: Vec<_> = cases.iter().map(name).collect();
        let catalog = Catalog::of_names(names.iter().map(String::as_str));
        let with = |failing: bool| -> Vec<_> {
            let cases = cases.iter().filter(|(t, n)| fails(t, *n) == failing);
            cases
                .map(|case| catalog.case(catalog.find("p::t", &name(case)).unwrap()))
                .collect()
        };
        explain(&with(true), &with(false))
    }

    #[test]
    fn the_rule_behind_the_failures_is_found() {
        let rule = |fails: fn(&str, u64) -> bool| explained(fails).unwrap();
        assert_eq!(
            rule(|_, n| n % 64 != 0),
            "all 10 have ne[0] % 64 != 0, which none of the 6 passes has"
        );
        assert_eq!(
            rule(|t, _| t == "f16"),
            "all 8 have t=f16, which none of the 8 passes has"
        );
        assert!(rule(|_, n| n > 64).starts_with("all 8 have ne[0] > 64,"));
        assert!(
            rule(|t, n| t == "f16" && n > 64)
                .starts_with("all 4 have t=f16 and ne[0] > 64, which none")
        );
        assert_eq!(rule(|_, _| true), "all 16 that ran failed");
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
