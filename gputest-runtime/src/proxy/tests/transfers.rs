//! Writes, copies, mapping and error scopes.

use wgpu::ErrorFilter;

use super::*;

#[test]
fn writes_and_copies_of_buffers() {
    let seen = on_all(|library| {
        let buffer = library.buffer(&[1, 2, 3, 4, 5], BufferUsages::empty());
        library.queue.write_buffer(&buffer, 4, &20u32.to_ne_bytes());
        let four = wgpu::BufferSize::new(4).unwrap();
        library
            .queue
            .write_buffer_with(&buffer, 8, four)
            .unwrap()
            .copy_from_slice(&30u32.to_ne_bytes());
        library.submit(|encoder| encoder.clear_buffer(&buffer, 12, Some(4)));
        library.see(library.read(&buffer));
        library.see(library.queue.write_buffer_with(&buffer, 20, four).is_none());
    });
    assert_seen(&seen, &["[1, 20, 30, 0, 5]", "uncaptured", "true"]);
}

#[test]
fn a_buffer_that_is_mapped_for_writing_again() {
    let seen = on_all(|library| {
        let buffer = library.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 16,
            usage: BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        });
        buffer.map_async(wgpu::MapMode::Write, .., Result::unwrap);
        library
            .device
            .poll(wgpu::PollType::wait_indefinitely())
            .unwrap();
        // Two views are open at once.
        let mut first = crate::compat::mapped_mut(buffer.slice(..8)).unwrap();
        let mut second = crate::compat::mapped_mut(buffer.slice(8..)).unwrap();
        first.copy_from_slice(bytemuck::cast_slice(&[1u32, 2]));
        second.copy_from_slice(bytemuck::cast_slice(&[3u32, 4]));
        drop([first, second]);
        buffer.unmap();
        library.see(library.read(&buffer));
    });
    assert_seen(&seen, &["[1, 2, 3, 4]"]);
}

#[test]
fn writes_and_copies_of_textures() {
    let seen = on_all(|library| {
        let first = library.texture(wgpu::TextureUsages::empty());
        let second = library.texture(wgpu::TextureUsages::empty());
        library.queue.write_texture(
            first.as_image_copy(),
            bytemuck::cast_slice(&[7u32, 8]),
            Default::default(),
            first.size(),
        );
        library.submit(|encoder| {
            encoder.copy_texture_to_texture(
                first.as_image_copy(),
                second.as_image_copy(),
                first.size(),
            )
        });
        library.see(library.read_texture(&second));
        library.see(second.format());
    });
    assert_seen(&seen, &["[7, 8]", "Rgba8Unorm"]);
}

#[test]
fn an_error_goes_to_the_innermost_scope_of_its_kind_and_thread() {
    let seen = on_all(|library| {
        let buffer = library.buffer(&[0], BufferUsages::empty());
        let write_at = |offset| library.queue.write_buffer(&buffer, offset, &[0; 4]);
        let outer = library.device.push_error_scope(ErrorFilter::Validation);
        let inner = library.device.push_error_scope(ErrorFilter::Validation);
        let of_memory = library.device.push_error_scope(ErrorFilter::OutOfMemory);
        write_at(400);
        write_at(800);
        std::thread::scope(|threads| {
            threads.spawn(|| write_at(1200));
        });
        for scope in [of_memory, inner, outer] {
            library.see(pollster::block_on(scope.pop()).map(|error| error.to_string()));
        }
    });
    assert_seen(&seen, &["1200", "None", "400", "None"]);
}

#[test]
fn a_destroyed_buffer_is_refused_when_its_commands_are_submitted() {
    let seen = on_all(|library| {
        let buffer = library.buffer(&[1], BufferUsages::empty());
        let mut encoder = library.device.create_command_encoder(&Default::default());
        encoder.clear_buffer(&buffer, 0, None);
        let commands = encoder.finish();
        library.see("finished");
        buffer.destroy();
        library.queue.submit([commands]);
    });
    assert_seen(&seen, &["finished", "destroyed"]);
}

#[test]
fn a_wait_for_an_old_submission_ends() {
    let seen = on_all(|library| {
        let submission_index = library.submit(|_| ());
        for _ in 0..5000 {
            library.queue.submit([]);
        }
        library.see(
            library
                .device
                .poll(wgpu::PollType::Wait {
                    submission_index,
                    timeout: None,
                })
                .is_ok(),
        );
    });
    assert_seen(&seen, &["true"]);
}
