//! Faults in textures, in what is bound, and in the counts of an indirect dispatch.

use gputest_runtime::TextureSize;
use gputest_runtime::prelude::*;

use crate::fault::{Way, assert_reported};
use crate::library::{Counts, OwnPipeline};

const WIDTH: u32 = 5;
const HEIGHT: u32 = 3;

/// It copies `image` to `copy`, with one invocation for each texel.
const COPY_TEXELS: &str = "
@group(0) @binding(0) var image: texture_2d<u32>;
@group(0) @binding(1) var copy: texture_storage_2d<r32uint, write>;
fn texel(source: texture_2d<u32>, at: vec2<i32>) -> vec4<u32> { return textureLoad(source, at, 0); }
@compute @workgroup_size(5)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = vec2<i32>(id.xy);
    let value = texel(image, at);
    textureStore(copy, at, value);
    MORE
}";

/// Each fault, a control that is like it, and what the report must say.
fn texture_fault(name: &str) -> (&'static str, &'static str, &'static [&'static str]) {
    match name {
        "load" => (
            "textureStore(copy, at, select(value, texel(image, at - vec2(0, 1)), id.z > 0u));",
            "textureStore(copy, at, select(value, texel(image, at), id.z > 0u));",
            &[
                "out-of-bounds load from `source` (texture): index -1, length 3, along y",
                "wgsl:4",
                "5 times",
            ],
        ),
        // Before 31, naga writes GLSL that does not compile for an unsigned level.
        "level" => (
            "if textureLoad(image, at, i32(id.y)).x == 1000u { textureStore(copy, at, value); }",
            "if textureLoad(image, at, i32(id.z)).x == 1000u { textureStore(copy, at, value); }",
            &["index 1 to 2, length 1, along its mip levels"],
        ),
        "store" => (
            "if at.x == 4 { textureStore(copy, at + vec2(1, 0), value); }",
            "if at.x == 4 { textureStore(copy, at, value); }",
            &[
                "out-of-bounds store to `copy` (texture): index 5, length 5, along x",
                "3 times",
            ],
        ),
        "race" => (
            "if all(at == vec2(0)) { textureStore(copy, vec2(3, 2), texel(image, vec2(3, 2))); }",
            "if all(at == vec2(3, 2)) { textureStore(copy, vec2(3, 2), value); }",
            &[
                "race in a storage texture on `copy[3, 2]`",
                "nothing orders two workgroups",
                "once in",
            ],
        ),
        _ => (
            "if at.x == 0 { textureStore(copy, at + vec2(1, 0), texel(image, at + vec2(1, 0))); }",
            "textureBarrier(); if at.x == 0 { textureStore(copy, at + vec2(1, 0), texel(image, at + vec2(1, 0))); }",
            &[
                "on `copy[1, ",
                "no `textureBarrier()` lies between them",
                "3 times in",
            ],
        ),
    }
}

fn copy_texels(gpu: &Gpu, way: Way, more: &str) {
    let format = wgpu::TextureFormat::R32Uint;
    let size = TextureSize::D2(WIDTH, HEIGHT);
    let len = (WIDTH * HEIGHT) as usize;
    let image = gpu.random::<u32>(len, 1..999).into_texture(format, size);
    let copy = gpu.output::<u32>(len).into_texture(format, size);
    let source = COPY_TEXELS.replace("MORE", more);
    match way {
        Way::Kernel => {
            let kernel = gpu.kernel(&source).texture("image", &image);
            kernel.texture("copy", &copy).dispatch([1, HEIGHT, 1]);
        }
        Way::Library => {
            let views = [image.texture(), copy.texture()]
                .map(|texture| texture.create_view(&Default::default()));
            let resources = views.each_ref().map(wgpu::BindingResource::TextureView);
            OwnPipeline::new(&source, &resources).dispatch(gpu, Counts::Direct([1, HEIGHT, 1]));
        }
    }
    copy.assert_eq(image.host());
}

