//! Declaring an op's cases.

use gputest_runtime::prelude::*;

use crate::param;
use crate::tensor::ElementType;

/// Each of `cases` in f32 and in f16.
pub fn in_both_types<P: Copy>(cases: Vec<P>, retype: fn(P, ElementType) -> P) -> Vec<P> {
    let both = |case| [ElementType::F32, ElementType::F16].map(|r#type| retype(case, r#type));
    cases.into_iter().flat_map(both).collect()
}

/// The three tiers, then the cases of the opt-in category `perf`.
pub fn tiers<P: Params>([smoke, extended, regression, perf]: [Vec<P>; 4]) -> Vec<Case<P>> {
    let perf = perf.into_iter().map(|case| case.category("perf"));
    param::tiers(smoke, extended, regression)
        .chain(perf)
        .collect()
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
        let literal = || panic.downcast_ref::<&str>().copied();
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(literal);
        assert!(
            message.is_some_and(|message| message.contains(words)),
            "{case:?}: {message:?}"
        );
    }
}
