//! Finding adapters.

use gputest_metadata::device::{Backend, Device};
use gputest_metadata::label;

use super::requirements::{changed_limits, feature_names};
use crate::support::panics::{self, Panic};

/// An adapter, with the instance that has found it.
pub(crate) struct Adapter {
    pub raw: wgpu::Adapter,
    pub instance: wgpu::Instance,
}

/// The adapters of a backend, labelled but not opened. Some drivers panic instead.
pub(crate) fn list(backend: Backend) -> Result<Vec<(Device, Adapter)>, Panic> {
    let backends = match backend {
        Backend::Vulkan => wgpu::Backends::VULKAN,
        Backend::Metal => wgpu::Backends::METAL,
        Backend::Dx12 => wgpu::Backends::DX12,
        Backend::Gl => wgpu::Backends::GL,
        Backend::Host => return Ok(Vec::new()),
    };
    let descriptor = wgpu::InstanceDescriptor {
        backends,
        // What a release build has, so that a test does not change with its profile.
        flags: wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL.with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
    };
    panics::catch(|| {
        let instance = wgpu::Instance::new(descriptor);
        let mut all = Vec::new();
        for raw in pollster::block_on(instance.enumerate_adapters(backends)) {
            let device = Device {
                backend,
                ..describe(&raw)
            };
            all.push((
                device,
                Adapter {
                    raw,
                    instance: instance.clone(),
                },
            ));
        }
        label::assign(&mut all);
        all
    })
}

/// What an adapter says of itself.
pub(crate) fn describe(adapter: &wgpu::Adapter) -> Device {
    let info = adapter.get_info();
    let mut driver = format!("{} {}", info.driver, info.driver_info)
        .trim()
        .to_owned();
    if driver.is_empty() && info.backend == wgpu::Backend::Metal {
        // It is part of the system, and has no name or version of its own.
        driver = "Metal".to_owned();
    }
    Device {
        vendor: vendor_name(info.vendor, &info.name),
        driver,
        os: std::env::consts::OS.to_owned(),
        pci: Some(info.device_pci_bus_id).filter(|address| !address.is_empty()),
        software: info.device_type == wgpu::DeviceType::Cpu || is_software(&info.name),
        features: feature_names(adapter.features()),
        limits: changed_limits(&adapter.limits()),
        name: info.name,
        ..Device::default()
    }
}

/// GL does not say whether a device is a CPU, and wgpu knows only some of these names.
fn is_software(model: &str) -> bool {
    const RENDERERS: [&str; 8] = [
        "llvmpipe",
        "softpipe",
        "swrast",
        "swiftshader",
        "software rasterizer",
        "software renderer",
        "microsoft basic render",
        "gdi generic",
    ];
    let model = model.to_lowercase();
    RENDERERS.iter().any(|renderer| model.contains(renderer))
}

fn vendor_name(id: u32, model: &str) -> String {
    // Metal gives no id, and starts the model with its maker's name.
    let maker = model
        .split([' ', '('])
        .next()
        .unwrap_or_default()
        .to_lowercase();
    if id == 0 && ["amd", "apple", "intel", "nvidia"].contains(&&*maker) {
        return maker;
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_software_renderer_is_known_by_its_name() {
        assert!(is_software("softpipe"));
        assert!(is_software("D3D12 (Microsoft Basic Render Driver)"));
        assert!(is_software("virgl (LLVMPIPE (LLVM 15.0.6, 256 bits))"));
        assert!(!is_software("D3D12 (NVIDIA GeForce RTX 4090)"));
    }

    #[test]
    fn a_vendor_without_an_id_is_taken_from_the_model() {
        assert_eq!(vendor_name(0, "Apple M3 Pro"), "apple");
        assert_eq!(vendor_name(0, "Intel(R) UHD Graphics 630"), "intel");
        assert_eq!(vendor_name(0, "AMD Radeon Pro 5500M"), "amd");
        assert_eq!(vendor_name(0, "Unknown"), "0x0000");
        assert_eq!(vendor_name(0x10de, "Apple M3"), "nvidia");
    }
}
