//! What a library asks of an adapter, and what happens on a device that it opens from one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use wgpu::{ErrorFilter, Limits};

use super::*;

fn open_own(gpu: &Gpu) -> wgpu::Device {
    let (device, _) =
        pollster::block_on(gpu.adapter().request_device(&Default::default())).unwrap();
    device
}

fn make_buffer(device: &wgpu::Device, usage: wgpu::BufferUsages) {
    let _ = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage,
        mapped_at_creation: false,
    });
}

fn good_call(device: &wgpu::Device) {
    make_buffer(device, wgpu::BufferUsages::STORAGE);
}

fn bad_call(device: &wgpu::Device) {
    make_buffer(device, wgpu::BufferUsages::empty());
}

#[test]
fn the_instance_has_only_the_adapter_of_the_case() {
    assert_clean(&run(&mut open(), |gpu| {
        let own = gpu.device().adapter_info();
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::LowPower,
            ..Default::default()
        };
        let requested = pollster::block_on(gpu.instance().request_adapter(&options)).unwrap();
        let listed = pollster::block_on(gpu.instance().enumerate_adapters(wgpu::Backends::all()));
        let others = wgpu::Backends::all() - own.backend.into();
        assert!(pollster::block_on(gpu.instance().enumerate_adapters(others)).is_empty());
        assert_eq!(listed.len(), 1);
        for adapter in [gpu.adapter(), &requested, &listed[0]] {
            gpu.check(adapter.get_info() == own, "it is another adapter");
        }
    }));
}

#[test]
fn a_case_gets_the_limits_and_features_of_the_adapter_only_if_it_asks() {
    let session = &mut open();
    for has_limits in [false, true] {
        for has_features in [false, true] {
            let mut requirements = Requirements::new();
            if has_limits {
                requirements = requirements.adapter_limits();
            }
            if has_features {
                requirements = requirements.adapter_features();
            }
            assert_clean(&run_as(session, &PLAIN, &requirements, &|gpu| {
                let offered = gpu.adapter().limits();
                let expected = if has_limits {
                    offered
                } else {
                    Limits::default().or_worse_values_from(&offered)
                };
                assert_eq!(gpu.device().limits(), expected);
                assert_eq!(gpu.has(gpu.adapter().features()), has_features);
                copy(gpu);
            }));
        }
    }
}

#[test]
fn an_error_fails_the_case_whatever_handler_the_library_has() {
    let session = &mut open();
    let with_handler = |call: fn(&wgpu::Device), is_heard: &Arc<AtomicBool>| {
        let is_heard = Arc::clone(is_heard);
        move |gpu: &Gpu| {
            let device = open_own(gpu);
            let is_heard = Arc::clone(&is_heard);
            device.on_uncaptured_error(Arc::new(move |_| is_heard.store(true, SeqCst)));
            std::thread::scope(|threads| {
                threads.spawn(|| call(&device));
            });
            gpu.check(true, "it has no results");
        }
    };
    let is_heard = Arc::default();
    assert_clean(&run(session, with_handler(good_call, &is_heard)));
    assert!(!is_heard.load(SeqCst));

    let outcome = run(session, with_handler(bad_call, &is_heard));
    assert_fails(
        &outcome,
        FailureKind::Validation,
        "opened from `gpu.adapter()`",
    );
    assert!(is_heard.load(SeqCst));
    assert_clean(&run(session, copy));
}

#[test]
fn an_error_in_a_scope_is_the_library_s_own_affair_only_if_it_reads_it() {
    let session = &mut open();
    let in_scope = |close: fn(wgpu::ErrorScopeGuard)| {
        move |gpu: &Gpu| {
            let device = gpu.cached(|| open_own(gpu));
            let scope = device.push_error_scope(ErrorFilter::Validation);
            bad_call(&device);
            close(scope);
            gpu.check(true, "it has no results");
        }
    };
    assert_clean(&run(
        session,
        in_scope(|scope| assert!(pollster::block_on(scope.pop()).is_some())),
    ));
    assert_warns(&run(session, in_scope(drop)), "escaped", "nobody read it");
    assert_warns(
        &run(session, in_scope(std::mem::forget)),
        "escaped",
        "nobody read it",
    );
}

#[test]
fn a_library_may_destroy_its_own_device() {
    assert_clean(&run(&mut open(), |gpu| {
        let device = open_own(gpu);
        let is_told = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_told);
        device.set_device_lost_callback(move |_, _| flag.store(true, SeqCst));
        device.destroy();
        device.poll(wgpu::PollType::wait_indefinitely()).ok();
        gpu.check(
            is_told.load(SeqCst),
            "the library's callback was not called",
        );
    }));
}

#[test]
fn a_buffer_of_the_case_is_refused_on_another_device() {
    let outcome = run(&mut open(), |gpu| {
        let (_device, queue) =
            pollster::block_on(gpu.adapter().request_device(&Default::default())).unwrap();
        queue.write_buffer(gpu.scratch::<u32>(1).buffer(), 0, &[0; 4]);
    });
    assert_fails(&outcome, FailureKind::Test, "Objects cannot cross devices");
}

#[test]
fn a_panic_in_a_callback_fails_the_case() {
    let outcome = run(&mut open(), |gpu| {
        let library = gpu.cached(|| {
            gpu.block_on(gpu.adapter().request_device(&Default::default()))
                .unwrap()
        });
        library.1.submit([]);
        library
            .1
            .on_submitted_work_done(|| panic!("the callback has failed"));
        gpu.check(true, "");
    });
    assert_fails(&outcome, FailureKind::Test, "the callback has failed");
}
