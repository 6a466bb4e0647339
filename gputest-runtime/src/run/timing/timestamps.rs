//! The device's own clock.

use gputest_metadata::outcome::Failure;

use crate::device::Context;
use crate::run::setup::OpenDevice;

const BYTES: usize = 2 * wgpu::QUERY_SIZE as usize;

/// Which end of the timed work a pass marks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Marks {
    Start,
    End,
    Both,
}

/// A pair of timestamps, and the buffer that brings them to the host.
pub(super) struct Timestamps {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

impl Timestamps {
    /// `None` on a device that has none.
    pub fn new(Context { device, .. }: &Context) -> Option<Self> {
        if !device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return None;
        }
        let pair = wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 2,
        };
        let resolved = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: BYTES as u64,
            usage: wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        });
        Some(Self {
            queries: device.create_query_set(&pair),
            resolved,
        })
    }

    /// Has a pass write the first timestamp as it begins, the second as it ends, or both.
    pub fn writes(&self, marks: Marks) -> wgpu::ComputePassTimestampWrites<'_> {
        wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: if marks == Marks::End { None } else { Some(0) },
            end_of_pass_write_index: if marks == Marks::Start { None } else { Some(1) },
        }
    }

    /// The seconds between the two, unless the device did not write them.
    pub fn seconds(&self, device: &OpenDevice) -> Result<Option<f64>, Failure> {
        let context = &device.context;
        context.submit(|encoder| encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0));
        let ticks = bytemuck::pod_read_unaligned(&device.readback.read_all(&self.resolved)?);
        Ok(seconds_between(ticks, context.queue.get_timestamp_period()))
    }
}

/// Metal gives 0 for a timestamp of an empty pass, and on some systems for every one.
fn seconds_between([first, last]: [u64; 2], nanoseconds_a_tick: f32) -> Option<f64> {
    if first == 0 || last <= first {
        return None;
    }
    Some((last - first) as f64 * f64::from(nanoseconds_a_tick) / 1e9)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamps_that_were_not_written_give_no_time() {
        assert_eq!(seconds_between([1000, 3000], 0.5), Some(1e-6));
        for ticks in [[0, 0], [0, 3000], [3000, 0], [3000, 3000]] {
            assert_eq!(seconds_between(ticks, 1.0), None, "{ticks:?}");
        }
    }
}
