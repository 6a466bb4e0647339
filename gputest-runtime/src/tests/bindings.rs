//! Textures, ranges, strides and indirect dispatches under the sanitizer and under `perf`.

use super::*;
use crate::{TextureSize, Work};

fn sanitized(body: impl Fn(&Gpu)) -> Outcome {
    run(&mut open().sanitizing(true), body)
}

/// Asserts that the case passed, with just one gap that has `words`, or without words with none.
#[track_caller]
fn assert_gap(outcome: &Outcome, words: Option<&str>) {
    assert_clean(outcome);
    let coverage = outcome.sanitizer.as_ref().unwrap();
    let gaps: Vec<_> = coverage.gaps().collect();
    match words {
        Some(words) => assert!(gaps.len() == 1 && gaps[0].contains(words), "{gaps:?}"),
        None => assert!(gaps.is_empty(), "{gaps:?}"),
    }
    assert_eq!(coverage.sanitized, words.is_none());
}

fn timed(body: impl Fn(&Gpu)) -> Outcome {
    let case = CaseRun {
        timed: true,
        ..PLAIN
    };
    run_as(&mut open(), &case, &Requirements::new(), &body)
}

#[track_caller]
fn assert_timed(outcome: &Outcome) {
    assert_clean(outcome);
    assert!(outcome.timing.is_some(), "{outcome:#?}");
}

/// Adds 100 to each texel as timed work, if `condition` holds of the number of earlier `runs`.
fn raise_texels(gpu: &Gpu, condition: &str) {
    let values: Vec<u32> = (1..=32).collect();
    let cells = gpu.in_out(&values);
    let cells = cells.into_texture(wgpu::TextureFormat::R32Uint, TextureSize::D2(8, 4));
    let source = format!(
        "@group(0) @binding(0) var cells: texture_storage_2d<r32uint, read_write>;
         @group(0) @binding(1) var<storage, read_write> runs: u32;
         @compute @workgroup_size(1) fn main() {{
             for (var i = 0u; i < 32u; i++) {{
                 let at = vec2(i % 8u, i / 8u);
                 if {condition} {{ textureStore(cells, at, textureLoad(cells, at) + 100u); }}
             }}
             runs += 1u;
         }}"
    );
    let runs = gpu.scratch_from(&[0u32]);
    let kernel = gpu.kernel(&source).texture("cells", &cells).bind(&runs);
    gpu.timed(Work::bytes(256), || kernel.dispatch([1; 3]));
    cells.assert_eq(values.iter().map(|value| value + 100));
}

#[test]
fn a_kernel_that_touches_texels_is_sanitized() {
    let outcome = sanitized(|gpu| raise_texels(gpu, "true"));
    assert_gap(&outcome, None);
}

#[test]
fn timed_work_on_a_texture_is_put_back_and_must_be_repeated() {
    assert_timed(&timed(|gpu| raise_texels(gpu, "true")));
    let only_once = timed(|gpu| raise_texels(gpu, "runs == 0u"));
    assert_fails(&only_once, FailureKind::Test, "is not done again");
}

/// Copies 64 words as timed work, with `workgroups` given in a buffer.
fn copy_indirectly(gpu: &Gpu, statement: &str, workgroups: u32) {
    let x = gpu.random::<u32>(64, 0..1000);
    let y = gpu.output::<u32>(64);
    let counts = gpu.input(&[workgroups, 1, 1]);
    let kernel = each_element(gpu, "u32", statement).bind(&x).bind(&y);
    gpu.timed(Work::bytes(512), || kernel.dispatch_indirect(&counts, 0));
    if workgroups == 0 {
        kernel.dispatch([1; 3]);
    }
    y.assert_eq(x.host());
}

#[test]
fn an_indirect_dispatch_of_a_kernel_is_sanitized() {
    assert_gap(
        &sanitized(|gpu| copy_indirectly(gpu, "y[i] = x[i];", 1)),
        None,
    );
    let overrun = sanitized(|gpu| copy_indirectly(gpu, "y[i] = x[i] + 0u * x[i + 1u];", 1));
    assert_fails(&overrun, FailureKind::Sanitizer, "x[i + 1u]");
}

#[test]
fn an_indirect_dispatch_is_timed_unless_it_is_empty() {
    assert_timed(&timed(|gpu| copy_indirectly(gpu, "y[i] = x[i];", 1)));
    // With the raw queue about, the closure is called again for each repetition.
    assert_timed(&timed(|gpu| {
        gpu.queue();
        copy_indirectly(gpu, "y[i] = x[i];", 1);
    }));
    let empty = timed(|gpu| copy_indirectly(gpu, "y[i] = x[i];", 0));
    assert_fails(&empty, FailureKind::Test, "dispatches nothing");
}

#[test]
fn a_write_through_a_range_counts_for_just_that_range() {
    let through = |start: usize| {
        move |gpu: &Gpu| {
            let x = gpu.random::<u32>(64, 0..1000);
            let middle = gpu.scratch::<u32>(128);
            let y = gpu.output::<u32>(32);
            let copy = each_element(gpu, "u32", "y[i] = x[i];");
            let first = copy
                .clone()
                .bind(&x)
                .bind_range("y", &middle, start..start + 32);
            first.dispatch([1; 3]);
            copy.bind_range("x", &middle, 64..)
                .bind(&y)
                .dispatch([1; 3]);
            y.assert_eq(&x.host()[..32]);
        }
    };
    assert_gap(&sanitized(through(64)), None);
    assert_fails(
        &sanitized(through(0)),
        FailureKind::Sanitizer,
        "nothing has written in `x`",
    );
}

#[test]
fn a_strided_tensor_is_sanitized_and_timed() {
    let body = |gpu: &Gpu| {
        let x = gpu.random::<f32>(20, 1.0..2.0).strided(1, [2]);
        let y = gpu.output::<f32>(20).strided(0, [2]);
        let statement = "if i < 20u { y[2u * i] = x[2u * i + 1u]; }";
        let kernel = each_element(gpu, "f32", statement).bind(&x).bind(&y);
        gpu.timed(Work::bytes(160), || kernel.dispatch([1; 3]));
        y.assert_eq(x.host());
    };
    assert_gap(&sanitized(body), None);
    assert_timed(&timed(body));
}

#[test]
fn a_finding_of_the_sanitizer_shows_the_uniforms() {
    let outcome = sanitized(|gpu| {
        let y = gpu.output::<u32>(1);
        let source = "@group(0) @binding(0) var<uniform> last: u32;
            @group(0) @binding(1) var<storage, read_write> y: array<u32>;
            @compute @workgroup_size(1) fn main() { y[last] = 5u; y[0] = 5u; }";
        gpu.kernel(source).uniform(&7u32).bind(&y).dispatch([1; 3]);
        y.assert_eq([5]);
    });
    assert_fails(&outcome, FailureKind::Sanitizer, "uniform: last = 7");
}
