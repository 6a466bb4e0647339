//! What every part declares its cases with.

mod scalar;

use gputest_runtime::prelude::*;
pub(crate) use scalar::with_type;
pub use scalar::{FloatType, WgslFloat, alias, features};

/// A value as a case's name spells it.
pub fn word(value: &impl Param) -> String {
    let mut text = String::new();
    value.write_value(&mut text);
    text
}

/// The cases of the smallest tier, those that the next adds, and those that only the largest has.
pub fn tiers<P: Params>(
    smoke: impl IntoIterator<Item = P>,
    extended: impl IntoIterator<Item = P>,
    regression: impl IntoIterator<Item = P>,
) -> impl Iterator<Item = Case<P>> {
    let smoke = smoke.into_iter().map(|case| case.category("smoke"));
    let extended = extended.into_iter().map(|case| case.category("extended"));
    smoke
        .chain(extended)
        .chain(regression.into_iter().map(Case::from))
}
