//! Each warning, beside a sound test that differs from it in one way.

use super::*;
use crate::{Tolerance, Warning};

const SUM: &str = "
    @group(0) @binding(0) var<storage, read> x: array<f32>;
    @group(0) @binding(1) var<storage, read_write> sum: f32;
    override DROPPED: u32 = 0xffffffffu;
    var<workgroup> partial: array<f32, 256>;
    @compute @workgroup_size(256) fn main(@builtin(local_invocation_index) lane: u32) {
        for (var i = lane; i < arrayLength(&x); i += 256u) {
            partial[lane] += select(x[i], 0.0, i == DROPPED);
        }
        workgroupBarrier();
        if lane == 0u {
            var total = 0.0;
            for (var i = 0u; i < 256u; i++) { total += partial[i]; }
            sum = total;
        }
    }";

fn check_sum(gpu: &Gpu, terms: &[f32], dropped: u32, tolerance: impl Fn(f64) -> Tolerance) {
    let sum = gpu.output::<f32>(1);
    let kernel = gpu.kernel(SUM).constant("DROPPED", dropped);
    kernel
        .bind(&gpu.input(terms))
        .bind(&sum)
        .dispatch([1, 1, 1]);
    let terms = terms.iter().map(|&term| f64::from(term));
    sum.assert_close(
        [terms.clone().sum::<f64>()],
        tolerance(terms.map(f64::abs).sum()),
    );
}

fn random_sum(gpu: &Gpu, n: usize, least: f64) {
    let terms = gpu.rng().values(n, least..1.0);
    check_sum(gpu, &terms, u32::MAX, |magnitude| {
        Tolerance::sum::<f32>(n, magnitude)
    });
}

fn exact_sum(gpu: &Gpu, n: usize, dropped: u32) {
    check_sum(gpu, &gpu.rng().summands(n, n), dropped, |_| {
        Tolerance::exact()
    });
}

#[test]
fn a_long_sum_needs_an_exact_check() {
    let session = &mut open();
    assert_clean(&run(session, |gpu| random_sum(gpu, 2000, 0.0)));
    let zeros = run(session, |gpu| random_sum(gpu, 1 << 18, -1.0));
    assert_warns(&zeros, "weak-check", "would also pass zeros");
    let term = run(session, |gpu| random_sum(gpu, 4097, 0.0));
    assert_warns(&term, "weak-check", "as large as a term");
    assert_clean(&run(session, |gpu| {
        random_sum(gpu, 4097, 0.0);
        exact_sum(gpu, 4097, u32::MAX);
    }));
    let at_another_size = run(session, |gpu| {
        random_sum(gpu, 4097, 0.0);
        exact_sum(gpu, 64, u32::MAX);
    });
    assert_warns(&at_another_size, "weak-check", "as large as a term");
    let one_long_row = run(session, |gpu| {
        let x = gpu.input(&[1e4f32, 2e4]);
        let y = gpu.output::<f32>(2);
        each_element(gpu, "f32", "y[i] = x[i];")
            .bind(&x)
            .bind(&y)
            .dispatch([1, 1, 1]);
        y.assert_close_each(x.host(), |row| {
            Tolerance::sum::<f32>([10, 20_000][row], 2e4)
        });
    });
    assert_warns(&one_long_row, "weak-check", "as large as a term");
}

#[test]
fn an_exact_sum_misses_no_term_of_a_million() {
    let session = &mut open();
    assert_clean(&run(session, |gpu| exact_sum(gpu, 1_000_000, u32::MAX)));
    for dropped in [0, 654_321, 999_999] {
        let outcome = run(session, |gpu| exact_sum(gpu, 1_000_000, dropped));
        assert_fails(&outcome, FailureKind::WrongValue, "1 of 1");
    }
}

#[test]
fn a_few_results_may_be_zero_or_unchanged() {
    let session = &mut open();
    let relu_in_place = |data: &[f32]| {
        let data = data.to_vec();
        move |gpu: &Gpu| {
            let y = gpu.in_out(&data);
            let kernel = each_element(gpu, "f32", "y[i] = max(y[i], x[0]);");
            kernel
                .bind(&gpu.input(&[0f32]))
                .bind(&y)
                .dispatch([1, 1, 1]);
            y.assert_close(data.iter().map(|x| x.max(0.0)), Tolerance::absolute(1e-6));
        }
    };
    let positive: Vec<f32> = (1..=16u8).map(f32::from).collect();
    for sound in [&[-1.0][..], &[1.0], &[-1.0; 15], &positive[..15]] {
        assert_clean(&run(session, relu_in_place(sound)));
    }
    assert_warns(
        &run(session, relu_in_place(&[-1.0; 16])),
        "weak-check",
        "is 0.0, so",
    );
    assert_warns(
        &run(session, relu_in_place(&positive)),
        "weak-check",
        "values already",
    );
}

