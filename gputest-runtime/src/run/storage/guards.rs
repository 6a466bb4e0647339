//! The values that surround a strided tensor, and fill its gaps.
//!
//! No single value gives every fault away: `max` ignores a low one, `min` a high one, and a clamp
//! leaves one sign as it is. So guards are high in a case's first run, and low in its second.

use crate::check::poison::Poison;
use crate::check::{Rng, ScalarType};
use crate::ledger::{Purpose, Record};

/// Guards for `len` elements of the type that `record` has.
pub(super) fn fill(record: &Record, poison: Poison, len: usize) -> Vec<u8> {
    let scalar = record.layout.scalar;
    let count = len * record.layout.lanes;
    if record.purpose == Purpose::Input {
        let bytes = input_guard(scalar, poison).to_le_bytes();
        return bytes[..scalar.size()].repeat(count);
    }
    // They differ from buffer to buffer and from place to place, or copying one onto another would
    // change nothing.
    let mut rng = Rng::new(record.id as u64);
    let mut guards = Vec::with_capacity(count * scalar.size());
    for _ in 0..count {
        let bytes = result_guard(scalar, poison, &mut rng).to_le_bytes();
        guards.extend_from_slice(&bytes[..scalar.size()]);
    }
    guards
}

/// The bits of an input's guard: an infinity, or an end of an integer type. Unlike NaN, an infinity
/// is not dropped by `max` and `min`, and it still spoils a product with 0.
pub(super) fn input_guard(scalar: ScalarType, poison: Poison) -> u64 {
    scalar.nearest(sign(poison) * f64::INFINITY)
}

/// The bits of a guard that a kernel can write. It is finite, so that arithmetic in place changes it.
fn result_guard(scalar: ScalarType, poison: Poison, rng: &mut Rng) -> u64 {
    if !scalar.is_float() {
        let bits = rng.bits();
        return if poison == Poison::Second {
            !bits
        } else {
            bits
        };
    }
    // It should stand out from a test's data, and yet not be so large that a sum rounds back to it.
    let least = if scalar.size() == 2 { 8.0 } else { 1024.0 };
    scalar.nearest(sign(poison) * rng.uniform(least..2.0 * least))
}

fn sign(poison: Poison) -> f64 {
    match poison {
        Poison::First | Poison::Zeros => 1.0,
        Poison::Second => -1.0,
    }
}
