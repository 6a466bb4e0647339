//! Bindings, uniforms, overrides, passes, features and limits.

use gputest_runtime::prelude::*;

use crate::{COPY, copy, fails};

const PASSES: &str = include_str!("passes.wgsl");

/// A slope of 3 and an intercept of 1, in WGSL's layout.
const LINE: [i32; 8] = [3, 0, 0, 0, 1, 0, 0, 0];

/// Runs the entry point `apply` as `prepare` leaves it, and expects [`LINE`] times `sign`.
fn apply(gpu: &Gpu, prepare: impl Fn(Kernel) -> Kernel, workgroups: u32, sign: i32) {
    let x = gpu.random::<i32>(32, -99..99);
    let y = gpu.output::<i32>(32);
    let kernel = gpu.kernel(PASSES).entry_point("apply").bind(&x).bind(&y);
    prepare(kernel).dispatch([workgroups, 1, 1]);
    y.assert_eq(x.host().iter().map(|value| sign * (3 * value + 1)));
}

#[gputest(category("smoke"))]
fn uniforms(gpu: &Gpu) {
    apply(gpu, |kernel| kernel.uniform(&LINE), 8, 1);
    apply(gpu, |kernel| kernel.uniform_at(0, 1, &LINE), 8, 1);
    let refused = |parts: &[&str], prepare: fn(Kernel) -> Kernel| {
        fails(gpu, parts, |gpu| apply(gpu, prepare, 8, 1));
    };
    refused(
        &["takes 32 bytes, but was given 8", "intercept at 16"],
        |kernel| kernel.uniform(&[3, 1]),
    );
    refused(&["takes 32 bytes, but was given 64", "f64"], |kernel| {
        kernel.uniform(&LINE.map(f64::from))
    });
    refused(&["no `var<uniform>` left"], |kernel| {
        kernel.uniform(&LINE).uniform(&LINE)
    });
    refused(
        &["wrong value:", "bytes 4..16, which are padding"],
        |kernel| kernel.uniform(&[3, 1, 0, 0, 0, 0, 0, 0]),
    );
    // The note on padding comes with a failed `gpu.check` too.
    fails(
        gpu,
        &["my own oracle", "note: the uniform", "padding"],
        |gpu| {
            let x = gpu.input(&[1; 4]);
            let y = gpu.output::<i32>(4);
            let kernel = gpu.kernel(PASSES).entry_point("apply").bind(&x).bind(&y);
            kernel.uniform(&[3, 1, 0, 0, 0, 0, 0, 0]).dispatch([1; 3]);
            gpu.check(y.read() == [4; 4], "my own oracle");
        },
    );
}

#[gputest(category("smoke"))]
fn uniforms_may_fill_or_lack_their_padding(gpu: &Gpu) {
    let first_of = |gpu: &Gpu, declared: &str, member: &str, value: [f32; 4]| {
        let source = format!(
            "struct Roomy {{ @size(64) first: vec4f }}
             @group(0) @binding(0) var<uniform> given: {declared};
             @group(0) @binding(1) var<storage, read_write> y: f32;
             @compute @workgroup_size(1) fn main() {{ y = given{member}.x; }}"
        );
        let y = gpu.output::<f32>(1);
        gpu.kernel(&source)
            .uniform(&value)
            .bind(&y)
            .dispatch([1; 3]);
        y.assert_eq([value[0]]);
    };
    first_of(gpu, "vec3f", "", [2.0, 3.0, 4.0, 1.0]);
    first_of(gpu, "Roomy", ".first", [2.0; 4]);
    first_of(gpu, "vec2f", "", [2.0, 3.0, 0.0, 0.0]);
    fails(gpu, &["takes 8 bytes, but was given 16"], |gpu| {
        first_of(gpu, "vec2f", "", [2.0; 4])
    });
}

#[gputest(category("smoke"))]
fn overrides(gpu: &Gpu) {
    let run = |gpu: &Gpu, name: &str, value: i32, workgroups, sign| {
        apply(
            gpu,
            |kernel| kernel.uniform(&LINE).constant(name, value),
            workgroups,
            sign,
        );
    };
    run(gpu, "WIDTH", 16, 2, 1);
    run(gpu, "SIGN", -1, 8, -1);
    // An override that has an `@id` can be named by that too.
    run(gpu, "7", 2, 8, 2);
    fails(
        gpu,
        &["2x1x1 workgroups of 8x1x1", "never written"],
        |gpu| run(gpu, "WIDTH", 8, 2, 1),
    );
    fails(gpu, &["no `override WIDHT`", "`WIDTH`, `SIGN`"], |gpu| {
        run(gpu, "WIDHT", 4, 8, 1)
    });
    fails(gpu, &["validation:"], |gpu| run(gpu, "WIDTH", 0, 8, 1));
}

