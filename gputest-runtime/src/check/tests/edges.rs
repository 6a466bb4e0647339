//! What passes at the edges of each type, which random values seldom reach.

use super::*;

const EXACT: Tolerance = Tolerance::exact();

#[test]
fn an_integer_is_judged_against_a_reference_with_a_fraction() {
    let passing = |expected: f64, tolerance| -> Vec<i32> {
        (-9..=9)
            .filter(|&found| passes(expected, found, tolerance))
            .collect()
    };
    assert_eq!(passing(2.4, EXACT), [2]);
    assert_eq!(passing(-2.6, EXACT), [-3]);
    // Ties go to the even neighbour.
    assert_eq!(
        [2.5, 3.5, -2.5].map(|tie| passing(tie, EXACT)),
        [[2], [4], [-2]]
    );
    assert_eq!(passing(4.25, Tolerance::absolute(1.5)), [3, 4, 5]);
    assert_eq!(passing(-4.75, Tolerance::ulps(1)), [-5, -4]);
    for expected in [1e30, -1e300, f64::INFINITY, f64::NAN] {
        assert!(
            passing(expected, Tolerance::ulps(1)).is_empty(),
            "{expected}"
        );
    }
}

#[test]
fn signed_integers_are_near_across_zero_and_far_across_their_ends() {
    let one = Tolerance::ulps(1);
    assert!(passes(0i8, -1i8, one) && !passes(i8::MAX, i8::MIN, one));
    assert!(passes(0i64, -1i64, one) && !passes(i64::MAX, i64::MIN, one));
    assert!(!passes(0u32, u32::MAX, one));
}

#[test]
fn a_reference_just_past_a_tie_rounds_up_whatever_an_f32_would_keep_of_it() {
    let tie = 1.0 + 2f64.powi(-11);
    for quarters in 1..16 {
        let expected = tie + f64::from(quarters) * f64::from(f32::EPSILON) / 4.0;
        assert!(
            passes(expected, f16::from_bits(0x3c01), EXACT),
            "{quarters}"
        );
        assert!(!passes(expected, f16::ONE, EXACT), "{quarters}");
    }
}

#[test]
fn saturation_is_not_rounding() {
    assert!(passes(255.4, 255u8, EXACT) && !passes(256.0, 255u8, EXACT));
    assert!(passes(-0.4, 0u32, EXACT) && !passes(-1.0, 0u32, EXACT));
    assert!(!passes(1e300, u64::MAX, Tolerance::relative(0.5)));
}

#[test]
fn integers_that_an_f64_cannot_tell_apart_are_told_apart() {
    let large = 1i64 << 60;
    for (expected, found) in [
        (large, large + 1),
        (-large, -large - 1),
        (1 << 53, (1 << 53) + 1),
    ] {
        assert!(!passes(expected, found, EXACT) && passes(expected, found, Tolerance::ulps(1)));
        assert!(!passes(expected as f64, found, EXACT) && passes(expected as f64, expected, EXACT));
    }
    assert!(!passes(u64::MAX, u64::MAX - 1, EXACT));
}

#[test]
fn only_what_could_be_subnormal_may_flush() {
    fn check<T: Number>(least_normal: f64) {
        let zero = T::default();
        let flushing = EXACT.flushing();
        let subnormal = least_normal - T::ulp(least_normal);
        assert!(
            passes(T::nearest(subnormal), zero, flushing),
            "{}",
            T::TYPE_NAME
        );
        assert!(
            !passes(T::nearest(subnormal), zero, EXACT),
            "{}",
            T::TYPE_NAME
        );
        assert!(
            !passes(T::nearest(least_normal), zero, flushing),
            "{}",
            T::TYPE_NAME
        );
        assert!(passes(
            T::nearest(least_normal),
            zero,
            Tolerance::ulps(1).flushing()
        ));
    }
    check::<f16>(f16::MIN_POSITIVE.into());
    check::<bf16>(bf16::MIN_POSITIVE.into());
    check::<f32>(f32::MIN_POSITIVE.into());
    check::<f64>(f64::MIN_POSITIVE);
}

#[test]
fn zeros_are_told_apart_only_on_request() {
    for (expected, found) in [(0f32, -0f32), (-0.0, 0.0)] {
        assert!(passes(expected, found, EXACT));
        let signed = Tolerance::ulps(1).signed_zeros();
        let each = |_, into: &mut [Tolerance]| into.fill(signed);
        for bounds in [Bounds::Same(signed), Bounds::Each(&each)] {
            assert_eq!(
                judge(&[expected; 2], &[expected, found], bounds),
                (false, vec![1])
            );
        }
    }
}

#[test]
fn no_tolerance_lets_infinity_or_nan_pass_for_a_number() {
    let vast = Tolerance::absolute(f64::MAX) + Tolerance::relative(0.5);
    assert!(passes(f64::MAX, 0f64, vast));
    for found in [f64::INFINITY, f64::NAN] {
        assert!(!passes(f64::MAX, found, vast), "{found}");
        assert!(!passes(found, f64::MAX, vast), "{found}");
    }
}

#[test]
fn an_output_is_filled_with_whole_scalars_of_poison() {
    let half = f16::SCALAR_TYPE;
    let double = f64::SCALAR_TYPE;
    assert_eq!(Poison::First.fill(half, 3), [0xa5, 0x7f, 0xa5, 0x7f]);
    assert_eq!(
        Poison::Second.fill(double, 8),
        0xfff6_ffad_ffad_ffad_u64.to_le_bytes()
    );
    assert_eq!(Poison::Zeros.fill(half, 4), [0; 4]);
}

#[test]
fn a_layout_has_the_size_of_its_type_and_the_name_of_its_scalars() {
    let layouts = [
        Layout::of::<[f16; 3]>(),
        Layout::of::<[u8; 17]>(),
        Layout::of::<[[f64; 2]; 4]>(),
    ];
    assert_eq!(layouts.map(Layout::size), [6, 17, 64]);
    assert_eq!(
        layouts.map(|layout| layout.scalar.name()),
        ["f16", "u8", "f64"]
    );
}

#[test]
fn a_square_matrix_of_any_size_is_compared_as_numbers() {
    assert!(passes([[0f32; 2]; 2], [[-0f32; 2]; 2], EXACT));
    assert!(passes([[0f32; 3]; 3], [[-0f32; 3]; 3], EXACT));
    assert!(passes([[0f32; 4]; 4], [[-0f32; 4]; 4], EXACT));
    assert!(!passes([0f32; 17], [-0f32; 17], EXACT));
}

#[test]
fn an_alias_enables_what_its_type_needs_and_moves_no_line() {
    assert_eq!(f32::alias("T", "a\nb"), "a\nb\nalias T = f32;\n");
    assert_eq!(f16::alias("T", "a"), "enable f16; a\nalias T = f16;\n");
    let enable_f64 = crate::compat::ENABLE_F64;
    assert_eq!(
        f64::alias("T", "a"),
        format!("{enable_f64}a\nalias T = f64;\n")
    );
    assert_eq!(
        u16::alias("T", "a"),
        "enable wgpu_int16; a\nalias T = u16;\n"
    );
}
