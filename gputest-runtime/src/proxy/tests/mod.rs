//! The same programs on real wgpu and through each kind of proxy give the same bytes and the same errors.

mod compute;
mod render;
mod replays;
mod transfers;

use std::sync::{Arc, Mutex};

use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, Features};

use super::Proxies;
use crate::device::Context;
use crate::instrument::sanitizer::Sanitizer;
use crate::instrument::{Passes, with_room};

const FEATURES: Features = Features::IMMEDIATES.union(Features::TIMESTAMP_QUERY);

fn limits() -> wgpu::Limits {
    wgpu::Limits {
        max_immediate_size: 4,
        ..Default::default()
    }
}

/// A device as a library opens it, and all that a program has seen on it.
struct Library {
    device: wgpu::Device,
    queue: wgpu::Queue,
    seen: Arc<Mutex<Vec<String>>>,
}

impl Library {
    fn open(adapter: &wgpu::Adapter) -> Self {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: FEATURES,
            required_limits: limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        Self::on(device, queue)
    }

    fn on(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let for_errors = Arc::clone(&seen);
        device.on_uncaptured_error(Arc::new(move |error| {
            for_errors
                .lock()
                .unwrap()
                .push(format!("uncaptured: {error}"))
        }));
        Self {
            device,
            queue,
            seen,
        }
    }

    fn see(&self, value: impl std::fmt::Debug) {
        self.seen.lock().unwrap().push(format!("{value:?}"));
    }

    /// A buffer that can also be copied from and to.
    fn buffer(&self, words: &[u32], usage: BufferUsages) -> wgpu::Buffer {
        self.device
            .create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("data"),
                contents: bytemuck::cast_slice(words),
                usage: usage | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
            })
    }

    /// A texture of 2 by 1 texels.
    fn texture(&self, usage: wgpu::TextureUsages) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("image"),
            size: wgpu::Extent3d {
                width: 2,
                ..Default::default()
            },
            usage: usage | wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::COPY_DST,
            ..crate::compat::plain_texture()
        })
    }

    fn shader(&self, source: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(source.into());
        self.device
            .create_shader_module(wgpu::ShaderModuleDescriptor {
                label: Some("shader"),
                source,
            })
    }

    fn submit(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Option<wgpu::SubmissionIndex> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        crate::compat::submit(&self.queue, [encoder.finish()])
    }

    fn read(&self, buffer: &wgpu::Buffer) -> Vec<u32> {
        let staging = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("staging"),
            size: buffer.size(),
            usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let submission_index = self.submit(|encoder| {
            encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, None);
            encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., Result::unwrap);
        });
        self.device
            .poll(wgpu::PollType::Wait {
                submission_index,
                timeout: None,
            })
            .unwrap();
        bytemuck::pod_collect_to_vec(&crate::compat::mapped(staging.slice(..)).unwrap())
    }

    fn read_texture(&self, texture: &wgpu::Texture) -> Vec<u32> {
        let buffer = self.buffer(&[0; 2], BufferUsages::empty());
        let destination = wgpu::TexelCopyBufferInfo {
            buffer: &buffer,
            layout: Default::default(),
        };
        self.submit(|encoder| {
            encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size())
        });
        self.read(&buffer)
    }
}

/// Runs `program` on real wgpu and on every kind of proxy. Asserts that it sees the same, and gives that.
#[track_caller]
fn on_all(program: impl Fn(&Library)) -> Vec<String> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::PRIMARY,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let real = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let seen_by = |library: Library| {
        program(&library);
        library.seen.lock().unwrap().clone()
    };
    let on_real = seen_by(Library::open(&real));

    let forwarding = Proxies::new(instance.clone(), real.clone(), false, |_| ());
    assert_eq!(
        on_real,
        seen_by(Library::open(&forwarding.adapter)),
        "forwarded"
    );

    let replaying = Proxies::new(instance, real.clone(), true, |_| ());
    let sanitizer = Arc::new(Sanitizer::default());
    replaying.replace_passes(Passes {
        sanitizer: Some(Arc::clone(&sanitizer)),
        ..Passes::default()
    });
    assert_eq!(
        on_real,
        seen_by(Library::open(&replaying.adapter)),
        "replayed"
    );

    let room = with_room(limits()).or_worse_values_from(&real.limits());
    let context = Context::open(&real, FEATURES, limits(), room).unwrap();
    let stand_in = replaying.stand_in_for(&context);
    // This closes the case's device, which would else take its handler of errors back.
    drop(context);
    let library = Library::on(stand_in.device, stand_in.queue);
    assert_eq!(on_real, seen_by(library), "on the case's device");

    // A replay that gave up would be faithful too, so that may happen only after an error.
    let coverage = sanitizer.finish().coverage(false);
    let had_error = on_real.iter().any(|seen| seen.starts_with("uncaptured"));
    assert!(had_error || coverage.gaps().count() == 0, "{coverage:?}");
    on_real
}

/// Asserts that as many things were seen as there are `words`, each with its own among it.
#[track_caller]
fn assert_seen(seen: &[String], words: &[&str]) {
    let all_fit = seen
        .iter()
        .zip(words)
        .all(|(seen, words)| seen.contains(words));
    assert!(seen.len() == words.len() && all_fit, "{seen:#?}");
}