#[gputest(category("smoke"))]
fn several_passes(gpu: &Gpu) {
    let x = gpu.input(&[1, 2, 3, 4, 5, 6, 7, 8]);
    let pairs = gpu.scratch::<i32>(4);
    let fours = gpu.output::<i32>(2);
    let add_pairs = gpu.kernel(PASSES).entry_point("add_pairs");
    add_pairs
        .clone()
        .bind(&x)
        .bind_at(0, 3, &pairs)
        .dispatch([4, 1, 1]);
    add_pairs
        .bind(&pairs)
        .bind_at(0, 3, &fours)
        .dispatch([2, 1, 1]);
    fours.assert_eq([10, 26]);

    let add_extra = gpu
        .kernel(PASSES)
        .entry_point("add_extra")
        .uniform_at(1, 2, &100);
    let sums = gpu.in_out(&[1, 2]);
    for round in 1..=3 {
        add_extra.clone().bind_at(0, 3, &sums).dispatch([2, 1, 1]);
        add_extra.clone().bind_at(0, 3, &fours).dispatch([2, 1, 1]);
        sums.assert_eq([1, 2].map(|start| start + 100 * round));
    }
    // `fours` came back along with `sums` each time, and must not be judged as it was then.
    add_extra.bind_at(0, 3, &fours).dispatch([1, 1, 1]);
    fours.assert_eq([410, 326]);
}

#[gputest(category("smoke"))]
fn bindings_and_entry_points(gpu: &Gpu) {
    // It binds one buffer twice on purpose.
    gpu.allow(Hazard::StorageRace);
    let refused = |parts: &[&str], prepare: &dyn Fn(&Gpu, Kernel) -> Kernel| {
        fails(gpu, parts, |gpu| {
            apply(gpu, |kernel| prepare(gpu, kernel.uniform(&LINE)), 8, 1)
        });
    };
    apply(gpu, |kernel| kernel.uniform(&LINE), 8, 1);
    refused(&["more buffers are bound"], &|gpu, kernel| {
        kernel.bind(&gpu.input(&[1]))
    });
    refused(&["no @group(0) @binding(2)"], &|gpu, kernel| {
        kernel.bind_at(0, 2, &gpu.input(&[1]))
    });
    refused(&["nothing is bound to `extra`"], &|_, kernel| {
        kernel.entry_point("add_extra")
    });
    refused(
        &["no compute entry point `aply`", "`apply`"],
        &|_, kernel| kernel.entry_point("aply"),
    );
    fails(gpu, &["name one compute entry point"], |gpu| {
        gpu.kernel(PASSES).dispatch([1; 3])
    });
    fails(gpu, &["validation:"], |gpu| {
        let both = gpu.in_out(&[1u32]);
        copy(gpu, &both, &both);
    });
}

#[gputest(category("smoke"))]
fn what_cannot_be_bound_or_dispatched_is_named(gpu: &Gpu) {
    let run = |gpu: &Gpu, declared: &str, used: &str, words: usize, workgroups: i64| {
        let source = format!(
            "@group(0) @binding(0) var{declared};
             @compute @workgroup_size(1) fn main() {{ _ = {used}; }}"
        );
        gpu.kernel(&source)
            .bind(&gpu.input(&vec![0u32; words]))
            .dispatch([workgroups, 1, 1]);
    };
    let pair =
        |gpu: &Gpu, words, workgroups| run(gpu, "<storage> pair: vec2u", "pair", words, workgroups);
    pair(gpu, 2, 1);
    fails(
        gpu,
        &["`pair` takes at least 8 bytes, but its buffer has 4"],
        |gpu| pair(gpu, 1, 1),
    );
    // As a `u32`, this count would wrap round to 1.
    fails(gpu, &["validation:", "[4294967297, 1, 1]"], |gpu| {
        pair(gpu, 2, (1 << 32) + 1)
    });
    fails(gpu, &["`image` is not a buffer"], |gpu| {
        run(
            gpu,
            " image: texture_2d<f32>",
            "textureDimensions(image)",
            1,
            1,
        );
    });
}

/// Makes a kernel and dispatches nothing, so that only the shader itself can fail.
fn compile(gpu: &Gpu, wgsl: &str) {
    let _kernel = gpu.kernel(wgsl);
}

#[gputest(category("smoke"))]
fn shader_errors_show_their_line(gpu: &Gpu) {
    let refused = |parts: &[&str], from: &str, to: &str| {
        fails(gpu, parts, |gpu| compile(gpu, &COPY.replace(from, to)));
    };
    compile(gpu, COPY);
    refused(
        &["validation:", "wgsl:7:", "y[i] = z[i];", "`z`"],
        "x[i]",
        "z[i]",
    );
    refused(&["wgsl:7:", "y[i] = 1.5f;"], "x[i]", "1.5f");
    refused(&["x[i] = y[i];"], "y[i] = x[i]", "x[i] = y[i]");
    refused(&["wgsl:2:"], "@binding(1)", "@binding(1");
}