#[test]
fn one_result_that_is_small_by_chance_is_tried_on_other_data() {
    let mut session = open();
    let mut warnings = |statement: &str| {
        let softplus = |gpu: &Gpu| {
            let x = gpu.random::<f32>(1, -20.0..20.0);
            let y = gpu.output::<f32>(1);
            each_element(gpu, "f32", statement)
                .bind(&x)
                .bind(&y)
                .dispatch([1, 1, 1]);
            y.assert_close(
                [f64::from(x.host()[0]).exp().ln_1p()],
                Tolerance::absolute(1e-4),
            );
        };
        let outcomes = (0..40).map(|seed| {
            run_as(
                &mut session,
                &CaseRun { seed, ..PLAIN },
                &Requirements::new(),
                &softplus,
            )
        });
        let passes = outcomes.filter(|outcome| outcome.failure.is_none());
        Vec::from_iter(passes.map(|outcome| outcome.warnings.len()))
    };
    assert_eq!(warnings("y[i] = log(1.0 + exp(x[i]));"), [0; 40]);
    let of_zeros = warnings("y[i] = 0.0 * x[i];");
    assert!(
        !of_zeros.is_empty() && !of_zeros.contains(&0),
        "{of_zeros:?}"
    );
}

#[test]
fn a_tolerance_must_not_swallow_an_update_or_the_spread() {
    let session = &mut open();
    let descend = |error: f64| {
        move |gpu: &Gpu| {
            let slope = gpu.random::<f32>(1000, -1.0..1.0);
            let y = gpu.in_out(&gpu.rng().values::<f32>(1000, -1.0..1.0));
            let kernel = each_element(gpu, "f32", "y[i] -= 1e-4 * x[i];");
            kernel.bind(&slope).bind(&y).dispatch([16, 1, 1]);
            let expected = y
                .host()
                .iter()
                .zip(slope.host())
                .map(|(y, slope)| y - 1e-4 * slope);
            y.assert_close(expected, Tolerance::absolute(error));
        }
    };
    assert_clean(&run(session, descend(1e-6)));
    assert_warns(
        &run(session, descend(2e-4)),
        "weak-check",
        "a kernel that changes nothing",
    );

    let cluster = |fraction: f64| {
        move |gpu: &Gpu| {
            let x = gpu.random::<f32>(1000, 1000.0..1001.0);
            let y = gpu.output::<f32>(1000);
            each_element(gpu, "f32", "y[i] = x[i];")
                .bind(&x)
                .bind(&y)
                .dispatch([16, 1, 1]);
            y.assert_close_each(x.host(), |_| Tolerance::relative(fraction));
        }
    };
    assert_clean(&run(session, cluster(4e-4)));
    assert_warns(
        &run(session, cluster(6e-4)),
        "weak-check",
        "the constant 1000.",
    );
}

#[test]
fn expected_values_must_vary() {
    fn copies<T: crate::Element>(values: Vec<T>) -> impl Fn(&Gpu) {
        move |gpu| {
            let y = gpu.output::<T>(values.len());
            let kernel = each_element(gpu, "u32", "y[i] = x[i];");
            kernel
                .bind(&gpu.input(&values))
                .bind(&y)
                .dispatch([64, 1, 1]);
            y.assert_eq(&values);
        }
    }
    let session = &mut open();
    assert_warns(
        &run(session, copies(vec![f32::NAN; 1000])),
        "weak-check",
        "is NaN",
    );
    assert_warns(
        &run(session, copies(vec![[1u32, 2]; 16])),
        "weak-check",
        "is [1, 2]",
    );
    assert_clean(&run(session, copies(vec![[1u32, 2]; 15])));
    // One other value is enough, wherever it lies and however little it differs.
    for place in [0, 256, 999] {
        let mut wide = vec![u64::MAX; 1000];
        wide[place] -= 1;
        assert_clean(&run(session, copies(wide)));
        let mut floats = vec![f32::NAN; 1000];
        floats[place] = 1.0;
        assert_clean(&run(session, copies(floats)));
    }
}

