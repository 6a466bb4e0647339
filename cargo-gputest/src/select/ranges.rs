//! Ranges of whole numbers in an ad hoc name, as in `relu(n=60..70)`.

use std::sync::LazyLock;

use regex::Regex;

use crate::error::Error;

/// The most names that the ranges of one term may stand for.
const MOST_NAMES: usize = 100_000;

static RANGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[=\[,]\s*((-?\d+)\.\.(=?)(-?\d+))\s*[,\])]").expect("the pattern is valid")
});

/// The terms that `term` stands for, with each combination of its ranges' values, or `None` if it has
/// no range. As in Rust, `a..b` leaves `b` out and `a..=b` does not.
pub fn expand(term: &str) -> Result<Option<Vec<String>>, Error> {
    if !RANGE.is_match(term) {
        return Ok(None);
    }
    let refusal = |problem| Error::Range {
        term: term.to_owned(),
        problem,
    };
    let mut terms = vec![term.to_owned()];
    // All the terms have the same ranges left, though not in the same places.
    while let Some(found) = RANGE.captures(&terms[0]) {
        let bound = |group: usize| {
            let number = found[group].parse::<i64>().map(i128::from);
            number.map_err(|_| refusal("has a number that is too large"))
        };
        let start = bound(2)?;
        let end = bound(4)?;
        let values = start..end + i128::from(&found[3] == "=");
        if values.is_empty() {
            return Err(refusal("is empty"));
        }
        if (values.end - start) * terms.len() as i128 > MOST_NAMES as i128 {
            return Err(refusal("stands for more than 100,000 names"));
        }
        let mut longer = Vec::new();
        for term in &terms {
            let place = RANGE.captures(term).and_then(|it| it.get(1));
            let place = place.map_or(0..0, |range| range.range());
            let before = &term[..place.start];
            let after = &term[place.end..];
            longer.extend(
                values
                    .clone()
                    .map(|value| format!("{before}{value}{after}")),
            );
        }
        terms = longer;
    }
    Ok(Some(terms))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_as_in_rust_and_combine() {
        let terms = expand("f(n=9..11,ne=[-1..=0,4],eps=0.5)").unwrap().unwrap();
        let expected = [(9, -1), (9, 0), (10, -1), (10, 0)];
        assert_eq!(
            terms,
            expected.map(|(n, x)| format!("f(n={n},ne=[{x},4],eps=0.5)"))
        );
        assert!(expand("f(n=9,x=1.5..2.5)").unwrap().is_none());
    }

    #[test]
    fn empty_and_vast_ranges_are_refused() {
        for term in [
            "f(n=5..5)",
            "f(a=0..400,b=0..400)",
            "f(n=1..99999999999999999999)",
        ] {
            assert!(expand(term).is_err(), "{term}");
        }
    }
}
