//! The workgroup counts of an indirect dispatch.

use gputest_metadata::outcome::{Failure, FailureKind};

use super::any::AnyRun;
use super::state::Run;
use super::test_buffer::TestBuffer;
use crate::dispatch::Workgroups;
use crate::support::Caller;

/// The size of the counts for x, y and z.
const COUNTS_SIZE: usize = size_of::<[u32; 3]>();

/// The workgroups whose counts start at element `index` of `buffer`, and those counts.
///
/// The device takes the counts from the buffer. The host reads them as well, since the sanitizer and
/// the reports need them, and since wgpu silently skips a dispatch that is over the limit.
pub(super) fn workgroups(
    run: &Run,
    buffer: &TestBuffer,
    index: usize,
    caller: Caller,
) -> Result<(Workgroups, [u32; 3]), Failure> {
    let offset = offset_of_counts(buffer, index)?;
    let indirect = |counts| Workgroups::Indirect {
        buffer: wgpu::Buffer::clone(&buffer.raw),
        offset: offset as u64,
        counts,
    };

    // A wait for the device would be timed too, so a repetition makes do with the earlier counts.
    if run.stopwatch().is_repeating()
        && let Some(&earlier) = run.activity().indirect_counts.get(caller)
    {
        return Ok((indirect(None), earlier));
    }
    let readback = &run.device().readback;
    let bytes = readback.read_range(&buffer.raw, offset..offset + COUNTS_SIZE)?;
    let counts: [u32; 3] = bytemuck::pod_read_unaligned(&bytes);
    let limit = run.context().limits.max_compute_workgroups_per_dimension;
    if counts.iter().any(|&count| count > limit) {
        let headline = format!(
            "{} gives an indirect dispatch {counts:?} workgroups, over the limit of {limit} in \
             each dimension (max_compute_workgroups_per_dimension)",
            buffer.record.subject()
        );
        return Err(Failure::new(FailureKind::Validation, headline).help(
            "wgpu would skip it without an error: check that all three counts have been written, \
             and spread many workgroups over x and y",
        ));
    }
    run.activity().indirect_counts.insert(caller, counts);
    Ok((indirect(Some(counts)), counts))
}

fn offset_of_counts(buffer: &TestBuffer, index: usize) -> Result<usize, Failure> {
    let record = &buffer.record;
    let offset = index.saturating_mul(record.layout.size());
    let size = buffer.data_size();
    if offset.saturating_add(COUNTS_SIZE) > size {
        let problem = format!(
            "has {size} bytes, so an indirect dispatch cannot take three u32 from element {index} on"
        );
        return Err(record
            .misuse(&problem)
            .help("give it room for the counts of x, y and z; the index counts its elements"));
    }
    if !offset.is_multiple_of(size_of::<u32>()) {
        let problem = format!(
            "has element {index} at byte {offset}, where an indirect dispatch cannot start"
        );
        return Err(record
            .misuse(&problem)
            .help("put the counts at a multiple of 4 bytes"));
    }
    Ok(offset)
}
