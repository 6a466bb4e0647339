//! A cached value is made once, and never comes back where it would be wrong.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::*;

/// A value that knows which one it is, and counts how many of its kind are alive.
struct Counted {
    number: usize,
    living: &'static AtomicUsize,
}

impl Counted {
    fn new(made: &AtomicUsize, living: &'static AtomicUsize) -> Self {
        living.fetch_add(1, SeqCst);
        Self {
            number: made.fetch_add(1, SeqCst),
            living,
        }
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.living.fetch_sub(1, SeqCst);
    }
}

#[test]
fn a_value_lasts_as_long_as_its_device_and_no_failure() {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    static LIVING: AtomicUsize = AtomicUsize::new(0);
    let expecting = |number: usize| {
        move |gpu: &Gpu| {
            let value = gpu.cached(|| (gpu.device().clone(), Counted::new(&MADE, &LIVING)));
            assert_eq!(value.0, *gpu.device());
            gpu.check(value.1.number == number, "it is another value");
        }
    };
    let mut session = open();
    assert_clean(&run(&mut session, expecting(0)));
    assert_clean(&run(&mut session, expecting(0)));

    assert_fails(
        &run(&mut session, expecting(7)),
        FailureKind::WrongValue,
        "another value",
    );
    assert_eq!(LIVING.load(SeqCst), 0);
    // Value 1 served to see whether the failure needs a used value.
    assert_clean(&run(&mut session, expecting(2)));

    let other_device = Requirements::new().adapter_limits();
    assert_clean(&run_as(&mut session, &PLAIN, &other_device, &expecting(3)));
    assert_clean(&run(&mut session, expecting(2)));

    drop(session);
    assert_eq!(LIVING.load(SeqCst), 0);
}

#[test]
fn a_value_that_depends_on_a_parameter_never_comes_back_for_another() {
    struct Fixture<'a> {
        gpu: &'a Gpu,
        size: u64,
    }
    impl Fixture<'_> {
        fn make(&self) -> u64 {
            self.gpu.device().limits().max_buffer_size.min(self.size)
        }
    }

    let session = &mut open();
    for size in [1, 2] {
        let outcome = run(session, |gpu| {
            let fixture = Fixture { gpu, size };
            let values = [
                gpu.cached(|| size),
                gpu.cached(move || size),
                gpu.cached(|| fixture.make()),
                gpu.cached_by(0, |_| size),
            ];
            gpu.check(
                values.iter().all(|value| **value == size),
                "a value is stale",
            );
        });
        assert_clean(&outcome);
        assert_eq!(outcome.notes.len(), 4, "{outcome:#?}");
        assert!(outcome.notes[0].contains("`gpu.cached_by`"));
    }
}

#[test]
fn each_key_type_and_place_has_a_value_of_its_own() {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    fn size_of_type<T>(gpu: &Gpu) -> usize {
        *gpu.cached(|| size_of::<T>())
    }

    let session = &mut open();
    for key in [1, 2, 1, 2] {
        let outcome = run(session, |gpu| {
            let device = gpu.device();
            let tenfold = gpu.cached_by(key, |key| {
                MADE.fetch_add(1, SeqCst);
                (device.clone(), 10 * key)
            });
            assert_eq!(tenfold.1, 10 * key);
            assert_eq!([size_of_type::<u8>(gpu), size_of_type::<u32>(gpu)], [1, 4]);
            assert_eq!([*gpu.cached(|| 5), *gpu.cached(|| 6)], [5, 6]);
            copy(gpu);
        });
        assert_clean(&outcome);
        assert_eq!(outcome.notes, [""; 0]);
    }
    assert_eq!(MADE.load(SeqCst), 2);
}

#[test]
fn what_belongs_to_one_case_is_refused() {
    let session = &mut open();
    let random = run(session, |gpu| {
        gpu.cached(|| gpu.rng().bits());
    });
    assert_fails(&random, FailureKind::Test, "made from random data");
    let buffer = run(session, |gpu| {
        gpu.cached(|| gpu.input(&[1u32]));
    });
    assert_fails(&buffer, FailureKind::Test, "holds a buffer or kernel");
    assert!(!session.is_spent());
}

#[test]
fn a_value_that_wgpu_refused_fails_every_case_that_asks_for_it() {
    let session = &mut open();
    for _ in 0..2 {
        let outcome = run(session, |gpu| {
            gpu.cached(|| {
                let source =
                    wgpu::ShaderSource::Wgsl("fn first() {}\nfn second() { oops(); }".into());
                gpu.device()
                    .create_shader_module(wgpu::ShaderModuleDescriptor {
                        label: None,
                        source,
                    })
            });
            copy(gpu);
        });
        // The report quotes the line of the library's own shader.
        assert_fails(&outcome, FailureKind::Validation, "fn second() { oops(); }");
    }
}

#[test]
fn zero_and_minus_zero_are_two_keys() {
    let session = &mut open();
    for key in [0.0f32, -0.0, 0.0] {
        assert_clean(&run(session, |gpu| {
            let value = gpu.cached_by(key, |key| key.to_bits());
            gpu.check(*value == key.to_bits(), "it is the value of another key");
        }));
    }
}

#[test]
fn a_failure_that_an_earlier_use_has_caused_says_so() {
    let session = &mut open();
    let counting = |most: usize| {
        move |gpu: &Gpu| {
            let uses = gpu.cached(|| AtomicUsize::new(0));
            gpu.check(
                uses.fetch_add(1, SeqCst) < most,
                "it has been used too often",
            );
        }
    };
    assert_clean(&run(session, counting(1)));
    assert_fails(
        &run(session, counting(1)),
        FailureKind::WrongValue,
        "made anew",
    );
    let fails_anyway = run(session, counting(0)).failure.unwrap();
    assert!(!fails_anyway.to_string().contains("made anew"));
}
