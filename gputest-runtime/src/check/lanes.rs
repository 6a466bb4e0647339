//! The quickest rules, for a block of `f32` under one tolerance, and for floats under derived bounds.
//! They judge four values at a time, and pass nothing that [`Judge::accepts`](super::Judge::accepts) fails.
//!
//! The vectors are spelled out, since a test's profile seldom lets the compiler make its own.

use half::{bf16, f16};
use wide::{f32x4, f64x4};

use super::derived::DerivedBounds;
use super::number::Number;
use super::scalar_type::ScalarType;
use super::tolerance::Tolerance;
use super::values::Values;

/// A result that is within this many gaps of the expected value is that value, rounded.
pub(super) const JUST_UNDER_HALF: f64 = 0.4999;

/// Each part of the tolerance is narrowed by this, which outweighs all the rounding here.
const NARROWING: f64 = 1.0 - 1.0 / (1 << 20) as f64;

/// Each part is held under this, so that it stays finite as an `f32`.
const LARGEST_PART: f64 = 1e30;

/// An allowance below this may have lost its precision, and only an equal value passes under it.
const LEAST_ALLOWANCE: f32 = 1e-30;

/// A tolerance as `absolute + relative * |x| + per_binade * (the power of two below |x|)`.
#[derive(Clone, Copy)]
struct Limit {
    absolute: f32x4,
    relative: f32x4,
    per_binade: f32x4,
}

/// Whether every value is plainly right. It may say no although all are right.
pub(super) fn all_pass(expected: Values<'_>, found: Values<'_>, tolerance: Tolerance) -> bool {
    let (found_lanes, rest) = found.bytes.as_chunks::<16>();
    if found.scalar != ScalarType::F32 || !rest.is_empty() {
        return false;
    }
    if expected.scalar == ScalarType::F32 {
        let limit = Limit::new(tolerance, 0.0);
        return limit.holds(
            expected.bytes.as_chunks::<16>().0,
            bytemuck::cast,
            found_lanes,
        );
    }
    // Rounding an expected value moves it by up to half the gap above it, which can be a whole gap below.
    let limit = Limit::new(tolerance, 1.0);
    let narrow = |bytes: [u8; 32]| {
        let [a, b, c, d]: [f64; 4] = bytemuck::cast(bytes);
        f32x4::from_array([a as f32, b as f32, c as f32, d as f32])
    };
    limit.holds(expected.bytes.as_chunks::<32>().0, narrow, found_lanes)
}

impl Limit {
    fn new(tolerance: Tolerance, lost_ulps: f64) -> Self {
        let part = |size: f64| f32x4::splat(size.min(LARGEST_PART) as f32);
        let ulps = tolerance.ulps * NARROWING - lost_ulps / NARROWING;
        Self {
            absolute: part(tolerance.absolute * NARROWING),
            relative: part(tolerance.relative * NARROWING),
            per_binade: part(ulps * f64::from(f32::EPSILON)),
        }
    }

    /// It has no branch and no iterator, which the lower levels of optimisation would not remove.
    #[inline(always)]
    fn holds<E: Copy>(
        self,
        expected: &[E],
        lanes: impl Fn(E) -> f32x4,
        found: &[[u8; 16]],
    ) -> bool {
        let expected = &expected[..found.len()];
        let exponent_bits = f32x4::splat(f32::INFINITY);
        let largest = f32x4::splat(f32::MAX);
        let mut all = f32x4::splat(f32::from_bits(u32::MAX));
        let mut index = 0;
        while index < found.len() {
            let wanted = lanes(expected[index]);
            let error = (bytemuck::cast::<_, f32x4>(found[index]) - wanted).abs();
            let magnitude = wanted.abs();
            // A step towards zero gives a power of two the narrower of its gaps.
            let binade = (magnitude * f32x4::splat(1f32.next_down())) & exponent_bits;
            let allowance = self.absolute + self.relative * magnitude + self.per_binade * binade;
            let is_sound =
                allowance.simd_ge(f32x4::splat(LEAST_ALLOWANCE)) & allowance.simd_le(largest);
            // An unsound allowance becomes zero. The error of a NaN or an infinity is never under any.
            all &= error.simd_le(allowance & is_sound);
            index += 1;
        }
        all.all()
    }
}

