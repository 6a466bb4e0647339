//! Finding adapters, and trying whether they work.

use std::cell::Cell;
use std::time::Instant;

use gputest_metadata::device::{Backend, Device};
use gputest_metadata::label;
use wgpu::Features;

use super::panics;
use super::requirements::{Requirements, changed_limits, feature_names};
use super::session::{CaseRun, Session};

/// Every adapter of a backend, each opened and tried with one small dispatch.
pub(crate) fn probe(backend: Backend) -> Vec<Device> {
    let try_out = |(mut device, adapter): (Device, wgpu::Adapter)| {
        device.unusable = try_dispatch(&mut device, adapter).err();
        device
    };
    // A backend whose driver panics while it lists adapters has none to offer.
    list(backend).unwrap_or_default().into_iter().map(try_out).collect()
}

/// The adapters of a backend, labelled but not opened.
pub(super) fn list(backend: Backend) -> Result<Vec<(Device, wgpu::Adapter)>, String> {
    let backends = match backend {
        Backend::Vulkan => wgpu::Backends::VULKAN,
        Backend::Metal => wgpu::Backends::METAL,
        Backend::Dx12 => wgpu::Backends::DX12,
        Backend::Gl => wgpu::Backends::GL,
    };
    let descriptor = wgpu::InstanceDescriptor {
        backends,
        // What a release build has, so that a test does not change with its profile.
        flags: wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL.with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
    };
    panics::catch(|| {
        let adapters =
            pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
        let described = |adapter| (Device { backend, ..describe(&adapter) }, adapter);
        let mut all: Vec<_> = adapters.into_iter().map(described).collect();
        label::assign(&mut all);
        all
    })
}

/// What an adapter says of itself.
pub(super) fn describe(adapter: &wgpu::Adapter) -> Device {
    let info = adapter.get_info();
    Device {
        vendor: vendor_name(info.vendor),
        driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
        os: std::env::consts::OS.to_owned(),
        pci: Some(info.device_pci_bus_id).filter(|address| !address.is_empty()),
        software: info.device_type == wgpu::DeviceType::Cpu,
        features: feature_names(adapter.features()),
        limits: changed_limits(&adapter.limits()),
        name: info.name,
        ..Device::default()
    }
}

fn vendor_name(id: u32) -> String {
    let name = match id {
        0x1002 => "amd",
        0x1010 => "imagination",
        0x106b => "apple",
        0x10de => "nvidia",
        0x13b5 => "arm",
        0x1414 => "microsoft",
        0x14e4 => "broadcom",
        0x1ae0 => "google",
        0x5143 => "qualcomm",
        0x8086 => "intel",
        0x10005 => "mesa",
        _ => return format!("{id:#06x}"),
    };
    name.to_owned()
}

fn try_dispatch(device: &mut Device, adapter: wgpu::Adapter) -> Result<(), String> {
    let downlevel = adapter.get_downlevel_capabilities().flags;
    if !downlevel.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS) {
        return Err("it has no compute shaders".to_owned());
    }
    let (mut session, began) = (Session::on(adapter), Instant::now());
    let requirements = Requirements::new().optional(Features::SUBGROUP);
    session.prepare(&requirements).map_err(|failure| failure.message)?;
    device.open_seconds = began.elapsed().as_secs_f64();

    let width = Cell::new(None);
    let case = CaseRun { name: "probe", seed: 0, save_buffers: None, timed: false };
    let outcome = session.run(&case, &requirements, &|gpu| {
        let subgroups = gpu.has(Features::SUBGROUP);
        let (answer, seen) = (gpu.in_out(&[6u32]), gpu.scratch::<u32>(1));
        let source = if subgroups {
            include_str!("probe_subgroups.wgsl")
        } else {
            include_str!("probe.wgsl")
        };
        gpu.kernel(source).bind(&answer).bind(&seen).dispatch([1, 1, 1]);
        answer.assert_eq([42]);
        width.set(subgroups.then(|| seen.read()[0]));
    });
    device.subgroup_width = width.get();
    outcome
        .failure
        .map_or(Ok(()), |failure| Err(format!("a first dispatch failed: {}", failure.message)))
}
