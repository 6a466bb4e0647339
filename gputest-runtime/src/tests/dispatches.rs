//! The one path of a dispatch, on objects that `gpu.kernel` has had no part in.

use std::ops::Range;
use std::sync::Arc;

use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, Features};

use super::*;
use crate::dispatch::{
    Binding, BufferRange, Contents, Dispatch, Resource, TextureRange, Workgroups,
};
use crate::reflect::Place;
use crate::run::Run;

/// A multiple of every device's alignment for the offset of a binding.
const OFFSET: u64 = 256;

const WORDS_BEFORE: usize = OFFSET as usize / size_of::<u32>();

/// Stores to one word for each workgroup, with no check of bounds.
const NUMBER: &str = "
    @group(0) @binding(0) var<storage, read_write> y: array<u32>;
    @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3<u32>) {
        y[id.x] = 100u * arrayLength(&y) + id.x;
    }";

const ADD_IMMEDIATE: &str = "
    var<immediate> first: u32;
    @group(0) @binding(0) var<storage, read_write> y: array<u32>;
    @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3<u32>) {
        y[id.x] = first + id.x;
    }";

const SAMPLE: &str = "
    @group(0) @binding(0) var<storage, read_write> y: array<u32>;
    @group(1) @binding(0) var image: texture_2d<f32>;
    @group(1) @binding(1) var nearest: sampler;
    @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3<u32>) {
        let texel = textureSampleLevel(image, nearest, vec2(0.5), 0.0);
        y[id.x] = u32(round(255.0 * texel[id.x]));
    }";

/// Four words in the middle of a larger buffer of zeros.
struct Window(Arc<wgpu::Buffer>);

impl Window {
    const BYTES: Range<u64> = OFFSET..OFFSET + 16;

    fn new(run: &Run) -> Self {
        Self(Arc::new(raw_buffer(
            run,
            &[0; 2 * WORDS_BEFORE],
            BufferUsages::STORAGE | BufferUsages::COPY_SRC,
        )))
    }

    /// A dispatch of `source` with the window as its first binding.
    fn dispatch(&self, run: &Run, source: &str, workgroups: Workgroups) -> Dispatch {
        let compiler = &run.device().compiler;
        let kernel = compiler
            .kernel(&compiler.shader(source).unwrap(), None, &[])
            .unwrap();
        let range = BufferRange {
            buffer: Arc::clone(&self.0),
            bytes: Self::BYTES,
            data_size: 16,
            contents: Contents::Defined,
        };
        let binding = Binding {
            place: Place {
                group: 0,
                binding: 0,
            },
            resource: Resource::Buffer(range),
        };
        Dispatch {
            entry_point: Arc::clone(&kernel.entry_point),
            bindings: vec![binding],
            immediates: Vec::new(),
            uniforms: Vec::new(),
            workgroups,
            caller: None,
        }
    }

    /// Checks its words, and that those around it are still zeros.
    fn check(&self, run: &Arc<Run>, expected: [u32; 4]) {
        let found: Vec<u32> =
            bytemuck::pod_collect_to_vec(&run.device().readback.read_all(&self.0).unwrap());
        let mut all_expected = vec![0; found.len()];
        all_expected[WORDS_BEFORE..][..4].copy_from_slice(&expected);
        Gpu::new(run).check(found == all_expected, format_args!("found {found:?}"));
    }
}

fn submit(run: &Run, dispatch: &Dispatch) {
    let compiler = &run.device().compiler;
    let shader = compiler
        .shader(&dispatch.entry_point.shader.source)
        .unwrap();
    let kernel = compiler.kernel(&shader, None, &[]).unwrap();
    run.submit(dispatch, &kernel.pipeline).unwrap();
}

fn raw_buffer(run: &Run, words: &[u32], usage: BufferUsages) -> wgpu::Buffer {
    let contents = bytemuck::cast_slice(words);
    run.context()
        .device
        .create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
}

/// Runs `body` without the sanitizer and with it. Both must pass, and this gives the second outcome.
#[track_caller]
fn passes_both_ways(requirements: &Requirements, body: &dyn Fn(&Arc<Run>)) -> Outcome {
    assert_clean(&open().run(&PLAIN, requirements, body));
    let sanitized = open().sanitizing(true).run(&PLAIN, requirements, body);
    assert_clean(&sanitized);
    sanitized
}

fn is_sanitized(outcome: &Outcome) -> bool {
    outcome.sanitizer.as_ref().unwrap().sanitized
}

#[test]
fn a_range_of_a_buffer_is_all_that_a_shader_has() {
    let number = |workgroups: u32| {
        move |run: &Arc<Run>| {
            let window = Window::new(run);
            submit(
                run,
                &window.dispatch(run, NUMBER, Workgroups::Direct([workgroups, 1, 1])),
            );
            window.check(run, [400, 401, 402, 403]);
        }
    };
    let requirements = Requirements::new();
    assert!(is_sanitized(&passes_both_ways(&requirements, &number(4))));

    // The fifth store lies within the buffer, and outside its range.
    let past_the_end = open()
        .sanitizing(true)
        .run(&PLAIN, &requirements, &number(5));
    assert_fails(&past_the_end, FailureKind::Sanitizer, "y[id.x]");
}

#[test]
fn immediates_reach_the_shader() {
    let limits = wgpu::Limits {
        max_immediate_size: 4,
        ..Default::default()
    };
    let requirements = Requirements::new()
        .requires(Features::IMMEDIATES)
        .limits(limits);
    let outcome = passes_both_ways(&requirements, &|run| {
        let window = Window::new(run);
        let mut dispatch = window.dispatch(run, ADD_IMMEDIATE, Workgroups::Direct([4, 1, 1]));
        dispatch.immediates = 70u32.to_ne_bytes().to_vec();
        submit(run, &dispatch);
        window.check(run, [70, 71, 72, 73]);
    });
    assert!(is_sanitized(&outcome), "{outcome:#?}");
}

#[test]
fn textures_and_samplers_reach_the_shader() {
    passes_both_ways(&Requirements::new(), &|run| {
        let context = run.context();
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            usage: wgpu::TextureUsages::TEXTURE_BINDING,
            ..crate::compat::plain_texture()
        };
        let image = context.device.create_texture_with_data(
            &context.queue,
            &descriptor,
            Default::default(),
            &[9, 80, 170, 255],
        );
        let resources = [
            Resource::Texture(TextureRange::whole(image.create_view(&Default::default()))),
            Resource::Sampler(context.device.create_sampler(&Default::default())),
        ];

        let window = Window::new(run);
        let mut dispatch = window.dispatch(run, SAMPLE, Workgroups::Direct([4, 1, 1]));
        for (binding, resource) in (0..).zip(resources) {
            dispatch.bindings.push(Binding {
                place: Place { group: 1, binding },
                resource,
            });
        }
        submit(run, &dispatch);
        window.check(run, [9, 80, 170, 255]);
    });
}

#[test]
fn an_indirect_dispatch_runs_and_does_not_count_as_sanitized() {
    let outcome = passes_both_ways(&Requirements::new(), &|run| {
        let buffer = raw_buffer(run, &[9, 3, 1, 1], BufferUsages::INDIRECT);
        let window = Window::new(run);
        submit(
            run,
            &window.dispatch(
                run,
                NUMBER,
                Workgroups::Indirect {
                    buffer,
                    offset: 4,
                    counts: None,
                },
            ),
        );
        window.check(run, [400, 401, 402, 0]);
    });
    assert!(!is_sanitized(&outcome));
}
