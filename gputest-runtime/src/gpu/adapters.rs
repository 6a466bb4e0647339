//! Finding adapters.

use gputest_metadata::device::{Backend, Device};
use gputest_metadata::label;

use super::panics;
use super::requirements::{changed_limits, feature_names};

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
