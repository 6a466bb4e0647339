//! What the ops that only move values share: their data, and the conversion of a value.

use gputest_runtime::ScalarType;
use gputest_runtime::prelude::*;

use crate::bound::Arithmetic;
use crate::bound::format::F16;
use crate::conformance::expected::ExpectedRow;
use crate::conformance::inputs::{Inputs, sprinkle};
use crate::tensor::{ElementType, Fill, OFF_CENTRE};

/// Panics unless values of the type `from` can be stored as `to`.
pub fn assert_converts(from: ElementType, to: ElementType) {
    assert!(
        !to.is_quantized(),
        "copies into a quantized type are not covered, since encoders may round differently"
    );
    let pair = [from, to];
    let is_a_cast = pair.contains(&ElementType::I32) && pair.contains(&ElementType::F32);
    assert!(
        from == to || is_a_cast || !(from.is_integer() || to.is_integer()),
        "an integer type is copied only to itself, or between i32 and f32"
    );
}

/// Draws the input `name`, with values that the output's type has room for.
pub fn draw(inputs: &mut Inputs, name: &str) {
    let element = inputs.call.input(name).element;
    if let ElementType::Quantized(format) = element {
        // The scales of a real model's blocks are often subnormal in f16.
        let is_tiny = inputs.special && !inputs.passes_through_f16();
        // With less than this, a format of many levels would have scales that round to zero.
        let least = 16.0 * F16.ulp(0.0) * format.codec().largest_multiple();
        let scale = if is_tiny {
            least.max(1.0 / 4096.0) as f32
        } else {
            1.0
        };
        inputs.draw(name, Fill::Reals(OFF_CENTRE.map(|end| end * scale)));
        return;
    }
    let reach = match element.decoded_scalar() {
        ScalarType::I8 => 127.0,
        ScalarType::I16 => 32_767.0,
        ScalarType::I32 => 2e9,
        // The reference holds every integer up to here, and both of its words vary.
        ScalarType::I64 => 9e15,
        _ => 150.0,
    };
    let mut special = Vec::new();
    if inputs.special && !element.is_integer() && !inputs.call.output.element.is_integer() {
        special.extend([f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 0.0]);
    }
    inputs.fill(name, |rng: &mut Rng, _, row| {
        row.fill_with(|| rng.uniform(-reach..reach));
        sprinkle(rng, row, &special);
    });
}

/// Sets a `column` of a `row` of the type `to` to a `value` that is moved there.
#[inline(always)]
pub fn set(
    row: &mut ExpectedRow<'_>,
    column: usize,
    value: f64,
    to: ElementType,
    arithmetic: Arithmetic,
) {
    if to.is_integer() {
        row.set_within(column, value.trunc(), 0.0);
    } else if arithmetic.format.scalar == to.decoded_scalar() {
        // The store's own rounding is the only one.
        row.set_within(column, value, 0.0);
    } else {
        row.set(column, arithmetic.load(value));
    }
}
