//! Declaring an op's cases.

use gputest_runtime::prelude::*;

use crate::param;
use crate::param::FloatType;

/// An op's cases by the smallest tier that has them, and those of the opt-in category `perf`.
pub struct Catalog<P> {
    pub smoke: Vec<P>,
    pub extended: Vec<P>,
    pub regression: Vec<P>,
    pub perf: Vec<P>,
}

impl<P: Params + Copy> Catalog<P> {
    /// Each of its cases in f32 and in f16.
    pub fn in_both_types(self, retype: fn(P, FloatType) -> P) -> Self {
        Self {
            smoke: in_both_types(self.smoke, retype),
            extended: in_both_types(self.extended, retype),
            regression: in_both_types(self.regression, retype),
            perf: in_both_types(self.perf, retype),
        }
    }

    /// Gives each case its category.
    pub fn into_cases(self) -> Vec<Case<P>> {
        let mut cases = Vec::from_iter(param::tiers(self.smoke, self.extended, self.regression));
        cases.extend(self.perf.into_iter().map(|case| case.category("perf")));
        cases
    }
}

/// Each of `cases` in f32 and in f16.
pub fn in_both_types<P: Copy>(cases: Vec<P>, retype: fn(P, FloatType) -> P) -> Vec<P> {
    let mut all = Vec::new();
    for case in cases {
        all.push(retype(case, FloatType::F32));
        all.push(retype(case, FloatType::F16));
    }
    all
}

/// Asserts that each case is refused, with a message that holds its words.
#[cfg(test)]
pub fn assert_refused<P>(requirements: fn(&P) -> Requirements, cases: &[(P, &str)])
where
    P: std::fmt::Debug + std::panic::RefUnwindSafe,
{
    for (case, words) in cases {
        let Err(panic) = std::panic::catch_unwind(|| requirements(case)) else {
            panic!("{case:?} is accepted");
        };
        // A panic holds a `String` only if its message was formatted.
        let message = match panic.downcast_ref::<String>() {
            Some(formatted) => formatted.as_str(),
            None => panic
                .downcast_ref::<&str>()
                .expect("a refusal has a message"),
        };
        assert!(message.contains(words), "{case:?}: {message}");
    }
}
