//! Keeping a library out of the room that its device has for the sanitizer's bindings.
//!
//! Only wgpu can raise an error in the library's scopes. So a layout that is over the limits which the
//! library knows is given more entries, until it is over the real ones too.

use wgpu::{BindGroupLayoutEntry, BindingType, BufferBindingType, ShaderStages};

use super::owner::Owner;

/// The entries that make wgpu refuse a layout with these `entries`, if it would not but should. Their
/// bindings are the first that those leave free.
pub(super) fn padding(
    owner: &Owner,
    entries: &[BindGroupLayoutEntry],
) -> Vec<BindGroupLayoutEntry> {
    if owner.replayer.is_none() {
        return Vec::new();
    }
    let real_limits = owner.device.limits();
    for stage in [
        ShaderStages::COMPUTE,
        ShaderStages::VERTEX,
        ShaderStages::FRAGMENT,
    ] {
        for is_uniform in [false, true] {
            let limit_in = |limits: &wgpu::Limits| {
                if is_uniform {
                    limits.max_uniform_buffers_per_shader_stage as usize
                } else {
                    limits.max_storage_buffers_per_shader_stage as usize
                }
            };
            let counted: Vec<_> = entries
                .iter()
                .filter(|entry| {
                    entry.visibility.contains(stage) && is_uniform_buffer(entry) == Some(is_uniform)
                })
                .collect();
            if limit_in(&owner.limits) < counted.len() && counted.len() <= limit_in(&real_limits) {
                let free =
                    (0..).filter(|binding| entries.iter().all(|entry| entry.binding != *binding));
                let missing = limit_in(&real_limits) + 1 - counted.len();
                let like_first = |binding| BindGroupLayoutEntry {
                    binding,
                    ..*counted[0]
                };
                return free.take(missing).map(like_first).collect();
            }
        }
    }
    Vec::new()
}

/// The label for a layout that has been padded, since wgpu's error counts the padding too.
pub(super) fn label(own: Option<&str>) -> String {
    format!(
        "{} (over the limit on buffers; the numbers below include the sanitizer's room)",
        own.unwrap_or_default()
    )
}

/// `None` if it is no buffer at all.
fn is_uniform_buffer(entry: &BindGroupLayoutEntry) -> Option<bool> {
    match entry.ty {
        BindingType::Buffer { ty, .. } => Some(ty == BufferBindingType::Uniform),
        _ => None,
    }
}
