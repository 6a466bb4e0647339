//! Host cases, which get the judge and the reruns of any other without a device.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gputest_metadata::outcome::{FailureKind, Outcome};
use gputest_metadata::timing::Clock;

use super::{PLAIN, assert_clean, assert_fails, assert_warns};
use crate::api::accept_own_verdict;
use crate::run::{CaseRun, HostSession};
use crate::{Host, Warning, Work};

fn run_in(session: &HostSession, case: &CaseRun<'_>, body: impl Fn(&Host)) -> Outcome {
    session.run(case, &|run| body(&Host::new(run)))
}

fn run(body: impl Fn(&Host)) -> Outcome {
    run_in(&HostSession::new(false), &PLAIN, body)
}

/// A sound test of a copy whose last value is too large by `error`.
fn copy(host: &Host, error: u32) {
    let x: Vec<u32> = host.rng().values(40, 1..1000);
    let mut y = x.clone();
    y[39] += error;
    host.values(&y).label("y").assert_eq(&x);
}

#[test]
fn a_wrong_value_fails_even_if_the_test_catches_the_panic() {
    assert_clean(&run(|host| copy(host, 0)));
    let wrong = run(|host| copy(host, 1));
    assert_fails(&wrong, FailureKind::WrongValue, "`y`");
    assert_fails(&wrong, FailureKind::WrongValue, file!());

    let caught = run(|host| {
        let check = std::panic::AssertUnwindSafe(|| host.check(false, "too slow"));
        std::panic::catch_unwind(check).ok();
        copy(host, 0);
    });
    assert_fails(&caught, FailureKind::WrongValue, "too slow");
    assert_fails(&run(|_| panic!("oh")), FailureKind::Test, "oh");
}

#[test]
fn values_must_be_checked_and_so_must_something() {
    let unchecked = run(|host| {
        copy(host, 0);
        drop(host.values(&[1u32]));
    });
    assert_fails(&unchecked, FailureKind::Test, "was never checked");
    assert_fails(&run(|_| {}), FailureKind::Test, "checked nothing");
    assert_clean(&run(accept_own_verdict));
    assert_clean(&run(|host| host.check(true, "")));
}

#[test]
fn a_weak_check_warns_and_fails_a_strict_run_unless_it_is_waived() {
    let weak = |host: &Host| host.values(&[0.0f32; 64]).assert_eq([0.0f32; 64]);
    assert_warns(&run(weak), "weak-check", "");

    let session = HostSession::new(false);
    let strict = CaseRun {
        strict: true,
        ..PLAIN
    };
    assert_fails(&run_in(&session, &strict, weak), FailureKind::Warning, "");
    assert_clean(&run_in(&session, &strict, |host| {
        host.waive(Warning::WeakCheck, "it clears its output");
        weak(host);
    }));
}

#[test]
fn must_fail_needs_a_fault() {
    assert_clean(&run(|host| {
        let report = host.must_fail(|host| copy(host, 1));
        assert!(report.starts_with("wrong value: "), "{report}");
    }));
    let sound = run(|host| drop(host.must_fail(|host| copy(host, 0))));
    assert_fails(&sound, FailureKind::Test, "was not caught");
}

#[test]
fn a_name_and_a_seed_give_the_data_that_they_give_on_a_gpu() {
    let on_host = run(|host| host.note(host.rng().bits().to_string()));
    let on_gpu = super::run(&mut super::open(), |gpu| {
        gpu.note(gpu.rng().bits().to_string());
    });
    assert_eq!(on_host.notes, on_gpu.notes);
    assert_eq!(on_host.notes.len(), 1);
}

#[test]
fn a_cached_value_lasts_until_a_failure() {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    let session = HostSession::new(false);
    let made_after = |error| {
        run_in(&session, &PLAIN, |host| {
            host.cached(|| MADE.fetch_add(1, Relaxed));
            copy(host, error);
        });
        MADE.load(Relaxed)
    };
    assert_eq!([made_after(0), made_after(0)], [1, 1]);
    // The failed case runs again with a new value, to learn whether the old one was the cause.
    assert_eq!([made_after(1), made_after(0)], [2, 3]);

    let random = run(|host| drop(host.cached(|| host.rng().bits())));
    assert_fails(&random, FailureKind::Test, "made from random data");
}

#[test]
fn only_work_that_can_be_repeated_gets_a_time() {
    let timed = CaseRun {
        timed: true,
        ..PLAIN
    };
    let with_step = |step: fn(u32) -> u32| {
        run_in(&HostSession::new(false), &timed, |host| {
            let mut value = 0;
            host.timed(Work::flops(3), || value = step(value));
            host.check(value == 1, "it is not 1");
        })
    };
    let timing = with_step(|_| 1).timing.unwrap();
    assert_eq!((timing.clock, timing.flops), (Clock::Host, Some(3)));

    let in_place = with_step(|value| value.saturating_add(1));
    assert_fails(&in_place, FailureKind::WrongValue, "has been repeated");
    assert_eq!(in_place.timing, None);
}

#[test]
fn values_that_outlive_their_case_spend_the_process() {
    let session = HostSession::new(false);
    run_in(&session, &PLAIN, |host| copy(host, 0));
    assert!(!session.is_spent());

    let kept = run_in(&session, &PLAIN, |host| {
        let values = host.values(&[3u32, 5]);
        values.assert_eq([3, 5]);
        std::mem::forget(values);
    });
    assert_warns(&kept, "escaped", "outlives the case");
    assert!(session.is_spent());
}
