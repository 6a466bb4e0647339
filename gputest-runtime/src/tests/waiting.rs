//! Futures that wait for a device which nothing of their own polls.

use std::future::{pending, poll_fn};
use std::sync::{Arc, Mutex};
use std::task::Poll;

use super::*;

fn buffer_with(device: &wgpu::Device, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage,
        mapped_at_creation: false,
    })
}

/// Writes a buffer, and gives whether its mapping succeeds, as a library would await that.
async fn map_after_work(device: &wgpu::Device, queue: &wgpu::Queue) -> bool {
    let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
    let buffer = buffer_with(device, usage);
    queue.write_buffer(&buffer, 0, &[1; 4]);
    queue.submit([]);

    let result = Arc::new(Mutex::new(None));
    let mut has_asked = false;
    poll_fn(|task| {
        if !has_asked {
            has_asked = true;
            let result = Arc::clone(&result);
            let waker = task.waker().clone();
            buffer.map_async(wgpu::MapMode::Read, .., move |mapped| {
                *result.lock().unwrap() = Some(mapped.is_ok());
                waker.wake();
            });
        }
        match *result.lock().unwrap() {
            Some(is_mapped) => Poll::Ready(is_mapped),
            None => Poll::Pending,
        }
    })
    .await
}

async fn open_own_device(gpu: &Gpu) -> (wgpu::Device, wgpu::Queue) {
    let descriptor = wgpu::DeviceDescriptor::default();
    gpu.adapter().request_device(&descriptor).await.unwrap()
}

#[test]
fn a_mapping_completes_on_our_device_and_on_a_librarys_own() {
    assert_clean(&run(&mut open(), |gpu| {
        gpu.block_on(async {
            gpu.check(map_after_work(gpu.device(), gpu.queue()).await, "ours");
            let (device, queue) = open_own_device(gpu).await;
            gpu.check(map_after_work(&device, &queue).await, "its own");
        });
    }));
}

#[test]
fn an_error_on_a_librarys_device_ends_the_wait() {
    let outcome = run(&mut open(), |gpu| {
        gpu.block_on(async {
            let (device, _queue) = open_own_device(gpu).await;
            buffer_with(&device, wgpu::BufferUsages::empty());
            pending::<()>().await;
        });
    });
    assert_fails(&outcome, FailureKind::Validation, "gpu.adapter()");
}
