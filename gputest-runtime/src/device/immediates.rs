//! What a shader with immediates needs of its device and its pipeline.

use gputest_metadata::outcome::{Failure, FailureKind};

use super::context::Context;
use crate::reflect::{Interface, Shader, Variable};

/// Refuses a shader with immediates on a device that lacks the feature.
pub(super) fn check_feature(context: &Context, shader: &Shader) -> Result<(), Failure> {
    let Some(size) = shader.immediate_size() else {
        return Ok(());
    };
    let features = context.device.features();
    if features.contains(wgpu::Features::IMMEDIATES) {
        return Ok(());
    }
    let headline = "the shader has a `var<immediate>`, but the case has not declared IMMEDIATES";
    Err(
        Failure::new(FailureKind::Validation, headline).help(format!(
            "add `requires(IMMEDIATES), limits(max_immediate_size = {size})` to its attribute"
        )),
    )
}

/// Refuses immediates that are larger than the case has declared.
pub(super) fn check_limit(context: &Context, immediates: &Variable) -> Result<(), Failure> {
    let size = immediates.size_in_words() * size_of::<u32>();
    let limit = context.limits.max_immediate_size;
    if size <= limit as usize {
        return Ok(());
    }
    let headline = format!(
        "{} takes {size} bytes, over the limit of {limit} (max_immediate_size)",
        immediates.subject()
    );
    Err(
        Failure::new(FailureKind::Validation, headline).help(format!(
            "add `limits(max_immediate_size = {size})` to the case's attribute"
        )),
    )
}

/// A layout with just the bindings and immediates of `interface`.
pub(super) fn pipeline_layout(context: &Context, interface: &Interface) -> wgpu::PipelineLayout {
    let device = &context.device;
    let last_group = interface
        .bindings
        .iter()
        .map(|(place, _)| place.group)
        .max();
    let mut groups = Vec::new();
    if let Some(last_group) = last_group {
        // One group past the limit is enough for wgpu to refuse the layout.
        for group in 0..=last_group.min(device.limits().max_bind_groups) {
            groups.push(group_layout(device, interface, group));
        }
    }
    let groups: Vec<_> = groups.iter().map(Option::as_ref).collect();
    device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &groups,
        immediate_size: interface.immediate_size,
    })
}

/// The layout of one group, unless it has no bindings.
fn group_layout(
    device: &wgpu::Device,
    interface: &Interface,
    group: u32,
) -> Option<wgpu::BindGroupLayout> {
    let mut entries = Vec::new();
    for (place, ty) in &interface.bindings {
        if place.group == group {
            entries.push(wgpu::BindGroupLayoutEntry {
                binding: place.binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: *ty,
                count: None,
            });
        }
    }
    if entries.is_empty() {
        return None;
    }
    let descriptor = wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    };
    Some(device.create_bind_group_layout(&descriptor))
}
