//! The documented rules of comparison, through the public API.

use gputest_runtime::prelude::*;

use crate::fails;

/// A subnormal number, which a device may flush to zero.
const SUBNORMAL: f32 = f32::MIN_POSITIVE / 4.0;

/// Asserts that `tolerance` accepts `right` for `expected`, and refuses `wrong`.
#[track_caller]
fn separates(gpu: &Gpu, tolerance: Tolerance, expected: f64, right: f32, wrong: f32) {
    gpu.in_out(&[right]).assert_close([expected], tolerance);
    fails(gpu, &["wrong value:"], |gpu| {
        gpu.in_out(&[wrong]).assert_close([expected], tolerance)
    });
}

#[gputest(category("smoke"))]
fn bounds(gpu: &Gpu) {
    crate::tests_the_comparison_alone(gpu);
    let ulps_from_one = |count: i32| f32::from_bits(1f32.to_bits().wrapping_add_signed(count));
    separates(gpu, Tolerance::exact(), 0.1, 0.1, 0.1f32.next_down());
    separates(
        gpu,
        Tolerance::ulps(2),
        1.0,
        ulps_from_one(2),
        ulps_from_one(3),
    );
    separates(
        gpu,
        Tolerance::ulps(2),
        1.0,
        ulps_from_one(-2),
        ulps_from_one(-3),
    );
    separates(gpu, Tolerance::absolute(0.5), 8.0, 8.5, 8.5f32.next_up());
    separates(
        gpu,
        Tolerance::relative(0.25),
        -8.0,
        -6.0,
        (-6f32).next_up(),
    );
    separates(
        gpu,
        Tolerance::absolute(1.0) + Tolerance::relative(0.25),
        8.0,
        11.0,
        11.001,
    );
    separates(
        gpu,
        Tolerance::sum::<f32>(1000, 1000.0),
        1000.0,
        1000.11,
        1000.13,
    );
}

#[gputest(category("smoke"))]
fn special_values(gpu: &Gpu) {
    crate::tests_the_comparison_alone(gpu);
    let loose = Tolerance::relative(0.5);
    let infinity = f32::INFINITY;
    separates(gpu, loose, f64::NAN, -f32::NAN, 0.0);
    separates(gpu, loose, 1.0, 1.0, f32::NAN);
    separates(gpu, loose, f64::INFINITY, infinity, f32::MAX);
    separates(gpu, loose, f64::INFINITY, infinity, -infinity);
    separates(gpu, loose, f32::MAX.into(), f32::MAX, infinity);
    // An expected value that overflows the type is its infinity.
    separates(gpu, Tolerance::exact(), 1e39, infinity, f32::MAX);
    separates(gpu, Tolerance::exact(), 0.0, -0.0, f32::from_bits(1));
    separates(gpu, Tolerance::exact().signed_zeros(), 0.0, 0.0, -0.0);
    separates(gpu, Tolerance::ulps(1), SUBNORMAL.into(), SUBNORMAL, 0.0);
    separates(
        gpu,
        Tolerance::ulps(1).flushing(),
        SUBNORMAL.into(),
        0.0,
        SUBNORMAL / 2.0,
    );
    separates(
        gpu,
        Tolerance::exact().flushing(),
        f32::MIN_POSITIVE.into(),
        f32::MIN_POSITIVE,
        0.0,
    );
}

#[gputest(category("smoke"))]
fn a_tolerance_for_each(gpu: &Gpu) {
    crate::tests_the_comparison_alone(gpu);
    let run = |gpu: &Gpu, found: [f32; 3]| {
        gpu.in_out(&found)
            .assert_close_each([10.0f32; 3], |i| Tolerance::absolute(i as f64));
    };
    run(gpu, [10.0, 11.0, 12.0]);
    fails(gpu, &["1 of 3", "tolerance: 1 absolute"], |gpu| {
        run(gpu, [10.0, 12.0, 11.0])
    });
}

#[gputest(category("smoke"))]
fn tolerances_that_judge_nothing_are_refused(gpu: &Gpu) {
    crate::tests_the_comparison_alone(gpu);
    let run = |gpu: &Gpu, tolerance: Tolerance, per_element: bool| {
        let y = gpu.in_out(&[0.5f32; 20]);
        if per_element {
            y.assert_close_each(y.host(), |_| tolerance);
        } else {
            y.assert_close(y.host(), tolerance);
        }
    };
    let refused = [
        (Tolerance::absolute(-1.0), "negative"),
        (Tolerance::relative(f64::NAN), "NaN"),
        (Tolerance::sum::<f16>(1024, 1.0), "infinite"),
        (Tolerance::relative(1.0), "as large as the expected value"),
        (Tolerance::ulps(1 << 23), "as large as the expected value"),
        (Tolerance::absolute(0.5), "zeros would pass"),
        (
            Tolerance::absolute(0.3) + Tolerance::relative(0.6),
            "zeros would pass",
        ),
    ];
    for per_element in [false, true] {
        run(gpu, Tolerance::absolute(0.4), per_element);
        for (tolerance, why) in refused {
            fails(gpu, &["test:", "is refused", why], |gpu| {
                run(gpu, tolerance, per_element)
            });
        }
    }
    let integers = |gpu: &Gpu, ulps: u32| {
        gpu.in_out(&[100u32; 20])
            .assert_close([100u32; 20], Tolerance::ulps(ulps));
    };
    integers(gpu, 99);
    fails(gpu, &["test:", "zeros would pass"], |gpu| {
        integers(gpu, 100)
    });
    // Where zeros are expected, it is no fault of the tolerance that zeros would pass.
    gpu.in_out(&[1e-9f32; 20])
        .assert_close([0f32; 20], Tolerance::absolute(1e-6));
}
