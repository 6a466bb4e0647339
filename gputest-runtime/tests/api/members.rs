//! Uniforms and immediates: giving them by member name, and seeing them in a report.

use gputest_runtime::prelude::*;

use crate::fails;

/// A struct with padding of every sort.
const SCENE: &str = "
    struct Light { colour: vec3f, id: i32 }
    struct Scene { count: u32, turn: mat3x3f, lights: array<Light, 2>, rows: array<vec4f, 2> }
    @group(1) @binding(3) var<uniform> scene: Scene;
    @group(0) @binding(0) var<storage, read_write> y: array<f32, 5>;
    @compute @workgroup_size(1) fn main() {
        y = array(f32(scene.count), scene.turn[2].y, scene.lights[1].colour.z,
                  f32(scene.lights[1].id), scene.rows[1].x);
    }";

/// Gives every member but `scene.count`, and leaves that to `finish`.
fn run_scene(gpu: &Gpu, finish: impl Fn(Kernel) -> Kernel) {
    let y = gpu.output::<f32>(5);
    let kernel = gpu
        .kernel(SCENE)
        .bind(&y)
        .member("scene.rows", [[0.0f32; 4], [50.0; 4]])
        .member(
            "scene.turn",
            [[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]],
        )
        .member("scene.lights[0].colour", [0.0f32; 3])
        .member("scene.lights[0].id", 0)
        .member("scene.lights[1].colour", [0.25f32, 0.5, 0.75])
        .member("scene.lights[1].id", -3);
    finish(kernel).dispatch([1; 3]);
    y.assert_eq([40.0, 8.0, 0.75, -3.0, 50.0]);
}

#[gputest(category("smoke"))]
fn members_go_where_the_shader_has_them(gpu: &Gpu) {
    run_scene(gpu, |kernel| kernel.member("scene.count", 40u32));
    run_scene(gpu, |kernel| {
        kernel
            .member("scene.count", 1u32)
            .member("scene.count", 40u32)
    });
    let refused = |parts: &[&str], finish: fn(Kernel) -> Kernel| {
        fails(gpu, parts, |gpu| run_scene(gpu, finish));
    };
    refused(&["have no value", "scene.count: u32"], |kernel| kernel);
    refused(&["no member `scene.cuont`", "scene.count: u32"], |kernel| {
        kernel.member("scene.cuont", 40u32)
    });
    refused(
        &["no member `scene.lights`", "scene.lights[1].id: i32"],
        |kernel| kernel.member("scene.lights", [0.0f32; 8]),
    );
    refused(&["no variable `count`"], |kernel| {
        kernel.member("count", 40u32)
    });
    refused(&["`scene.count` takes u32, but was given f32"], |kernel| {
        kernel.member("scene.count", 40.0f32)
    });
    refused(&["not made of numbers", "usize"], |kernel| {
        kernel.member("scene.count", 40usize)
    });
    refused(&["takes [f32; 9], but was given [f32; 12]"], |kernel| {
        kernel.member("scene.turn", [[0.0f32; 4]; 3])
    });
    fails(gpu, &["`y` is not a uniform"], |gpu| {
        let kernel = gpu.kernel(SCENE).uniform_at(1, 3, &[0u32; 32]);
        kernel.member("y[0]", 1.0f32).dispatch([1; 3]);
    });
    refused(
        &[
            "wrong value:",
            "scene.count = 41",
            "scene.lights[1].colour = [0.25, 0.5, 0.75]",
        ],
        |kernel| kernel.member("scene.count", 41u32),
    );
}

/// `SPACE` is where `p` is declared.
const SCALE: &str = "
    struct Params { n: u32, scale: f32 }
    SPACE p: Params;
    @group(0) @binding(0) var<storage> x: array<f32>;
    @group(0) @binding(1) var<storage, read_write> y: array<f32>;
    @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {
        if i < min(p.n, arrayLength(&y)) { y[i] = x[i] * p.scale; }
    }";