#[test]
fn the_slices_of_a_buffer_are_judged_together() {
    let session = &mut open();
    let rows = |checked: usize| {
        move |gpu: &Gpu| {
            let x = gpu.input(&[vec![0; 32], (0..32u32).collect()].concat());
            let y = gpu.output::<u32>(64);
            each_element(gpu, "u32", "y[i] = x[i];")
                .bind(&x)
                .bind(&y)
                .dispatch([1, 1, 1]);
            for row in 0..checked {
                let row = 32 * row..32 * (row + 1);
                y.slice(row.clone()).assert_eq(&x.host()[row]);
            }
            y.slice(..0).assert_eq(&x.host()[..0]);
            copy(gpu);
        }
    };
    assert_clean(&run(session, rows(2)));
    assert_warns(&run(session, rows(1)), "weak-check", "is 0, so");
    assert_warns(
        &run(session, rows(0)),
        "unchecked-result",
        "only an empty slice",
    );
}

#[test]
fn a_checked_buffer_must_have_had_a_writer() {
    let session = &mut open();
    let unbound = run(session, |gpu| {
        gpu.in_out(&[1u32, 2, 3]).assert_eq([1, 2, 3])
    });
    assert_warns(&unbound, "weak-check", "no kernel could have written it");
    let only_read = run(session, |gpu| {
        gpu.check(gpu.in_out(&[1u32]).read() == [1], "it is 1")
    });
    assert_warns(&only_read, "weak-check", "no kernel could have written it");
    let unbound = run(session, |gpu| {
        gpu.output::<u32>(2).slice(..0).assert_eq([0; 0]);
        copy(gpu);
    });
    assert_warns(&unbound, "unchecked-result", "only an empty slice");
}

/// Writes `x + offset` to `y`, with a kernel or as a library would.
fn add(gpu: &Gpu, through_queue: bool, x: &[u32], offset: u32, y: &crate::Output<u32>) {
    let sums: Vec<u32> = x.iter().map(|x| x + offset).collect();
    if through_queue {
        gpu.queue()
            .write_buffer(y.buffer(), 0, bytemuck::cast_slice(&sums));
    } else {
        let kernel = each_element(gpu, "u32", "y[i] = x[i];");
        kernel.bind(&gpu.input(&sums)).bind(y).dispatch([1, 1, 1]);
    }
}

#[test]
fn an_output_that_is_written_again_must_change_and_be_checked_again() {
    let session = &mut open();
    type Check = fn(&Gpu, &crate::Output<u32>, [u32; 3]);
    let whole: Check = |_, y, expected| y.assert_eq(expected);
    let sliced: Check = |_, y, expected| y.slice(..2).assert_eq(&expected[..2]);
    let read: Check = |gpu, y, expected| gpu.check(y.read() == expected, "they differ");
    for through_queue in [false, true] {
        for check in [whole, sliced, read] {
            let twice = |second_offset: u32, is_checked: bool| {
                move |gpu: &Gpu| {
                    let x = [1, 2, 3];
                    let y = gpu.output::<u32>(3);
                    add(gpu, through_queue, &x, 0, &y);
                    check(gpu, &y, x);
                    // A second look is no second round.
                    read(gpu, &y, x);
                    add(gpu, through_queue, &x, second_offset, &y);
                    if is_checked {
                        check(gpu, &y, x.map(|x| x + second_offset));
                    }
                    // The buffer is dropped, and let go of when the next is made.
                    drop(y);
                    gpu.check(gpu.input(&[0u32]).len() == 1, "it has one element");
                }
            };
            assert_clean(&run(session, twice(1, true)));
            assert_clean(&run(session, twice(0, false)));
            assert_warns(
                &run(session, twice(0, true)),
                "weak-check",
                "poisoned only once",
            );
            assert_warns(
                &run(session, twice(1, false)),
                "unchecked-result",
                "after its last check",
            );
        }
    }
    // What a library wrote is read for a reference, handed to it again, and compared once.
    assert_clean(&run(session, |gpu| {
        let y = gpu.output::<u32>(3);
        add(gpu, true, &[1, 2, 3], 0, &y);
        assert_eq!(y.read().len() as u64 * 4, y.buffer().size());
        y.assert_eq([1, 2, 3]);
    }));
}

#[test]
fn a_library_that_keeps_the_buffer_is_followed_too() {
    let session = &mut open();
    let twice = |second: u32, is_checked: bool| {
        move |gpu: &Gpu| {
            let y = gpu.output::<u32>(1);
            let kept = y.buffer().clone();
            gpu.queue().write_buffer(&kept, 0, &1u32.to_le_bytes());
            y.assert_eq([1]);
            gpu.queue().write_buffer(&kept, 0, &second.to_le_bytes());
            if is_checked {
                y.assert_eq([second]);
            }
        }
    };
    assert_clean(&run(session, twice(2, true)));
    assert_warns(
        &run(session, twice(1, true)),
        "weak-check",
        "poisoned only once",
    );
    assert_warns(
        &run(session, twice(2, false)),
        "unchecked-result",
        "after its last check",
    );
}

