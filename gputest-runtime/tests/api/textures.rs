//! Textures and samplers.

use gputest_runtime::TextureSize;
use gputest_runtime::prelude::*;
use gputest_runtime::{Texture, role};
use wgpu::TextureFormat;

use crate::{copy, fails};

/// Runs `STATEMENT` for each texel of a 13 by 7 image. No row of that is aligned for a copy.
const IMAGES: &str = "
    @group(0) @binding(0) var image: texture_2d<f32>;
    @group(1) @binding(0) var result: texture_storage_2d<rgba8unorm, write>;
    @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
        if any(id.xy >= textureDimensions(image)) { return; }
        let texel = textureLoad(image, id.xy, 0);
        STATEMENT
    }";

const INVERT: &str = "textureStore(result, id.xy, 1.0 - texel);";
const SIZE: TextureSize = TextureSize::D2(13, 7);
const TEXELS: usize = 13 * 7;

fn is_gl(gpu: &Gpu) -> bool {
    gpu.adapter().get_info().backend == wgpu::Backend::Gl
}

fn image_of(gpu: &Gpu, texels: &[[u8; 4]]) -> Texture<[u8; 4], role::Input> {
    gpu.input(texels)
        .into_texture(TextureFormat::Rgba8Unorm, SIZE)
}

fn random_texels(gpu: &Gpu) -> Vec<[u8; 4]> {
    gpu.rng().values(TEXELS, 0..256)
}

fn run_on(gpu: &Gpu, statement: &str, texels: &[[u8; 4]]) -> Texture<[u8; 4], role::Output> {
    let result = gpu
        .output(TEXELS)
        .into_texture(TextureFormat::Rgba8Unorm, SIZE);
    gpu.kernel(&IMAGES.replace("STATEMENT", statement))
        .texture("image", &image_of(gpu, texels))
        .texture("result", &result)
        .dispatch([2, 1, 1]);
    result
}

fn inverted(texels: &[[u8; 4]]) -> Vec<[u8; 4]> {
    let invert = |texel: &[u8; 4]| texel.map(|channel| 255 - channel);
    texels.iter().map(invert).collect()
}

#[gputest(category("smoke"))]
fn an_output_texture_has_the_checks_of_a_buffer(gpu: &Gpu) {
    let invert = |gpu: &Gpu, statement: &str| {
        let texels = random_texels(gpu);
        run_on(gpu, statement, &texels).assert_eq(inverted(&texels));
    };
    invert(gpu, INVERT);
    fails(
        gpu,
        &[
            "output `result` (u8[7, 13, 4])",
            "[0, 12, 0]",
            "never written",
        ],
        |gpu| invert(gpu, &format!("if id.x < 12u {{ {INVERT} }}")),
    );
    fails(gpu, &["wrong value:", "2x1x1 workgroups of 8x8x1"], |gpu| {
        invert(gpu, &INVERT.replace("texel", "texel.bgra"))
    });
    fails(gpu, &["output `result` was never checked"], |gpu| {
        run_on(gpu, INVERT, &random_texels(gpu));
    });
}

#[gputest(category("smoke"))]
fn a_texel_that_should_look_like_poison_must_still_be_written(gpu: &Gpu) {
    let run = |gpu: &Gpu, statement: &str| {
        let mut texels = random_texels(gpu);
        // Inverted, this is the first poison of a byte.
        texels[5] = [255 - 0xa5; 4];
        run_on(gpu, statement, &texels).assert_eq(inverted(&texels));
    };
    run(gpu, INVERT);
    fails(gpu, &["4 of 364", "[0, 5, 0]", "never written"], |gpu| {
        run(
            gpu,
            &format!("if any(id.xy != vec2(5u, 0u)) {{ {INVERT} }}"),
        )
    });
}

#[gputest(kind = ["1d", "2d", "2d_array", "3d"], category("smoke"))]
fn each_kind_of_texture(gpu: &Gpu, kind: &str) {
    if kind == "2d_array" && is_gl(gpu) {
        let reason = "naga writes invalid GLSL for the number of layers of a storage texture";
        gpu.waive(gputest_runtime::Warning::NotSanitized, reason);
    }
    let (size, coordinates, workgroups) = match kind {
        "1d" => (TextureSize::D1(30), "id.x", [30, 1, 1]),
        "2d" => (TextureSize::D2(6, 5), "id.xy", [6, 5, 1]),
        "2d_array" => (TextureSize::D2Array(5, 3, 2), "id.xy, id.z", [5, 3, 2]),
        _ => (TextureSize::D3(5, 3, 2), "id", [5, 3, 2]),
    };
    // The store is in a function of its own, and adds the index that the texel should have.
    let source = format!(
        "@group(0) @binding(0) var x: texture_{kind}<u32>;
         @group(0) @binding(1) var y: texture_storage_{kind}<r32uint, write>;
         fn store(id: vec3u, value: vec4u) {{ textureStore(y, {coordinates}, value); }}
         @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {{
             let index = (id.z * {}u + id.y) * {}u + id.x;
             store(id, textureLoad(x, {coordinates}, 0) + 1000u * index);
         }}",
        workgroups[1], workgroups[0]
    );
    let run = |gpu: &Gpu, workgroups: [u32; 3]| {
        let format = TextureFormat::R32Uint;
        let x = gpu.random::<u32>(30, 0..1000).into_texture(format, size);
        let y = gpu.output::<u32>(30).into_texture(format, size);
        let kernel = gpu.kernel(&source).texture("x", &x).texture("y", &y);
        kernel.dispatch(workgroups);
        y.assert_eq(std::iter::zip(0u32.., x.host()).map(|(index, value)| value + 1000 * index));
    };
    if is_gl(gpu) && matches!(kind, "1d" | "3d") {
        fails(gpu, &["cannot be bound on GL"], |gpu| run(gpu, workgroups));
        return;
    }
    run(gpu, workgroups);
    fails(gpu, &["never written"], |gpu| {
        run(gpu, [workgroups[0] - 1, workgroups[1], workgroups[2]])
    });
}

