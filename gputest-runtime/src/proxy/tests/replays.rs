//! Submissions that a replay must take apart, and put together again unchanged.

use super::compute::{group, pipeline};
use super::*;

const ADD_ONE: &str = "
    @group(0) @binding(0) var<storage, read_write> y: array<u32>;
    @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3<u32>) { y[id.x] += 1u; }";

/// Adds 1 to the first words of a buffer.
struct Adder {
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
}

impl Adder {
    fn new(library: &Library, y: &wgpu::Buffer) -> Self {
        let pipeline = pipeline(library, ADD_ONE, None, &[]);
        let group = group(
            library,
            &pipeline.get_bind_group_layout(0),
            vec![y.as_entire_binding()],
        );
        Self { pipeline, group }
    }

    fn pass<'a>(&self, encoder: &'a mut wgpu::CommandEncoder) -> wgpu::ComputePass<'a> {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.group, &[]);
        pass
    }

    fn commands(&self, library: &Library, words: u32) -> wgpu::CommandBuffer {
        let mut encoder = library.device.create_command_encoder(&Default::default());
        self.pass(&mut encoder).dispatch_workgroups(words, 1, 1);
        encoder.finish()
    }
}

#[test]
fn copies_and_dispatches_keep_their_order_and_feed_indirect_counts() {
    let seen = on_all(|library| {
        let counts = library.buffer(&[1, 0, 0], BufferUsages::STORAGE | BufferUsages::INDIRECT);
        let y = library.buffer(&[10, 20, 30], BufferUsages::STORAGE);
        let [on_counts, on_y] = [&counts, &y].map(|buffer| Adder::new(library, buffer));
        library.submit(|encoder| {
            encoder.push_debug_group("across dispatches");
            on_counts.pass(encoder).dispatch_workgroups(3, 1, 1);
            on_y.pass(encoder).dispatch_workgroups_indirect(&counts, 0);
            encoder.copy_buffer_to_buffer(&counts, 0, &y, 8, 4);
            encoder.clear_buffer(&y, 0, Some(4));
            on_y.pass(encoder).dispatch_workgroups(3, 1, 1);
            encoder.pop_debug_group();
        });
        library.see(library.read(&y));
    });
    assert_seen(&seen, &["[1, 22, 3]"]);
}

#[test]
fn a_submission_that_is_refused_does_not_half_run() {
    for flaw in ["mapped", "destroyed", "invalid"] {
        let seen = on_all(|library| {
            let y = library.buffer(&[10], BufferUsages::STORAGE);
            let other = library.buffer(&[0], BufferUsages::STORAGE);
            let staging = library.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("staging"),
                size: 4,
                usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
                mapped_at_creation: flaw == "mapped",
            });
            let first = Adder::new(library, &y).commands(library, 1);
            let counts = library.buffer(&[1, 1, 1], BufferUsages::INDIRECT);
            let mut encoder = library.device.create_command_encoder(&Default::default());
            // A replay would send all that comes before this ahead.
            Adder::new(library, &y)
                .pass(&mut encoder)
                .dispatch_workgroups_indirect(&counts, 0);
            let too_many = if flaw == "invalid" { 1 << 20 } else { 1 };
            Adder::new(library, &other)
                .pass(&mut encoder)
                .dispatch_workgroups(too_many, 1, 1);
            encoder.copy_buffer_to_buffer(&y, 0, &staging, 0, 4);
            let second = encoder.finish();
            if flaw == "destroyed" {
                other.destroy();
            }
            library.queue.submit([first, second]);
            library.see(library.read(&y));
        });
        assert!(seen[0].starts_with("uncaptured"), "{seen:?}");
        assert_eq!(seen.last().unwrap(), "[10]");
    }
}

#[test]
fn a_callback_does_not_come_between_the_pieces_of_a_submission() {
    let seen = on_all(|library| {
        let counts = library.buffer(&[1, 1, 1], BufferUsages::INDIRECT);
        let y = library.buffer(&[0], BufferUsages::STORAGE);
        let adder = Adder::new(library, &y);
        library.queue.submit([adder.commands(library, 1)]);
        let queue = library.queue.clone();
        let target = y.clone();
        library
            .queue
            .on_submitted_work_done(move || queue.write_buffer(&target, 0, &100u32.to_ne_bytes()));
        library.submit(|encoder| {
            let mut pass = adder.pass(encoder);
            pass.dispatch_workgroups(1, 1, 1);
            pass.dispatch_workgroups_indirect(&counts, 0);
        });
        library
            .device
            .poll(wgpu::PollType::wait_indefinitely())
            .unwrap();
        library.see(library.read(&y));
    });
    assert_seen(&seen, &["[100]"]);
}

#[test]
fn the_room_that_a_replay_needs_does_not_show() {
    let seen = on_all(|library| {
        library.see(library.device.limits());
        let counts = library.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("counts"),
            size: 12,
            usage: BufferUsages::INDIRECT,
            mapped_at_creation: false,
        });
        library.see(counts.usage());
        let y = library.buffer(&[0; 3], BufferUsages::STORAGE);
        let mut encoder = library.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&counts, 0, &y, 0, 12);
        encoder.finish();

        let scope = library
            .device
            .push_error_scope(wgpu::ErrorFilter::Validation);
        let _ = library.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: library.device.limits().max_buffer_size + 4,
            usage: BufferUsages::STORAGE,
            mapped_at_creation: false,
        });
        library.see(pollster::block_on(scope.pop()).is_some());
    });
    assert_seen(&seen, &["Limits", "INDIRECT", "COPY_SRC", "true"]);
}

#[test]
fn a_layout_is_held_to_the_limits_that_the_library_knows() {
    let seen = on_all(|library| {
        let device = &library.device;
        let group_of = |count: u32| {
            let entry = |binding| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty: wgpu::BufferBindingType::Storage { read_only: true },
                    has_dynamic_offset: false,
                    min_binding_size: None,
                },
                count: None,
            };
            let entries: Vec<_> = (0..count).map(entry).collect();
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &entries,
            })
        };
        for counts in [[8, 0], [9, 0], [4, 4], [4, 5], [5, 5]] {
            let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
            let groups = counts.map(group_of);
            let _ = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts: &groups.each_ref().map(Some),
                ..Default::default()
            });
            library.see(pollster::block_on(scope.pop()).is_some());
        }
    });
    assert_seen(&seen, &["false", "true", "false", "true", "true"]);
}

#[test]
fn a_handler_of_errors_can_use_the_queue() {
    let seen = on_all(|library| {
        let y = library.buffer(&[0], BufferUsages::STORAGE);
        let queue = library.queue.clone();
        let target = y.clone();
        library.device.on_uncaptured_error(Arc::new(move |_| {
            queue.write_buffer(&target, 0, &7u32.to_ne_bytes())
        }));
        library.queue.write_buffer(&y, 400, &[0; 4]);
        library.see(library.read(&y));
    });
    assert_seen(&seen, &["[7]"]);
}