/// Like [`all_pass`], for the values from the index `first` of a buffer with these `bounds`.
pub(super) fn all_within(
    expected: Values<'_>,
    found: Values<'_>,
    bounds: &DerivedBounds<'_>,
    first: usize,
) -> bool {
    let is_plain = Tolerance::ulps(bounds.store_ulps).is_plain(found.scalar.spacing())
        && bounds.error_weight >= 0.0;
    if !is_plain || expected.scalar != ScalarType::F64 || !found.len().is_multiple_of(4) {
        return false;
    }
    let bounds = DerivedBounds {
        errors: &bounds.errors[first..],
        ..*bounds
    };
    match found.scalar {
        ScalarType::F32 => each_within(expected, found, f32::from_le_bytes, bounds),
        ScalarType::F16 => each_within(expected, found, f16::from_le_bytes, bounds),
        ScalarType::Bf16 => each_within(expected, found, bf16::from_le_bytes, bounds),
        _ => false,
    }
}

#[inline(always)]
fn each_within<T: Number, const SIZE: usize>(
    expected: Values<'_>,
    found: Values<'_>,
    decode: impl Fn([u8; SIZE]) -> T + Copy,
    bounds: DerivedBounds<'_>,
) -> bool {
    let found = fours(found);
    let expected = &fours(expected)[..found.len()];
    let errors = &bounds.errors.as_chunks::<4>().0[..found.len()];
    let spacing = const { T::SCALAR_TYPE.spacing() };
    let exponent_bits = f64x4::splat(f64::INFINITY);
    let mut all = f64x4::splat(f64::from_bits(u64::MAX));
    let mut index = 0;
    while index < found.len() {
        let wanted = widen(expected[index], f64::from_le_bytes);
        let miss = (widen(found[index], decode) - wanted).abs();
        let binade = (wanted * f64x4::splat(const { 1f64.next_down() })) & exponent_bits;
        let gap = (binade * f64x4::splat(spacing.epsilon)).fast_max(f64x4::splat(spacing.least));

        let error = widen(errors[index], |error| error);
        let of_the_error = error * f64x4::splat(bounds.error_weight);
        let of_the_store = (gap * f64x4::splat(bounds.store_ulps)) & error.simd_gt(f64x4::ZERO);
        let limit = (of_the_error + of_the_store).fast_max(gap * f64x4::splat(JUST_UNDER_HALF));
        let is_sound = error.simd_ge(f64x4::ZERO) & of_the_error.simd_lt(exponent_bits);
        // A difference, since infinity would be no greater than itself.
        all &= (limit - miss).simd_ge(f64x4::ZERO) & is_sound;
        index += 1;
    }
    all.all()
}

/// The bytes of each value, four values at a time.
#[inline(always)]
fn fours<const SIZE: usize>(values: Values<'_>) -> &[[[u8; SIZE]; 4]] {
    values.bytes.as_chunks().0.as_chunks().0
}