#[gputest(kind = ["cube", "3d"], category("smoke"))]
fn cubes_and_volumes_can_be_sampled(gpu: &Gpu, kind: &str) {
    let source = format!(
        "@group(0) @binding(0) var x: texture_{kind}<f32>;
         @group(0) @binding(1) var nearest: sampler;
         @group(0) @binding(2) var<storage, read_write> y: f32;
         @compute @workgroup_size(1) fn main() {{
             y = round(255.0 * textureSampleLevel(x, nearest, vec3(0.25, 0.25, 0.75), 0.0).x);
         }}"
    );
    let run = |gpu: &Gpu, size: TextureSize| {
        let x = gpu.input(&[10u8, 20, 30, 40, 50, 60]);
        let x = x.into_texture(TextureFormat::R8Unorm, size);
        let y = gpu.output::<f32>(1);
        gpu.kernel(&source)
            .texture("x", &x)
            .sampler("nearest", &Default::default())
            .bind(&y)
            .dispatch([1; 3]);
        // The fifth value is the +z face of the cube, and the start of the volume's last slice.
        y.assert_eq([50.0]);
    };
    let cube = TextureSize::D2Array(1, 1, 6);
    if kind == "3d" {
        run(gpu, TextureSize::D3(1, 2, 3));
    } else if is_gl(gpu) {
        fails(gpu, &["cannot be bound on GL"], |gpu| run(gpu, cube));
    } else {
        run(gpu, cube);
    }
}

#[gputest(category("smoke"))]
fn a_sampler_filters_as_it_is_told(gpu: &Gpu) {
    const BETWEEN_TEXELS: &str = "
        @group(0) @binding(0) var row: texture_2d<f32>;
        @group(0) @binding(1) var blend: sampler;
        @group(0) @binding(2) var<storage, read_write> y: array<f32>;
        @compute @workgroup_size(3) fn main(@builtin(local_invocation_index) i: u32) {
            y[i] = textureSampleLevel(row, blend, vec2(f32(i + 1u) / 4.0, 0.5), 0.0).x;
        }";
    let run = |gpu: &Gpu, filter: wgpu::FilterMode| {
        let row = gpu.input(&[1.0, 3.0, 7.0, 15.0].map(f16::from_f32));
        let row = row.into_texture(TextureFormat::R16Float, TextureSize::D2(4, 1));
        let y = gpu.output::<f32>(3);
        let descriptor = wgpu::SamplerDescriptor {
            mag_filter: filter,
            min_filter: filter,
            ..Default::default()
        };
        let kernel = gpu.kernel(BETWEEN_TEXELS).bind(&y).texture("row", &row);
        kernel.sampler("blend", &descriptor).dispatch([1; 3]);
        // Filtering may round its weights to 8 bits.
        y.assert_close([2.0f32, 5.0, 11.0], Tolerance::absolute(8.0 / 256.0));
    };
    run(gpu, wgpu::FilterMode::Linear);
    fails(gpu, &["3 of 3 elements are wrong"], |gpu| {
        run(gpu, wgpu::FilterMode::Nearest)
    });
}

#[gputest(category("smoke"))]
fn work_in_place_needs_an_in_out_texture(gpu: &Gpu) {
    const DOUBLE: &str = "
        @group(0) @binding(0) var cells: texture_storage_2d<r32float, read_write>;
        @compute @workgroup_size(4, 2) fn main(@builtin(global_invocation_id) id: vec3u) {
            textureStore(cells, id.xy, 2.0 * textureLoad(cells, id.xy));
        }";
    let format = TextureFormat::R32Float;
    let size = TextureSize::D2(4, 2);
    let values: Vec<f32> = gpu.rng().values(8, 1.0..2.0);
    let cells = gpu.in_out(&values).into_texture(format, size);
    let double = gpu.kernel(DOUBLE).texture("cells", &cells);
    for factor in [2.0, 4.0] {
        double.dispatch([1; 3]);
        cells.assert_eq(values.iter().map(|value| factor * value));
    }
    fails(gpu, &["input `cells` was modified: 8 of 8"], |gpu| {
        let cells = gpu.input(&values).into_texture(format, size);
        gpu.kernel(DOUBLE).texture("cells", &cells).dispatch([1; 3]);
        gpu.check(true, "only the input is under test");
    });
}