const UNIFORM: &str = "@group(0) @binding(2) var<uniform>";
const IMMEDIATE: &str = "var<immediate>";

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Params {
    n: u32,
    scale: f32,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Swapped {
    scale: f32,
    n: u32,
}

const RIGHT: Params = Params { n: 40, scale: 2.0 };
const SWAPPED: Swapped = Swapped { n: 40, scale: 2.0 };

/// What the shader makes of [`SWAPPED`].
const DECODED: [&str; 3] = ["uniform:", "p.n = 1073741824", "p.scale = 5.6e-44"];

fn double(gpu: &Gpu, space: &str, give: impl Fn(Kernel) -> Kernel) -> (Output<f32>, Vec<f32>) {
    let x = gpu.random::<f32>(40, 1.0..2.0);
    let y = gpu.output::<f32>(40);
    let kernel = gpu.kernel(&SCALE.replace("SPACE", space)).bind(&x).bind(&y);
    give(kernel).dispatch([1; 3]);
    (y, x.host().iter().map(|value| 2.0 * value).collect())
}

fn check_double(gpu: &Gpu, space: &str, give: impl Fn(Kernel) -> Kernel) {
    let (y, expected) = double(gpu, space, give);
    y.assert_eq(expected);
}

#[gputest(category("smoke"))]
fn a_report_decodes_a_uniform_however_it_was_given(gpu: &Gpu) {
    check_double(gpu, UNIFORM, |kernel| kernel.uniform(&RIGHT));
    fails(gpu, &DECODED, |gpu| {
        check_double(gpu, UNIFORM, |kernel| kernel.uniform(&SWAPPED))
    });
    check_double(gpu, UNIFORM, |kernel| kernel.bind(&gpu.input(&[RIGHT])));
    fails(gpu, &DECODED, |gpu| {
        check_double(gpu, UNIFORM, |kernel| kernel.bind(&gpu.input(&[SWAPPED])))
    });
    fails(gpu, &DECODED, |gpu| {
        let mut pool = [bytemuck::Zeroable::zeroed(); 33];
        pool[32] = SWAPPED;
        check_double(gpu, UNIFORM, |kernel| {
            kernel.bind_range("p", &gpu.input(&pool), 32..)
        });
    });
    fails(gpu, &DECODED, |gpu| {
        let (y, expected) = double(gpu, UNIFORM, |kernel| kernel.uniform(&SWAPPED));
        gpu.check(y.read() == expected, "my own oracle");
    });
}

#[gputest(
    requires(IMMEDIATES),
    limits(max_immediate_size = 8),
    category("smoke")
)]
fn immediates(gpu: &Gpu) {
    check_double(gpu, IMMEDIATE, |kernel| kernel.immediates(&RIGHT));
    check_double(gpu, IMMEDIATE, |kernel| {
        kernel.member("p.scale", 2.0f32).member("p.n", 40u32)
    });
    let refused = |parts: &[&str], give: fn(Kernel) -> Kernel| {
        fails(gpu, parts, |gpu| check_double(gpu, IMMEDIATE, give));
    };
    refused(&DECODED, |kernel| kernel.immediates(&SWAPPED));
    refused(&["the immediate `p` has no value"], |kernel| kernel);
    refused(
        &["the immediate `p` takes 8 bytes, but was given 4"],
        |kernel| kernel.immediates(&40u32),
    );
    refused(&["takes 8 bytes, but was given 12"], |kernel| {
        kernel.immediates(&[40u32; 3])
    });
    refused(&["have no value", "p.scale: f32"], |kernel| {
        kernel.member("p.n", 40u32)
    });
    refused(&["both whole and by member"], |kernel| {
        kernel.immediates(&RIGHT).member("p.n", 40u32)
    });
    fails(gpu, &["has no `var<immediate>`"], |gpu| {
        check_double(gpu, UNIFORM, |kernel| {
            kernel.uniform(&RIGHT).immediates(&RIGHT)
        })
    });
}

/// A shader with immediates gets a layout of ours, so every kind of binding is tried in one.
#[gputest(
    requires(IMMEDIATES),
    limits(max_immediate_size = 8),
    category("smoke")
)]
fn immediates_beside_other_resources(gpu: &Gpu) {
    const SOURCE: &str = "
        var<immediate> first: f32;
        @group(0) @binding(0) var<uniform> second: f32;
        @group(2) @binding(0) var loaded: texture_2d<f32>;
        @group(2) @binding(1) var sampled: texture_2d<f32>;
        @group(2) @binding(2) var nearest: sampler;
        @group(2) @binding(3) var y: texture_storage_2d<r32float, write>;
        @compute @workgroup_size(1) fn main() {
            let third = textureLoad(loaded, vec2(0), 0);
            let fourth = textureSampleLevel(sampled, nearest, vec2(0.5), 0.0);
            textureStore(y, vec2(0), first + second + third + fourth);
        }";
    let size = gputest_runtime::TextureSize::D2(1, 1);
    let format = wgpu::TextureFormat::R32Float;
    let loaded = gpu.input(&[20.0f32]).into_texture(format, size);
    let sampled = gpu
        .input(&[255u8])
        .into_texture(wgpu::TextureFormat::R8Unorm, size);
    let y = gpu.output::<f32>(1).into_texture(format, size);
    gpu.kernel(SOURCE)
        .member("first", 4000.0f32)
        .member("second", 300.0f32)
        .texture("loaded", &loaded)
        .texture("sampled", &sampled)
        .sampler("nearest", &Default::default())
        .texture("y", &y)
        .dispatch([1; 3]);
    y.assert_eq([4321.0]);
}

#[gputest(category("smoke"))]
fn immediates_need_their_feature(gpu: &Gpu) {
    let parts = ["`requires(IMMEDIATES), limits(max_immediate_size = 8)`"];
    fails(gpu, &parts, |gpu| {
        check_double(gpu, IMMEDIATE, |kernel| kernel.immediates(&RIGHT))
    });
}

#[gputest(
    requires(IMMEDIATES),
    limits(max_immediate_size = 4),
    category("smoke")
)]
fn immediates_need_their_limit(gpu: &Gpu) {
    let parts = ["over the limit of 4", "`limits(max_immediate_size = 8)`"];
    fails(gpu, &parts, |gpu| {
        check_double(gpu, IMMEDIATE, |kernel| kernel.immediates(&RIGHT))
    });
}
