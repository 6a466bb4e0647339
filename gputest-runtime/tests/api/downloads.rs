//! Buffers and textures that a library has allocated, on the case's device or on its own.

use gputest_runtime::prelude::*;
use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use crate::fails;

struct Library {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Library {
    fn new(gpu: &Gpu, has_own_device: bool) -> Self {
        if !has_own_device {
            return Self {
                device: gpu.device().clone(),
                queue: gpu.queue().clone(),
            };
        }
        let descriptor = wgpu::DeviceDescriptor {
            required_limits: gpu.adapter().limits(),
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(gpu.adapter().request_device(&descriptor)).unwrap();
        Self { device, queue }
    }

    fn empty_buffer(&self, usage: BufferUsages, size: usize) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size as u64,
            usage: usage | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    /// The write is left in the queue, for the download to submit.
    fn buffer(&self, usage: BufferUsages, words: &[u32]) -> wgpu::Buffer {
        let buffer = self.empty_buffer(usage, size_of_val(words));
        self.queue
            .write_buffer(&buffer, 0, bytemuck::cast_slice(words));
        buffer
    }

    fn texture(&self, descriptor: &wgpu::TextureDescriptor<'_>, texels: &[u8]) -> wgpu::Texture {
        let order = wgpu::util::TextureDataOrder::LayerMajor;
        self.device
            .create_texture_with_data(&self.queue, descriptor, order, texels)
    }
}

/// Each layer has 3 rows of 5 texels, so a copy must pad every row.
fn small_texture(format: TextureFormat, layers: u32) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: 5,
            height: 3,
            depth_or_array_layers: layers,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::COPY_SRC | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        #[cfg(wgpu_since = "31")]
        texture_binding_view_dimension: None,
    }
}

// The larger length takes more than one chunk.
#[gputest(
    usage = ["COPY_SRC", "STORAGE", "MAP_READ"],
    own_device = [false, true],
    n = [100, 1_100_000],
    category("smoke", if n == 100),
)]
fn buffers_are_downloaded(gpu: &Gpu, usage: &str, own_device: bool, n: usize) {
    let library = Library::new(gpu, own_device);
    let usage = BufferUsages::from_name(usage).unwrap();
    let words = gpu.rng().values::<u32>(n, 1..1_000_000);
    let buffer = library.buffer(usage, &words);
    gpu.download::<u32>(&buffer).assert_eq(&words);

    // Neither end of the range is aligned.
    let bytes: &[u8] = bytemuck::cast_slice(&words);
    gpu.download_byte_range::<u8>(&buffer, 263..301)
        .assert_eq(&bytes[263..301]);
    gpu.download_byte_range::<u32>(&buffer, 4..)
        .assert_eq(&words[1..]);
    gpu.download_byte_range::<u32>(&buffer, 8..8)
        .assert_eq(&words[..0]);

    // A download shows what the buffer held at the time.
    let before = gpu.download::<u32>(&buffer);
    library
        .queue
        .write_buffer(&buffer, buffer.size() - 4, &[0; 4]);
    let count = format!("1 of {n} elements");
    let place = format!("first:    [{}]", n - 1);
    fails(gpu, &["wrong value:", &count, &place], |gpu| {
        gpu.download::<u32>(&buffer).assert_eq(&words);
    });
    before.assert_eq(&words);
}

#[gputest(own_device = [false, true], category("smoke"))]
fn buffers_that_cannot_be_read_are_refused(gpu: &Gpu, own_device: bool) {
    let library = Library::new(gpu, own_device);
    let words = [1, 2, 3];
    let check = |gpu: &Gpu, buffer: &wgpu::Buffer| gpu.download::<u32>(buffer).assert_eq(words);
    let sound = library.buffer(BufferUsages::COPY_SRC, &words);
    check(gpu, &sound);

    fails(gpu, &["never checked"], |gpu| {
        drop(gpu.download::<u32>(&sound))
    });
    fails(gpu, &["12 bytes", "elements of 8 bytes"], |gpu| {
        drop(gpu.download::<u64>(&sound));
    });
    fails(gpu, &["has 12 bytes", "does not lie within"], |gpu| {
        drop(gpu.download_byte_range::<u32>(&sound, 4..16));
    });
    fails(gpu, &["UNIFORM", "create it with `COPY_SRC`"], |gpu| {
        check(gpu, &library.empty_buffer(BufferUsages::UNIFORM, 12));
    });
    fails(gpu, &["6 bytes", "`..4`"], |gpu| {
        drop(gpu.download::<u16>(&library.empty_buffer(BufferUsages::COPY_SRC, 6)));
    });
    for usage in [
        BufferUsages::COPY_SRC,
        BufferUsages::STORAGE,
        BufferUsages::MAP_READ,
    ] {
        fails(gpu, &["destroyed", "help:"], |gpu| {
            let destroyed = library.empty_buffer(usage, 12);
            destroyed.destroy();
            check(gpu, &destroyed);
        });
    }
    fails(gpu, &["while it is mapped"], |gpu| {
        let mapped = library.empty_buffer(BufferUsages::MAP_READ, 12);
        mapped.map_async(wgpu::MapMode::Read, .., |_| ());
        check(gpu, &mapped);
    });
    check(gpu, &sound);
}