#[test]
fn an_oracle_is_not_given_nan_unawares() {
    let session = &mut open();
    let read_copy_of = |first: f32| {
        move |gpu: &Gpu| {
            let x = gpu.input(&[first, 2.0]);
            let y = gpu.output::<f32>(2);
            each_element(gpu, "f32", "y[i] = x[i];")
                .bind(&x)
                .bind(&y)
                .dispatch([1, 1, 1]);
            gpu.check(y.read()[1] == 2.0, "the second is copied");
        }
    };
    assert_clean(&run(session, read_copy_of(f32::INFINITY)));
    assert_clean(&run(session, read_copy_of(f32::NAN)));
    let from_poison = run(session, |gpu| {
        let y = gpu.output::<f32>(2);
        let kernel = each_element(gpu, "f32", "y[i] = 2.0 * x[i];");
        kernel
            .bind(&gpu.scratch::<f32>(2))
            .bind(&y)
            .dispatch([1, 1, 1]);
        gpu.check(
            y.read().into_iter().fold(0.0, f32::max) < 1e-6,
            "all are small",
        );
    });
    assert_warns(&from_poison, "nan-in-read", "output `y` gave NaN");
}

#[test]
fn a_panic_on_another_thread_is_not_lost() {
    let session = &mut open();
    let beside_a_thread = |expected: u32, has_name: bool| {
        move |gpu: &Gpu| {
            copy(gpu);
            let mut builder = std::thread::Builder::new();
            if has_name {
                builder = builder.name("a library's server".into());
            }
            let thread = builder.spawn(move || assert_eq!(expected, 1));
            thread.unwrap().join().ok();
        }
    };
    for has_name in [false, true] {
        assert_clean(&run(session, beside_a_thread(1, has_name)));
        assert_warns(
            &run(session, beside_a_thread(2, has_name)),
            "escaped",
            "another thread panicked",
        );
    }
}

#[test]
fn a_strict_run_fails_a_warning_unless_it_is_waived() {
    let mut session = open();
    let mut strictly = |waiver: Option<(Warning, &str)>| {
        run_as(
            &mut session,
            &CaseRun {
                strict: true,
                ..PLAIN
            },
            &Requirements::new(),
            &|gpu| {
                gpu.in_out(&[1u32]).assert_eq([1]);
                if let Some((warning, reason)) = waiver {
                    gpu.waive(warning, reason);
                }
            },
        )
    };
    assert_fails(
        &strictly(None),
        FailureKind::Warning,
        "no kernel could have written it",
    );
    assert_fails(
        &strictly(Some((Warning::NanInRead, "other"))),
        FailureKind::Warning,
        "strict",
    );
    assert_fails(
        &strictly(Some((Warning::WeakCheck, " "))),
        FailureKind::Test,
        "blank",
    );
    let waived = strictly(Some((Warning::WeakCheck, "it is on the host")));
    assert_clean(&waived);
    assert_eq!(waived.notes, ["waived weak-check: it is on the host"]);
}

#[test]
fn a_strict_run_fails_a_dispatch_that_was_not_sanitized() {
    let mut session = open().sanitizing(true);
    let mut run = |strict: bool, body: &dyn Fn(&Gpu)| {
        run_as(
            &mut session,
            &CaseRun { strict, ..PLAIN },
            &Requirements::new(),
            body,
        )
    };
    let with_gap = |gpu: &Gpu| {
        let both = gpu.in_out(&[1u32]);
        gpu.allow(crate::Hazard::AliasedBindings);
        let source = "@group(0) @binding(0) var<storage, read_write> a: u32;
            @group(0) @binding(1) var<storage, read_write> b: u32;
            @compute @workgroup_size(1) fn main() { b = a + 1u; }";
        gpu.kernel(source).bind(&both).bind(&both).dispatch([1; 3]);
        both.assert_eq([2]);
    };
    assert_clean(&run(true, &copy));
    assert_clean(&run(true, &|gpu| {
        gpu.check(true, "there is nothing to sanitize")
    }));
    assert_clean(&run(false, &with_gap));
    assert_fails(
        &run(true, &with_gap),
        FailureKind::Warning,
        "was not sanitized",
    );
}