#[gputest(requires(SHADER_F16), category("smoke"))]
fn aliases_keep_line_numbers(gpu: &Gpu) {
    let aliased = |wgsl: &str| f16::alias("Word", &wgsl.replace("array<u32>", "array<Word>"));
    compile(gpu, &aliased(COPY));
    fails(gpu, &["wgsl:7:"], |gpu| {
        compile(gpu, &aliased(&COPY.replace("x[i]", "z[i]")))
    });
}

const HALVES: &str = "enable f16; @compute @workgroup_size(1) fn main() {}";

#[gputest(category("smoke"))]
fn undeclared_features_are_absent(gpu: &Gpu) {
    // Since wgpu 31 every device has this one. Earlier majors do not know its name.
    let core = wgpu::Features::from_name("CORE_FEATURES_AND_LIMITS").unwrap_or_default();
    let extra = gpu.device().features() - core;
    gpu.check(extra.is_empty(), format_args!("the device has {extra}"));
    fails(gpu, &["validation:", "`requires(..)`"], |gpu| {
        compile(gpu, HALVES)
    });
}

#[gputest(optional(SHADER_F16), category("smoke"))]
fn optional_features(gpu: &Gpu) {
    let x = gpu.input(&[7u32]);
    let y = gpu.output::<u32>(1);
    copy(gpu, &x, &y);
    y.assert_eq([7]);
    if gpu.has(wgpu::Features::SHADER_F16) {
        gpu.kernel(HALVES).dispatch([1; 3]);
    } else {
        fails(gpu, &["validation:"], |gpu| compile(gpu, HALVES));
    }
}

/// Runs one workgroup of `width` invocations.
fn wide_workgroup(gpu: &Gpu, width: u32) {
    let x = gpu.random::<i32>(width as usize, 0.0..9.0);
    let y = gpu.output::<i32>(width as usize);
    let kernel = gpu
        .kernel(PASSES)
        .entry_point("apply")
        .constant("WIDTH", width);
    kernel.bind(&x).bind(&y).uniform(&LINE).dispatch([1; 3]);
    y.assert_eq(x.host().iter().map(|value| 3 * value + 1));
}

#[gputest(category("smoke"))]
fn default_limits(gpu: &Gpu) {
    wide_workgroup(gpu, 256);
    fails(gpu, &["validation:", "256", "`limits(..)`"], |gpu| {
        wide_workgroup(gpu, 512)
    });
    // The first is one element over the default limit, and the size of the second overflows.
    for len in [(256 << 20) / 4 + 1, usize::MAX] {
        fails(gpu, &["max_buffer_size", "`limits(..)`"], |gpu| {
            drop(gpu.output::<u32>(len))
        });
        fails(gpu, &["max_buffer_size"], |gpu| {
            drop(gpu.random::<u32>(len, 0.0..1.0))
        });
    }
}

#[gputest(
    category("smoke"),
    limits(
        max_compute_workgroup_size_x = 512,
        max_compute_invocations_per_workgroup = 512
    )
)]
fn declared_limits(gpu: &Gpu) {
    wide_workgroup(gpu, 512);
    fails(gpu, &["validation:", "512"], |gpu| wide_workgroup(gpu, 513));
}

#[gputest(requires(SUBGROUP), category("smoke"))]
fn subgroup_sizes(gpu: &Gpu) {
    let wgsl = "@group(0) @binding(0) var<storage, read_write> y: u32;
        @compute @workgroup_size(1) fn main(@builtin(subgroup_size) size: u32) { y = size; }";
    let y = gpu.output::<u32>(1);
    gpu.kernel(wgsl).bind(&y).dispatch([1; 3]);
    let size = y.read()[0];
    let sizes = gpu.subgroup_sizes();
    gpu.check(
        sizes.contains(&size),
        format_args!("{size} is not in {sizes:?}"),
    );
}

#[gputest(category("smoke"), memory(256 << 20))]
fn binding_limit(gpu: &Gpu) {
    // Only the size of the scratch buffer matters.
    gpu.allow(Hazard::UnwrittenRead);
    let bind = |gpu: &Gpu, len| {
        let y = gpu.output::<u32>(1);
        copy(gpu, &gpu.scratch::<u32>(len), &gpu.scratch::<u32>(1));
        copy(gpu, &gpu.input(&[5u32]), &y);
        y.assert_eq([5]);
    };
    // This many words are the default limit of 128 MiB.
    bind(gpu, 32 << 20);
    fails(gpu, &["`x`", "max_storage_buffer_binding_size"], |gpu| {
        bind(gpu, (32 << 20) + 1)
    });
}