#[gputest(category("smoke"))]
fn a_library_can_have_the_raw_texture(gpu: &Gpu) {
    let run = |gpu: &Gpu, rows: u32, clobbers_input: bool| {
        let image = image_of(gpu, &random_texels(gpu));
        let result = gpu
            .output::<[u8; 4]>(TEXELS)
            .into_texture(TextureFormat::Rgba8Unorm, SIZE);
        let from = image.texture().as_image_copy();
        let extent = wgpu::Extent3d {
            height: rows,
            ..image.texture().size()
        };
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        encoder.copy_texture_to_texture(from, result.texture().as_image_copy(), extent);
        gpu.queue().submit([encoder.finish()]);
        if clobbers_input {
            let other = image.host()[0].map(|channel| !channel);
            let one_texel = wgpu::Extent3d::default();
            gpu.queue()
                .write_texture(from, &other, Default::default(), one_texel);
        }
        result.assert_eq(image.host());
    };
    run(gpu, 7, false);
    fails(gpu, &["[6, 0, ", "never written"], |gpu| run(gpu, 6, false));
    fails(gpu, &["was modified: 4 of 364"], |gpu| run(gpu, 7, true));

    let texels = random_texels(gpu);
    let image = image_of(gpu, &texels);
    let result = gpu
        .output::<[u8; 4]>(TEXELS)
        .into_texture(TextureFormat::Rgba8Unorm, SIZE);
    gpu.kernel(&IMAGES.replace("STATEMENT", INVERT))
        .texture_view("image", &image.texture().create_view(&Default::default()))
        .texture("result", &result)
        .dispatch([2, 1, 1]);
    result.assert_eq(inverted(&texels));
}

#[gputest(category("smoke"))]
fn a_texture_that_cannot_be_made_is_explained(gpu: &Gpu) {
    let make = |gpu: &Gpu, len: usize, format: TextureFormat, size: TextureSize| {
        drop(gpu.scratch::<f32>(len).into_texture(format, size));
    };
    make(gpu, TEXELS, TextureFormat::R32Float, SIZE);
    fails(gpu, &["Rgba8Unorm, whose texels are `[u8; 4]`"], |gpu| {
        make(gpu, TEXELS, TextureFormat::Rgba8Unorm, SIZE)
    });
    fails(gpu, &["no plain colour format", "texture_view"], |gpu| {
        make(gpu, TEXELS, TextureFormat::Depth32Float, SIZE)
    });
    fails(gpu, &["has 90 elements", "[7, 13]"], |gpu| {
        make(gpu, 90, TextureFormat::R32Float, SIZE)
    });
    fails(gpu, &["is empty"], |gpu| {
        make(gpu, 0, TextureFormat::R32Float, TextureSize::D1(0))
    });
    fails(gpu, &["validation:", "`limits(..)`"], |gpu| {
        make(gpu, 9000, TextureFormat::R32Float, TextureSize::D1(9000))
    });
    fails(gpu, &["is in use already"], |gpu| {
        let written = gpu.scratch::<f32>(TEXELS);
        copy(gpu, &gpu.input(&[1.0f32; TEXELS]), &written);
        drop(written.into_texture(TextureFormat::R32Float, SIZE));
    });
}

#[gputest(category("smoke"))]
fn a_texture_that_does_not_fit_its_variable_is_explained(gpu: &Gpu) {
    let bind = |gpu: &Gpu, name: &str, format: TextureFormat, size: TextureSize| {
        let result = gpu.scratch::<[u8; 4]>(TEXELS).into_texture(format, size);
        gpu.kernel(&IMAGES.replace("STATEMENT", INVERT))
            .texture("image", &image_of(gpu, &random_texels(gpu)))
            .texture(name, &result)
            .dispatch([2, 1, 1]);
    };
    let format = TextureFormat::Rgba8Unorm;
    bind(gpu, "result", format, SIZE);
    fails(
        gpu,
        &["no variable `reslut`", "@binding(0) result"],
        |gpu| bind(gpu, "reslut", format, SIZE),
    );
    fails(
        gpu,
        &["stores Rgba8Unorm, but was given a Rgba8Uint"],
        |gpu| bind(gpu, "result", TextureFormat::Rgba8Uint, SIZE),
    );
    fails(
        gpu,
        &["is a D2 texture, but was given a D3(13, 7, 1)"],
        |gpu| bind(gpu, "result", format, TextureSize::D3(13, 7, 1)),
    );
    fails(
        gpu,
        &["`image` is not a sampler", ".texture(\"image\""],
        |gpu| {
            gpu.kernel(&IMAGES.replace("STATEMENT", ""))
                .sampler("image", &Default::default())
                .dispatch([1; 3]);
        },
    );
}
