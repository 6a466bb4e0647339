//! What `domain(..)` and `pin(..)` say of a function's keys.

use std::collections::BTreeMap;

use gputest_metadata::catalog::Signature;
use gputest_metadata::domain::Domain;

use super::error::{Problem, Result};

/// Up to this many values may be any. More must be evenly spaced, since only the first few are drawn.
const LONGEST_LIST: usize = 4096;

/// The values that `fuzz` may give some keys.
#[derive(Default)]
pub struct Domains(BTreeMap<String, Option<Domain>>);

impl Domains {
    /// Keeps `key` to its declared values.
    pub fn pin(&mut self, key: &str) {
        self.0.insert(key.to_owned(), None);
    }

    /// Lets `key` take these values.
    pub fn allow(
        &mut self,
        key: &str,
        values: impl IntoIterator<Item: TryInto<u64>>,
    ) -> Result<()> {
        let refusal = |why| Problem::Domain {
            key: key.to_owned(),
            why,
        };
        let values = values.into_iter();
        let count = values.size_hint().0 as u64;
        let mut first = Vec::new();
        for value in values.take(LONGEST_LIST + 1) {
            first.push(
                value
                    .try_into()
                    .map_err(|_| refusal("has a negative value"))?,
            );
        }

        let domain = if first.is_empty() {
            return Err(refusal("is empty"));
        } else if first.len() <= LONGEST_LIST {
            first.sort_unstable();
            first.dedup();
            Domain::List(first)
        } else {
            let step = first[1].saturating_sub(first[0]);
            let is_even = first
                .array_windows()
                .all(|[a, b]| b.checked_sub(*a) == Some(step));
            if step == 0 || !is_even || count < first.len() as u64 {
                return Err(refusal("has over 4,096 values, so it must be a range"));
            }
            Domain::Steps {
                first: first[0],
                step,
                count,
            }
        };
        self.0.insert(key.to_owned(), Some(domain));
        Ok(())
    }

    /// Gives them by key, unless one is for a key that the function lacks.
    pub(super) fn checked(self, signature: &Signature) -> Result<BTreeMap<String, Option<Domain>>> {
        let keys: Vec<_> = signature.keys.iter().map(|key| key.name.as_str()).collect();
        match self.0.keys().find(|key| !keys.contains(&key.as_str())) {
            Some(key) => Err(Problem::UnknownKey {
                key: key.clone(),
                keys: keys.join(", "),
            }),
            None => Ok(self.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn domain_of(values: impl IntoIterator<Item = i64>) -> Option<Domain> {
        let mut domains = Domains::default();
        domains.allow("n", values).ok()?;
        domains.0.remove("n")?
    }

    #[test]
    fn a_long_range_is_never_listed() {
        assert_eq!(domain_of([5, 1, 5]), Some(Domain::List(vec![1, 5])));
        let steps = Domain::Steps {
            first: 32,
            step: 32,
            count: 1 << 35,
        };
        assert_eq!(domain_of((32..=1 << 40).step_by(32)), Some(steps));
    }

    #[test]
    fn what_is_empty_negative_or_long_and_uneven_is_refused() {
        assert_eq!(domain_of([]), None);
        assert_eq!(domain_of(-1..5), None);
        assert_eq!(domain_of((0..5000).map(|n| n * n)), None);
    }
}