#[gputest(name("HAZARD_TEXTURE"), fault = ["load", "level", "store", "race", "barrier"], category("smoke"))]
fn textures(gpu: &Gpu, fault: &str) {
    let (faulty, correct, says) = texture_fault(fault);
    for way in Way::BOTH {
        copy_texels(gpu, way, correct);
        // What a texel out of bounds does is up to the device, so only the sanitizer runs the fault.
        if gpu.is_sanitizing() {
            assert_reported(gpu, says, |gpu| copy_texels(gpu, way, faulty));
        }
    }
}

const DOUBLE: &str = "
@group(0) @binding(0) var<storage, read_write> a: array<u32>;
@group(0) @binding(1) var<storage, read_write> b: array<u32>;
@compute @workgroup_size(1)
fn main(@builtin(workgroup_id) id: vec3<u32>) { b[id.x] = 2u * a[id.x]; }";

/// Doubles the first 4 words of a pool into the 4 from `start` on, through ranges of `length` words.
fn double_in_pool(gpu: &Gpu, way: Way, start: usize, length: usize) {
    let mut words = gpu.rng().values::<u32>(192, 1..999);
    let pool = gpu.in_out(&words);
    match way {
        Way::Kernel => {
            let kernel = gpu.kernel(DOUBLE).bind_range("a", &pool, 0..length);
            kernel
                .bind_range("b", &pool, start..start + length)
                .dispatch([4, 1, 1]);
        }
        Way::Library => {
            let resources = [0, start].map(|first| {
                wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: pool.buffer(),
                    offset: 4 * first as u64,
                    size: wgpu::BufferSize::new(4 * length as u64),
                })
            });
            OwnPipeline::new(DOUBLE, &resources).dispatch(gpu, Counts::Direct([4, 1, 1]));
        }
    }
    for index in 0..4 {
        words[start + index] = 2 * words[index];
    }
    pool.assert_eq(&words);
}

#[gputest(name("HAZARD_ALIAS"), overlap = ["whole", "one_word"], category("smoke"))]
fn aliases(gpu: &Gpu, overlap: &str) {
    let (start, length) = if overlap == "whole" {
        (0, 64)
    } else {
        (64, 65)
    };
    let says = &[
        "`a` and `b` are bound to the same memory",
        "in `main`, at wgsl:5",
        "Hazard::AliasedBindings",
    ];
    for way in Way::BOTH {
        double_in_pool(gpu, way, 64, 64);
        if gpu.is_sanitizing() {
            assert_reported(gpu, says, |gpu| double_in_pool(gpu, way, start, length));
        } else {
            double_in_pool(gpu, way, start, length);
        }
    }
}

const PLAN: &str = "
@group(0) @binding(0) var<storage, read_write> counts: array<u32, 3>;
@compute @workgroup_size(1) fn main() { counts = array(1u, 1u, COUNT); }";

/// Has a kernel count some idle work, and a library's pipeline do that work.
fn dispatch_idle_work(gpu: &Gpu, count: &str) {
    let counts = gpu.scratch::<u32>(3);
    gpu.kernel(&PLAN.replace("COUNT", count))
        .bind(&counts)
        .dispatch([1, 1, 1]);
    let a = gpu.input(&[0u32]);
    let b = gpu.scratch_from(&[0u32]);
    let resources = [a.buffer(), b.buffer()].map(wgpu::Buffer::as_entire_binding);
    let idle = DOUBLE.replace("b[id.x] =", "if a[0] > 0u { b[id.x] =") + "}";
    OwnPipeline::new(&idle, &resources).dispatch(gpu, Counts::Indirect(counts.buffer()));
    gpu.check(b.read() == [0], "the work is idle");
}

#[gputest(name("HAZARD_INDIRECT"), category("smoke"))]
fn indirect(gpu: &Gpu) {
    dispatch_idle_work(gpu, "65535u");
    if gpu.is_sanitizing() {
        let says = &[
            "it has [1, 1, 65536], over the limit of 65535",
            "Hazard::IndirectOverLimit",
        ];
        assert_reported(gpu, says, |gpu| dispatch_idle_work(gpu, "65536u"));
    } else {
        dispatch_idle_work(gpu, "65536u");
    }
}