#[gputest(own_device = [false, true], layers = [1, 2], category("smoke"))]
fn textures_are_downloaded(gpu: &Gpu, own_device: bool, layers: u32) {
    let library = Library::new(gpu, own_device);
    let pixels = gpu.rng().values::<[u8; 4]>(15 * layers as usize, 1..256);
    let descriptor = small_texture(TextureFormat::Rgba8Unorm, layers);
    let check = |gpu: &Gpu, drawn: &[[u8; 4]]| {
        let texture = library.texture(&descriptor, drawn.as_flattened());
        gpu.download_texture::<[u8; 4]>(&texture).assert_eq(&pixels);
    };
    check(gpu, &pixels);

    let mut wrong = pixels.clone();
    wrong.last_mut().unwrap()[1] = 0;
    let shape = format!("(u8[{layers}, 3, 5, 4]): 1 of");
    let place = format!("[{}, 2, 4, 1]", layers - 1);
    fails(gpu, &[&shape, &place], |gpu| check(gpu, &wrong));
}

#[gputest(category("smoke"))]
fn volumes_and_short_texels_are_downloaded(gpu: &Gpu) {
    let library = Library::new(gpu, false);
    let texels: Vec<u8> = (1..=45).collect();
    let descriptor = wgpu::TextureDescriptor {
        dimension: wgpu::TextureDimension::D3,
        ..small_texture(TextureFormat::R8Unorm, 3)
    };
    let texture = library.texture(&descriptor, &texels);
    gpu.download_texture::<u8>(&texture).assert_eq(&texels);
}

#[gputest(category("smoke"))]
fn a_copy_that_the_backend_skips_is_not_taken_for_zeros(gpu: &Gpu) {
    let library = Library::new(gpu, false);
    let mut descriptor = small_texture(TextureFormat::Rgba8Unorm, 1);
    descriptor.size.width = 1;
    descriptor.size.height = 1;
    let like_poison = 0x7fa5_7fa5u32;
    let texture = library.texture(&descriptor, &like_poison.to_le_bytes());
    gpu.download_texture::<u32>(&texture)
        .assert_eq([like_poison]);

    // Before wgpu 31, GL takes any six square layers for a cube map.
    descriptor.size.depth_or_array_layers = 6;
    #[cfg(wgpu_since = "31")]
    {
        descriptor.texture_binding_view_dimension = Some(wgpu::TextureViewDimension::Cube);
    }
    let faces = library.texture(&descriptor, &[7; 24]);
    let mut report = "6 of 6 elements are wrong";
    if library.device.adapter_info().backend == wgpu::Backend::Gl {
        report = "did not copy the texture";
    }
    fails(gpu, &[report], |gpu| {
        gpu.download_texture::<u32>(&faces).assert_eq([0; 6])
    });
}

#[gputest(own_device = [false, true], category("smoke"))]
fn textures_that_cannot_be_read_are_refused(gpu: &Gpu, own_device: bool) {
    let library = Library::new(gpu, own_device);
    let download = |gpu: &Gpu, descriptor: &wgpu::TextureDescriptor<'_>| {
        let texture = library.device.create_texture(descriptor);
        gpu.check(
            gpu.download_texture::<u32>(&texture).read() == [0; 15],
            "a new texture is clear",
        );
    };
    let sound = small_texture(TextureFormat::Rgba8Unorm, 1);
    download(gpu, &sound);

    fails(gpu, &["Rg8Unorm has 2 bytes", "type has 4"], |gpu| {
        download(gpu, &small_texture(TextureFormat::Rg8Unorm, 1));
    });
    fails(gpu, &["Depth24Plus cannot be copied"], |gpu| {
        download(gpu, &small_texture(TextureFormat::Depth24Plus, 1));
    });
    let only_sampled = wgpu::TextureDescriptor {
        usage: TextureUsages::TEXTURE_BINDING,
        ..sound
    };
    fails(gpu, &["lacks the usage `COPY_SRC`"], |gpu| {
        download(gpu, &only_sampled)
    });
    let multisampled = wgpu::TextureDescriptor {
        sample_count: 4,
        usage: TextureUsages::RENDER_ATTACHMENT,
        ..sound
    };
    fails(gpu, &["multisampled", "resolve it"], |gpu| {
        download(gpu, &multisampled)
    });
    fails(gpu, &["validation:", "destroyed"], |gpu| {
        let destroyed = library.device.create_texture(&sound);
        destroyed.destroy();
        drop(gpu.download_texture::<u32>(&destroyed));
    });
}
