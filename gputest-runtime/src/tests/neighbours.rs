//! No case answers for another, and none switches its own checks off.

use std::sync::{Arc, Mutex};

use super::*;

fn bad_call(device: &wgpu::Device) {
    let usage = wgpu::BufferUsages::empty();
    let _ = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage,
        mapped_at_creation: false,
    });
}

/// Asserts that the next cases are judged by what they do themselves.
#[track_caller]
fn assert_unharmed(session: &mut Session) {
    assert_clean(&run(session, copy));
    let bad = run(session, |gpu| {
        bad_call(gpu.device());
        copy(gpu);
    });
    assert_fails(&bad, FailureKind::Validation, "create_buffer");
}

#[test]
fn an_open_error_scope_ends_with_its_case() {
    let session = &mut open();
    let leak = |gpu: &Gpu| {
        std::mem::forget(gpu.device().push_error_scope(wgpu::ErrorFilter::Validation));
    };
    let leaked = run(session, |gpu| {
        leak(gpu);
        copy(gpu);
    });
    assert_warns(&leaked, "escaped", "error scope was left open");
    assert_unharmed(session);

    // It does not swallow the errors of the case's own kernels.
    let refused = run(session, |gpu| {
        leak(gpu);
        drop(gpu.kernel("enable f16; var<private> x: f16;"));
    });
    assert_fails(&refused, FailureKind::Validation, "does not compile");
}

#[test]
fn a_handler_of_errors_does_not_switch_validation_off() {
    let session = &mut open();
    let with_handler = |then: fn(&wgpu::Device)| {
        move |gpu: &Gpu| {
            gpu.device().on_uncaptured_error(Arc::new(|_| ()));
            then(gpu.device());
            copy(gpu);
        }
    };
    assert_clean(&run(session, with_handler(|_| ())));
    assert_fails(
        &run(session, with_handler(bad_call)),
        FailureKind::Validation,
        "create_buffer",
    );
    let on_another_thread = with_handler(|device| {
        std::thread::scope(|threads| drop(threads.spawn(|| bad_call(device))));
    });
    assert_fails(
        &run(session, on_another_thread),
        FailureKind::Validation,
        "create_buffer",
    );
    assert_unharmed(session);
}

#[test]
fn a_callback_of_loss_does_not_hide_a_lost_device() {
    let session = &mut open();
    let destroyed = run(session, |gpu| {
        gpu.check(true, "it has no results");
        gpu.device().set_device_lost_callback(|_, _| ());
        gpu.device().destroy();
        gpu.device().poll(wgpu::PollType::wait_indefinitely()).ok();
    });
    assert_fails(&destroyed, FailureKind::DeviceLost, "the device was lost");
    assert_unharmed(session);
}

fn wrong_copy(gpu: &Gpu) -> impl FnOnce() + Send + use<> {
    let x = gpu.random::<f32>(40, 1.0..2.0);
    let y = gpu.scratch::<f32>(40);
    each_element(gpu, "f32", "y[i] = -x[i];")
        .bind(&x)
        .bind(&y)
        .dispatch([1, 1, 1]);
    copy(gpu);
    move || y.assert_eq(x.host())
}

#[test]
fn a_late_check_fails_its_own_case_or_none() {
    let session = &mut open();
    let unjoined = run(session, |gpu| drop(std::thread::spawn(wrong_copy(gpu))));
    // On a busy machine, even this thread may come too late.
    assert!(
        unjoined.failure.is_some() || !unjoined.warnings.is_empty(),
        "{unjoined:#?}"
    );

    let kept = Mutex::new(None);
    let outlived = run(session, |gpu| *kept.lock().unwrap() = Some(wrong_copy(gpu)));
    assert_warns(&outlived, "escaped", "outlives the case");
    assert_clean(&run(session, |gpu| {
        let late_check = kept.lock().unwrap().take().unwrap();
        assert!(std::thread::spawn(late_check).join().is_err());
        copy(gpu);
    }));
}
