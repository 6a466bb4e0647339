//! The room that the bindings of the passes need on a device.

use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_sanitizer::SHADOW_LIMIT;

use crate::compat;
use crate::device::check_size;
use crate::dispatch::Dispatch;

/// The sanitizer's shadow memory and findings, the words of a probe, and a journal.
const STORAGE_BUFFERS: u32 = 4;

/// The sanitizer's plan, or else a launch of some workgroups.
const UNIFORM_BUFFERS: u32 = 1;

/// The limits that leave room for those bindings beside all that a case may use.
pub(crate) fn with_room(mut limits: wgpu::Limits) -> wgpu::Limits {
    let raise = |limit: &mut u32, count: u32| *limit = limit.saturating_add(count);
    raise(
        &mut limits.max_storage_buffers_per_shader_stage,
        STORAGE_BUFFERS,
    );
    raise(
        &mut limits.max_uniform_buffers_per_shader_stage,
        UNIFORM_BUFFERS,
    );
    compat::raise_limit_of_all_buffers(&mut limits, STORAGE_BUFFERS + UNIFORM_BUFFERS);
    limits.max_buffer_size = limits.max_buffer_size.max(SHADOW_LIMIT);
    limits.max_storage_buffer_binding_size =
        limits.max_storage_buffer_binding_size.max(SHADOW_LIMIT);
    limits
}

/// That room must not let a shader pass which has more or larger bindings than its case has declared.
pub(super) fn check_bindings(dispatch: &Dispatch, declared: &wgpu::Limits) -> Result<(), Failure> {
    for (variable, range) in dispatch.buffers() {
        let what = format_args!("the buffer bound to `{}`", variable.name);
        let limit = declared.max_storage_buffer_binding_size;
        check_size(
            &what,
            range.size().into(),
            "max_storage_buffer_binding_size",
            limit,
        )?;
    }
    let uniforms = dispatch
        .buffers()
        .filter(|(variable, _)| variable.is_uniform)
        .count();
    let storage = dispatch.buffers().count() - uniforms;
    check_count(
        "storage",
        storage,
        declared.max_storage_buffers_per_shader_stage,
    )?;
    check_count(
        "uniform",
        uniforms,
        declared.max_uniform_buffers_per_shader_stage,
    )
}

fn check_count(space: &str, count: usize, limit: u32) -> Result<(), Failure> {
    if count <= limit as usize {
        return Ok(());
    }
    let headline = format!(
        "the shader uses {count} {space} buffers, over the limit of {limit} \
         (max_{space}_buffers_per_shader_stage)"
    );
    Err(Failure::new(FailureKind::Validation, headline))
}
