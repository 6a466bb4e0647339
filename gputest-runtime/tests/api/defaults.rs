//! The checks that every case gets.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gputest_runtime::prelude::*;

use crate::{COPY, copy, fails};

/// An output of `len` elements, whose first ones are a copy of `values` and the rest unwritten.
fn copied<T: Element>(gpu: &Gpu, values: &[T], len: usize) -> Output<T> {
    let y = gpu.output::<T>(len);
    copy(gpu, &gpu.input(values), &y);
    y
}

/// What an output holds before it is written. It is another value when a case is run again.
fn poison<T: Element>(gpu: &Gpu) -> T {
    gpu.scratch::<T>(1).read()[0]
}

#[gputest(
    T = [f16, bf16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64],
    category("smoke", if size_of::<T>() == 4),
)]
fn unwritten_elements<T: Number>(gpu: &Gpu) {
    let ones = [T::nearest(1.0); 12];
    copied(gpu, &ones, 12).assert_eq(ones);
    let parts = ["wrong value:", "4 of 12", "first:    [8]", "never written"];
    fails(gpu, &parts, |gpu| {
        copied(gpu, &ones[..8], 12).assert_eq(ones)
    });
    fails(gpu, &parts, |gpu| {
        gpu.check(copied(gpu, &ones[..8], 12).read().len() == 12, "unseen")
    });
}

#[gputest(T = [f16, bf16, f32, f64], category("smoke", if size_of::<T>() == 4))]
fn poison_is_no_expected_nan<T: Number>(gpu: &Gpu) {
    let nans = [T::nearest(f64::NAN); 4];
    copied(gpu, &nans, 4).assert_eq(nans);
    fails(gpu, &["2 of 4", "never written"], |gpu| {
        copied(gpu, &nans[..2], 4).assert_eq(nans)
    });
}

#[gputest(category("smoke"))]
fn a_result_may_equal_poison(gpu: &Gpu) {
    // Whichever value the poison is, it is among these.
    let every_byte: Vec<u8> = (0..=255).collect();
    copied(gpu, &every_byte, 256).assert_eq(&every_byte);
    let every_half: Vec<_> = (0..=u16::MAX).map(f16::from_bits).collect();
    gpu.check(
        copied(gpu, &every_half, 1 << 16).read().len() == 1 << 16,
        "all came back",
    );
    // Expecting poison is no way round the check.
    fails(gpu, &["first:    [1]", "never written"], |gpu| {
        copied(gpu, &[1u32], 2).assert_eq([1, poison(gpu)]);
    });
}

#[gputest(category("smoke"))]
fn inputs_stay_unchanged(gpu: &Gpu) {
    let overwrite = |gpu: &Gpu, value: f32, check_first: bool| {
        let x = gpu.input(&[0.0f32, 0.0]).label("weights");
        if check_first {
            copied(gpu, &[1], 1).assert_eq([1]);
        }
        copy(gpu, &gpu.input(&[0.0, value]), &x);
        // An input must be verified even after the test has let go of it.
        drop(x);
        if !check_first {
            copied(gpu, &[1], 1).assert_eq([1]);
        }
    };
    for check_first in [false, true] {
        // Inputs are compared as bits, so 0.0 is no change and -0.0 is one.
        overwrite(gpu, 0.0, check_first);
        let parts = [
            "wrong value:",
            "input `weights` was modified",
            "[1] was 0.0",
            "is -0.0",
        ];
        fails(gpu, &parts, |gpu| overwrite(gpu, -0.0, check_first));
    }
}

#[gputest(category("smoke"))]
fn results_must_be_checked(gpu: &Gpu) {
    let beside_a_check = |gpu: &Gpu, make: &dyn Fn(&Gpu)| {
        make(gpu);
        copied(gpu, &[1], 1).assert_eq([1]);
    };
    // Neither a scratch buffer nor an empty output needs a check.
    beside_a_check(gpu, &|gpu| {
        let _scratch = gpu.scratch::<u32>(4);
        let _empty = gpu.output::<u32>(0);
    });
    let parts = ["test:", "never checked", "defaults.rs"];
    fails(gpu, &parts, |gpu| {
        beside_a_check(gpu, &|gpu| {
            let _unchecked = copied(gpu, &[1], 1);
        })
    });
    fails(gpu, &parts, |gpu| {
        beside_a_check(gpu, &|gpu| {
            let _unchecked = gpu.in_out(&[1]);
        })
    });
}

