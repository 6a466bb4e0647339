//! Results that a library has returned.

use gputest_runtime::prelude::*;

use crate::fails;

fn squares(len: usize) -> Vec<f32> {
    (1..=len).map(|index| (index * index) as f32).collect()
}

#[gputest(category("smoke"))]
fn host_values_get_a_full_report(gpu: &Gpu) {
    let check = |gpu: &Gpu, found: &[f32]| {
        gpu.host(found)
            .label("squares")
            .shape([8, 5])
            .assert_eq(squares(40));
    };
    check(gpu, &squares(40));

    let negated: Vec<f32> = squares(40).iter().map(|square| -square).collect();
    let parts = [
        "wrong value: result `squares` (f32[8, 5]): 40 of 40",
        "pattern:",
        "host.rs",
    ];
    fails(gpu, &parts, |gpu| check(gpu, &negated));
    let mut one_wrong = squares(40);
    one_wrong[39] = 7.0;
    fails(gpu, &["[7, 4] (index 39) expected 1600.0"], |gpu| {
        check(gpu, &one_wrong)
    });
    fails(gpu, &["do not make the shape"], |gpu| {
        check(gpu, &squares(39))
    });
    fails(gpu, &["has 0 elements, but 40 are expected"], |gpu| {
        gpu.host::<f32>(&[]).assert_eq(squares(40));
    });
}

#[gputest(category("smoke"))]
fn host_values_take_tolerances(gpu: &Gpu) {
    let off_by =
        |error: f32| -> Vec<f32> { squares(40).iter().map(|square| square + error).collect() };
    let same = |gpu: &Gpu, error| {
        gpu.host(&off_by(error))
            .assert_close(squares(40), Tolerance::absolute(0.25));
    };
    same(gpu, 0.25);
    fails(gpu, &["40 of 40"], |gpu| same(gpu, 0.5));

    let each = |gpu: &Gpu, error| {
        let tolerance = |index: usize| Tolerance::absolute(index as f64 / 8.0);
        gpu.host(&off_by(error))
            .assert_close_each(squares(40), tolerance);
    };
    each(gpu, 0.0);
    fails(gpu, &["4 of 40"], |gpu| each(gpu, 0.5));

    fails(gpu, &["a buffer of zeros would pass"], |gpu| {
        gpu.host(&squares(40))
            .assert_close(squares(40), Tolerance::absolute(1e4));
    });
    fails(gpu, &["are not numbers", "one member at a time"], |gpu| {
        gpu.host(&[1u128]).assert_close([1], Tolerance::ulps(1));
    });
}

#[gputest(category("smoke"))]
fn host_values_must_be_checked(gpu: &Gpu) {
    gpu.check(
        gpu.host(&[1u32, 2]).read() == [1, 2],
        "a read gives the values",
    );
    for len in [0, 3] {
        fails(gpu, &["test: result `lost` was never checked"], |gpu| {
            gpu.host(&[1u32]).assert_eq([1]);
            drop(gpu.host(&squares(len)).label("lost"));
        });
    }
    fails(gpu, &["checked nothing"], |gpu| {
        drop(gpu.host(&[1u32]).read())
    });
    fails(gpu, &["size 0"], |gpu| gpu.host(&[()]).assert_eq([()]));
}

#[gputest(category("smoke"))]
fn poison_does_not_pass_for_nan_on_the_host(gpu: &Gpu) {
    gpu.host(&[f32::NAN]).assert_eq([f32::NAN]);
    // These are the bits of poison in every run, so something has written them.
    gpu.host(&[0x7fa5_7fa5u32]).assert_eq([0x7fa5_7fa5]);
    fails(gpu, &["never written"], |gpu| {
        let never_written = gpu.scratch::<f32>(1).read();
        gpu.host(&never_written).assert_eq([f32::NAN]);
    });
}