/// A cast of all four at once would check its alignment in a call, wherever debug assertions are on.
#[inline(always)]
fn widen<B, T: Number>([a, b, c, d]: [B; 4], decode: impl Fn(B) -> T) -> f64x4 {
    f64x4::from_array([
        decode(a).widen(),
        decode(b).widen(),
        decode(c).widen(),
        decode(d).widen(),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::{Bounds, Judge, Layout, Rng};

    /// A magnitude of any size, often a power of two or next to one.
    fn any_value(rng: &mut Rng) -> f64 {
        let exponent = (rng.below(290) as i32) - 155;
        let fraction = [0.0, 1e-8, -1e-8, -4e-8, rng.uniform(0.0..1.0)][rng.below(5)];
        let sign = [1.0, -1.0][rng.below(2)];
        sign * 2f64.powi(exponent) * (1.0 + fraction)
    }

    #[test]
    fn it_passes_much_and_nothing_that_the_rule_fails() {
        let mut rng = Rng::new(1);
        let mut passed = 0;
        let mut near_misses = 0;
        for _ in 0..400_000 {
            let wide = any_value(&mut rng);
            let steps = 1 << rng.below(12);
            let tolerance = [
                Tolerance::ulps(rng.below(2 * steps) as f64 / 2.0),
                Tolerance::relative(rng.below(steps) as f64 * 1.2e-7),
                Tolerance::absolute(wide.abs() * rng.below(steps) as f64 * 1.2e-7),
                Tolerance::absolute(any_value(&mut rng).abs()),
            ][rng.below(4)];
            let offset = rng.below(2 * steps + 1) as i32 - steps as i32;
            let found = f32::from_bits((wide as f32).to_bits().wrapping_add_signed(offset));
            let singles = [wide as f32; 4];
            let doubles = [wide; 4];
            for expected in [Values::of(&singles), Values::of(&doubles)] {
                let judge = Judge {
                    layout: Layout::of::<f32>(),
                    expected,
                    bounds: Bounds::Same(tolerance),
                    origin: 0,
                };
                let is_right = judge.accepts(0, found.to_bits().into());
                let passes = all_pass(expected, Values::of(&[found; 4]), tolerance);
                assert!(is_right || !passes, "{wide:e} {found:e} {tolerance}");
                passed += usize::from(passes && offset != 0);
                near_misses += usize::from(!is_right);
            }
        }
        assert!(
            passed > 100_000 && near_misses > 100_000,
            "{passed} {near_misses}"
        );
    }

    /// Tries values at about the edge of their bounds, in each lane in turn.
    fn holds_derived_bounds_to_the_rule<T: Number>() {
        let mut rng = Rng::new(2);
        let mut passed = 0;
        let mut refused = 0;
        for round in 0..60_000 {
            let ordinary = rng.uniform(-4.0..4.0);
            let extreme = any_value(&mut rng);
            let wide = [ordinary, extreme, extreme, 0.0, f64::INFINITY, f64::NAN][rng.below(6)];
            let gap = T::ulp(wide);
            let usual = (gap * rng.uniform(0.0..3.0)) as f32;
            let error = [usual, usual, usual, 0.0, -usual, f32::INFINITY, f32::NAN][rng.below(7)];
            let near = T::nearest(wide + gap * rng.uniform(-5.0..5.0));
            let special = T::nearest([f64::INFINITY, f64::NAN, 0.0][rng.below(3)]);
            let value = [near, near, near, special][rng.below(4)];

            let lane = round % 8;
            let mut expected = [1f64; 8];
            let mut found = [T::nearest(1.0); 8];
            // The block starts at index 3 of its buffer.
            let mut errors = [0f32; 11];
            expected[lane] = wide;
            found[lane] = value;
            errors[3 + lane] = error;
            let bounds = DerivedBounds {
                errors: &errors,
                error_weight: [1.0, 2.0][rng.below(2)],
                store_ulps: [1.0, 0.5][rng.below(2)],
            };
            let judge = Judge {
                layout: Layout::of::<T>(),
                expected: Values::of(&expected),
                bounds: Bounds::Derived(&bounds),
                origin: 3,
            };
            let found = Values::of(&found);
            let is_right = judge.accepts(lane, found.bits(lane));
            let passes = all_within(judge.expected, found, &bounds, 3);
            assert!(is_right || !passes, "{wide:e} {value:?} {error:e}");
            assert_eq!(
                judge.passes(found),
                is_right,
                "{wide:e} {value:?} {error:e}"
            );
            passed += usize::from(passes && value != T::nearest(wide));
            refused += usize::from(!is_right);
        }
        assert!(passed > 2000 && refused > 2000, "{passed} {refused}");
    }

    #[test]
    fn derived_bounds_pass_much_and_nothing_that_the_rule_fails() {
        holds_derived_bounds_to_the_rule::<f32>();
        holds_derived_bounds_to_the_rule::<f16>();
        holds_derived_bounds_to_the_rule::<bf16>();
    }

    #[test]
    fn one_wrong_lane_fails_its_block() {
        let expected = [1f32; 8];
        let passes =
            |found: &[f32]| all_pass(Values::of(&expected), Values::of(found), Tolerance::ulps(4));
        assert!(passes(&[1f32.next_up(); 8]));
        for index in 0..expected.len() {
            for wrong in [1.001, f32::NAN, f32::INFINITY] {
                let mut found = expected;
                found[index] = wrong;
                assert!(!passes(&found));
            }
        }
    }
}