#[gputest(category("smoke"))]
fn something_must_be_checked(gpu: &Gpu) {
    gpu.check(copied(gpu, &[1], 1).read() == [1], "the copy is right");
    let parts = ["test:", "checked nothing"];
    fails(gpu, &parts, |_| ());
    fails(gpu, &parts, |gpu| {
        let _unchecked = copied(gpu, &[1], 1).read();
    });
    fails(gpu, &parts, |gpu| {
        copied::<u32>(gpu, &[], 0).assert_eq([0u32; 0])
    });
    fails(gpu, &["wrong value: 2 is odd"], |gpu| {
        gpu.check(false, format_args!("{} is odd", 2))
    });
}

#[gputest(n = [0usize, 3, 1024, 2049], category("smoke", if n == 3))]
fn lengths_must_match(gpu: &Gpu, n: usize) {
    crate::tests_the_comparison_alone(gpu);
    // A filter hides an iterator's length.
    let uncounted = |count| std::iter::repeat_n(1, count).filter(|_| true);
    let ones = |gpu: &Gpu| gpu.in_out(&vec![1; n]);
    ones(gpu).assert_eq(uncounted(n));
    let parts = ["test:", "a length mismatch"];
    let mut wrong_counts = Vec::new();
    if n > 0 {
        wrong_counts.push(n - 1);
    }
    wrong_counts.push(n + 1);
    for count in wrong_counts {
        fails(gpu, &parts, |gpu| ones(gpu).assert_eq(vec![1; count]));
        fails(gpu, &parts, |gpu| ones(gpu).assert_eq(uncounted(count)));
    }
    fails(gpu, &parts, |gpu| ones(gpu).assert_eq(std::iter::repeat(1)));
}

#[gputest(category("smoke"))]
fn failures_cannot_be_swallowed(gpu: &Gpu) {
    let caught = |gpu: &Gpu, expected: u32| {
        let check = || copied(gpu, &[1u32], 1).assert_eq([expected]);
        let _ignored = catch_unwind(AssertUnwindSafe(check));
    };
    let in_a_thread = |gpu: &Gpu, expected: u32| {
        let y = copied(gpu, &[1u32], 1);
        let thread = std::thread::spawn(move || y.assert_eq([expected]));
        let _ignored = thread.join();
    };
    for run in [&caught as &dyn Fn(&Gpu, u32), &in_a_thread] {
        run(gpu, 1);
        fails(gpu, &["wrong value:", "expected 2"], |gpu| run(gpu, 2));
    }
    fails(gpu, &["test:", "no reference", "defaults.rs"], |_| {
        panic!("no reference")
    });
}

#[gputest(category("smoke"))]
fn must_fail_must_fail(gpu: &Gpu) {
    fails(gpu, &["test:", "was not caught"], |gpu| {
        let _ = gpu.must_fail(|gpu| copied(gpu, &[1], 1).assert_eq([1]));
    });
}

#[gputest(category("smoke"))]
fn a_missing_dispatch_is_named(gpu: &Gpu) {
    let run = |gpu: &Gpu, workgroups: Option<u32>| {
        let y = gpu.output::<u32>(1);
        let kernel = gpu.kernel(COPY).bind(&gpu.input(&[1u32])).bind(&y);
        if let Some(count) = workgroups {
            kernel.dispatch([count, 1, 1]);
        }
        y.assert_eq([1]);
    };
    run(gpu, Some(1));
    fails(gpu, &["no workgroups"], |gpu| run(gpu, Some(0)));
    fails(gpu, &["no dispatch had this buffer"], |gpu| run(gpu, None));
}
