//! Trying whether adapters work.

use std::cell::Cell;
use std::time::Instant;

use gputest_metadata::device::{Backend, Device};
use gputest_metadata::variation::Variation;
use wgpu::Features;

use crate::api::Gpu;
use crate::device::{Adapter, Requirements, adapters};
use crate::run::{CaseRun, Session};

/// Every adapter of a backend, each opened and tried with one small dispatch.
pub(crate) fn probe(backend: Backend) -> Vec<Device> {
    // A backend whose driver panics while it lists adapters has none to offer.
    let adapters = adapters::list(backend).unwrap_or_default();
    let mut devices = Vec::new();
    for (mut device, adapter) in adapters {
        device.unusable = try_dispatch(&mut device, adapter).err();
        tracing::debug!(
            label = device.label,
            name = device.name,
            unusable = device.unusable,
            "probed an adapter"
        );
        devices.push(device);
    }
    devices
}

/// Fills in what only an open device can tell, or says why the adapter is of no use.
fn try_dispatch(device: &mut Device, adapter: Adapter) -> Result<(), String> {
    let downlevel = adapter.raw.get_downlevel_capabilities().flags;
    if !downlevel.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS) {
        return Err("it has no compute shaders".to_owned());
    }
    let mut session = Session::on(adapter);
    let requirements = Requirements::new().optional(Features::SUBGROUP);
    let case = CaseRun {
        name: "probe",
        seed: 0,
        save_buffers: None,
        timed: false,
        strict: false,
        variation: Variation::NONE,
        is_trial: false,
    };
    let began = Instant::now();
    session
        .prepare(&case, &requirements)
        .map_err(|failure| failure.to_string())?;
    device.open_seconds = began.elapsed().as_secs_f64();

    let width = Cell::new(None);
    let outcome = session.run(&case, &requirements, &|run| {
        width.set(first_dispatch(&Gpu::new(run)))
    });
    device.subgroup_width = width.get();
    match outcome.failure {
        Some(failure) => Err(format!("a first dispatch failed: {failure}")),
        None => Ok(()),
    }
}

/// Checks one multiplication, and gives the subgroup size that it ran with, if there is one.
fn first_dispatch(gpu: &Gpu) -> Option<u32> {
    let has_subgroups = gpu.has(Features::SUBGROUP);
    let source = if has_subgroups {
        include_str!("subgroups.wgsl")
    } else {
        include_str!("plain.wgsl")
    };
    let answer = gpu.in_out(&[6u32]);
    let width = gpu.scratch::<u32>(1);
    gpu.kernel(source)
        .bind(&answer)
        .bind(&width)
        .dispatch([1, 1, 1]);
    answer.assert_eq([42]);
    if has_subgroups {
        Some(width.read()[0])
    } else {
        None
    }
}
