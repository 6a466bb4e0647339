//! The numbers in a shader at which its behaviour may change.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use naga::{ArraySize, Expression, Literal, Module, TypeInner};

/// Smaller numbers are tried anyway, and larger ones are masks or the constants of a hash.
const PLAUSIBLE: RangeInclusive<i64> = 3..=1 << 24;

/// The lengths of the arrays of a module, and its integer literals, that could be sizes.
pub fn sizes_in(module: &Module) -> BTreeSet<u64> {
    let mut numbers = Vec::new();
    for (_, ty) in module.types.iter() {
        if let TypeInner::Array {
            size: ArraySize::Constant(length),
            ..
        } = ty.inner
        {
            numbers.push(i64::from(length.get()));
        }
    }
    let helpers = module.functions.iter().map(|(_, function)| function);
    let entry_points = module.entry_points.iter().map(|entry| &entry.function);
    let arenas = helpers
        .chain(entry_points)
        .map(|function| &function.expressions)
        .chain([&module.global_expressions]);
    for (_, expression) in arenas.flat_map(|arena| arena.iter()) {
        if let Expression::Literal(Literal::U32(number)) = *expression {
            numbers.push(number.into());
        } else if let Expression::Literal(Literal::I32(number)) = *expression {
            numbers.push(number.into());
        }
    }
    numbers.retain(|number| PLAUSIBLE.contains(number));
    numbers.into_iter().map(i64::cast_unsigned).collect()
}
