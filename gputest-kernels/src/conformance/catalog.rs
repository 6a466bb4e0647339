//! Declaring an op's cases.

use gputest_runtime::prelude::*;

use crate::param::{self, FloatType};

/// An op's cases by the smallest tier that has them, and those of the opt-in category `perf`.
///
/// Its methods take the keys as a name has them. `{a,b}` gives a case for each choice.
pub struct Catalog<P> {
    pub smoke: Vec<P>,
    pub extended: Vec<P>,
    pub regression: Vec<P>,
    pub perf: Vec<P>,
}

impl<P: Params> Catalog<P> {
    pub fn new() -> Self {
        Self {
            smoke: Vec::new(),
            extended: Vec::new(),
            regression: Vec::new(),
            perf: Vec::new(),
        }
    }

    pub fn smoke(mut self, patterns: &[impl AsRef<str>]) -> Self {
        self.smoke.extend(parse(patterns));
        self
    }

    pub fn extended(mut self, patterns: &[impl AsRef<str>]) -> Self {
        self.extended.extend(parse(patterns));
        self
    }

    pub fn regression(mut self, patterns: &[impl AsRef<str>]) -> Self {
        self.regression.extend(parse(patterns));
        self
    }

    pub fn perf(mut self, patterns: &[impl AsRef<str>]) -> Self {
        self.perf.extend(parse(patterns));
        self
    }

    pub fn map<Q>(self, convert: impl Fn(P) -> Q) -> Catalog<Q> {
        self.map_tiers(|tier| tier.into_iter().map(&convert).collect())
    }

    /// Each of its cases in f32 and in f16.
    pub fn in_both_types(self, retype: fn(P, FloatType) -> P) -> Self {
        self.map_tiers(|tier| in_both_types(tier, retype))
    }

    fn map_tiers<Q>(self, convert: impl Fn(Vec<P>) -> Vec<Q>) -> Catalog<Q> {
        Catalog {
            smoke: convert(self.smoke),
            extended: convert(self.extended),
            regression: convert(self.regression),
            perf: convert(self.perf),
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
pub fn in_both_types<P: Clone>(cases: Vec<P>, retype: fn(P, FloatType) -> P) -> Vec<P> {
    let mut all = Vec::new();
    for case in cases {
        all.push(retype(case.clone(), FloatType::F32));
        all.push(retype(case, FloatType::F16));
    }
    all
}

fn parse<P: Params>(patterns: &[impl AsRef<str>]) -> impl Iterator<Item = P> {
    let texts = patterns.iter().flat_map(|pattern| expand(pattern.as_ref()));
    texts.map(|keys| P::from_keys(&keys))
}

/// Every way to take one choice from each pair of braces.
fn expand(pattern: &str) -> Vec<String> {
    let Some((start, rest)) = pattern.split_once('{') else {
        return vec![pattern.to_owned()];
    };
    let (choices, end) = rest.split_once('}').expect("a pattern closes its braces");
    let mut all = Vec::new();
    for choice in choices.split(',') {
        all.extend(expand(&format!("{start}{choice}{end}")));
    }
    all
}

#[cfg(test)]
mod tests {
    #[test]
    fn braces_multiply() {
        assert_eq!(
            super::expand("a={1,2},b=[{3,4},5]"),
            ["a=1,b=[3,5]", "a=1,b=[4,5]", "a=2,b=[3,5]", "a=2,b=[4,5]"]
        );
    }
}
