//! The instance and the adapter, from which a library opens a device of its own.
#![expect(
    unsafe_code,
    reason = "wgpu's interface declares `create_surface` unsafe; its body is safe"
)]

use std::future::ready;
use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};

use wgpu::{Features, custom};

use super::case_device::CaseDevice;
use super::device::Device;
use super::errors::{ErrorRouter, Errors};
use super::observer::Observer;
use super::owner::Owner;
use super::replay::Replayer;
use super::wrapper::{Unwrap, forward, no_surfaces};
use crate::compat::{NATIVE_PRINTING, methods_that_differ};
use crate::device::{Context, Problem};
use crate::instrument::{self, Passes};
use crate::support::lock;

/// An instance that has one adapter, and that adapter.
pub(crate) struct Proxies {
    pub instance: wgpu::Instance,
    pub adapter: wgpu::Adapter,
    opened: Arc<Opened>,
}

/// The devices that have been opened from one adapter.
#[derive(Debug)]
struct Opened {
    observer: Arc<Observer>,
    /// They are held weakly, so that a device closes when its library lets go of it.
    devices: Mutex<Vec<Weak<ErrorRouter>>>,
}

#[derive(Debug)]
struct Instance {
    real: wgpu::Instance,
    adapter: Adapter,
}

#[derive(Clone, Debug)]
struct Adapter {
    real: wgpu::Adapter,
    opened: Arc<Opened>,
}

impl Proxies {
    /// Stands in for an `adapter` of `instance`. `report` is told at once of each problem on a
    /// device that is opened from it. With `is_recording`, dispatches can take the path of the passes.
    pub fn new(
        instance: wgpu::Instance,
        adapter: wgpu::Adapter,
        is_recording: bool,
        report: impl Fn(Problem<'_>) + Send + Sync + 'static,
    ) -> Self {
        let opened = Arc::new(Opened {
            observer: Arc::new(Observer::new(is_recording, report)),
            devices: Mutex::default(),
        });
        let adapter = Adapter {
            real: adapter,
            opened: Arc::clone(&opened),
        };
        Self {
            adapter: wgpu::Adapter::from_custom(adapter.clone()),
            instance: wgpu::Instance::from_custom(Instance {
                real: instance,
                adapter,
            }),
            opened,
        }
    }

    /// A proxy for the device of `context`, whose dispatches get the same passes.
    pub fn stand_in_for(&self, context: &Context) -> CaseDevice {
        CaseDevice::new(context, Arc::clone(&self.opened.observer))
    }

    /// Gives all later submissions these passes, and returns those that they had.
    pub fn replace_passes(&self, passes: Passes) -> Passes {
        self.opened.observer.replace_passes(passes)
    }

    /// Waits for each device that is still open. Gives the errors that a library's scopes have
    /// caught since the last call, and that it has not read.
    pub fn finish_work(&self) -> Vec<wgpu::Error> {
        let mut devices = lock(&self.opened.devices);
        devices.retain(|device| device.strong_count() > 0);
        let living: Vec<_> = devices.iter().filter_map(Weak::upgrade).collect();
        // Waiting runs the library's callbacks, which may open another device.
        drop(devices);
        for device in living {
            device.finish_work();
        }
        self.opened.observer.take_unread()
    }
}

impl custom::InstanceInterface for Instance {
    fn new(_: wgpu::InstanceDescriptor) -> Self {
        unreachable!("wgpu calls this only for its own backends")
    }

    unsafe fn create_surface(
        &self,
        _: wgpu::SurfaceTargetUnsafe,
    ) -> Result<custom::DispatchSurface, wgpu::CreateSurfaceError> {
        no_surfaces()
    }

    /// The options are ignored, since the run has chosen the adapter that the case is about.
    fn request_adapter(
        &self,
        _: &wgpu::RequestAdapterOptions<'_, '_>,
    ) -> Pin<Box<dyn custom::RequestAdapterFuture>> {
        Box::pin(ready(Ok(custom::DispatchAdapter::custom(
            self.adapter.clone(),
        ))))
    }

    fn enumerate_adapters(
        &self,
        backends: wgpu::Backends,
    ) -> Pin<Box<dyn custom::EnumerateAdapterFuture>> {
        let mut adapters = Vec::new();
        if backends.contains(self.adapter.real.get_info().backend.into()) {
            adapters.push(custom::DispatchAdapter::custom(self.adapter.clone()));
        }
        Box::pin(ready(adapters))
    }

    fn poll_all_devices(&self, force_wait: bool) -> bool {
        self.real.poll_all(force_wait)
    }

    forward! { &self.real; fn wgsl_language_features() -> wgpu::WgslLanguageFeatures; }
}

impl custom::AdapterInterface for Adapter {
    fn request_device(
        &self,
        descriptor: &wgpu::DeviceDescriptor<'_>,
    ) -> Pin<Box<dyn custom::RequestDeviceFuture>> {
        let observer = &self.opened.observer;
        let offered = self.real.limits();
        let limits = descriptor.required_limits.clone();
        let mut descriptor = descriptor.clone();
        // A request for more than there is must still be refused.
        if observer.is_recording && limits.check_limits(&offered) {
            descriptor.required_limits =
                instrument::with_room(limits.clone()).or_worse_values_from(&offered);
        }
        // On native platforms the request is complete when it returns, so this does not block.
        let requested = pollster::block_on(self.real.request_device(&descriptor));
        Box::pin(ready(requested.map(|(device, queue)| {
            tracing::debug!(label = descriptor.label, "a library opened a device");
            let mut owner = Owner {
                limits: device.limits(),
                device,
                queue,
                replayer: None,
            };
            if observer.is_recording {
                let context =
                    Context::of_library(owner.device.clone(), owner.queue.clone(), limits.clone());
                owner.replayer = Some(Replayer::new(context, Arc::clone(observer)));
                owner.limits = limits;
            }
            let owner = Arc::new(owner);
            let router = ErrorRouter::install(&owner, Arc::clone(observer));
            lock(&self.opened.devices).push(Arc::downgrade(&router));
            let device = Device::new(owner, Errors::Routed(router));
            let queue = device.queue_handle();
            (custom::DispatchDevice::custom(device), queue)
        })))
    }

    fn is_surface_supported(&self, _: &custom::DispatchSurface) -> bool {
        false
    }

    fn features(&self) -> Features {
        // Their names differ between majors, and all have one of these words.
        let is_ray_tracing =
            |name: &str| name.contains("_RAY_") || name.contains("ACCELERATION_STRUCTURE");
        let mut features = self.real.features() - NATIVE_PRINTING;
        for (name, feature) in Features::all().iter_names() {
            if is_ray_tracing(name) {
                features.remove(feature);
            }
        }
        features
    }

    fn downlevel_capabilities(&self) -> wgpu::DownlevelCapabilities {
        self.real.get_downlevel_capabilities()
    }

    forward! { &self.real;
        fn limits() -> wgpu::Limits;
        fn get_info() -> wgpu::AdapterInfo;
        fn get_texture_format_features(format: wgpu::TextureFormat) -> wgpu::TextureFormatFeatures;
        fn get_presentation_timestamp() -> wgpu::PresentationTimestamp;
        fn cooperative_matrix_properties() -> Vec<wgpu::CooperativeMatrixProperties>;
    }
    methods_that_differ!(Adapter);
}
