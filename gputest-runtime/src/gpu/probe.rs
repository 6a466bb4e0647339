//! Trying whether adapters work.

use std::cell::Cell;
use std::time::Instant;

use gputest_metadata::device::{Backend, Device};
use wgpu::Features;

use super::adapters;
use super::requirements::Requirements;
use super::session::{CaseRun, Session};

/// Every adapter of a backend, each opened and tried with one small dispatch.
pub(crate) fn probe(backend: Backend) -> Vec<Device> {
    let try_out = |(mut device, adapter): (Device, wgpu::Adapter)| {
        device.unusable = try_dispatch(&mut device, adapter).err();
        device
    };
    // A backend whose driver panics while it lists adapters has none to offer.
    adapters::list(backend)
        .unwrap_or_default()
        .into_iter()
        .map(try_out)
        .collect()
}

fn try_dispatch(device: &mut Device, adapter: wgpu::Adapter) -> Result<(), String> {
    let downlevel = adapter.get_downlevel_capabilities().flags;
    if !downlevel.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS) {
        return Err("it has no compute shaders".to_owned());
    }
    let (mut session, began) = (Session::on(adapter), Instant::now());
    let requirements = Requirements::new().optional(Features::SUBGROUP);
    session
        .prepare(&requirements)
        .map_err(|failure| failure.to_string())?;
    device.open_seconds = began.elapsed().as_secs_f64();

    let width = Cell::new(None);
    let case = CaseRun {
        name: "probe",
        seed: 0,
        save_buffers: None,
        timed: false,
        strict: false,
    };
    let outcome = session.run(&case, &requirements, &|gpu| {
        let subgroups = gpu.has(Features::SUBGROUP);
        let (answer, seen) = (gpu.in_out(&[6u32]), gpu.scratch::<u32>(1));
        let source = if subgroups {
            include_str!("probe_subgroups.wgsl")
        } else {
            include_str!("probe.wgsl")
        };
        gpu.kernel(source)
            .bind(&answer)
            .bind(&seen)
            .dispatch([1, 1, 1]);
        answer.assert_eq([42]);
        width.set(subgroups.then(|| seen.read()[0]));
    });
    device.subgroup_width = width.get();
    outcome.failure.map_or(Ok(()), |failure| {
        Err(format!("a first dispatch failed: {failure}"))
    })
}
